package cli

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v3"
)

// version is stamped in by a release build.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(version, "dev")
}

func versionCommand() command {
	return command{
		name: "version", summary: "Print the version",
		about: "Prints kplan's version and the platform that it was built for.", examples: []string{"kplan version"},
		run: func(_ context.Context, s *session, _ *cli.Command) error {
			s.out.Line("kplan %s %s/%s", currentVersion(), runtime.GOOS, runtime.GOARCH)
			return nil
		},
	}
}
