package plan

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
)

// Input is what a plan is made from, besides the World.
type Input struct {
	desired.Selected
	Limits desired.Limits
	// WhenRunning, if set, overrides every group's own choice.
	WhenRunning desired.WhenRunning
	// AlwaysJoin asks for a hand-over even where a direct commit would do.
	AlwaysJoin bool
	// AssumeStopped vouches that nothing commits to the groups without joining them.
	AssumeStopped bool
	// Folder is the whole configuration, if the groups come from files. They are then adopted.
	Folder *desired.Config
	// TakeOver chooses the groups that the folder takes from another owner.
	TakeOver []addrs.Pattern
	// Delete holds the groups that a command deletes, each with the topics whose commits alone are to
	// go, if any. Unlike a deletion in a file, it runs as often as it is asked for.
	Delete map[addrs.GroupID][]string
	// Undo holds the way back for each group of a run that is taken back.
	Undo map[addrs.GroupID]*Undo
}

// Compute makes the plan. If Needs is not empty, the other results mean nothing: look those things
// up and call it again. The diagnostics are errors; warnings are part of the plan. With errors the
// plan lacks the groups that have them, and is only for showing.
func Compute(in Input, w World) (*Plan, snapshot.Needs, diag.Diagnostics) {
	wanted := slices.SortedFunc(slices.Values(in.Groups), func(a, b *desired.Group) int { return a.Compare(b.GroupID) })
	takeOver, errs := chooseTakeOvers(in.TakeOver, wanted)
	planners := make([]*groupPlanner, len(wanted))
	r := inParallel(w, len(wanted), func(r *reader, i int) {
		if wanted[i].OnlyRecords() {
			return
		}
		if live := r.group(wanted[i].GroupID); live != nil {
			planners[i] = newGroupPlanner(&in, wanted[i], live, r)
			planners[i].plan(takeOver[wanted[i].Address()])
		}
	})
	p := &Plan{Created: w.Now, Clusters: map[addrs.ClusterName]*Pin{}}
	var undone diag.Diagnostics
	for _, gp := range planners {
		if gp == nil {
			continue
		}
		if len(gp.errors) == 0 && gp.out.records() {
			p.Groups = append(p.Groups, gp.out)
			r.pin(p, gp.out)
		}
		if undo := in.Undo[gp.id]; undo != nil {
			p.Undoes = undo.Entry.Run
		}
		errs, undone = append(errs, gp.errors...), append(undone, gp.undone...)
		p.Warnings = append(p.Warnings, gp.warnings...)
		p.Unverified = append(p.Unverified, gp.unverified...)
	}
	faults, warnings := append(r.rowsOfOtherGroups(wanted, planners), p.alreadyUndone(undone)...).Split()
	p.Warnings = append(p.Warnings, warnings...)
	return p, r.needs, append(errs, faults...)
}

// records reports whether the plan has anything to change, or to tell the ledger.
func (g *Group) records() bool { return g.NeedsLock() || len(g.Seen) > 0 || g.Adoption != nil }

// pin notes the ids of everything that the group's plan depends on.
func (r *reader) pin(p *Plan, g *Group) {
	on := func(cluster addrs.ClusterName) *Pin {
		if p.Clusters[cluster] == nil {
			p.Clusters[cluster] = &Pin{ID: r.snapshot(cluster).ClusterID, Topics: map[string]addrs.TopicID{}}
		}
		return p.Clusters[cluster]
	}
	pin := on(g.Cluster)
	pin.Ledger = r.Facts[g.Cluster].Ledger
	for _, topic := range g.Topics() {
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
