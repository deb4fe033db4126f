package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kplan/apply/handover"
	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
)

// rounds makes and records the commits of one hand-over. A partition's move is one step, but a
// group's may be several; before each, the ledger has the whole plan and how far it has got.
type rounds struct {
	run     *run
	cluster *cluster
	// group is the plan as last recorded, with the real commits before for the partitions in done.
	group *plan.Group
	done  map[addrs.Partition]plan.Change
	// setBack holds the skips that were made, and then overwritten by a commit behind the target.
	setBack map[addrs.Partition]plan.Change
	// count is the number of intents that have been written, and result how the last one stands.
	count  int
	result plan.Result
	copied map[string]int64
	// lostLease says that the lock had lapsed by the end of a round.
	lostLease bool
}

func newRounds(r *run, g *plan.Group) *rounds {
	return &rounds{
		run: r, cluster: r.clusters[g.Cluster], group: g,
		done: map[addrs.Partition]plan.Change{}, setBack: map[addrs.Partition]plan.Change{}, copied: map[string]int64{},
	}
}

func (r *rounds) MayStart() error {
	if err := r.cluster.ledger.Err(); err != nil {
		return &unsent{err}
	}
	return nil
}

// errUnsettled ends a hand-over whose result has the reason.
var errUnsettled = errors.New("a round did not end as planned")

// Commit runs while kplan holds the partitions, so the commits that it reads are the applications' last.
func (r *rounds) Commit(ctx context.Context, round handover.Round) (moved []handover.Moved, again addrs.PartitionSet, err error) {
	g, topics, err := r.rebase(ctx, round.Partitions)
	if err != nil {
		return nil, nil, err
	}
	part := r.part(g, round.Partitions)
	if err := cmp.Or(r.cluster.copySkipped(ctx, part, r.copied), r.cluster.mayWrite(ctx)); err != nil {
		return nil, nil, err
	}
	if err := r.intend(ctx, g, part); err != nil {
		return nil, nil, err
	}
	j := newJob(part, round.Send)
	r.cluster.commit(ctx, []*job{j})
	verifying, cancel := work.Cleanup(ctx)
	defer cancel()
	again = j.didNotLast(round.Lost(verifying), sync.OnceValue(func() bool { return round.StillHeld(verifying) }))
	r.cluster.changeTheRest(ctx, []*job{j})

	written := j.result()
	r.lostLease = r.cluster.ledger.Err() != nil
	for m, c := range part.Changes {
		if written.Failed.Has(c.Partition) || written.Unknown.Has(c.Partition) {
			continue
		}
		if r.done[c.Partition] = *c; c.After != addrs.None {
			moved = append(moved, handover.Moved{Change: *c, End: topics[c.Topic].Log(c.Number).End, Step: m.Kind.OneRecord()})
		}
	}
	r.result.Unknown, r.result.Error = written.Unknown, written.Error
	if len(part.Configs) > 0 {
		r.result.Configs = written.Configs
	}
	if len(addrs.Union(written.Failed, written.Unknown).Minus(again)) > 0 || len(j.problems) > 0 {
		err = errUnsettled
	}
	r.record(ctx)
	return moved, again, err
}

func (r *rounds) Overwritten(ctx context.Context, partitions addrs.PartitionSet, by snapshot.Commits) {
	for _, p := range partitions.Sorted() {
		delete(r.setBack, p)
		if c := r.done[p]; c.Skip() > 0 && by.At(p).Offset < c.After {
			r.setBack[p] = c
		}
		delete(r.done, p)
	}
	r.record(ctx)
}

// keepPassedSkips counts a skip that was set back as done if the commit has since passed its target. The
// application had read the target before the old commit landed, and to commit it again would be a rewind.
func (r *rounds) keepPassedSkips(commits snapshot.Commits, held addrs.PartitionSet) {
	for p, c := range r.setBack {
		if held.Has(p) && commits.At(p).Offset > c.After {
			r.done[p] = c
		}
	}
}

// notDone returns the partitions of the plan that are neither moved nor among the given ones.
func (r *rounds) notDone(except addrs.PartitionSet) addrs.PartitionSet {
	return r.group.Where(func(_ *plan.Move, c *plan.Change) bool {
		_, done := r.done[c.Partition]
		return !done && !except.Has(c.Partition)
	})
}

// record writes how things stand.
func (r *rounds) record(ctx context.Context) {
	r.result.Failed = r.notDone(r.result.Unknown)
	r.cluster.record(ctx, r.cluster.settle(r.group, r.result))
}

// transactionPatience is how long the applications are kept waiting for a transaction to end.
const transactionPatience = 5 * time.Second

// rebase counts the plan from the commits as they are now, and holds the whole of it to the limits.
func (r *rounds) rebase(ctx context.Context, held addrs.PartitionSet) (g *plan.Group, topics map[string]*snapshot.Topic, err error) {
	var refusals diag.Diagnostics
	// A transaction that an application began before it let go may take a moment to end.
	for range work.Tries(ctx, transactionPatience) {
		w := plan.World{Now: time.Now()}
		if err := r.run.observer.Fill(ctx, &w, r.group.RebaseLookups()); err != nil {
			return nil, nil, err
		}
		cluster := w.Snapshots[r.group.Cluster]
		live := cluster.Groups[r.group.Name]
		r.keepPassedSkips(live.Commits, held)
		r.showAsPlanned(live, held)
		err := r.run.observer.Settle(ctx, &w, nil, func() (needs snapshot.Needs) {
			g, needs, refusals = r.run.plan.Rebase(r.group, w)
			return needs
		})
		if topics = cluster.Topics; err != nil {
			return nil, nil, err
		}
		if len(live.Unstable) == 0 {
			break
		}
	}
	if err := refusals.Err(); err != nil {
		return nil, nil, err
	}
	for _, m := range g.Moves {
		for i, c := range m.Changes {
			if made, done := r.done[c.Partition]; done {
				m.Changes[i] = made
			}
		}
	}
	return g, topics, nil
}

// showAsPlanned gives back their old commits to the partitions that earlier rounds have moved, and to
// those that an application still has and commits in a transaction.
func (r *rounds) showAsPlanned(live *snapshot.Group, held addrs.PartitionSet) {
	if live.Err != nil {
		return
	}
	for _, c := range r.group.Changes {
		if _, done := r.done[c.Partition]; done || !held.Has(c.Partition) && live.Unstable.Has(c.Partition) {
			live.Commits.Set(c.Partition, snapshot.Commit{Offset: c.Before, Metadata: c.BeforeMetadata})
		}
	}
	live.Unstable = live.Unstable.Intersect(held)
}

// part returns this round's share of the plan. What needs no hand-over goes with the first round.
func (r *rounds) part(g *plan.Group, held addrs.PartitionSet) *plan.Group {
	part := *g
	part.Moves = slices.Clone(g.Moves)
	for i, m := range part.Moves {
		part.Moves[i].Changes = slices.DeleteFunc(slices.Clone(m.Changes), func(c plan.Change) bool {
			if c.After == addrs.None {
				return r.count > 0
			}
			_, done := r.done[c.Partition]
			return done || !held.Has(c.Partition)
		})
	}
	if r.count > 0 {
		part.Configs = nil
	}
	return &part
}

// intend records the plan, and that part of it is about to be carried out.
func (r *rounds) intend(ctx context.Context, g, part *plan.Group) (err error) {
	// From here on the outcome must be learnt and recorded, whatever happens to ctx.
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	r.group = g
	meanwhile := part.Intent("").Uniform(plan.Unknown)
	meanwhile.Failed = r.notDone(meanwhile.Unknown)
	if r.count == 0 {
		r.result = g.Intent("").Uniform(plan.NotDone)
	} else {
		meanwhile.Configs = r.result.Configs
	}
	if r.count == 0 && len(meanwhile.Failed) == 0 {
		err = r.cluster.ledger.Intend(ctx, []*plan.Group{g}, r.cluster.topics)
	} else {
		err = r.cluster.ledger.IntendRound(ctx, g, r.count, meanwhile, r.cluster.topics)
	}
	r.result.Void = err != nil && r.count == 0
	r.count++
	return err
}

// end returns how the hand-over stands after Move has returned err. One that failed before its first
// commit is recorded too, so that the history has it.
func (r *rounds) end(ctx context.Context, err error) *plan.Applied {
	reason, refused := "", false
	if refusals, ok := errors.AsType[diag.Diagnostics](err); ok {
		reason, refused = refusals[0].Detail, true
	} else if err != nil && !errors.Is(err, errUnsettled) {
		_, refused = errors.AsType[*handover.Refusal](err)
		reason = err.Error()
	}
	a := &plan.Applied{Group: r.group, Outcome: plan.Failed, Result: untouched(r.group, reason)}
	if r.count > 0 {
		if err == nil && len(r.result.Failed) > 0 {
			reason = fmt.Sprintf("the move has come to include %s, which kplan did not take from the applications; plan again", r.result.Failed)
		}
		if reason != "" {
			r.result.Error = reason
			r.record(ctx)
		}
		a = outcomeOf(r.group, r.result)
	} else if r.cluster.ledger.Err() == nil {
		recording, cancel := work.Cleanup(ctx)
		defer cancel()
		if err := r.cluster.ledger.IntendRound(recording, r.group, 0, a.Result, r.cluster.topics); err != nil {
			a.Notes = append(a.Notes, fmt.Sprintf("The history lacks this failure: %v.", err))
		}
	}
	a.Notes = append(a.Notes, copiedNotes(r.copied)...)
	switch {
	case a.Outcome == plan.Failed && refused:
		a.Outcome = plan.Refused
	case a.Outcome.Changed() && r.lostLease:
		a.Outcome, a.Notes = plan.Uncertain, append(a.Notes, lockLost)
	}
	return a
}
