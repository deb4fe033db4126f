package plan

import (
	"fmt"
	"slices"
)

// MaxMembers bounds the members of one hand-over, and the connections that the members of all the
// hand-overs of one apply have open at a time.
const MaxMembers = 2000

// The classic assignors that kplan can take partitions from.
const (
	Range             = "range"
	RoundRobin        = "roundrobin"
	Sticky            = "sticky"
	CooperativeSticky = "cooperative-sticky"
)

// ClassicAssignors lists them, in the order of preference that Java and librdkafka have by default.
var ClassicAssignors = []string{Range, RoundRobin, CooperativeSticky, Sticky}

// Formation is the set of members with which kplan is given a group's targets.
type Formation struct {
	Protocol Protocol
	// Assignor is the one that the members ask for. It is empty where any will do or, in a classic
	// group, where the coordinator does not show which is in use.
	Assignor string
	Members  int
	// Topics is every member's subscription.
	Topics []string
	// Claims gives the first members a partition each to list as their own.
	Claims []Partition
	// BareGeneration says that the applications' assignor data is only a generation, as Java's
	// cooperative assignor has it.
	BareGeneration bool
	// Wanted is what kplan keeps from the applications if it has to assign.
	Wanted PartitionSet
}

// Connections is how many connections the members need. A waiting classic join blocks its own.
func (f Formation) Connections() int {
	if f.Protocol == KIP848 {
		return 1
	}
	return f.Members
}

// Form returns the formation that takes the targets from the group as it is now. If Needs is not
// empty, look those things up and call it again.
func Form(id GroupID, targets PartitionSet, w World) (Formation, Needs, error) {
	r := newReader(w)
	live := r.group(id)
	if live == nil {
		return Formation{}, r.needs, nil
	}
	if live.Err != nil {
		return Formation{}, nil, live.Err
	}
	f, err := r.form(id.Cluster, live, targets)
	return f, r.needs, err
}

func (r *reader) form(cluster ClusterName, live *LiveGroup, targets PartitionSet) (Formation, error) {
	subscribed := live.Subscribed()
	// Only topics that an application reads have to be taken from it.
	contested := PartitionSet{}
	for topic, numbers := range targets {
		if subscribed[topic] || live.Opaque() || live.matchesPattern(topic) {
			contested[topic] = numbers
		}
	}
	whole, widest, err := r.wholeTopics(cluster, contested.Topics())
	f := Formation{Protocol: Classic, Assignor: live.Assignor, Members: 1, Topics: contested.Topics(), Wanted: Union(whole, targets)}
	switch {
	case err != nil:
		return f, err
	case live.Protocol == KIP848:
		// The broker gives a partition only to a subscriber, and each member commits its own.
		f.Protocol, f.Assignor, f.Topics = KIP848, "", targets.Topics()
		if len(contested) > 0 {
			// The broker uses the assignor that most members name.
			f.Assignor, f.Members = Range, max(widest, len(live.Members)+1)
		}
	case !live.Running():
		f.Assignor, f.Topics = "", targets.Topics()
	case live.Opaque():
		f.Assignor, f.Claims = "", contested.Sorted()
		f.Members = max(widest, len(f.Claims))
	case !slices.Contains(ClassicAssignors, live.Assignor):
		return f, fmt.Errorf("it uses the assignor %q, and kplan can take partitions only from range, roundrobin, sticky and cooperative-sticky", live.Assignor)
	case len(contested) == 0:
	case live.Assignor == Range:
		f.Members = widest
	case live.Assignor == RoundRobin:
		// The turn carries over from topic to topic, in an order that differs between libraries.
		// Only a member for every partition keeps it from ever reaching an application.
		f.Topics = SortedKeys(subscribed)
		var all PartitionSet
		all, _, err = r.wholeTopics(cluster, f.Topics)
		f.Members = all.Len()
	default:
		f.Claims, f.Wanted = contested.Sorted(), targets
		f.Members = len(f.Claims)
		f.BareGeneration = slices.ContainsFunc(live.Members, func(m Member) bool { return !m.IsKplan() && m.UserDataSize == 4 })
	}
	if err == nil && f.Members > MaxMembers {
		err = fmt.Errorf("taking its partitions would need %s, over the bound of %s members and connections", Count(f.Members, "member"), Number(MaxMembers))
	}
	return f, err
}

// wholeTopics returns every partition of the topics, and the most that any one of them has.
func (r *reader) wholeTopics(cluster ClusterName, topics []string) (all PartitionSet, widest int, err error) {
	for _, topic := range topics {
		t := r.topic(cluster, topic)
		if t == nil {
			continue
		}
		if t.Err != nil {
			return nil, 0, t.Err
		}
		for _, p := range t.partitions(topic, nil) {
			all.Add(p)
		}
		widest = max(widest, len(t.Logs))
	}
	return all, widest, nil
}
