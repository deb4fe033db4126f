package handover

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"kplan/internal/addrs"
	"kplan/internal/member"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
)

func TestMain(m *testing.M) {
	// The properties are seeded unless -rapid.seed says otherwise.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// running returns a stable classic group whose applications all read the topics.
func running(assignor string, apps int, widths map[string]int) situation {
	s := situation{live: &snapshot.Group{State: snapshot.Stable, Protocol: addrs.Classic, Assignor: assignor}, widths: widths, crowd: classicCrowd}
	topics := sets.SortedKeys(widths)
	for i, assigned := range deal(s.partitionsOf(topics), apps, addrs.MaxPartitions) {
		s.live.Members = append(s.live.Members, snapshot.Member{
			ID: fmt.Sprintf("app-%03d", i), Topics: topics, Metadata: member.Subscription(topics), Assigned: assigned,
		})
	}
	return s
}

// rebalance has franz-go's assignor deal to the applications and the formation, and returns what the
// applications get.
func rebalance(t *rapid.T, s situation, f formation) (kept addrs.PartitionSet) {
	var members []kmsg.JoinGroupResponseMember
	for _, app := range s.live.Members {
		members = append(members, kmsg.JoinGroupResponseMember{MemberID: app.ID, ProtocolMetadata: app.Metadata})
	}
	prefix := map[end]string{firstEnd: snapshot.FirstPrefix, lastEnd: snapshot.LastPrefix}[f.end]
	for i, m := range f.members {
		members = append(members, kmsg.JoinGroupResponseMember{MemberID: fmt.Sprintf("%s%05d", prefix, i), ProtocolMetadata: m.Offers[0].Metadata})
	}
	slices.SortFunc(members, func(a, b kmsg.JoinGroupResponseMember) int { return strings.Compare(a.MemberID, b.MemberID) })
	assignor := map[string]kgo.GroupBalancer{addrs.Range: kgo.RangeBalancer(), addrs.RoundRobin: kgo.RoundRobinBalancer(), addrs.Sticky: kgo.StickyBalancer()}
	balancer, _, err := assignor[s.live.Assignor].MemberBalancer(members)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int32{}
	for topic, width := range s.widths {
		counts[topic] = int32(width)
	}
	balanced, err := balancer.(kgo.GroupMemberBalancerOrError).BalanceOrError(counts)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range balanced.IntoSyncAssignment() {
		byTopic, err := kgo.ParseConsumerSyncAssignment(a.MemberAssignment)
		if err != nil {
			t.Fatal(err)
		}
		for topic, numbers := range byTopic {
			if !snapshot.IsKplanName(a.MemberID) {
				kept.AddTopic(topic, numbers)
			}
		}
	}
	return kept
}

func TestAFewMembersTakeAnyTargetsInAFewRounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		assignor := rapid.SampledFrom([]string{addrs.Range, addrs.RoundRobin, addrs.Sticky}).Draw(t, "assignor")
		apps := rapid.IntRange(1, 80).Draw(t, "applications")
		s := running(assignor, apps, map[string]int{"a": rapid.IntRange(1, 300).Draw(t, "a"), "b": rapid.IntRange(1, 40).Draw(t, "b")})
		s.seats = rapid.SampledFrom([]int{0, 2*apps + 2, 1 << 30}).Draw(t, "seats")
		all := s.partitionsOf([]string{"a", "b"}).Sorted()
		first := rapid.IntRange(0, len(all)-1).Draw(t, "first")
		for _, p := range all[first:rapid.IntRange(first+1, len(all)).Draw(t, "last")] {
			s.pending.Add(p)
		}
		most := 2
		if assignor == addrs.Sticky {
			most = 3 // Shares are rounded down.
		}
		for round := 1; len(s.pending) > 0; round++ {
			f, err := s.form()
			if err != nil || round > most || len(f.members) > max(desperateCrowd, apps+1) {
				t.Fatalf("round %d has %d members, and %s is left: %v", round, len(f.members), s.pending, err)
			}
			if s.seats == 0 && len(f.members) > apps+1 {
				t.Fatalf("%d members risk the seats of %d applications", len(f.members), apps)
			}
			s.pending, s.end = s.pending.Intersect(rebalance(t, s, f)), f.end.opposite()
		}
	})
}

func TestWhatCouldHarmTheGroupIsRefused(t *testing.T) {
	wide := map[string]int{}
	for i := range 2000 {
		wide[fmt.Sprintf("%060d", i)] = 1
	}
	for why, spoil := range map[string]func(*situation){
		"allows a group 8 members (group.max.size)": func(s *situation) { s.seats = 8 },
		"record of 1 MiB":                 func(s *situation) { *s = running(addrs.Range, 4, wide) },
		"data of their own":               func(s *situation) { s.live.Assignor, s.live.Members[0].UserData = "custom", []byte{1} },
		"a form that kplan does not know": func(s *situation) { s.live.Assignor, s.live.Members[0].UserData = addrs.Sticky, []byte("hello, world") },
	} {
		s := running(addrs.Range, 4, map[string]int{"a": 8})
		spoil(&s)
		s.pending = s.partitionsOf(sets.SortedKeys(s.widths))
		if _, err := s.choose(true); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
}

func TestATwinIsOfItsApplicationsKindAndSendsItsBytes(t *testing.T) {
	s := running("custom", 2, map[string]int{"a": 100})
	s.live.Members[1].InstanceID, s.live.Members[1].Metadata = "pod-1", []byte("as only its own leader can read it")
	s.pending = s.partitionsOf([]string{"a"})
	f, err := s.form()
	if err != nil || len(f.members) != 2 {
		t.Fatal(len(f.members), err)
	}
	for i, twin := range f.members {
		app := s.live.Members[i]
		if twin.Static != (app.InstanceID != "") || twin.Offers[0].Name != "custom" || !slices.Equal(twin.Offers[0].Metadata, app.Metadata) {
			t.Errorf("the twin of %+v is %+v", app, twin)
		}
	}
}

func TestABystanderGoesFirstAmongSeveralMembersOfKafkaPython(t *testing.T) {
	for apps, want := range map[int]bool{1: false, 2: true} {
		s := running(addrs.Range, apps, map[string]int{"a": 8})
		s.pending = s.partitionsOf([]string{"a"})
		for _, first := range []bool{true, false} {
			if f, err := s.choose(first); err != nil || f.standsBy != (want && first) {
				t.Errorf("with %d applications, first %t: stands by %t, %v", apps, first, f.standsBy, err)
			}
		}
	}
}
