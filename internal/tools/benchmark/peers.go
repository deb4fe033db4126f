package main

import (
	"context"
	"slices"
	"strings"
)

// A task is a piece of work that kplan and its peers can all do.
type task string

const (
	preview task = "preview" // show a rewind to the earliest offsets
	rewind  task = "rewind"  // carry it out
	showLag task = "lag"
)

const (
	javaLabel = "kafka-consumer-groups"
	kclLabel  = "kcl"
	kcatLabel = "kcat and grep"
)

// peers returns the other tools' entries for a task on the staged workload. kcl moves one group a call,
// which makes it the slower peer on a fleet.
func (l *lab) peers(t task) []entry {
	entries := []entry{l.peer(javaLabel, t, l.javaCommand, readJava)}
	if l.kcl != "" && l.staged.groups == 1 {
		entries = append(entries, l.peer(kclLabel, t, l.kclCommand, readKcl))
	}
	return entries
}

// peer makes an entry from a tool's command, and a function that reads the targets or lags that it prints.
func (l *lab) peer(label string, t task, command func(task, string) []string, read func(workload, task, string) offsets) entry {
	w := l.staged
	return entry{
		label: label,
		peer:  true,
		prepare: func(ctx context.Context, bootstrap string) (job, error) {
			j := job{Dir: l.scratch, Command: command(t, bootstrap)}
			if t == rewind {
				return j, l.readyToMove(ctx)
			}
			return j, l.restore(ctx)
		},
		check: func(ctx context.Context, output string) error {
			if t == rewind {
				return l.verifyCommits(ctx, w, earliest)
			}
			return w.verify(read(w, t, output), map[task]rule{preview: earliest, showLag: w.lag}[t])
		},
	}
}

func (l *lab) javaCommand(t task, bootstrap string) []string {
	groups, topics := []string{"--all-groups"}, []string{"--all-topics"}
	if w := l.staged; w.groups == 1 {
		groups, topics = []string{"--group", w.group(0)}, []string{"--topic", w.topic(0)}
	}
	action := map[task][]string{
		preview: append(topics, "--reset-offsets", "--to-earliest", "--dry-run"),
		rewind:  append(topics, "--reset-offsets", "--to-earliest", "--execute"),
		showLag: {"--describe"},
	}
	tool := l.cluster.Tool(context.Background(), "consumer-groups", slices.Concat([]string{"--bootstrap-server", bootstrap}, groups, action[t])...)
	// Kafka's own script keeps the JVM's usual compiler and collector, which the test rig trades for a fast start.
	return slices.DeleteFunc(tool.Args, func(arg string) bool { return strings.HasPrefix(arg, "-XX:") })
}

func readJava(_ workload, t task, output string) offsets {
	got := offsets{}
	for line := range strings.Lines(output) {
		got.addRow(strings.Fields(line), map[task]int{preview: 3, showLag: 5}[t])
	}
	return got
}

func (l *lab) kclCommand(t task, bootstrap string) []string {
	seek := []string{"seek", l.staged.group(0), "--to", "start", "--topics", l.staged.topic(0)}
	action := map[task][]string{
		preview: append(seek, "--dry-run"),
		rewind:  append(seek, "--yes"),
		showLag: {"describe", l.staged.group(0)},
	}
	return append([]string{l.kcl, "--no-config-file", "-B", bootstrap, "group"}, action[t]...)
}

func readKcl(w workload, t task, output string) offsets {
	got := offsets{}
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == w.topic(0) {
			got.addRow(slices.Insert(fields, 0, w.group(0)), map[task]int{preview: 4, showLag: 6}[t])
		}
	}
	return got
}
