package engine

import (
	"context"
	"errors"
	"slices"

	"kplan/apply"
	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/words"
	"kplan/plan"
)

// ApplyOptions adjusts any command that changes groups.
type ApplyOptions struct {
	PlanOptions
	// Run goes to the applier whole. The engine adds only Initialize, Observed and the rest of Info.
	Run apply.Options
	// Review is shown the plan before anything is changed, and stops the run by returning an error.
	Review func(*plan.Plan) error
	// Prompted says that Review asks a person.
	Prompted bool
	// DryRun stops after Review.
	DryRun bool
}

func (o ApplyOptions) purpose() purpose {
	switch {
	case o.DryRun:
		return toShow
	case o.Prompted:
		return toApprove
	}
	return toRunAtOnce
}

// Result is a plan with what became of it.
type Result struct {
	Plan *plan.Plan
	// Report is nil after a dry run.
	Report *plan.Report
}

// Apply plans from the files and carries the plan out. With an error, nothing was changed, and the
// result is nil unless a plan was made.
func Apply(ctx context.Context, ws Workspace, o ApplyOptions) (*Result, error) {
	req, err := fileRequest(ws.Folder, o.PlanOptions)
	if err != nil {
		return nil, err
	}
	return planAndRun(ctx, ws, req, o)
}

// maxReplans bounds how often a run that others keep overtaking plans again.
const maxReplans = 10

func planAndRun(ctx context.Context, ws Workspace, req request, o ApplyOptions) (*Result, error) {
	for attempt := 1; ; attempt, req.world = attempt+1, (plan.World{}) {
		p, err := compute(ctx, ws, &req, o.PlanOptions, o.purpose())
		if busy := busyGroups(req.world.Facts); len(busy) > 0 && !o.DryRun && !req.findings.HasErrors() && attempt < maxReplans {
			if err := awaitRuns(ctx, ws, busy, o); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		if req.fromFiles && !o.Prompted {
			if err := needsInit(p); err != nil {
				return nil, err
			}
		}
		o.Run.Observed = req.forRun
		result, err := reviewAndRun(ctx, ws, p, req.command, req.fromFiles && o.Prompted, o)
		// Nobody has reviewed this plan, so a fresh one is as good.
		if !overtaken(err) || o.Prompted || !req.idempotent || attempt >= maxReplans {
			return result, err
		}
	}
}

func overtaken(err error) bool {
	refusals, _ := errors.AsType[diag.Diagnostics](err)
	return slices.ContainsFunc(refusals, func(d diag.Diagnostic) bool { return d.Code() == diag.CodeOf(plan.SummaryOvertaken) })
}

// busyGroups lists the groups on which another run is between its intent and its result, or was
// killed there. Nothing can be said of them until that run has ended or is known to be dead.
func busyGroups(facts map[addrs.ClusterName]*plan.Facts) map[addrs.ClusterName][]string {
	busy := map[addrs.ClusterName][]string{}
	for cluster, f := range facts {
		for name, g := range f.Groups {
			if g.Claimed && g.Revision().Open {
				busy[cluster] = append(busy[cluster], name)
			}
		}
	}
	return busy
}

func awaitRuns(ctx context.Context, ws Workspace, busy map[addrs.ClusterName][]string, o ApplyOptions) error {
	options := o.forRun("apply", &plan.Plan{})
	for cluster, groups := range busy {
		ledger, err := ws.Clusters.Ledger(cluster)
		if err != nil {
			return err
		}
		if err := apply.AwaitLock(ctx, ledger, cluster, groups, options); err != nil {
			return err
		}
	}
	return nil
}

func needsInit(p *plan.Plan) error {
	pending := p.NeedsInit()
	if len(pending) == 0 {
		return nil
	}
	return diag.Diagnostics{diag.Errorf(diag.Pos{}, "The ledger has not been set up",
		"It has not adopted these groups: the folder is new to it, or an earlier ledger was deleted. So kplan cannot know whether these have run before: %s. "+
			"Nothing was changed. Run `kplan init` in this folder, with -assume-done for those that have.", words.Some(pending))}
}

func reviewAndRun(ctx context.Context, ws Workspace, p *plan.Plan, command string, initialize bool, o ApplyOptions) (*Result, error) {
	if err := o.Review(p); err != nil {
		return nil, err
	}
	if o.DryRun {
		return &Result{Plan: p}, nil
	}
	options := o.forRun(command, p)
	options.Initialize = initialize && len(p.Changed()) > 0
	report, err := apply.Run(ctx, p, ws.Clusters, options)
	if err != nil {
		report = p.Refusal(err)
	}
	return &Result{p, report}, err
}

// forRun returns the applier's options for a new run of a plan.
func (o ApplyOptions) forRun(command string, p *plan.Plan) apply.Options {
	options := o.Run
	options.Info = describeRun(o.Run.Info, command, p)
	return options
}
