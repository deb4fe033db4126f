// Command benchmark times kplan on real Kafka, with its ledger, locks and read-back on, beside
// kafka-consumer-groups and, if it is on PATH, kcl. Every timed run is checked against offsets that
// follow from the workload alone.
//
//	go run -C internal/tools ./benchmark [-quick] [-run REGEXP] [-keep]
//
// The cases that -run chooses from:
//
//	goals/{one,fleet}/{preview,rewind}/{near,far}, goals/fleet/lag/{near,far}
//	goals/ledger, goals/running, goals/scale/{plan,apply,status}
//	commands/{1,3}-broker/{one,fleet,large,wide}/COMMAND, such as "plan -json, for_each"
//
// Near is loopback and far a 20 ms round trip. Tables go to stdout as Markdown, and progress to stderr.
// A missed goal is only reported; a failed run or a wrong offset makes it exit 1.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"kplan/internal/kafkatest"
)

// settings are the choices that hold for a whole run.
type settings struct {
	kplan    string // the binary
	kcl      string // the binary, or empty
	kafka    string // the release of the brokers and the Java tool
	filter   *regexp.Regexp
	sizes    sizes
	budget   time.Duration
	patience time.Duration
	keep     bool
	verbose  bool
	scratch  string // deleted at the end
}

func main() {
	var err error
	if len(os.Args) == 2 && os.Args[1] == launcherArgument {
		err = serveAsLauncher()
	} else {
		err = run(parseFlags())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func parseFlags() settings {
	s := settings{filter: regexp.MustCompile(""), sizes: fullSizes}
	flag.StringVar(&s.kplan, "kplan", "", "the `binary` to time (default: build it)")
	flag.StringVar(&s.kafka, "kafka", cmp.Or(kafkatest.Version(), "4.4.0"), "the `release` of the brokers and the Java tool")
	flag.DurationVar(&s.budget, "budget", 4*time.Second, "repeat a goal's command for this `long`, and other commands for a quarter of it")
	flag.DurationVar(&s.patience, "patience", 20*time.Second, "stop a peer after this `long`, and report a lower bound")
	flag.BoolVar(&s.keep, "keep", false, "leave the last cluster up until interrupted, and print the commands for its last workload")
	flag.BoolVar(&s.verbose, "v", false, "log every run's time, and the requests by kind")
	quick := flag.Bool("quick", false, "use small workloads, to see that everything works; the goals are not meant for them")
	flag.Func("run", "run only the cases whose name matches `REGEXP`, such as goals, fleet/.*/near or 3-broker", func(text string) (err error) {
		s.filter, err = regexp.Compile(text)
		return err
	})
	flag.Parse()
	if *quick {
		s.sizes = quickSizes
	}
	s.kcl, _ = exec.LookPath("kcl") // it is optional
	return s
}

func run(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cases := s.chosenCases()
	if len(cases) == 0 {
		return fmt.Errorf("no case matches %q; go doc ./benchmark lists their names", s.filter)
	}
	if s.scratch, err = os.MkdirTemp("", "benchmark-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	if s.kplan, err = s.kplanBinary(ctx); err != nil {
		return err
	}

	started := time.Now()
	var (
		l        *lab
		r        report
		failures []error
	)
	defer func() { l.close() }()
	for _, c := range cases {
		if l == nil || l.brokers != c.brokers {
			l.close()
			if l, err = openLab(ctx, s, c.brokers); err != nil {
				break
			}
		}
		progress("%s", c.name)
		if failure := c.run(ctx, l, &r); failure != nil {
			progress("  FAILED: %v", failure)
			failures = append(failures, fmt.Errorf("%s: %w", c.name, failure))
		}
		if err = ctx.Err(); err != nil {
			break
		}
	}
	fmt.Printf("Kafka %s; %s on %d cores. Times are medians for the whole process.\n",
		s.kafka, time.Since(started).Round(time.Second), runtime.NumCPU())
	r.write(os.Stdout)
	if s.keep && err == nil {
		err = l.keepUp(ctx)
	}
	return errors.Join(append(failures, err)...)
}

// A benchCase is the unit that -run chooses. It adds its figures to the report.
type benchCase struct {
	name    string
	brokers int
	run     func(context.Context, *lab, *report) error
}

// chosenCases returns the cases in the order to run them, those of one cluster together.
func (s settings) chosenCases() (chosen []benchCase) {
	for _, suite := range [][]benchCase{goalCases(s.sizes), commandCases(s.sizes, 1), commandCases(s.sizes, 3)} {
		for _, c := range suite {
			if s.filter.MatchString(c.name) {
				chosen = append(chosen, c)
			}
		}
	}
	return chosen
}

// kplanBinary returns an absolute path: of the binary that -kplan names, or of a new build.
func (s settings) kplanBinary(ctx context.Context) (string, error) {
	if s.kplan != "" {
		return filepath.Abs(s.kplan)
	}
	binary := filepath.Join(s.scratch, "kplan")
	if output, err := exec.CommandContext(ctx, "go", "build", "-C", "../..", "-o", binary, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building kplan (run this with go run -C internal/tools, or pass -kplan): %w\n%s", err, output)
	}
	return binary, nil
}

// progress writes a line to stderr, after the time of day.
func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
