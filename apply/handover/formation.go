package handover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/member"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

// formation is the members with which kplan asks for some of the targets. Choosing it is pure.
type formation struct {
	protocol addrs.Protocol
	// members lacks the names, which depend on the end of the line.
	members []member.Config
	end     end
	// contested says that some of the targets have to be taken from an application.
	contested bool
	// standsBy says that the members ask for nothing.
	standsBy bool
	// expected is what the range assignor of a KIP-848 group should give the members.
	expected addrs.PartitionSet
}

// end is where kplan's members stand in the line that an assignor deals the partitions to.
type end int

const (
	// likelyEnd leaves the choice to the formation.
	likelyEnd end = iota
	firstEnd
	lastEnd
)

func (e end) opposite() end {
	if e == firstEnd {
		return lastEnd
	}
	return firstEnd
}

// situation is what a formation is made from.
type situation struct {
	live *snapshot.Group
	// widths counts the partitions of every topic that is read or moved.
	widths  map[string]int
	pending addrs.PartitionSet
	end     end
	// crowd is the most members that are welcome in order to save a round.
	crowd int
	// seats is the broker's limit on a group's members, or 0 if it is not known.
	seats int
}

// applications returns the members that are not kplan's, in the order in which assignors deal.
func applications(live *snapshot.Group) []snapshot.Member {
	apps := slices.DeleteFunc(slices.Clone(live.Members), snapshot.Member.IsKplan)
	slices.SortFunc(apps, func(a, b snapshot.Member) int {
		return cmp.Compare(cmp.Or(a.InstanceID, a.ID), cmp.Or(b.InstanceID, b.ID))
	})
	return apps
}

// readBy returns a test of whether an application subscribes to a topic.
func readBy(live *snapshot.Group) func(topic string) bool {
	subscribed := live.Subscribed()
	return func(topic string) bool { return subscribed[topic] || live.MatchesPattern(topic) }
}

// contested returns the pending partitions that have to be taken from an application.
func (s situation) contested() addrs.PartitionSet {
	reads, contested := readBy(s.live), addrs.PartitionSet{}
	for topic, numbers := range s.pending {
		if reads(topic) || s.live.Opaque() {
			contested[topic] = numbers
		}
	}
	return contested
}

// choose returns the next formation, with no crowd if that is in the way. A bystander goes first where
// one is needed, but only if the formation that is to follow it would not be refused.
func (s situation) choose(first bool) (formation, error) {
	f, err := s.form()
	if err != nil && s.crowd > 0 {
		s.crowd = 0
		f, err = s.form()
	}
	if err == nil && first && f.contested && !s.live.Opaque() && missesAssignments(s.live) {
		f = s.bystander(applications(s.live)[0])
	}
	return f, err
}

func (s situation) form() (f formation, err error) {
	apps := applications(s.live)
	switch {
	case s.live.Protocol == addrs.KIP848:
		f = s.outvote(apps)
	case len(apps) == 0, s.live.Opaque():
		f = s.blind(apps)
	case s.live.Assignor == addrs.Sticky, s.live.Assignor == addrs.CooperativeSticky:
		f, err = s.claim(apps)
	default:
		f, err = s.twins(apps), plan.CheckAssignor(s.live)
	}
	if err != nil {
		return f, err
	}
	f.end, f.contested = cmp.Or(f.end, firstEnd), len(s.contested()) > 0
	return f, s.checkRoom(f, apps)
}

// room is the most members that kplan may bring beyond those that it needs. It takes at most half
// of the free seats; and where their number is not known, it takes no chance, since a classic group
// that is full throws out whichever application is the last to rejoin.
func (s situation) room(apps int) int {
	switch {
	case s.seats > 0:
		return min(s.crowd, (s.seats-apps)/2)
	case s.live.Protocol == addrs.KIP848:
		return s.crowd
	}
	return min(s.crowd, apps+1)
}

// maxGroupRecord is a little under the 1 MiB in which a coordinator must fit a classic group.
const maxGroupRecord = 1000 << 10

func (s situation) checkRoom(f formation, apps []snapshot.Member) error {
	// One seat stays free for an application that starts meanwhile.
	if s.seats > 0 && len(apps) > 0 && len(apps)+len(f.members) >= s.seats {
		return fmt.Errorf("the broker allows a group %s (%s), and this one has %d; kplan needs %d more and leaves one free",
			words.Count(s.seats, "member"), seatsConfig[f.protocol], len(apps), len(f.members))
	}
	if f.protocol == addrs.KIP848 {
		return nil
	}
	// A member's entry has its ids, its metadata, and an assignment that names its topics again.
	const perMember, perPartition, perTopic = 250, 4, 6
	size := 0
	for _, m := range apps {
		size += perMember + len(m.Metadata) + perPartition*m.Assigned.Len()
		for topic := range m.Assigned {
			size += perTopic + len(topic)
		}
	}
	for _, m := range f.members {
		size += perMember + len(m.Offers[0].Metadata)
		for _, topic := range m.Topics {
			size += perTopic + len(topic)
		}
	}
	if size > maxGroupRecord {
		return fmt.Errorf("with kplan's %s the group would no longer fit the coordinator's record of 1 MiB", words.Count(len(f.members), "member"))
	}
	return nil
}

// twins copies each application's metadata byte for byte, so that its leader can read it. With as
// many twins as applications, the two ends of the line get the two halves of the partitions. A crowd
// with a member for each partition gets them all at once.
func (s situation) twins(apps []snapshot.Member) formation {
	contested := s.contested()
	// A second member lets the first hold the group while it leaves.
	copies := divideUp(2, len(apps))
	needed := 0
	for topic := range contested {
		needed = max(needed, divideUp(s.widths[topic], max(1, subscribers(apps, topic))))
	}
	if s.live.Assignor != addrs.Range {
		// The turn carries over from topic to topic.
		needed = divideUp(s.partitionsOf(sets.SortedKeys(s.live.Subscribed())).Len(), len(apps))
	}
	f := formation{protocol: addrs.Classic, end: s.end}
	spreading := s.live.Assignor == addrs.Range && slices.ContainsFunc(apps, isKafkaGo)
	if spreading {
		// kafka-go deals few partitions evenly along the line. Only those at the very front of a long one get nothing.
		needed *= 2 * len(apps)
	}
	switch fitting := s.room(len(apps)) / len(apps); {
	case needed <= fitting && spreading && s.end == likelyEnd:
		copies, f.end = max(copies, needed), lastEnd
	case needed <= fitting, s.crowd >= desperateCrowd:
		copies = max(copies, min(needed, fitting))
	}
	if len(contested) == 0 {
		copies, apps = 1, apps[:1]
	}
	for range copies {
		for _, app := range apps {
			own := kmsg.JoinGroupRequestProtocol{Name: s.live.Assignor, Metadata: app.Metadata}
			f.members = append(f.members, s.classic(app, own, app.Topics, nil))
		}
	}
	if f.end == likelyEnd && s.live.Assignor == addrs.Range {
		f.end = s.likelyEnd(func(topic string) (ours, theirs int) {
			return copies * subscribers(apps, topic), subscribers(apps, topic)
		})
	}
	return f
}

// bystander is one newcomer that only makes the group rebalance. It has the application's topics, since
// kafka-python 3's round robin fails on unequal subscriptions.
func (s situation) bystander(app snapshot.Member) formation {
	own := kmsg.JoinGroupRequestProtocol{Name: s.live.Assignor, Metadata: member.Subscription(app.Topics)}
	return formation{protocol: addrs.Classic, members: []member.Config{s.classic(app, own, app.Topics, nil)}, end: firstEnd, standsBy: true}
}

// claim lists the targets as its members' own. A sticky assignor leaves a member its fair share of
// those, so this finds the fewest members whose shares cover the targets.
func (s situation) claim(apps []snapshot.Member) (formation, error) {
	contested := s.contested()
	rivals, partitions := 0, 0
	for _, app := range apps {
		if slices.ContainsFunc(app.Topics, func(topic string) bool { return len(contested[topic]) > 0 }) {
			rivals, partitions = rivals+1, partitions+app.Assigned.Len()
		}
	}
	share := func(members int) int { return max(1, partitions/(rivals+members)) }
	fewest := func(targets, most int) (n int) {
		for n = 1; n < most && n*share(n) < targets; n++ {
		}
		return n
	}
	most := max(rivals+1, s.room(len(apps)))
	count := fewest(contested.Len(), most)
	if count*share(count) < contested.Len() {
		count = fewest(divideUp(contested.Len(), 2), most)
	}
	f := formation{protocol: addrs.Classic, end: s.end}
	for i, claims := range deal(contested, count, share(count)) {
		app := apps[i%len(apps)]
		dialect, known := member.DialectOf(app)
		if !known {
			return f, fmt.Errorf("the member %s tells the assignor %q what it owns in a form that kplan does not know", app, s.live.Assignor)
		}
		own := kmsg.JoinGroupRequestProtocol{Name: s.live.Assignor, Metadata: dialect.Claim(contested.Topics(), claims)}
		f.members = append(f.members, s.classic(app, own, contested.Topics(), claims))
	}
	return f, nil
}

// blind suits any assignor. It is for a group that has no application, or that stays in a rebalance,
// during which the coordinator does not show what the members sent.
func (s situation) blind(apps []snapshot.Member) formation {
	topics := s.pending.Topics()
	like, count := snapshot.Member{InstanceID: "none"}, 1
	if len(apps) > 0 {
		like, count = apps[0], max(2, len(apps))
		if all := s.partitionsOf(topics).Len(); all <= s.room(len(apps)) {
			count = max(count, all)
		}
	}
	f := formation{protocol: addrs.Classic, end: s.end}
	for _, claims := range deal(s.pending, count, s.pending.Len()) {
		f.members = append(f.members, s.classic(like, kmsg.JoinGroupRequestProtocol{}, topics, claims))
	}
	if s.end == likelyEnd {
		f.end = s.likelyEnd(func(string) (ours, theirs int) { return count, len(apps) })
	}
	return f
}

// classic returns a member that is static if the application is: kafka-python 3 loses members when
// the two kinds mix, and Java sorts each kind by itself.
func (s situation) classic(app snapshot.Member, own kmsg.JoinGroupRequestProtocol, topics []string, claims addrs.PartitionSet) member.Config {
	return member.Config{
		Static: app.InstanceID != "", Topics: topics, Offers: member.Offers(own, topics, claims), Wanted: s.partitionsOf(s.pending.Topics()),
	}
}

// outvote has a KIP-848 coordinator use its range assignor, which it does if most members name that.
// Static members stand first in its line, and the others by their ids.
func (s situation) outvote(apps []snapshot.Member) formation {
	contested := s.contested()
	// The broker gives a partition only to a subscriber, and each member commits its own.
	config, count := member.Config{Topics: s.pending.Topics()}, 1
	widest := 0
	for topic := range contested {
		config.Assignor, count, widest = addrs.Range, len(apps)+1, max(widest, s.widths[topic])
	}
	if widest <= s.room(len(apps)) {
		count = max(count, widest)
	}
	line := func(topic string) (ours, theirs int) {
		if len(contested[topic]) == 0 {
			return count, 0
		}
		return count, cmp.Or(subscribers(apps, topic), len(apps))
	}
	f := formation{protocol: addrs.KIP848, end: cmp.Or(s.end, s.likelyEnd(line))}
	config.Static = f.end == firstEnd
	f.members, f.expected = slices.Repeat([]member.Config{config}, count), s.rangeShare(f.end, line)
	return f
}

// line says how many of kplan's members, and of the applications, subscribe to a topic.
type line func(topic string) (ours, theirs int)

func (s situation) likelyEnd(l line) end {
	if len(s.rangeShare(firstEnd, l)) > 0 {
		return firstEnd
	}
	return lastEnd
}

// rangeShare returns the pending partitions that Kafka's own range assignors deal to one end.
func (s situation) rangeShare(e end, l line) (share addrs.PartitionSet) {
	for topic, numbers := range s.pending {
		ours, theirs := l(topic)
		width, members := s.widths[topic], max(1, ours+theirs)
		dealtTo := func(first int) int32 { return int32(first*(width/members) + min(first, width%members)) }
		for _, n := range numbers {
			if e == firstEnd && n < dealtTo(ours) || e == lastEnd && n >= dealtTo(theirs) {
				share.Add(addrs.Partition{Topic: topic, Number: n})
			}
		}
	}
	return share
}

func (s situation) partitionsOf(topics []string) (all addrs.PartitionSet) {
	for _, topic := range topics {
		for n := range s.widths[topic] {
			all.Add(addrs.Partition{Topic: topic, Number: int32(n)})
		}
	}
	return all
}

func subscribers(apps []snapshot.Member, topic string) int {
	return len(lists.Filter(apps, func(app snapshot.Member) bool { return slices.Contains(app.Topics, topic) }))
}

// deal shares partitions out among some hands, at most so many to each.
func deal(partitions addrs.PartitionSet, hands, most int) []addrs.PartitionSet {
	dealt, sorted := make([]addrs.PartitionSet, hands), partitions.Sorted()
	for i, p := range sorted[:min(len(sorted), hands*most)] {
		dealt[i%hands].Add(p)
	}
	return dealt
}

func divideUp(a, b int) int { return (a + b - 1) / b }
