package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"kplan/internal/addrs"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/textfile"
	"kplan/plan"
)

// maxSavedPlan is about three times the size of a plan for a million partitions.
const maxSavedPlan = 256 << 20

var errPlanTooLarge = errors.New("it is larger than 256 MiB, the limit for a saved plan")

// SavePlan writes a saved plan, whole or not at all. Only its owner may read it, as it can hold
// applications' commit metadata.
func SavePlan(path string, p *plan.Plan) error {
	data, err := p.Encode()
	if err != nil {
		return err
	}
	if len(data) > maxSavedPlan {
		return fmt.Errorf("cannot save the plan: %w; split it with -target", errPlanTooLarge)
	}
	if old, err := os.Stat(path); err == nil && old.Size() > 0 {
		if _, err := LoadPlan(path); err != nil {
			return fmt.Errorf("%s exists and is not a saved plan, so it is not overwritten; choose another name", path)
		}
	}
	if err := replaceFile(path, data, 0o600); err != nil {
		return fmt.Errorf("cannot save the plan as %s: %w", path, err)
	}
	return nil
}

// LoadPlan reads a saved plan.
func LoadPlan(path string) (*plan.Plan, error) {
	data, err := textfile.Head(path, maxSavedPlan)
	if err != nil {
		return nil, err
	}
	if len(data) > maxSavedPlan {
		return nil, fmt.Errorf("cannot use %s: %w", path, errPlanTooLarge)
	}
	p, err := plan.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	if p.Reached == nil { // The first release saved only the ids.
		for _, label := range sets.SortedKeys(p.Clusters) {
			p.Reached = append(p.Reached, plan.Reached{Label: label, ID: p.Clusters[label].ID})
		}
	}
	return p, nil
}

// ApplySaved carries out a saved plan, if it still holds.
func ApplySaved(ctx context.Context, ws Workspace, p *plan.Plan, o ApplyOptions) (*Result, error) {
	// The applier checks this again under the lock, but by then it would have created a ledger.
	var w plan.World
	needs, ledgers := snapshot.Needs{}, map[addrs.ClusterName][]string{}
	for cluster := range p.Clusters {
		needs.On(cluster)
	}
	for _, g := range p.Groups {
		ledgers[g.Cluster] = append(ledgers[g.Cluster], g.Name)
		if o.Input.WhenRunning != "" {
			g.WhenRunning = o.Input.WhenRunning
		}
		g.Listen = g.Listen && !o.Input.AssumeStopped
	}
	if err := ws.Clusters.observer().Fill(ctx, &w, needs); err != nil {
		return nil, err
	}
	err := p.CheckIdentity(w).Err()
	if err != nil {
		return nil, err
	}
	if w.Facts, err = ws.Clusters.facts(ctx, ledgers, true); err != nil {
		return nil, err
	}
	if err := p.CheckIdentity(w).Err(); err != nil {
		return nil, err
	}
	if len(p.Clusters) > 0 {
		p.Reached = reached(ws.Folder, w)
	}
	for _, g := range p.Groups {
		g.Adopted = w.Facts[g.Cluster].Groups[g.Name].Adopted
	}
	if err := needsInit(p); err != nil {
		return nil, err
	}
	return reviewAndRun(ctx, ws, p, "apply", false, o)
}
