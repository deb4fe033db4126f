package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"kplan/apply"
	"kplan/engine"
	"kplan/internal/view"
	"kplan/plan"
)

func lockTimeoutFlag() cli.Flag {
	return duration("lock-timeout", "wait for another run's lock for this `DURATION`", 30*time.Second, 0)
}

// runFlags are the flags of every command that changes groups.
func runFlags() []cli.Flag {
	return append([]cli.Flag{
		toggle("auto-approve", "do not ask"), jsonFlag(), verboseFlag(),
		duration("timeout", "give a running group this `DURATION` to let go of its partitions, or to stop; unless it is given, a rebalance is waited out", 2*time.Minute, time.Second),
		duration("confirm", "afterwards, watch a running application's commits for up to this `DURATION`; 0 skips that", 15*time.Second, 0),
		toggle("evict", "remove members that look stuck and have held things up for 10 s"),
		lockTimeoutFlag(), annotateFlag(),
		number("parallelism", "move up to `N` running groups at a time", 64, 1),
	}, methodFlags()...)
}

func (s *session) applyOptions(ctx context.Context, cmd *cli.Command, ask bool) engine.ApplyOptions {
	o := engine.ApplyOptions{PlanOptions: s.planOptions(cmd), DryRun: cmd.Bool("dry-run")}
	evict := cmd.Bool("evict")
	o.Run = apply.Options{
		Timeout: cmd.Duration("timeout"), SeeThrough: !cmd.IsSet("timeout"), Confirm: cmd.Duration("confirm"), Evict: func() bool { return evict },
		LockTimeout: cmd.Duration("lock-timeout"), Parallelism: int(cmd.Int64("parallelism")),
		AlwaysJoin: o.Input.AlwaysJoin, Progress: o.Progress, Info: plan.RunInfo{Annotations: annotations(cmd)},
	}
	o.Prompted = ask && !o.DryRun
	// Time spans cost a round trip, and are for someone who can still say no.
	o.Spans = o.Prompted || o.DryRun && o.Spans
	o.Review = func(p *plan.Plan) error {
		// With -json, stdout holds only the document, and a person who is asked reads the plan on stderr.
		printer := s.out
		if cmd.Bool("json") {
			if printer = s.err; !o.Prompted {
				return nil
			}
		}
		printer.Plan(p)
		if err := printer.Flush(); err != nil || !o.Prompted || len(p.Changed()) == 0 {
			return err
		}
		err := s.approve(ctx, p, cmd.Name == "apply" && len(p.NeedsInit()) > 0)
		if err == nil && !evict && slices.ContainsFunc(p.Groups, func(g *plan.Group) bool { return g.Method == plan.HandOver && len(g.Stuck) > 0 }) {
			answer, _ := s.ask(ctx, "If a member that looks stuck holds up the rebalance for 10 s, remove it from its group? `yes`, or anything else to wait for it: ")
			evict, err = answer == "yes", context.Cause(ctx)
		}
		return err
	}
	return o
}

func (s *session) approve(ctx context.Context, p *plan.Plan, newLedger bool) error {
	if newLedger {
		fmt.Fprintln(s.Err, "\nThe ledger is new, so kplan cannot know whether these resets have run before. If any has, answer no and use `kplan init -assume-done`.")
	}
	answer, answered := s.ask(ctx, fmt.Sprintf("\nMake these changes on %s? Only `yes` will do: ", view.ClusterNames(p)))
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w; nothing was changed", context.Cause(ctx))
	case !answered:
		return errors.New("there was no answer, so nothing was changed. To run unattended, pass -auto-approve")
	case answer != "yes":
		return errors.New("declined; nothing was changed")
	}
	return nil
}

// ask returns a line from the terminal, unless the input ends or the run is interrupted first.
func (s *session) ask(ctx context.Context, question string) (answer string, answered bool) {
	fmt.Fprint(s.Err, question)
	// The reader is kept, since it may have read on into the next answer.
	in := bufio.NewReader(s.In)
	s.In = in
	answers := make(chan string, 1)
	go func() {
		line, _ := in.ReadString('\n') // What was read before an error is the answer.
		answers <- line
	}()
	select {
	case <-ctx.Done():
	case answer = <-answers:
	}
	if answer == "" {
		fmt.Fprintln(s.Err)
	}
	return strings.TrimSpace(answer), answer != ""
}

// report shows what a run did, and sets the exit code by its outcome alone: once a group has been
// changed, a failure to print must not say that none was.
func (s *session) report(cmd *cli.Command, result *engine.Result, runErr error) error {
	switch {
	case result == nil:
		return runErr
	case result.Report == nil && cmd.Bool("json"):
		return view.PlanJSON(s.Out, result.Plan)
	case result.Report == nil:
		return nil
	}
	r := result.Report
	s.reported = true
	undo := commandLine(cmd, "undo", string(r.Run))
	var printErr error
	if cmd.Bool("json") {
		printErr = view.ReportJSON(s.Out, result.Plan, r)
		if r.Outcome() == plan.Done {
			s.err.Outcome(r, undo)
		} else if runErr == nil {
			s.err.Report(result.Plan, r, undo)
		}
	} else if runErr == nil {
		s.out.Report(result.Plan, r, undo)
		printErr = s.out.Flush()
	}
	if printErr != nil {
		s.err.Error(printErr)
	}
	if r.Err != nil {
		s.err.Error(r.Err)
	}
	switch outcome := r.Outcome(); {
	case outcome == plan.Done:
	case outcome.Changed():
		s.exit = exitMixed
	default:
		if s.exit = exitError; runErr != nil {
			s.err.Line("Nothing was changed.")
		}
	}
	return nil
}
