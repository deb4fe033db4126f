package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"kplan/hcl"
	"kplan/internal/addrs"
	"kplan/internal/lists"
)

// Help shows each flag once and with one dash, as the docs write it.
func init() {
	describe := cli.FlagStringer
	cli.FlagStringer = func(flag cli.Flag) string {
		names, usage, _ := strings.Cut(describe(flag), "\t")
		names, _, _ = strings.Cut(names, " [ ")
		return strings.ReplaceAll(names, "--", "-") + "\t" + usage
	}
}

var errEmpty = errors.New("is empty; is a shell variable unset?")

func notEmpty(value string) error {
	if value == "" {
		return errEmpty
	}
	return nil
}

func text(name, usage string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: usage, Validator: notEmpty, OnlyOnce: true}
}

func list(name, usage string) *cli.StringSliceFlag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + " (repeatable)", Validator: func(values []string) error {
		if slices.Contains(values, "") {
			return errEmpty
		}
		return nil
	}}
}

func toggle(name, usage string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, HideDefault: true}
}

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	*cli.StringFlag
	words []string
}

func oneOf(name, usage string, words ...string) cli.Flag {
	flag := text(name, usage+": `"+strings.Join(words, "|")+"`")
	flag.Validator = func(value string) error {
		if !slices.Contains(words, strings.ToLower(value)) {
			return fmt.Errorf("it takes %s", strings.Join(words, ", "))
		}
		return nil
	}
	return &choice{flag, words}
}

func word(cmd *cli.Command, name string) string { return strings.ToLower(cmd.String(name)) }

func atLeast[T cmp.Ordered](least T) func(T) error {
	return func(value T) error {
		if value < least {
			return fmt.Errorf("it must be at least %v", least)
		}
		return nil
	}
}

// number is a decimal flag: a leading zero does not make it octal.
func number(name, usage string, value, least int64) cli.Flag {
	return &cli.Int64Flag{
		Name: name, Usage: usage, Value: value, HideDefault: value == 0, OnlyOnce: true, Config: cli.IntegerConfig{Base: 10}, Validator: atLeast(least),
	}
}

func duration(name, usage string, value, least time.Duration) cli.Flag {
	return &cli.DurationFlag{Name: name, Usage: usage, Value: value, HideDefault: value == 0, OnlyOnce: true, Validator: atLeast(least)}
}

func jsonFlag() cli.Flag    { return toggle("json", "print one JSON document") }
func verboseFlag() cli.Flag { return toggle("verbose", "show every partition and every diagnostic") }

// pairs reads a repeatable flag whose values have the form KEY=VALUE.
func pairs(cmd *cli.Command, name, form string) (map[string]string, error) {
	all := map[string]string{}
	for _, pair := range cmd.StringSlice(name) {
		key, value, _ := strings.Cut(pair, "=")
		switch {
		case key == "" || value == "":
			return nil, fmt.Errorf("-%s %q is not %s; is a shell variable unset?", name, pair, form)
		case all[key] != "":
			return nil, fmt.Errorf("-%s names %q twice; give it once", name, key)
		}
		all[key] = value
	}
	return all, nil
}

func patterns(values []string) []addrs.Pattern {
	return lists.Map(values, func(value string) addrs.Pattern { return addrs.Pattern(value) })
}

// path resolves a path from the command line against -chdir.
func path(cmd *cli.Command, p string) string {
	if p == "" || filepath.IsAbs(p) {
		return p
	}
	return filepath.Join(cmd.String("chdir"), p)
}

// varList collects -var and -var-file in one list, since their order matters.
type varList struct {
	all    *[]hcl.VarArg
	isFile bool
}

func (v varList) String() string { return "" }
func (v varList) Get() any       { return *v.all }

func (v varList) Set(value string) error {
	arg := hcl.VarArg{Assignment: value}
	if v.isFile {
		arg = hcl.VarArg{File: value}
	}
	*v.all = append(*v.all, arg)
	return notEmpty(value)
}

func variableFlags() []cli.Flag {
	var all []hcl.VarArg
	return []cli.Flag{
		&cli.GenericFlag{Name: "var", Usage: "set a variable, as `NAME=VALUE` (repeatable)", Value: varList{&all, false}, HideDefault: true},
		&cli.GenericFlag{Name: "var-file", Usage: "set variables from a `FILE` (repeatable)", Value: varList{&all, true}, HideDefault: true},
	}
}

func fileOptions(cmd *cli.Command) hcl.Options {
	vars, _ := cmd.Value("var").([]hcl.VarArg)
	return hcl.Options{Dir: cmd.String("chdir"), Vars: vars, Environ: os.Environ()}
}
