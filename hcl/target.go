package hcl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kplan/plan"
)

// The target functions return their own call as a string: ago("2h") gives `ago("2h")`. So a target
// passes through typed variables, lists and maps beside "latest", and can come from a -var or a
// data file.

// target is a plan.Target as written, before it is tied to a group.
type target struct {
	plan.Target
	// namesCluster is set if same_as has a second argument.
	namesCluster bool
}

var targetWords = []plan.TargetKind{plan.Earliest, plan.Latest, plan.Nearest}

func targetBuiltin(optional int, params ...cty.Type) *builtin {
	return &builtin{params: params, optional: optional, run: func(c call) (cty.Value, error) {
		args := make([]string, len(c.args))
		for i := range args {
			args[i] = c.text(i)
		}
		if _, err := callTarget(c.expr.Name, args); err != nil {
			return cty.NilVal, err
		}
		for i, arg := range args {
			args[i] = strconv.QuoteToASCII(arg)
		}
		return cty.StringVal(c.expr.Name + "(" + strings.Join(args, ", ") + ")"), nil
	}}
}

var errNoSuchTarget = errors.New("no such target")

// callTarget gives the target that a function makes of its arguments.
func callTarget(function string, args []string) (t target, err error) {
	t.Kind = plan.TargetKind(function)
	if len(args) != 1 && (len(args) != 2 || t.Kind != plan.SameAs) {
		return t, errNoSuchTarget
	}
	if len(args[0]) > maxNameBytes {
		return t, errors.New("the argument is too long")
	}
	switch t.Kind {
	case plan.Ago:
		t.Duration, err = plan.ParseDuration(args[0])
	case plan.Shift:
		if t.Offset, err = strconv.ParseInt(args[0], 10, 64); err != nil {
			err = fmt.Errorf("%s is not a whole number of offsets", quote(args[0]))
		}
	case plan.Past:
		t.Offset, err = parseOffset(args[0])
	case plan.SameAs:
		if t.Source.Name, t.namesCluster = args[0], len(args) == 2; t.namesCluster {
			t.Source.Cluster = plan.ClusterName(args[1])
		}
	case plan.FromFile:
		t.File = args[0]
	default:
		return t, errNoSuchTarget
	}
	if args[0] == "" {
		err = errors.New("the argument is empty")
	}
	return t, err
}

func parseOffset(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s is not an offset, which is a whole number of at most 63 bits", quote(text))
	case n < 0:
		return 0, fmt.Errorf(`an offset cannot be negative; use "earliest", "latest" or shift(%d)`, n)
	}
	return n, nil
}

// splitCall splits text such as `same_as("a", "b")`. An argument that needs no quotes may go
// without, as a shell leaves it.
func splitCall(text string) (function string, args []string, ok bool) {
	function, rest, opened := strings.Cut(text, "(")
	rest, closed := strings.CutSuffix(rest, ")")
	for more := opened && closed; more && len(args) < 2; {
		rest = strings.TrimSpace(rest)
		quoted, _ := strconv.QuotedPrefix(rest)
		var arg string
		arg, rest, more = strings.Cut(rest[len(quoted):], ",")
		if arg = strings.TrimSpace(arg); quoted != "" && arg != "" || strings.ContainsAny(arg, `"'`) {
			return "", nil, false
		} else if quoted != "" {
			arg, _ = strconv.Unquote(quoted)
		}
		args, ok = append(args, arg), !more
	}
	return function, args, ok
}

func parseTarget(text string) (t target, err error) {
	for _, t.Kind = range targetWords {
		if text == string(t.Kind) {
			return t, nil
		}
	}
	if function, args, ok := splitCall(text); ok {
		if t, err = callTarget(function, args); !errors.Is(err, errNoSuchTarget) {
			return t, err
		}
	}
	if text != "" && strings.Trim(strings.TrimPrefix(text, "-"), "0123456789.") == "" {
		offset, err := parseOffset(text)
		return target{Target: plan.Target{Kind: plan.AtOffset, Offset: offset}}, err
	}
	if len(text) <= maxQuoted {
		if at, err := plan.ParseTime(text); !errors.Is(err, plan.ErrNotATime) {
			return target{Target: plan.Target{Kind: plan.AtTime, Time: at}}, err
		}
	}
	return t, errNoSuchTarget
}

// target reads an attribute that is a target.
func (b *body) target(name string) (target, bool) {
	text, isText := b.exact(name)
	if !isText {
		if t, ok := b.exactCall(name); ok {
			return t, true
		}
		v, ok := b.value(name)
		switch {
		case !ok:
			return target{}, false
		case isMap(v):
			return b.perPartition(name, v)
		case v.Type() != cty.String && v.Type() != cty.Number:
			b.fail(name, "Invalid target", "A target cannot be %s. For an offset per partition, write a map such as { 0 = 42, 3 = 17 }.", describe(v))
			return target{}, false
		}
		text, _ = b.toText(v)
	}
	t, err := parseTarget(text)
	if errors.Is(err, errNoSuchTarget) {
		b.fail(name, "Invalid target", `%s is not a target. Write "earliest", "latest", "nearest", an offset, a map of offsets, `+
			`a time such as "2027-01-02T14:05:00Z", or ago, shift, past, same_as or offsets_file(...).%s`, quote(text), targetAdvice(text))
	} else if err != nil {
		b.fail(name, "Invalid target", "%s cannot be used: %s.", name, err)
	}
	return t, err == nil
}

func targetAdvice(text string) string {
	if len(text) > maxQuoted {
		return ""
	}
	if _, err := plan.ParseDuration(text); err == nil {
		return fmt.Sprintf(" Did you mean ago(%q)?", text)
	}
	if strings.HasPrefix(text, "{") {
		return " A variable takes a map from -var only if it has a type, such as any."
	}
	return suggest(plan.TargetKind(text), targetWords)
}

// exactCall reads a target function whose arguments are plain quoted strings byte for byte, so
// that it can name a group or a file whose name is not NFC.
func (b *body) exactCall(name string) (target, bool) {
	attr := b.attribute(name)
	if attr == nil {
		return target{}, false
	}
	call, ok := attr.Expr.(*hclsyntax.FunctionCallExpr)
	if !ok || call.ExpandFinal {
		return target{}, false
	}
	args := make([]string, len(call.Args))
	for i, arg := range call.Args {
		if args[i], ok = b.sources[attr.SrcRange.Filename].exactLiteral(arg); !ok {
			return target{}, false
		}
	}
	t, err := callTarget(call.Name, args)
	return t, err == nil
}

func (b *body) perPartition(name string, m cty.Value) (target, bool) {
	if m.LengthInt() == 0 {
		b.fail(name, "Invalid target", "The map of offsets is empty, so it would move nothing.")
		return target{}, false
	}
	offsets := make(map[int32]int64, m.LengthInt())
	for key, v := range m.Elements() {
		partition, err := b.toPartition(key)
		if _, taken := offsets[partition]; taken && err == nil {
			err = fmt.Errorf("partition %d is given twice", partition)
		}
		if err == nil {
			offsets[partition], err = b.toCount(v)
		}
		if err != nil {
			b.fail(name, "Invalid target", "A map as a target gives an offset for each partition number, but at %s, %s.", quote(key.AsString()), err)
			return target{}, false
		}
	}
	return target{Target: plan.Target{Kind: plan.PerPartition, Offsets: offsets}}, true
}
