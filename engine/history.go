package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/sets"
	"kplan/plan"
)

// HistoryOptions narrows a listing.
type HistoryOptions struct {
	// Groups holds names and globs. With none, every group is meant.
	Groups []addrs.Pattern
	// Since, unless zero, leaves out earlier runs.
	Since time.Time
}

// History lists the runs, oldest first. With an error, it still returns the runs of the ledgers that
// could be read.
func History(ctx context.Context, ws Workspace, o HistoryOptions) (all []plan.ListedRun, err error) {
	clusters := ws.Folder.ledgerClusters()
	if len(ws.Folder.settings.BootstrapServers) > 0 {
		clusters = []addrs.ClusterName{ws.Folder.home}
	}
	if len(o.Groups) > 0 {
		cluster, names, err := ws.Folder.locate(o.Groups...)
		if err != nil {
			return nil, err
		}
		clusters, o.Groups = []addrs.ClusterName{cluster}, names
	}
	for _, cluster := range clusters {
		runs, readErr := historyOn(ctx, ws, cluster, o)
		all, err = append(all, runs...), errors.Join(err, readErr)
	}
	slices.SortStableFunc(all, func(a, b plan.ListedRun) int { return a.Time.Compare(b.Time) })
	return all, err
}

// historyOn completes each run's own record, which names only its first few groups, from the groups' entries.
func historyOn(ctx context.Context, ws Workspace, cluster addrs.ClusterName, o HistoryOptions) (listed []plan.ListedRun, err error) {
	ledger, runs, err := runsOn(ctx, ws, cluster)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	entries, err := ledger.EveryGroup(ctx)
	if err != nil {
		return nil, cluster.Blame(err)
	}
	names := sets.SortedKeys(entries)
	var wanted sets.Set[addrs.RunID]
	matched, _ := addrs.SelectAll(o.Groups, names)
	for name := range matched {
		for _, e := range entries[name] {
			wanted.Add(e.Run)
		}
	}
	places := map[addrs.RunID]int{}
	for _, run := range runs {
		if !run.Time.Before(o.Since) && (len(o.Groups) == 0 || wanted[run.ID]) {
			run.Groups, places[run.ID] = nil, len(listed)
			listed = append(listed, plan.ListedRun{PastRun: run.PastRun})
		}
	}
	for _, name := range names {
		for _, e := range entries[name] {
			if i, ok := places[e.Run]; ok {
				listed[i].Add(addrs.GroupID{Cluster: cluster, Name: name}, e)
			}
		}
	}
	return listed, nil
}

// Resets lists the reset blocks of the files' groups, or of those that match, with their runs.
func Resets(ctx context.Context, ws Workspace, patterns []addrs.Pattern) (all []plan.DeclaredReset, err error) {
	groups := ws.Folder.declared()
	if len(patterns) > 0 {
		cluster, names, err := ws.Folder.locate(patterns...)
		if err != nil {
			return nil, err
		}
		wanted, err := among(namesByCluster(groups)[cluster], names)
		if err != nil {
			return nil, err
		}
		groups = slices.DeleteFunc(groups, func(g *desired.Group) bool { return g.Cluster != cluster || !wanted[g.Name] })
	}
	facts, err := ws.Clusters.facts(ctx, namesByCluster(groups), false)
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		all = append(all, plan.DeclaredResets(g, facts[g.Cluster].Groups[g.Name], time.Now())...)
	}
	return all, nil
}
