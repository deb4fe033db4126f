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
)

// rivals returns the entries for a task on the staged workload: kplan's, the Java tool's, and kcl's if it is installed.
func (l *lab) rivals(t task) []entry {
	ours := map[task]entry{preview: l.planJSON(literal), rewind: l.apply(literal), showLag: l.status()}
	entries := []entry{ours[t], l.peer(javaLabel, t, l.javaCommands, readJava)}
	if l.kcl != "" {
		entries = append(entries, l.peer(kclLabel, t, l.kclCommands, readKcl))
	}
	return entries
}

// peer makes an entry from a tool's commands, and a function that reads the targets or lags that they print.
func (l *lab) peer(label string, t task, commands func(task, string) [][]string, read func(workload, task, []string) offsets) entry {
	w := l.staged
	return entry{
		label: label,
		peer:  true,
		prepare: func(ctx context.Context, bootstrap string) (job, error) {
			j := job{Dir: l.scratch, Commands: commands(t, bootstrap)}
			if t == rewind {
				return j, l.readyToMove(ctx)
			}
			return j, l.restore(ctx)
		},
		check: func(ctx context.Context, outputs []string) error {
			switch t {
			case preview:
				return w.verify(read(w, t, outputs), earliest)
			case showLag:
				return w.verify(read(w, t, outputs), w.lag)
			}
			return l.verifyCommits(ctx, w, earliest)
		},
	}
}

func (l *lab) javaCommands(t task, bootstrap string) [][]string {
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
	return [][]string{slices.DeleteFunc(tool.Args, func(arg string) bool { return strings.HasPrefix(arg, "-XX:") })}
}

func readJava(_ workload, t task, outputs []string) offsets {
	column := map[task]int{preview: 3, showLag: 5}[t]
	got := offsets{}
	for line := range strings.Lines(outputs[0]) {
		got.addRow(strings.Fields(line), column)
	}
	return got
}

// kclCommands has a command for each group, unless the task is lag: kcl seeks one group at a time.
func (l *lab) kclCommands(t task, bootstrap string) (commands [][]string) {
	kcl := []string{l.kcl, "--no-config-file", "-B", bootstrap, "group"}
	if t == showLag {
		return [][]string{append(kcl, "describe")}
	}
	w, mode := l.staged, map[task]string{preview: "--dry-run", rewind: "--yes"}[t]
	for g := range w.groups {
		commands = append(commands, slices.Concat(kcl, []string{"seek", w.group(g), "--to", "start", "--topics", w.topic(g), mode}))
	}
	return commands
}

// readKcl keeps only the rows of each group's own topic: describe, in kcl 0.18, repeats every
// group's topics under each of them.
func readKcl(w workload, t task, outputs []string) offsets {
	column := map[task]int{preview: 4, showLag: 5}[t]
	topics := map[string]string{}
	for g := range w.groups {
		topics[w.group(g)] = w.topic(g)
	}
	got := offsets{}
	for g, output := range outputs {
		group := w.group(g)
		for line := range strings.Lines(output) {
			switch fields := strings.Fields(line); {
			case len(fields) < 2:
			case fields[0] == "GROUP":
				group = fields[1]
			case fields[0] == topics[group]:
				got.addRow(slices.Insert(fields, 0, group), column)
			}
		}
	}
	return got
}
