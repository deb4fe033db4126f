//go:build !race

package hcl

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"
)

const runawayVariable = "KPLAN_TEST_RUNAWAY"

// Each case runs in a process of its own, whose memory the kernel caps at 1 GiB. Time is measured
// as CPU time, which a busy machine does not stretch.
func TestRunawaysAreRefused(t *testing.T) {
	cases := runawayCases()
	if name := os.Getenv(runawayVariable); name != "" {
		c := cases[slices.IndexFunc(cases, func(c runawayCase) bool { return c.name == name })]
		if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 1 << 30, Max: 1 << 30}); err != nil {
			t.Fatal(err)
		}
		_, diags := Load(Options{Dir: files{"main.hcl": c.text()}.write(t)})
		wantError(t, diags, c.want)
		return
	}
	if testing.Short() {
		t.Skip("it takes about half a minute")
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestRunawaysAreRefused$")
			child.Env = append(os.Environ(), runawayVariable+"="+c.name, "GOMAXPROCS=2")
			if out, err := child.CombinedOutput(); err != nil {
				t.Fatalf("%v: %.600s", err, out)
			}
			cpu := child.ProcessState.UserTime() + child.ProcessState.SystemTime()
			t.Logf("%.1f s of CPU, %d MiB", cpu.Seconds(), child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
			if cpu > 15*time.Second {
				t.Error("too slow")
			}
		})
	}
}
