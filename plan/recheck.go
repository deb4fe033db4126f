package plan

import (
	"fmt"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// runningPlanLifetime is how long a running group's progress leaves its plan valid.
const runningPlanLifetime = 24 * time.Hour

// The summaries of Recheck's refusals that callers tell apart.
const (
	summaryStale = "The plan is stale"
	// SummaryOvertaken says that another run has changed a group since it was planned.
	SummaryOvertaken = "Another run changed the group"
)

// RecheckLookups returns what Recheck is sure to need.
func (p *Plan) RecheckLookups() snapshot.Needs {
	needs := snapshot.Needs{}
	for cluster := range p.Clusters {
		needs.On(cluster)
	}
	for _, g := range p.Groups {
		g.addLookups(needs)
		if len(g.Configs) > 0 {
			needs.On(g.Cluster).Configs.Add(g.Name)
		}
	}
	return needs
}

// RebaseLookups returns what Rebase is sure to need.
func (g *Group) RebaseLookups() snapshot.Needs {
	needs := snapshot.Needs{}
	g.addLookups(needs)
	return needs
}

func (g *Group) addLookups(needs snapshot.Needs) {
	if !g.touchesGroup() {
		return
	}
	l := needs.On(g.Cluster)
	l.Groups.Add(g.Name)
	l.Topics.Add(g.Topics()...)
	for _, m := range g.Moves {
		if m.DeadLetter != "" {
			l.Topics.Add(m.DeadLetter)
		}
		if m.Source != nil {
			needs.On(m.Source.Group.Cluster).Groups.Add(m.Source.Group.Name)
		}
	}
}

// touchesGroup reports whether the plan depends on the group's members or commits.
func (g *Group) touchesGroup() bool {
	return slices.ContainsFunc(g.Moves, func(m Move) bool { return !m.Assumed && m.Cause != CauseTakeOver })
}

// Recheck judges a plan against the world as it is under the lock, write access included. It
// returns the groups as they can now be carried out. If Needs is not empty, the other results mean
// nothing: look those things up and call it again.
func Recheck(p *Plan, w World, alwaysJoin bool) ([]*Group, snapshot.Needs, diag.Diagnostics) {
	if errs := p.CheckIdentity(w); len(errs) > 0 {
		return nil, nil, errs
	}
	groups, errs := make([]*Group, len(p.Groups)), make([]diag.Diagnostics, len(p.Groups))
	r := inParallel(w, len(p.Groups), func(r *reader, i int) {
		c := newRechecker(p, p.Groups[i], r)
		c.recheck(alwaysJoin)
		groups[i], errs[i] = c.out, c.errors
	})
	return groups, r.needs, slices.Concat(errs...)
}

// CheckIdentity refuses a plan that was made for another cluster or with another ledger.
func (p *Plan) CheckIdentity(w World) (errs diag.Diagnostics) {
	if p.outdated != "" {
		errs = append(errs, diag.Errorf(diag.Pos{}, summaryStale, "%s Plan again.", p.outdated))
	}
	for _, cluster := range sets.SortedKeys(p.Clusters) {
		pin := p.Clusters[cluster]
		if id := w.Snapshots[cluster].ClusterID; id != pin.ID {
			errs = append(errs, diag.Errorf(diag.Pos{}, "Wrong cluster", "The plan was made for the cluster %q, and this is %q. Check the address, or plan again.", pin.ID, id))
		} else if f := w.Facts[cluster]; f != nil && (f.Ledger.Place != pin.Ledger.Place || pin.Ledger.ID != "" && f.Ledger.ID != pin.Ledger.ID) {
			errs = append(errs, diag.Errorf(diag.Pos{}, summaryStale, "It was made with the ledger in %s, and the one now in %s is another, so kplan cannot tell what has run since. Plan again.",
				pin.Ledger.Place, f.Ledger.Place))
		}
	}
	return errs
}

// Rebase returns one of Recheck's groups counted from the commits in the world, which the
// applications made as they let go of their partitions. Needs works as in Recheck.
func (p *Plan) Rebase(g *Group, w World) (*Group, snapshot.Needs, diag.Diagnostics) {
	// Whether a move has changed direction is judged against what was reviewed.
	reviewed, _ := slices.BinarySearchFunc(p.Groups, g.GroupID, func(other *Group, id addrs.GroupID) int { return other.Compare(id) })
	c := newRechecker(p, p.Groups[reviewed], newReader(w))
	c.out = new(*g)
	if c.read() {
		c.rebase()
		c.checkStable(c.live.Unstable.Intersect(g.Intent("").Partitions))
	}
	return c.out, c.needs, c.errors
}

// rechecker brings one group's plan up to date, or refuses it.
type rechecker struct {
	report
	*reader
	plan *Plan
	// was is the group as it was reviewed, and out is as it will run.
	was, out *Group
	live     *snapshot.Group
}

func newRechecker(p *Plan, g *Group, r *reader) *rechecker {
	return &rechecker{id: g.GroupID, fromFlags: g.FromFlags, reader: r, plan: p, was: g, out: new(*g)}
}

func (c *rechecker) stale(detail string, args ...any) {
	c.fail(diag.Pos{}, summaryStale, "%s Plan again.", fmt.Sprintf(detail, args...))
}

func (c *rechecker) recheck(alwaysJoin bool) {
	g := c.was
	if !g.NeedsLock() {
		return
	}
	facts := c.Facts[g.Cluster].Groups[g.Name]
	if adopted := g.Adoption != nil && g.Adoption.Owner == facts.Owner; facts.Owner != g.Owner && !adopted {
		c.fail(diag.Pos{}, SummaryOvertaken, "Its owner has become %q since this plan was made, so the plan is stale. Plan again.", facts.Owner)
		return
	}
	if now := facts.Revision(); now != g.Revision {
		c.fail(diag.Pos{}, SummaryOvertaken, "Run %s has changed it since this plan was made, so the plan is stale. Plan again.", now.Run)
		return
	}
	c.recheckConfigs()
	if !g.touchesGroup() || !c.read() {
		return
	}
	// A running application's transactions come and go; they are looked at again at the hand-over.
	if !c.live.Running() && !c.checkStable(c.live.Unstable) {
		return
	}
	c.checkUnmoved()
	if len(c.errors) > 0 {
		return
	}
	c.rebase()
	c.out.observe(c.live)
	c.chooseMethod(c.out, c.live, diag.Pos{}, alwaysJoin || g.Method == HandOver && !g.Running())
	if c.out.Method == AfterWait {
		c.stale("The group has started again: it has %s.", c.live.DescribeMembers())
	}
	c.checkMembers(c.out, c.live, facts, c.reader)
	c.checkAccess()
}

// NeedsLock reports whether the group has more to record than which commits were seen.
func (g *Group) NeedsLock() bool { return g.Acts() || g.Recovered != nil }

// read fetches the group, and reports whether it and its topics are the ones that were planned.
func (c *rechecker) read() bool {
	c.live = c.group(c.id)
	if c.live == nil {
		return false
	}
	if c.live.Err != nil {
		c.fail(diag.Pos{}, "Cannot read the group", "%v.", c.live.Err)
	} else if c.live.State == snapshot.Missing && c.was.State != snapshot.Missing {
		c.stale("The group no longer exists.")
	}
	for _, topic := range c.was.Topics() {
		t := c.topic(c.id.Cluster, topic)
		switch id, pinned := c.plan.Clusters[c.id.Cluster].Topics[topic]; {
		case t == nil:
			return false
		case t.Err != nil:
			c.fail(diag.Pos{}, "Cannot read the topic", "%v.", t.Err)
		case pinned && t.ID != id:
			c.stale("The topic %q has been deleted or recreated, so the planned offsets mean nothing.", topic)
		}
	}
	return len(c.errors) == 0
}

const memberless = "Something may be committing without joining, such as Flink, Spark or a consumer that calls assign(); stop it first."

// checkUnmoved refuses a plan whose group has not stayed as the reviewer saw it.
func (c *rechecker) checkUnmoved() {
	switch g := c.was; {
	case g.Running() && c.Now.Sub(c.plan.Created) > runningPlanLifetime:
		c.stale("The group was running, and the plan is more than 24 hours old.")
	case g.Running(), g.OnlySteps():
	case g.State == snapshot.Missing && c.live.State != snapshot.Missing:
		c.stale("The group did not exist, and now does.")
	case c.live.Running():
		c.stale("The group was idle and has started: it has %s.", c.live.DescribeMembers())
	default:
		if moved := movedTopics(g.Commits, c.live); len(moved) > 0 {
			c.stale("The group is idle, yet its commits on %s have moved. %s", words.Some(moved), memberless)
		}
	}
}

func movedTopics(planned snapshot.Digests, live *snapshot.Group) []string {
	now := live.Commits.Digests()
	return slices.DeleteFunc(sets.SortedKeys(planned), func(topic string) bool { return planned[topic] == now[topic] })
}

// checkStable refuses to go on while a transaction may still change the commit of any of the partitions.
func (c *rechecker) checkStable(partitions addrs.PartitionSet) bool {
	if len(partitions) > 0 {
		c.fail(diag.Pos{}, "A transaction is open", "An open transaction has pending commits for %s, which could replace kplan's. Try again when it has ended.", partitions)
	}
	return len(partitions) == 0
}

func (c *rechecker) recheckConfigs() {
	if len(c.was.Configs) == 0 {
		return
	}
	live, ok := c.config(c.id)
	if live.Err != nil {
		c.fail(diag.Pos{}, "Cannot read the group's configs", "%v.", live.Err)
		return
	}
	for _, change := range c.was.Configs {
		if ok && !snapshot.SameValue(change.Before, snapshot.ValueOf(live.Values, change.Name)) {
			c.stale("The config %s has changed.", change.Name)
		}
	}
	if objection := c.configObjection(c.id, c.was.Configs); objection != nil {
		c.fail(diag.Pos{}, "Cannot change the group's configs", "%v.", objection)
	}
}
