package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"kplan/internal/demo"
)

func demoCommand() command {
	return command{
		name: "demo", summary: "Rewind a running consumer on an in-process cluster",
		about:    "Starts a fake cluster on loopback with a consumer, and runs the real commands against it. It needs nothing installed.",
		examples: []string{"kplan demo", "kplan demo -keep"},
		flags:    [][]cli.Flag{{toggle("keep", "leave the cluster up, and print commands to try")}},
		run: func(ctx context.Context, s *session, cmd *cli.Command) error {
			return demo.Run(ctx, s.Out, cmd.Bool("keep"), func(args ...string) int {
				if cmd.Bool("no-color") {
					args = append(args, "-no-color")
				}
				return Run(ctx, args, s.Streams)
			})
		},
	}
}
