package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// Help shows flags with one dash, as the docs write them.
func init() {
	cli.FlagNamePrefixer = func(names []string, placeholder string) string {
		return strings.TrimSpace("-" + strings.Join(names, ", -") + " " + placeholder)
	}
}

func describeCompletion(cmd *cli.Command) {
	cmd.Hidden, cmd.Usage = false, "Print the completion script for bash, zsh, fish or pwsh"
	cmd.Description = "Examples:\n  source <(kplan completion bash)\n  kplan completion fish > ~/.config/fish/completions/kplan.fish"
}

func flagNames(cmd *cli.Command) (names []string) {
	for _, flag := range slices.Concat(cmd.VisibleFlags(), cmd.VisiblePersistentFlags()) {
		names = append(names, "-"+flag.Names()[0])
	}
	return names
}

// completeFlags offers flags with as many dashes as were typed. The library's own would offer two,
// which the shell then drops for not matching.
func completeFlags(_ context.Context, cmd *cli.Command) {
	// The word being completed comes last but for the library's own marker, and is not parsed.
	typed := os.Args[max(0, len(os.Args)-2)]
	for _, name := range flagNames(cmd) {
		if strings.HasPrefix(typed, "--") {
			name = "-" + name
		}
		if strings.HasPrefix(typed, "-") && strings.HasPrefix(name, typed) {
			fmt.Fprintln(cmd.Root().Writer, name)
		}
	}
}
