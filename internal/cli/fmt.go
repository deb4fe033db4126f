package cli

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/hcl"
	"kplan/internal/lists"
)

func fmtCommand() command {
	return command{
		name: "fmt", summary: "Format the files", args: "[PATH...|-]", maxArgs: many,
		about:    "Rewrites .hcl and .kpvars files in the canonical format, and lists those that it changed. With -, it filters stdin.",
		examples: []string{"kplan fmt", "kplan fmt -check -diff -recursive", "kplan fmt - < main.hcl"},
		flags: [][]cli.Flag{{
			toggle("check", "change nothing; exit 3 if a file is not formatted"),
			toggle("diff", "show the differences"),
			toggle("recursive", "also look in subfolders"),
		}},
		run: runFmt,
	}
}

func runFmt(_ context.Context, s *session, cmd *cli.Command) error {
	paths := cmd.Args().Slice()
	if slices.Equal(paths, []string{"-"}) {
		return s.formatStdin(cmd)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	paths = lists.Map(paths, func(p string) string { return path(cmd, p) })
	files, diags, err := engine.Format(paths, cmd.Bool("recursive"))
	if err != nil {
		return err
	}
	for _, f := range files {
		if !cmd.Bool("check") {
			if err := f.Write(); err != nil {
				return err
			}
		}
		s.reformatted(cmd, f)
	}
	if diags.HasErrors() {
		s.exit = exitError
	}
	return diags.Err()
}

func (s *session) reformatted(cmd *cli.Command, f engine.Reformatted) {
	if cmd.Bool("check") {
		s.exit = exitFound
	}
	s.out.Line("%s", f.Path)
	if cmd.Bool("diff") {
		for line := range bytes.Lines(diff.Diff("old/"+f.Path, hcl.Mask(f.Path, f.Before), "new/"+f.Path, hcl.Mask(f.Path, f.After))) {
			s.out.Line("%s", bytes.TrimSuffix(line, []byte("\n")))
		}
	}
}

func (s *session) formatStdin(cmd *cli.Command) error {
	// One byte past the limit is enough for Format to refuse.
	before, err := io.ReadAll(io.LimitReader(s.In, hcl.MaxFileBytes+1))
	if err != nil {
		return err
	}
	const name = "stdin"
	after, diags := hcl.Format(name, before)
	switch {
	case diags.HasErrors():
		return diags
	case !cmd.Bool("check") && !cmd.Bool("diff"):
		_, err = s.Out.Write(after)
	case !bytes.Equal(before, after):
		s.reformatted(cmd, engine.Reformatted{Path: name, Before: before, After: after})
	}
	return err
}
