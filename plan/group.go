package plan

import (
	"cmp"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
)

// subject is one group, as it is declared and as it is. That is all it takes to say where a reset points.
type subject struct {
	report
	*reader
	want *desired.Group
	live *snapshot.Group
	// committed is the partitions that have a commit.
	committed addrs.PartitionSet
}

func newSubject(want *desired.Group, live *snapshot.Group, r *reader) subject {
	return subject{report: reportOn(want), reader: r, want: want, live: live, committed: live.Commits.Partitions()}
}

// groupPlanner plans one group.
type groupPlanner struct {
	subject
	in *Input
	// facts includes the verdict that this plan reaches on a run that left no result.
	facts GroupFacts
	out   *Group

	// moved is the partitions that a move has taken so far, and started those known to have had a commit.
	moved, started addrs.PartitionSet
	// copied is the partitions that get another group's commits.
	copied     addrs.PartitionSet
	unverified []Unverified
	// undone says that the run which is to be undone has been undone before.
	undone diag.Diagnostics
}

func newGroupPlanner(in *Input, want *desired.Group, live *snapshot.Group, r *reader) *groupPlanner {
	p := &groupPlanner{subject: newSubject(want, live, r), in: in}
	facts := r.Facts[want.Cluster].Groups[want.Name]
	p.out = &Group{
		GroupID:     want.GroupID,
		Type:        cmp.Or(want.Type, live.Type, addrs.ConsumerGroup),
		Method:      NoCommit,
		WhenRunning: cmp.Or(in.WhenRunning, want.WhenRunning, desired.Join),
		Limits:      want.Limits.Over(in.Limits),
		Reading:     readingOf(want),
		FromFlags:   p.fromFlags,
		Adopted:     facts.Adopted,
		Owner:       facts.Owner,
		Revision:    facts.Revision(),
	}
	p.out.observe(live)
	p.facts, p.out.Recovered = recoverRun(facts, live)
	if slices.ContainsFunc(want.Subscriptions, func(s desired.Subscription) bool { return s.Start != nil }) {
		p.started = p.facts.started()
	}
	return p
}

func (p *groupPlanner) plan(takeOver bool) {
	if p.live.Err != nil {
		p.fail(p.want.Pos, "Cannot read the group", "%v.", p.live.Err)
		p.nameDeniedTopics()
		return
	}
	if !p.typeFits() {
		return
	}
	p.oneOffMoves()
	switch topics, deleting := p.in.Delete[p.id]; {
	case deleting:
		p.deleteByCommand(topics)
	case p.in.Undo[p.id] != nil:
		p.undo(p.in.Undo[p.id])
	case !p.want.Delete:
		p.starts()
		p.prune()
		p.configs()
		p.expectations()
	}
	if p.in.Folder != nil {
		p.checkLastRun()
		p.noteReverted()
		p.adopt(takeOver)
	}
	if p.out.Acts() {
		p.check()
	}
}

// check decides how the changes are made, and holds them to the guards.
func (p *groupPlanner) check() {
	g := p.out
	p.chooseMethod(g, p.live, p.want.Pos, p.in.AlwaysJoin)
	p.checkLimits(g, p.reader)
	g.Overrides = g.overrides(p.in.Limits)
	p.checkSignsOfLife()
	p.checkMembers(g, p.live, p.facts, p.reader)
	if topics := g.Topics(); !g.Running() && (len(topics) > 0 || g.Deletes()) {
		g.Commits = p.live.Commits.Digests()
		for _, topic := range topics {
			g.Commits[topic] += "" // A topic without commits must stay without.
		}
	}
	if g.Creates() {
		p.warn(p.want.Pos, "An idle group's offsets expire",
			"The broker deletes the commits of a group that nobody joins (after 7 days, by default). Start the application before then.")
	}
}

func (g *Group) observe(live *snapshot.Group) {
	g.State, g.Protocol, g.Assignor, g.Members = live.State, live.Protocol, live.Assignor, len(live.Members)
}

func (p *groupPlanner) typeFits() bool {
	want, live := p.want.Type, p.live.Type
	// Commits alone make a plain group, which a Streams application takes over when it starts.
	awaitsStreams := want == addrs.StreamsGroup && live == addrs.ConsumerGroup && p.live.Protocol == ""
	switch {
	case p.live.State == snapshot.Missing, want == live, want == "" && live.Managed(), awaitsStreams:
		return true
	case live.Managed():
		p.fail(p.want.Pos, "Wrong group type", "It is declared as a %s group, but is a %s group. If that is right, set type = %q.", want, live, live)
	default:
		p.fail(p.want.Pos, "Wrong group type",
			"It is a %q group, which coordinates workers and has no offsets to move. (A Connect sink's offsets are in the group connect-NAME.)", live)
	}
	return false
}
