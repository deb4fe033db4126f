package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"kplan/apply"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

// PlanOptions adjusts a plan.
type PlanOptions struct {
	Selection desired.Selection
	// Input goes to the planner whole. The engine adds only the groups and the folder's limits.
	Input plan.Input
	// Spans asks for the record time that each move covers, which costs a read of the topics.
	Spans    bool
	Progress apply.Progress
}

// PlanError is the errors that stop a plan, with the plan of the groups that have none.
type PlanError struct {
	Plan   *plan.Plan
	Errors diag.Diagnostics
}

func (e *PlanError) Error() string { return e.Errors.Error() }
func (e *PlanError) Unwrap() error { return e.Errors }

// Plan compares the files with the clusters. It writes nothing and joins no group.
func Plan(ctx context.Context, ws Workspace, o PlanOptions) (*plan.Plan, error) {
	req, err := fileRequest(ws.Folder, o)
	if err != nil {
		return nil, err
	}
	return compute(ctx, ws, &req, o, toShow)
}

// request is some input for the planner and the applier.
type request struct {
	command string
	in      plan.Input
	// world holds what has been observed already.
	world plan.World
	// forRun is what the applier need not read again.
	forRun plan.World
	// findings are those made before planning. An error among them fails the plan.
	findings diag.Diagnostics
	// fromFiles says that the resets come from files, and so need an initialised ledger.
	fromFiles bool
	// idempotent says that planning again after another run cannot repeat what that run did.
	idempotent bool
}

// fileRequest asks for the files' groups.
func fileRequest(f *Folder, o PlanOptions) (request, error) {
	if len(f.config.Groups)+len(f.config.Clusters)+len(f.faults) == 0 {
		return request{}, fmt.Errorf("the folder %q declares no cluster and no group. Write a .hcl file, start from `kplan import`, or pass -chdir",
			cmp.Or(f.settings.Files.Dir, "."))
	}
	req, err := newRequest(f, "apply", f.declared(), o)
	if err != nil && len(f.faults) > 0 {
		return req, f.faults // The address that matches nothing may be that of a group with an error.
	}
	req.in.Folder = f.config
	req.findings, req.fromFiles, req.idempotent = slices.Concat(f.faults, req.findings), true, true
	return req, err
}

// adHocRequest asks for groups that the command line describes. Errors in other groups' blocks do not stop it.
func adHocRequest(f *Folder, command string, groups []*desired.Group, o PlanOptions) (request, error) {
	req, err := newRequest(f, command, groups, o)
	for _, g := range req.in.Groups {
		err = cmp.Or(err, f.whole(g.GroupID))
	}
	if len(f.faults) > 0 {
		req.findings = append(req.findings, diag.Warningf(diag.Pos{}, "Other groups have errors",
			"The files have %s in groups that this command leaves alone. See `kplan validate`.", words.Count(len(f.faults), "error")))
	}
	return req, err
}

func newRequest(f *Folder, command string, groups []*desired.Group, o PlanOptions) (request, error) {
	selected, diags := desired.Select(groups, o.Selection)
	req := request{command: command, in: o.Input, findings: slices.Clone(f.Warnings)}
	req.in.Selected, req.in.Limits = selected, f.config.Limits
	return req, diags.Err()
}

// purpose is what follows a plan.
type purpose int

const (
	toShow purpose = iota
	toApprove
	toRunAtOnce
)

// compute makes a plan, adding to what the request's world already holds. A plan that is to be applied
// also prepares the ledgers for that.
func compute(ctx context.Context, ws Workspace, req *request, o PlanOptions, next purpose) (*plan.Plan, error) {
	defer o.Progress.During("reading the cluster and the ledger")()
	faults, warnings := req.findings.Split()
	if len(faults) > 0 {
		next = toShow
	}
	var p *plan.Plan
	var errs diag.Diagnostics
	err := req.observe(ctx, ws, next)
	if err == nil {
		err = ws.Clusters.observer().Settle(ctx, &req.world, nil, func() (needs snapshot.Needs) {
			p, needs, errs = plan.Compute(req.in, req.world)
			return needs
		})
	}
	if err != nil {
		// The errors in the files stand whether or not the cluster can be reached.
		return nil, cmp.Or(faults.Err(), err)
	}
	p.Warnings, p.Reached = slices.Concat(warnings, p.Warnings), reached(ws.Folder, req.world)
	if errs = slices.Concat(faults, errs); len(errs) > 0 {
		return nil, &PlanError{p, errs}
	}
	if o.Spans {
		err = ws.Clusters.observer().Settle(ctx, &req.world, nil, func() snapshot.Needs { return p.AddSpans(req.world) })
	}
	return p, err
}

// fleet is the number of groups past which reading them twice costs more than waiting for the ledger.
const fleet = 100

// observe reads the ledgers, and beside them what the plan will probably need. The groups of a fleet that
// is to be changed at once are read after the ledgers, so that the applier can use the same reading.
func (req *request) observe(ctx context.Context, ws Workspace, next purpose) error {
	w, observer := &req.world, ws.Clusters.observer()
	readOnce := next == toRunAtOnce && len(req.in.Groups) > fleet && len(w.Snapshots) == 0
	w.Now, req.forRun = time.Now(), plan.World{}
	first := plan.FirstLookups(req.in, *w)
	var factsErr error
	var readingFacts sync.WaitGroup
	readingFacts.Go(func() { w.Facts, factsErr = ws.Clusters.facts(ctx, namesByCluster(req.in.Groups), next != toShow) })
	if readOnce {
		observer.Stable, observer.BeforeGroups = true, readingFacts.Wait
	}
	err := observer.Fill(ctx, w, first)
	readingFacts.Wait()
	if err = cmp.Or(err, factsErr); err != nil || !readOnce {
		return err
	}
	req.forRun = w.AsBasis()
	// The planner needs the commits that an open transaction has hidden, and will ask for them.
	for _, s := range w.Snapshots {
		maps.DeleteFunc(s.Groups, func(_ string, g *snapshot.Group) bool { return len(g.Unstable) > 0 })
	}
	return nil
}

// reached names the clusters that have been observed.
func reached(f *Folder, w plan.World) (all []plan.Reached) {
	for _, label := range sets.SortedKeys(w.Snapshots) {
		brokers, _ := endpoint.Brokers(f.clusterSettings(label)) // The cluster was reached through them.
		all = append(all, plan.Reached{Label: label, Address: strings.Join(brokers, ","), ID: w.Snapshots[label].ClusterID})
	}
	return all
}
