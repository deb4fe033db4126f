package cli

import (
	"bytes"
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/internal/lists"
	"kplan/internal/words"
)

func importCommand() command {
	return command{
		name: "import", summary: "Write HCL for live groups", args: "[GLOB...]", maxArgs: many,
		about:    "Describes the groups that match, or all, so that a plan shows no changes. It adds the cluster block if the folder has none.",
		examples: []string{"kplan import -bootstrap-server kafka:9092 -out-dir groups", "kplan import 'billing*' > billing.hcl"},
		flags:    [][]cli.Flag{{text("out-dir", "write a file for each group in this `DIR`, never overwriting one")}, clusterFlags()},
		run:      inWorkspace(engine.ClustersOnly, runImport),
	}
}

func runImport(ctx context.Context, s *session, cmd *cli.Command, ws engine.Workspace) error {
	dir := path(cmd, cmd.String("out-dir"))
	imported, err := engine.Import(ctx, ws, patterns(cmd.Args().Slice()), cmp.Or(dir, cmd.String("chdir")))
	if err != nil {
		return err
	}
	s.err.Diagnostics(imported.Warnings)
	if dir == "" {
		return s.printFiles(imported.Files)
	}
	if err := engine.WriteNew(dir, imported.Files); err != nil {
		return err
	}
	s.out.Line("Imported %s into %s.", words.Count(imported.Groups, "group"), dir)
	return nil
}

func (s *session) printFiles(files []engine.File) error {
	texts := lists.Map(files, func(f engine.File) []byte { return f.Text })
	_, err := s.Out.Write(bytes.Join(texts, []byte("\n")))
	return err
}
