package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kplan/apply/handover"
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/member"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
)

const (
	// waitPoll is how often a group that is to stop is looked at.
	waitPoll = 250 * time.Millisecond
	// listenFor is how long commits without members must have stood still. It is also long enough
	// for a removed member that is alive to find out, and to come back.
	listenFor = 6 * time.Second
)

// await waits for the groups, and the sources, that the plan said it would wait for. It does so
// before any lock is taken or anything is changed.
func (r *run) await(ctx context.Context) error {
	waiting := map[addrs.GroupID]*stopping{}
	for _, g := range r.plan.Groups {
		if g.Running() && g.WhenRunning == desired.Wait && g.Method != plan.NoCommit {
			waiting[g.GroupID] = &stopping{}
		}
		for _, m := range g.Moves {
			if m.Source != nil && m.Source.Running {
				waiting[m.Source.Group] = &stopping{}
			}
		}
	}
	if len(waiting) > 0 {
		r.Observed = plan.World{} // It shows them running.
	}
	if err := r.awaitStop(ctx, waiting); err != nil {
		return err
	}
	// The check under the lock refuses a group whose commits have moved since the plan.
	rest := min(listenFor, listenFor-time.Since(r.plan.Created))
	if i := slices.IndexFunc(r.plan.Groups, func(g *plan.Group) bool { return g.Listen }); i >= 0 && rest > 0 {
		r.Progress.say(r.plan.Groups[i].Address(), "listening for commits, as nothing has ever joined it")
		work.Sleep(ctx, rest)
	}
	return context.Cause(ctx)
}

// stopping is a group that is to stop.
type stopping struct {
	// members have been the same since changed. removed is when kplan took them out, if it has.
	members          []string
	changed, removed time.Time
}

func (r *run) awaitStop(ctx context.Context, waiting map[addrs.GroupID]*stopping) error {
	for deadline := time.Now().Add(r.Timeout); len(waiting) > 0; {
		var w plan.World
		needs := snapshot.Needs{}
		for id := range waiting {
			needs.On(id.Cluster).Groups.Add(id.Name)
		}
		if err := r.observer.Fill(ctx, &w, needs); err != nil {
			return err
		}
		for id, s := range waiting {
			switch live := w.Snapshots[id.Cluster].Groups[id.Name]; {
			case live.Err != nil:
				return fmt.Errorf("cannot tell whether the group %s has stopped: %w", id.Address(), live.Err)
			case !live.Running() && time.Since(s.removed) > listenFor:
				delete(waiting, id)
			case !live.Running():
				r.Progress.say(id.Address(), "removed its members; watching whether one comes back")
			case !s.removed.IsZero():
				return fmt.Errorf("the group %s has not stopped: kplan removed its members, and now it has %s. Stop the application first",
					id.Address(), live.DescribeMembers())
			case time.Now().After(deadline):
				return fmt.Errorf("the group %s did not stop within %s: it still has %s. A static or crashed member stays until its session ends. "+
					"Nothing was changed; stop it, raise -timeout, or pass -evict", id.Address(), r.Timeout, live.DescribeMembers())
			default:
				r.Progress.say(id.Address(), "waiting for it to stop: it has "+live.DescribeMembers())
				if err := r.evictLingering(ctx, id, live, s); err != nil {
					return err
				}
			}
		}
		if len(waiting) > 0 && !work.Sleep(ctx, waitPoll) {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (r *run) evictLingering(ctx context.Context, id addrs.GroupID, live *snapshot.Group, s *stopping) error {
	members := lists.Map(live.Members, func(m snapshot.Member) string { return m.ID })
	if !slices.Equal(members, s.members) {
		s.members, s.changed = members, time.Now()
	}
	if !r.MayEvict() || time.Since(s.changed) < handover.EvictAfter {
		return nil
	}
	client, err := r.access.Client(id.Cluster)
	if err == nil {
		err = member.Remove(ctx, client, id.Name, live.Members)
	}
	if err != nil {
		return fmt.Errorf("cannot remove the members of %s: %w", id.Address(), err)
	}
	s.removed = time.Now()
	return nil
}

// emptyPatience outlasts a broker's initial rebalance delay.
const emptyPatience = 10 * time.Second

// awaitEmpty waits for groups that have no members but are not empty yet, as just after a visit. The
// coordinator refuses to change those. If one starts meanwhile, it refuses that too.
func (c *cluster) awaitEmpty(ctx context.Context, groups []*plan.Group) error {
	inLimbo := func(state snapshot.State, members int) bool {
		return members == 0 && state != snapshot.Empty && state != snapshot.Missing
	}
	var names []string
	for _, g := range groups {
		if g.Method == plan.Direct && inLimbo(g.State, g.Members) {
			names = append(names, g.Name)
		}
	}
	for range work.Tries(ctx, emptyPatience) {
		if len(names) == 0 {
			break
		}
		live, err := observe.Groups(ctx, c.client, names, false)
		if err != nil {
			return err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !inLimbo(live[name].State, len(live[name].Members)) })
	}
	return context.Cause(ctx)
}
