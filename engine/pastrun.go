package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/words"
	"kplan/plan"
	"kplan/state"
)

// runsOn lists the runs in one cluster's ledger.
func runsOn(ctx context.Context, ws Workspace, cluster addrs.ClusterName) (*state.Ledger, []*state.PastRun, error) {
	ledger, err := ws.Clusters.Ledger(cluster)
	if err != nil {
		return nil, nil, cluster.Blame(err)
	}
	runs, err := ledger.Runs(ctx)
	for _, run := range runs {
		run.Cluster = cluster
	}
	return ledger, runs, cluster.Blame(err)
}

// FoundRun is one run, gathered from the ledgers.
type FoundRun struct {
	plan.RunInfo
	// Warnings say that a part of the run is in a ledger that was not read.
	Warnings diag.Diagnostics
	entries  map[addrs.GroupID]*plan.Entry
}

// findRun returns a run with its entry for each group. A ledger that cannot be read is an error only
// if it may hold a part of the run, so that a retired cluster does not get in the way.
func findRun(ctx context.Context, ws Workspace, id addrs.RunID) (*FoundRun, error) {
	found := &FoundRun{entries: map[addrs.GroupID]*plan.Entry{}}
	var ids []addrs.RunID
	var unread error
	parts := 0
	for _, cluster := range ws.Folder.ledgerClusters() {
		ledger, runs, err := runsOn(ctx, ws, cluster)
		unread = errors.Join(unread, err)
		for _, run := range runs {
			ids = append(ids, run.ID)
			if run.ID != id {
				continue
			}
			entries, err := ledger.Entries(ctx, run)
			if err != nil {
				return nil, cluster.Blame(err)
			}
			for name, entry := range entries {
				found.entries[addrs.GroupID{Cluster: cluster, Name: name}] = entry
			}
			found.RunInfo = run.RunInfo
			parts++
			if parts > run.OtherLedgers {
				return found, nil
			}
		}
	}
	switch {
	case unread != nil:
		return nil, unread
	case parts == 0:
		return nil, fmt.Errorf("the ledger has no run %q.%s `kplan history` lists the runs; if this one used another ledger, pass the same -state or -state-topic",
			id, words.DidYouMean(id, ids))
	}
	found.Warnings = append(found.Warnings, diag.Warningf(diag.Pos{}, "Part of the run is left out",
		"Run %s was planned for %s, and %s of it was found. For the rest, use the run's folder without -cluster.",
		id, words.Count(found.OtherLedgers+1, "cluster"), words.Count(parts, "part")))
	return found, nil
}

// PastRun returns what one run did.
func PastRun(ctx context.Context, ws Workspace, id addrs.RunID) (*FoundRun, *plan.Report, error) {
	run, err := findRun(ctx, ws, id)
	if err != nil {
		return nil, nil, err
	}
	report := &plan.Report{Run: id}
	for _, group := range slices.SortedFunc(maps.Keys(run.entries), addrs.GroupID.Compare) {
		entry := run.entries[group]
		d := entry.Detail
		report.Groups = append(report.Groups, &plan.Applied{
			Group:   &plan.Group{GroupID: group, Type: d.Type, State: d.State, Method: d.Method, Moves: d.Moves, Configs: d.Configs},
			Outcome: entry.Outcome(), Result: entry.Known(),
		})
	}
	return run, report, nil
}
