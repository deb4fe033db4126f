package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kplan/plan"
	"kplan/state"
)

// eachRun visits the runs of the chosen cluster or, if none was chosen, of all in the folder.
func (e *Engine) eachRun(ctx context.Context, visit func(*state.Ledger, *state.PastRun) error) error {
	clusters := plan.SortedKeys(e.config.Clusters)
	if e.settings.Cluster != plan.DefaultCluster || len(e.settings.BootstrapServers) > 0 || len(clusters) == 0 {
		clusters = []plan.ClusterName{e.cluster}
	}
	for _, cluster := range clusters {
		ledger, err := e.Ledger(cluster)
		if err != nil {
			return err
		}
		runs, err := ledger.Runs(ctx)
		for i := 0; err == nil && i < len(runs); i++ {
			runs[i].Cluster = cluster
			err = visit(ledger, runs[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// History lists the runs, oldest first; if a group is named, only those that dealt with it.
func (e *Engine) History(ctx context.Context, group string) ([]plan.PastRun, error) {
	id := e.groupAt(group)
	var its plan.Set[plan.RunID]
	if group != "" {
		facts, err := e.facts(ctx, map[plan.ClusterName][]string{id.Cluster: {id.Name}}, false)
		if err != nil {
			return nil, err
		}
		for _, entry := range facts[id.Cluster].Groups[id.Name].Entries {
			its.Add(entry.Run)
		}
	}
	var all []plan.PastRun
	err := e.eachRun(ctx, func(_ *state.Ledger, run *state.PastRun) error {
		if group == "" || its[run.ID] && run.Cluster == id.Cluster {
			all = append(all, run.PastRun)
		}
		return nil
	})
	slices.SortStableFunc(all, func(a, b plan.PastRun) int { return a.Time.Compare(b.Time) })
	return all, err
}

// entries returns a run with its entry for each group.
func (e *Engine) entries(ctx context.Context, id plan.RunID) (plan.RunInfo, map[plan.GroupID]*plan.Entry, error) {
	var info plan.RunInfo
	var ids []string
	all := map[plan.GroupID]*plan.Entry{}
	err := e.eachRun(ctx, func(ledger *state.Ledger, run *state.PastRun) error {
		if ids = append(ids, string(run.ID)); run.ID != id {
			return nil
		}
		info = run.RunInfo
		entries, err := ledger.Entries(ctx, run)
		for name, entry := range entries {
			all[plan.GroupID{Cluster: run.Cluster, Name: name}] = entry
		}
		return err
	})
	if err == nil && info.ID == "" {
		err = fmt.Errorf("the ledger has no run %q.%s `kplan history` lists the runs; if this one used another ledger, pass the same -state or -state-topic",
			id, plan.DidYouMean(string(id), ids))
	}
	return info, all, err
}

// Run returns what one run did.
func (e *Engine) Run(ctx context.Context, id plan.RunID) (plan.RunInfo, *plan.Report, error) {
	info, entries, err := e.entries(ctx, id)
	if err != nil {
		return info, nil, err
	}
	report := &plan.Report{Run: id}
	for _, group := range slices.SortedFunc(maps.Keys(entries), plan.GroupID.Compare) {
		entry := entries[group]
		d := entry.Detail
		report.Groups = append(report.Groups, &plan.Applied{
			Group:   &plan.Group{GroupID: group, Type: d.Type, State: d.State, Method: d.Method, Moves: d.Moves, Configs: d.Configs},
			Outcome: entry.Outcome(), Result: entry.Known(),
		})
	}
	return info, report, nil
}
