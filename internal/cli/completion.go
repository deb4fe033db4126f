package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"kplan/internal/lists"
	"kplan/internal/sets"
)

// completeWord is the first argument with which a shell asks for completions. The others are the
// words of its line, up to and including the one being typed. They are never parsed or run.
const completeWord = "__complete"

// scripts fall back on file names where kplan offers nothing. The flag library's own offer flags
// only with two dashes, and its one for bash needs the bash-completion package.
var scripts = map[string]string{
	"bash": `_kplan() {
  COMPREPLY=($(kplan ` + completeWord + ` "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _kplan kplan
`,
	"zsh": `_kplan() {
  local -a offers=(${(f)"$(kplan ` + completeWord + ` "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a offers || _files
}
compdef _kplan kplan
`,
	"fish": `function __kplan_offers
    set -l typed (commandline -ct)
    kplan ` + completeWord + ` (commandline -opc)[2..] "$typed" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$typed"
end
complete -c kplan -f -a '(__kplan_offers)'
`,
}

func completionCommand() command {
	return command{
		name: "completion", summary: "Print a shell's completion script", args: "bash|zsh|fish", maxArgs: 1,
		about:    "The script completes commands, flags with one dash or two, their fixed values, and file names.",
		examples: []string{"source <(kplan completion bash)", "kplan completion fish > ~/.config/fish/completions/kplan.fish"},
		run: func(_ context.Context, s *session, cmd *cli.Command) error {
			script, ok := scripts[cmd.Args().First()]
			if !ok {
				return errors.New("name a shell: bash, zsh or fish")
			}
			_, err := s.Out.Write([]byte(script))
			return err
		},
	}
}

func commandNames(root *cli.Command) []string {
	return lists.Map(root.Commands, func(c *cli.Command) string { return c.Name })
}

func flagNames(cmd *cli.Command) []string {
	return dashed(slices.Concat(cmd.VisibleFlags(), cmd.VisiblePersistentFlags()))
}

func dashed(flags []cli.Flag) []string {
	return lists.Map(flags, func(flag cli.Flag) string { return "-" + flag.Names()[0] })
}

// complete prints what the last of the words may become.
func (s *session) complete(words []string) {
	typed := words[len(words)-1]
	// bash makes three words of -flag=value.
	before := slices.DeleteFunc(slices.Clone(words[:len(words)-1]), func(word string) bool { return word == "=" })
	prefix := ""
	if name, value, found := strings.Cut(typed, "="); found && strings.HasPrefix(name, "-") {
		before, prefix, typed = append(before, name), name+"=", value
	} else if typed == "=" {
		typed = ""
	}
	for _, offer := range offers(s.root(), before, typed) {
		if strings.HasPrefix(typed, "--") {
			offer = "-" + offer
		}
		if strings.HasPrefix(offer, typed) {
			s.out.Line("%s%s", prefix, offer)
		}
	}
}

// offers returns what may follow the words before: a flag's values, flags, shells or commands.
func offers(root *cli.Command, before []string, typed string) []string {
	flags, last := slices.Concat(root.Flags, []cli.Flag{cli.HelpFlag}), ""
	if len(before) > 0 {
		last = strings.Replace(before[len(before)-1], "--", "-", 1)
	}
	named := slices.IndexFunc(before, func(word string) bool { return root.Command(word) != nil })
	if named >= 0 {
		flags = append(flags, root.Command(before[named]).Flags...)
	}
	for _, flag := range flags {
		if c, ok := flag.(*choice); ok && last == "-"+c.Name {
			return c.words
		}
	}
	switch {
	case strings.HasPrefix(typed, "-"):
		return dashed(flags)
	case last == "completion":
		return sets.SortedKeys(scripts)
	case named >= 0, last == "-chdir":
		return nil
	}
	return commandNames(root)
}
