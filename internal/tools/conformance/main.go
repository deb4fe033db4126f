// Command conformance checks kplan's promise as a black box: a group is moved exactly once and kplan
// says so, or kplan says truthfully that it was not, or that it cannot tell. It runs real applications
// against real brokers, and judges by the records that they receive. See docs/conformance.md.
//
//	go run -C internal/tools ./conformance [-quick] [-run SUITE/ROW/VARIANT] [-seed N]
//
// It prints its tables as Markdown, and exits 1 on any violation.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"kplan/internal/kafkatest"
)

// settings are the choices that hold for a whole run.
type settings struct {
	kplan   string // the binary
	kafka   string // the brokers' release
	java    string // the Java client's release
	seed    uint64
	rounds  int
	quick   bool
	verbose bool
	filter  filter
	scratch string // a folder without kplan files, deleted at the end
}

// The cases of each suite in a quick run.
const quickMoves, quickFaults, quickCrashes = 16, 14, 18

func main() {
	var s settings
	flag.StringVar(&s.kplan, "kplan", "", "the `binary` to test (default: build it)")
	flag.StringVar(&s.kafka, "kafka", cmp.Or(kafkatest.Version(), "4.4.0"), "the brokers' `release`")
	flag.StringVar(&s.java, "java", "", "the Java client's `release` (default: the brokers')")
	flag.Uint64Var(&s.seed, "seed", 1, "decides the targets, the timing and the sample of a quick run")
	flag.IntVar(&s.rounds, "rounds", 0, "moves of each group in the moves suite (default: as the matrix says)")
	flag.BoolVar(&s.quick, "quick", false, "run a sample of each suite on one broker, with short timers")
	flag.BoolVar(&s.verbose, "v", false, "describe every result, not only the bad ones")
	flag.Func("run", "run only the cases that match `SUITE/ROW/VARIANT`, each part a regular expression", func(text string) (err error) {
		s.filter, err = parseFilter(text)
		return err
	})
	flag.Parse()
	s.java = cmp.Or(s.java, s.kafka)

	if err := run(s); err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func run(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.scratch, err = os.MkdirTemp("", "conformance-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	if s.kplan == "" {
		s.kplan, err = buildKplan(ctx, s.scratch)
	} else {
		s.kplan, err = filepath.Abs(s.kplan)
	}
	if err != nil {
		return err
	}

	r := &runner{settings: s, started: time.Now()}
	err = r.onOneBroker(ctx)
	if err == nil && ctx.Err() == nil && !s.quick {
		err = r.onThreeBrokers(ctx)
	}
	r.writeReport(os.Stdout)
	return errors.Join(err, ctx.Err(), errors.Join(violations(r.results)...))
}

// onOneBroker runs the timed moves first and by themselves, so that the other cases do not distort their gaps.
func (r *runner) onOneBroker(ctx context.Context) error {
	l, err := openLab(ctx, r.settings, 1)
	if err != nil {
		return err
	}
	defer l.close()
	r.runAll(ctx, l, 40, r.choose(r.moveCases(oneBroker), quickMoves))
	r.runAll(ctx, l, 2, r.choose(r.moveCases(thousandPartitions), 0))
	r.runAll(ctx, l, 1, r.choose([]testCase{{id{faults, "connection-bound", "three-groups"}, connectionBound}}, 0))
	r.runAll(ctx, l, 60, slices.Concat(r.choose(r.faultCases(), quickFaults), r.choose(r.crashCases(ctx, l), quickCrashes)))
	return nil
}

func (r *runner) onThreeBrokers(ctx context.Context) error {
	moves, outages := r.choose(r.moveCases(threeBrokers), 0), r.outageCases()
	if len(moves)+len(outages) == 0 {
		return nil
	}
	l, err := openLab(ctx, r.settings, 3)
	if err != nil {
		return err
	}
	defer l.close()
	r.runAll(ctx, l, len(moves), moves)
	r.runAll(ctx, l, len(outages), outages)
	return nil
}
