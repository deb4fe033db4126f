package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// launcherArgument makes this program a launcher: a small process that runs one job and measures it.
// Linux counts a parent's peak memory towards its child's, and the benchmark's own is large.
const launcherArgument = "launch"

// A job is what gets timed: one process, or several that run jobWidth at a time.
type job struct {
	Dir      string
	Commands [][]string
	Limit    time.Duration
	Outputs  string // a folder for each command's stdout
}

const jobWidth = 8

func (j job) outputFile(command int) string { return filepath.Join(j.Outputs, strconv.Itoa(command)) }

// A sample is the cost of one job.
type sample struct {
	Took    time.Duration
	Memory  int64 // peak resident bytes of the largest process
	Stopped bool  // it reached its limit
}

// launch runs a job in a launcher, and returns what each command printed. An exit code other than 0 is an error.
func launch(ctx context.Context, j job) (s sample, outputs []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return s, nil, err
	}
	request, err := json.Marshal(j)
	if err != nil {
		return s, nil, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, self, launcherArgument)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	answer, err := cmd.Output()
	if err != nil {
		return s, nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String())))
	}
	for i := range j.Commands {
		output, err := os.ReadFile(j.outputFile(i))
		if err != nil {
			return s, nil, err
		}
		outputs = append(outputs, string(output))
	}
	err = json.Unmarshal(answer, &s)
	return s, outputs, err
}

// serveAsLauncher reads a job from stdin, runs it, and writes its sample to stdout.
func serveAsLauncher() (err error) {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	stdouts := make([]*os.File, len(j.Commands))
	for i := range stdouts {
		if stdouts[i], err = os.Create(j.outputFile(i)); err != nil {
			return err
		}
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(interrupted, j.Limit)
	defer cancel()

	peaks := make([]int64, len(j.Commands))
	start := time.Now()
	err = inParallel(len(j.Commands), jobWidth, func(i int) error {
		cmd := exec.CommandContext(ctx, j.Commands[i][0], j.Commands[i][1:]...)
		cmd.Dir, cmd.Stdout = j.Dir, stdouts[i]
		err := runExplained(cmd)
		peaks[i] = peakMemory(cmd.ProcessState)
		return err
	})
	s := sample{Took: time.Since(start), Memory: slices.Max(peaks)}
	s.Stopped = err != nil && ctx.Err() != nil && interrupted.Err() == nil
	if err != nil && !s.Stopped {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(s)
}

// runExplained runs a command, and adds the end of its stderr to any error.
func runExplained(cmd *exec.Cmd) error {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		text := strings.TrimSpace(stderr.String())
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, text[max(0, len(text)-1500):])
	}
	return nil
}

// peakMemory returns bytes, or 0 for a process that never started.
func peakMemory(state *os.ProcessState) int64 {
	if state == nil {
		return 0
	}
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
