// Package apply carries out a plan: every write to a group is made here. Run is the entry point.
//
// A run waits for what must stop, takes the locks, checks the whole plan again, and only then
// changes anything. Each write is preceded by a durable intent and a look at the lease, and is
// followed by a read-back and a result.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kplan/apply/handover"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/observe"
	"kplan/internal/work"
	"kplan/plan"
	"kplan/state"
)

// Clusters gives access to the clusters that a plan names.
type Clusters interface {
	Client(addrs.ClusterName) (*kafka.Client, error)
	Ledger(addrs.ClusterName) (*state.Ledger, error)
}

// Options adjusts a run.
type Options struct {
	// Options has the timeout, which also bounds the wait for a group to stop.
	handover.Options
	Info        plan.RunInfo
	LockTimeout time.Duration
	// Parallelism bounds the hand-overs under way at a time.
	Parallelism int
	AlwaysJoin  bool
	// Initialize marks the ledgers as set up, once the plan has passed its checks.
	Initialize bool
	Progress   Progress
	// Observed, if set, is the basis that the plan has just been made from. Its groups and configs must have been
	// read after the plan's facts, with require_stable. While it is fresh, they are not read again.
	Observed plan.World
}

// run is one apply.
type run struct {
	Options
	plan     *plan.Plan
	access   Clusters
	observer observe.Observer
	// clusters holds those on which the run has begun to take locks.
	clusters map[addrs.ClusterName]*cluster
}

// Run carries out the plan. An error says that nothing was changed, and is diag.Diagnostics if the
// plan was refused. Otherwise the report says what became of each group.
func Run(ctx context.Context, p *plan.Plan, clusters Clusters, o Options) (*plan.Report, error) {
	if len(p.Groups) == 0 {
		return &plan.Report{}, nil
	}
	r := &run{
		Options: o, plan: p, access: clusters, clusters: map[addrs.ClusterName]*cluster{},
		observer: observe.Observer{Client: clusters.Client, Stable: true},
	}
	if err := r.await(ctx); err != nil {
		return nil, err
	}
	groups, err := r.lockAndCheck(ctx)
	if err == nil {
		err = r.prepare(ctx, groups)
	}
	if err != nil {
		// A lock that cannot be released lapses by itself, so the refusal is what matters.
		_, _ = r.finish(ctx, nil)
		return nil, err
	}
	applied, err := r.write(ctx, groups)
	report := &plan.Report{Groups: lists.Filter(applied, (*plan.Applied).HasChanges)}
	if len(report.Groups) > 0 {
		report.Run = r.Info.ID
	}
	notes, finishErr := r.finish(ctx, applied)
	report.Notes, report.Err = notes, errors.Join(err, finishErr)
	return report, nil
}

// prepare makes the last checks, and marks the ledgers if they are to be.
func (r *run) prepare(ctx context.Context, groups []*plan.Group) error {
	return r.eachCluster(func(c *cluster) error {
		own := c.own(groups)
		if err := cmp.Or(c.openDeadLetters(ctx, own), c.awaitEmpty(ctx, own)); err != nil || !r.Initialize {
			return err
		}
		return c.ledger.Initialize(ctx)
	})
}

// write changes the idle groups, and then the running ones unless anything has failed. It returns an
// entry for each group, in order.
func (r *run) write(ctx context.Context, groups []*plan.Group) ([]*plan.Applied, error) {
	running, direct := lists.Split(groups, func(g *plan.Group) bool { return g.Method == plan.HandOver })
	reached, err := r.writeDirectly(ctx, direct, len(running) > 0)
	if err == nil && !slices.ContainsFunc(reached, func(a *plan.Applied) bool { return a.Outcome != plan.Done }) {
		reached = append(reached, r.handOverAll(ctx, running)...)
	}
	byID := make(map[addrs.GroupID]*plan.Applied, len(reached))
	for _, a := range reached {
		byID[a.GroupID] = a
	}
	return lists.Map(groups, func(g *plan.Group) *plan.Applied {
		return cmp.Or(byID[g.GroupID], &plan.Applied{Group: g, Outcome: plan.NotStarted})
	}), err
}

func (r *run) eachCluster(do func(*cluster) error) error {
	var all errgroup.Group
	for _, c := range r.clusters {
		all.Go(func() error { return do(c) })
	}
	return all.Wait()
}

// finish records what is left and releases the locks. It fails only if a result is not recorded.
func (r *run) finish(ctx context.Context, applied []*plan.Applied) (notes []string, err error) {
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	var mu sync.Mutex
	err = r.eachCluster(func(c *cluster) error {
		part := plan.Report{Groups: lists.Filter(applied, func(a *plan.Applied) bool { return a.Cluster == c.name && a.Acts() })}
		err := c.ledger.Finish(ctx, c.unrecorded, plan.Ending{Outcome: part.Outcome(), Summary: part.Summary()})
		if err == nil || len(c.unrecorded) > 0 {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		notes = append(notes, fmt.Sprintf("Every result is recorded, but the end of the run is not, and its locks are left to lapse: %v.", err))
		return nil
	})
	return notes, err
}
