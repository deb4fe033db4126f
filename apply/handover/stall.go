package handover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/member"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

const (
	// EvictAfter is how long a member must have been in the way before it may be removed.
	EvictAfter = 10 * time.Second
	// stalledAfter is when a rebalance stops being an ordinary one. A member that goes after that was
	// the reason for the wait.
	stalledAfter = 6 * time.Second
)

// stall is what kplan knows of the members that a rebalance may be waiting for.
type stall struct {
	// since is when the wait began; earlier holds the applications' ids then, and blind says that the
	// group was rebalancing already.
	since   time.Time
	earlier sets.Set[string]
	blind   bool
	// stuck holds the members that look stuck, and stepping those that had a record to be stepped over.
	stuck, stepping sets.Set[string]
	// names remembers members with their partitions, which a rebalancing classic group hides.
	names   map[string]string
	evicted bool
}

// begin notes the group as it is when a team is about to join.
func (s *stall) begin(g *plan.Group, live *snapshot.Group, now time.Time) {
	if s.names == nil {
		s.names = map[string]string{}
		s.stuck.Add(g.Stuck...)
	}
	s.since, s.earlier, s.blind = now, nil, live.Opaque()
	for _, m := range applications(live) {
		s.earlier.Add(m.ID)
		if !live.Opaque() {
			s.names[m.ID] = m.Describe()
		}
		if g.OnlySteps() && len(m.Assigned.Intersect(g.Targets())) > 0 {
			s.stepping.Add(m.ID)
		}
	}
}

// suspects returns the members that the rebalance is probably waiting for, and whether that is more
// than a guess. A classic coordinator does not say which have yet to rejoin.
func (s *stall) suspects(live *snapshot.Group, pending addrs.PartitionSet) (members []snapshot.Member, likely bool) {
	waitedFor := slices.DeleteFunc(applications(live), func(m snapshot.Member) bool {
		return !s.earlier[m.ID] || !live.Opaque() && len(m.Assigned.Intersect(pending)) == 0
	})
	if stuck := lists.Filter(waitedFor, func(m snapshot.Member) bool { return s.stuck[m.ID] || s.stepping[m.ID] }); len(stuck) > 0 {
		return stuck, true
	}
	if !s.blind {
		return waitedFor, false
	}
	// kplan has never seen who had what. A process that has been restarted is there twice, and one of
	// the two is dead. Removing a member that is waiting to rejoin only makes it ask again.
	twice := lists.Filter(waitedFor, func(m snapshot.Member) bool {
		return slices.ContainsFunc(live.Members, func(other snapshot.Member) bool {
			return other.ID != m.ID && other.Host == m.Host && other.ClientID == m.ClientID
		})
	})
	if len(twice) > 0 {
		return twice, true
	}
	return waitedFor, true
}

func (s *stall) name(members []snapshot.Member) string {
	return words.Some(lists.Map(members, func(m snapshot.Member) string { return cmp.Or(s.names[m.ID], m.String()) }))
}

// whom says who the rebalance is waiting for.
func (h *HandOver) whom(live *snapshot.Group) string {
	switch members, _ := h.stall.suspects(live, h.pending); {
	case len(members) == 0:
		return "the coordinator"
	case len(members) > 1 && live.Opaque():
		return "the slowest of " + h.stall.name(members)
	default:
		return h.stall.name(members)
	}
}

// retreat says that kplan must leave at once. It may join again if it cannot have been the cause.
type retreat struct {
	why      string
	harmless bool
}

func (r *retreat) Error() string { return r.why }

// tend looks after a group that kplan's team is in. It reports a wait, ends it where it may, and
// returns a retreat if an application has lost its place or could be refused one.
func (h *HandOver) tend(ctx context.Context, live *snapshot.Group) error {
	s, apps, waited := &h.stall, applications(live), time.Since(h.stall.since)
	if h.next.seats > 0 && len(s.earlier) > 0 && len(live.Members) >= h.next.seats {
		return &retreat{"the group is full, so an application could be refused a seat", true}
	}
	expected := s.blind || s.evicted || len(s.stuck)+len(s.stepping) > 0 || waited > stalledAfter
	if len(apps) < len(s.earlier) && !expected {
		if h.next.seats > 0 || h.team.protocol == addrs.KIP848 {
			return &retreat{"an application has left the group", true}
		}
		return &retreat{"an application left the group while kplan was in it, so kplan left too. " +
			"If the broker has a group.max.size, let the account read it (DescribeConfigs on the cluster); otherwise try again", false}
	}
	if live.State == snapshot.Stable || waited < time.Second {
		return nil
	}
	h.say("waiting for %s", h.whom(live))
	suspects, likely := s.suspects(live, h.pending)
	if !h.MayEvict() || !likely || len(suspects) == 0 || waited < EvictAfter {
		return nil
	}
	if err := member.Remove(ctx, h.Client, h.Group.Name, suspects); err != nil {
		return fmt.Errorf("removing %s: %w", s.name(suspects), err)
	}
	h.note("Removed from the group, having held up the rebalance: %s. A hung process reads nothing until it is restarted.", s.name(suspects))
	s.since, s.evicted = time.Now(), true
	return nil
}

// giveUp adds to the reason what state the group is left in.
func (h *HandOver) giveUp(reason error, live *snapshot.Group) error {
	if live == nil || live.State == snapshot.Stable {
		return reason
	}
	return fmt.Errorf("%w; kplan was waiting for %s. The group is still stalled by that, until the member answers or times out; "+
		"restart it, or pass -evict", reason, h.whom(live))
}
