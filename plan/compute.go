package plan

import (
	"cmp"
	"slices"
)

// Input is what a plan is made from, besides the World.
type Input struct {
	Selected
	Limits Limits
	// WhenRunning, if set, overrides every group's own choice.
	WhenRunning WhenRunning
	// AlwaysJoin asks for a hand-over even where a direct commit would do.
	AlwaysJoin bool
}

// Compute makes the plan. If Needs is not empty, the other results mean nothing: look those things
// up and call it again. The diagnostics are errors; warnings are part of the plan.
func Compute(in Input, w World) (*Plan, Needs, Diagnostics) {
	wanted := slices.SortedFunc(slices.Values(in.Groups), func(a, b *Desired) int { return a.Compare(b.GroupID) })
	planners := make([]groupPlanner, len(wanted))
	r := inParallel(w, len(wanted), func(r *reader, i int) {
		gp, want := &planners[i], wanted[i]
		*gp = groupPlanner{report: report{id: want.GroupID}, reader: r, in: &in, want: want}
		if want.onlyRecords() {
			return
		}
		if gp.live = r.group(want.GroupID); gp.live != nil {
			gp.out = gp.plan()
		}
	})
	p := &Plan{Created: w.Now, Clusters: map[ClusterName]*Pin{}}
	var errs Diagnostics
	for i := range planners {
		gp := &planners[i]
		if gp.out != nil {
			p.Groups = append(p.Groups, gp.out)
			r.pin(p, gp.out)
		}
		if gp.want.Undo != nil {
			p.Undoes = gp.want.Undo.Entry.Run
		}
		errs = append(errs, gp.errors...)
		p.Warnings = append(p.Warnings, gp.warnings...)
		p.Unverified = append(p.Unverified, gp.unverified...)
	}
	return p, r.needs, append(errs, p.nothingToUndo()...)
}

// pin notes the ids of everything that the group's plan depends on.
func (r *reader) pin(p *Plan, g *Group) {
	on := func(cluster ClusterName) *Pin {
		if p.Clusters[cluster] == nil {
			p.Clusters[cluster] = &Pin{ID: r.snapshot(cluster).ClusterID, Topics: map[string]TopicID{}}
		}
		return p.Clusters[cluster]
	}
	pin := on(g.Cluster)
	pin.Ledger = r.Facts[g.Cluster].Ledger
	for topic := range g.Topics() {
		if t := r.topic(g.Cluster, topic); t != nil {
			pin.Topics[topic] = t.ID
		}
	}
	for _, m := range g.Moves {
		if m.Source != nil {
			on(m.Source.Group.Cluster)
		}
	}
}

// report collects the findings about one group.
type report struct {
	id               GroupID
	errors, warnings Diagnostics
}

func (r *report) fail(pos Pos, summary, detail string, args ...any) {
	d := Errorf(pos, summary, detail, args...)
	d.Address = r.id.Address()
	r.errors = append(r.errors, d)
}

func (r *report) warn(pos Pos, summary, detail string, args ...any) {
	d := Warningf(pos, summary, detail, args...)
	d.Address = r.id.Address()
	r.warnings = append(r.warnings, d)
}

// drift warns of an expectation that does not hold.
func (r *report) drift(pos Pos, summary, detail string, args ...any) {
	r.warn(pos, summary, detail, args...)
	r.warnings[len(r.warnings)-1].Drift = true
}

// groupPlanner plans one group.
type groupPlanner struct {
	report
	*reader
	in    *Input
	want  *Desired
	live  *LiveGroup
	facts GroupFacts
	out   *Group

	// committed is the partitions that have a commit, and moved those that a move has taken so far.
	committed, moved PartitionSet
	unverified       []Unverified
	// departed names, by fingerprint, the resets that have run and are no longer in the files.
	departed map[string]string
}

// plan returns nil if there is nothing to change or to record.
func (p *groupPlanner) plan() *Group {
	want, live := p.want, p.live
	if live.Err != nil {
		p.fail(want.Pos, "Cannot read the group", "%v.", live.Err)
		p.nameDeniedTopics()
		return nil
	}
	if !p.typeFits() {
		return nil
	}
	facts := p.Facts[want.Cluster].Groups[want.Name]
	p.committed = live.Commits.Partitions()
	p.out = &Group{
		GroupID:     want.GroupID,
		Type:        cmp.Or(want.Type, live.Type, ConsumerGroup),
		WhenRunning: cmp.Or(p.in.WhenRunning, want.WhenRunning, Join),
		Limits:      want.Limits.over(p.in.Limits),
		Revision:    facts.Revision(),
	}
	p.out.observe(live)
	p.facts, p.out.Recovered = recoverRun(facts, live)

	p.oneOffMoves()
	switch {
	case want.Undo != nil:
		p.undo(want.Undo)
	case !want.Delete:
		p.starts()
		p.prune()
		p.configs()
		p.expectations()
	}

	g := p.out
	if !g.NeedsLock() && len(g.Seen) == 0 {
		return nil
	}
	p.chooseMethod(g, live, p.reader, want.Pos, p.in.AlwaysJoin)
	p.checkLimits(g)
	if topics := g.Topics(); !g.Running() && (len(topics) > 0 || g.Deletes()) {
		g.Commits = live.Commits.digests()
		for topic := range topics {
			g.Commits[topic] += "" // A topic without commits must stay without.
		}
	}
	if g.Creates() {
		p.warn(want.Pos, "An idle group's offsets expire",
			"The broker deletes the commits of a group that nobody joins (after 7 days, by default). Start the application before then.")
	}
	return g
}

func (g *Group) observe(live *LiveGroup) {
	g.State, g.Protocol, g.Assignor, g.Members = live.State, live.Protocol, live.Assignor, len(live.Members)
}

// Managed reports whether kplan can work with groups of this type.
func (t GroupType) Managed() bool { return t == ConsumerGroup || t == ShareGroup || t == StreamsGroup }

func (p *groupPlanner) typeFits() bool {
	want, live := p.want.Type, p.live.Type
	// Commits alone make a plain group, which a Streams application takes over when it starts.
	awaitsStreams := want == StreamsGroup && live == ConsumerGroup && p.live.Protocol == ""
	switch {
	case p.live.State == Missing, want == live, want == "" && live.Managed(), awaitsStreams:
		return true
	case live.Managed():
		p.fail(p.want.Pos, "Wrong group type", "It is declared as a %s group, but is a %s group. If that is right, set type = %q.", want, live, live)
	default:
		p.fail(p.want.Pos, "Wrong group type",
			"It is a %q group, which coordinates workers and has no offsets to move. (A Connect sink's offsets are in the group connect-NAME.)", live)
	}
	return false
}
