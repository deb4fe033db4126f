package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/internal/offsetfile"
)

func exportCommand() command {
	return command{
		name: "export", summary: "Print a group's commits",
		about:    "Prints commits, also those of a running group, for `kplan reset -from-file` or kafka-consumer-groups --from-file.",
		examples: []string{"kplan export -group billing > billing.csv", "kplan export -all-groups -format json"},
		flags:    [][]cli.Flag{groupFlags(), {topicFlag(), oneOf("format", "csv, the default, is the Java tool's", "csv", "json")}, clusterFlags()},
		run:      withEngine(engine.ClustersOnly, runExport),
	}
}

func runExport(ctx context.Context, s *session, cmd *cli.Command, e *engine.Engine) error {
	groups, err := chosenGroups(cmd)
	if err != nil {
		return err
	}
	only, err := topics(cmd)
	if err != nil {
		return err
	}
	commits, single, err := e.Export(ctx, groups, only)
	s.err.Diagnostics(e.Warnings)
	switch {
	case err != nil:
		return err
	case word(cmd, "format") == "json":
		return offsetfile.WriteJSON(s.Out, commits)
	}
	return offsetfile.WriteCSV(s.Out, commits, !single)
}
