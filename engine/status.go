package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/status"
	"kplan/internal/work"
	"kplan/plan"
)

// StatusOptions says which groups to describe, and how.
type StatusOptions struct {
	// Groups are names and globs. None means all.
	Groups []addrs.Pattern
	// Query gets its Timed here.
	Query status.Query
	// ByLag orders by lag instead of by name.
	ByLag bool
}

// Status describes the chosen groups. Those given by name also get their lag in time and their last run.
func Status(ctx context.Context, ws Workspace, o StatusOptions) (*status.Sample, error) {
	c, err := choose(ctx, ws, o.Groups, someWillDo)
	if err != nil {
		return nil, err
	}
	ledgerCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var facts *plan.Facts
	var ledger errgroup.Group
	if len(c.literal) > 0 {
		ledger.Go(func() error {
			all, err := ws.Clusters.facts(ledgerCtx, map[addrs.ClusterName][]string{c.cluster: sets.SortedKeys(c.literal)}, false)
			facts = all[c.cluster]
			return err
		})
	}
	sample, err := look(ctx, c, o)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(ledgerPatience, func() { stop(errors.New("it is slow to answer")) }).Stop()
	if err := ledger.Wait(); err != nil {
		sample.Warnings = append(sample.Warnings, diag.Warningf(diag.Pos{}, "The last run is not shown", "%v.", err))
		return sample, nil
	}
	for _, g := range sample.Groups {
		if c.literal[g.Name] {
			g.LastRun = facts.Groups[g.Name].LastRun(g.Group)
		}
	}
	return sample, nil
}

// ledgerPatience is how long a finished sample waits for the ledger, whose broker may be the one that is down.
const ledgerPatience = 3 * time.Second

// Stuck looks twice, and keeps the partitions that stood still despite lag. It calls waiting before
// the pause, which it leaves out if nothing has lag.
func Stuck(ctx context.Context, ws Workspace, o StatusOptions, apart time.Duration, waiting func()) (*status.Sample, error) {
	c, err := choose(ctx, ws, o.Groups, someWillDo)
	if err != nil {
		return nil, err
	}
	sample, err := look(ctx, c, o)
	if err != nil {
		return nil, err
	}
	suspects := sample.Suspects(c.literal)
	if suspects.Any() {
		waiting()
		if !work.Sleep(ctx, apart) {
			return nil, context.Cause(ctx)
		}
		first := sample
		c.survey, o.Query.Timed = newSurvey(ws.Clusters, c.cluster), suspects.Timed
		sample, err = look(ctx, c, o)
		if err != nil {
			return nil, err
		}
		sample.Unlisted = first.Unlisted
	}
	sample.KeepStuck(suspects)
	if o.ByLag {
		sample.SortByLag()
	}
	return sample, nil
}

// Watch shows a sample at every interval until ctx ends, with rates, stuck partitions and the
// rebalances since the last. Only the first sample's failure ends it; later ones are shown.
func Watch(ctx context.Context, ws Workspace, o StatusOptions, interval time.Duration, show func(*status.Sample, error) error) error {
	var watch status.Watch
	for first := true; ; first = false {
		began := time.Now()
		var sample *status.Sample
		c, err := choose(ctx, ws, o.Groups, someWillDo)
		if err == nil {
			sample, err = look(ctx, c, o)
		}
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupt is how a watch ends.
		case err != nil && first:
			return err
		case err == nil:
			watch.Add(sample)
		}
		if err := show(sample, err); err != nil || !work.Sleep(ctx, interval-time.Since(began)) {
			return err
		}
	}
}

// look takes one sample.
func look(ctx context.Context, c chosen, o StatusOptions) (sample *status.Sample, err error) {
	if o.Query.Timed == nil && len(c.literal) > 0 {
		o.Query.Timed = func(group string, _ addrs.Partition, _ int64) bool { return c.literal[group] }
	}
	groups, err := c.read(ctx, snapshot.Lookups{})
	if err != nil {
		return nil, err
	}
	err = c.observer.Settle(ctx, &c.world, nil, func() snapshot.Needs {
		var lacking *snapshot.Lookups
		if sample, lacking = status.Take(groups, o.Query, c.snapshot(), time.Now()); lacking != nil {
			return snapshot.Needs{c.cluster: lacking}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sample.Cluster, sample.Unlisted, sample.Warnings = c.cluster, c.snapshot().Unlisted, append(c.warnings, sample.Warnings...)
	if o.ByLag {
		sample.SortByLag()
	}
	return sample, nil
}
