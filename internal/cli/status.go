package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/internal/addrs"
	"kplan/internal/sets"
	"kplan/internal/status"
	"kplan/internal/view"
)

func statusCommand() command {
	// For status, -state is also a filter.
	state := &choice{text("state", "only groups in this `STATE`: "+strings.Join(status.States[:3], ", ")+"; or the ledger's file"), status.States}
	cluster := slices.DeleteFunc(clusterFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == state.Name })
	return command{
		name: "status", summary: "Show state, members and lag", args: "[GROUP...]", maxArgs: many,
		about: "Shows a line for each group, or one group in full. Groups may be globs; those given by name also get their lag in time,\n" +
			"and their last run.",
		examples: []string{"kplan status -bootstrap-server kafka:9092", "kplan status billing", "kplan status -stuck", "kplan status 'billing*' -watch"},
		flags: [][]cli.Flag{{
			toggle("stuck", "look twice, and list the partitions that stood still despite lag"),
			list("topic", "only this `TOPIC`, and the groups that read it"), state,
			oneOf("sort", "order the groups and partitions by", "name", "lag"), isolationFlag(),
			toggle("partitions", "show every group's members and partitions"), verboseFlag(), jsonFlag(),
			toggle("watch", "keep looking: rates, stuck partitions, and each rebalance with its cause"),
			duration("interval", "look again after this `DURATION` (default: 2s with -watch, 10s with -stuck)", 0, 100*time.Millisecond),
		}, cluster},
		run: inWorkspace(engine.ClustersOnly, runStatus),
	}
}

// ledgerFile reads -state, unless status was given a group's state with it.
func ledgerFile(cmd *cli.Command) string {
	if cmd.Name == "status" && slices.Contains(status.States, word(cmd, "state")) {
		return ""
	}
	return cmd.String("state")
}

func statusOptions(cmd *cli.Command) (o engine.StatusOptions, err error) {
	o = engine.StatusOptions{Groups: patterns(cmd.Args().Slice()), ByLag: word(cmd, "sort") == "lag"}
	o.Query.Committed = isolation(cmd) == engine.ReadCommitted
	file := ledgerFile(cmd)
	if file == "" {
		o.Query.State = word(cmd, "state")
	} else if _, err := os.Stat(path(cmd, file)); err != nil && !strings.ContainsAny(file, `./\`) {
		return o, fmt.Errorf("-state %q is neither a ledger's file nor a group's state, which is one of %s", file, strings.Join(status.States, ", "))
	}
	names, err := topics(cmd)
	o.Query.Topics = sets.Of(names...)
	return o, err
}

func inFull(cmd *cli.Command, sample *status.Sample) bool {
	return cmd.Bool("partitions") || cmd.Bool("verbose") || cmd.NArg() == 1 && len(sample.Groups) == 1
}

func runStatus(ctx context.Context, s *session, cmd *cli.Command, ws engine.Workspace) error {
	options, err := statusOptions(cmd)
	if err != nil {
		return err
	}
	apart := cmd.Duration("interval")
	var sample *status.Sample
	switch {
	case cmd.Bool("watch") && cmd.Bool("stuck"):
		return errors.New("-watch marks stuck partitions by itself; give -stuck or -watch")
	case cmd.Bool("watch"):
		return engine.Watch(ctx, ws, options, cmp.Or(apart, 2*time.Second), s.watcher(cmd))
	case cmd.Bool("stuck"):
		apart = cmp.Or(apart, 10*time.Second)
		sample, err = engine.Stuck(ctx, ws, options, apart, func() { fmt.Fprintf(s.Err, "Looking again in %s.\n", apart) })
	default:
		sample, err = engine.Status(ctx, ws, options)
	}
	if err != nil {
		return err
	}
	s.err.Diagnostics(sample.Warnings)
	switch {
	case cmd.Bool("json"):
		err = view.StatusJSON(s.Out, sample)
	case cmd.Bool("stuck"):
		s.out.Stuck(sample, apart)
		s.suggestStuckPeeks(cmd, sample)
	default:
		s.out.Status(sample, inFull(cmd, sample))
		s.suggestPeek(cmd, sample)
	}
	return errors.Join(err, sample.Incomplete())
}

func (s *session) suggestPeek(cmd *cli.Command, sample *status.Sample) {
	if cmd.NArg() != 1 || len(sample.Groups) != 1 {
		return
	}
	g := sample.Groups[0]
	if p := g.FurthestBehind(); p != nil {
		s.out.Line("")
		s.out.Line("Furthest behind: %s, at %d. To see the record there:", p.Partition, p.Position())
		s.out.Line("  %s", peekLine(cmd, addrs.GroupID{Cluster: sample.Cluster, Name: g.Name}, p.Topic, addrs.Numbers{p.Number}))
	}
}

func (s *session) suggestStuckPeeks(cmd *cli.Command, sample *status.Sample) {
	const most = 10
	var lines []string
	for _, g := range sample.Groups {
		stuck := addrs.SetOf(g.Partitions, func(p status.Partition) addrs.Partition { return p.Partition })
		for _, topic := range stuck.Topics() {
			lines = append(lines, peekLine(cmd, addrs.GroupID{Cluster: sample.Cluster, Name: g.Name}, topic, stuck[topic]))
		}
	}
	if len(lines) > 0 {
		s.out.Line("")
		s.out.Line("To see the records there:")
	}
	for _, line := range lines[:min(len(lines), most)] {
		s.out.Line("  %s", line)
	}
	if len(lines) > most {
		s.out.Line("  and likewise for the rest")
	}
}

func peekLine(cmd *cli.Command, group addrs.GroupID, topic string, partitions addrs.Numbers) string {
	return commandLine(cmd, withIsolation(cmd, []string{"peek", "-group", group.Address(), "-topic", topic, "-partitions", partitions.String()})...)
}
