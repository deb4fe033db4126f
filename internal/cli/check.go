package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/internal/diag"
	"kplan/internal/view"
	"kplan/plan"
)

func checkCommand() command {
	return command{
		name: "check", summary: "Fail on drift or pending changes",
		about:    "Exits 3 if an expectation does not hold or a change is pending. A consumer's progress is never drift.",
		examples: []string{"kplan check", "kplan check -unmanaged 'billing*' -json"},
		flags: [][]cli.Flag{
			{list("unmanaged", "also fail on a live group that matches this `GLOB` and is in no file"), jsonFlag(), verboseFlag()},
			selectionFlags(), clusterFlags(),
		},
		failed: checkFailed,
		run:    inWorkspace(engine.SoundGroups, runCheck),
	}
}

func runCheck(ctx context.Context, s *session, cmd *cli.Command, ws engine.Workspace) error {
	c, err := engine.Check(ctx, ws, s.planOptions(cmd), patterns(cmd.StringSlice("unmanaged")))
	if err != nil {
		return err
	}
	switch {
	case len(c.Errors) > 0:
		s.exit = exitError
	case len(c.Findings) > 0:
		s.exit = exitFound
	}
	s.err.Diagnostics(c.Errors)
	if cmd.Bool("json") {
		return view.CheckJSON(s.Out, c)
	}
	s.err.Diagnostics(c.Warnings)
	s.out.Check(c)
	return nil
}

func checkFailed(s *session, cmd *cli.Command, _ *plan.Plan, errs diag.Diagnostics) error {
	if !cmd.Bool("json") {
		return nil
	}
	return view.CheckJSON(s.Out, &plan.Checked{Errors: errs})
}
