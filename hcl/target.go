package hcl

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"kplan/internal/lists"
	"kplan/internal/target"
)

// targetValue is the result of a target function.
type targetValue struct {
	target.Target
	// text is the call, such as `ago("2h")`. It is what the value converts to where a string is needed.
	text string
}

func (t *targetValue) MarshalJSON() ([]byte, error) { return json.Marshal(t.text) }

var targetType = cty.CapsuleWithOps("target", reflect.TypeFor[targetValue](), &cty.CapsuleOps{
	RawEquals: func(a, b any) bool { return a.(*targetValue).text == b.(*targetValue).text },
	HashKey:   func(v any) string { return v.(*targetValue).text },
	ConversionFrom: func(want cty.Type) func(any, cty.Path) (cty.Value, error) {
		if want != cty.String {
			return nil
		}
		return func(v any, _ cty.Path) (cty.Value, error) { return cty.StringVal(v.(*targetValue).text), nil }
	},
	// An offset converts to a target, so that it can be the other result of a conditional.
	ConversionTo: func(have cty.Type) func(cty.Value, cty.Path) (any, error) {
		if have != cty.Number {
			return nil
		}
		return func(v cty.Value, _ cty.Path) (any, error) {
			text, _ := toText(v)
			t, err := target.Call(target.AtOffset, text)
			return &targetValue{t, text}, err
		}
	},
})

func (d *decoder) targetFunctions(f *folder) map[string]function.Function {
	functions := map[string]function.Function{}
	for _, def := range target.Functions {
		functions[string(def.Kind)] = define(func(values []cty.Value) (cty.Value, error) {
			t, err := d.callTarget(f, def.Kind, lists.Map(values, cty.Value.AsString))
			return cty.CapsuleVal(targetType, t), err
		}, def.MaxArgs-1, slices.Repeat([]function.Parameter{textParam}, min(def.MaxArgs, 2))...)
	}
	return functions
}

func (d *decoder) callTarget(f *folder, kind target.Kind, args []string) (*targetValue, error) {
	// A target may travel between modules, so its file counts from the folder that kplan runs in.
	if kind == target.FromFile && f.dir != d.Dir && len(args) == 1 && args[0] != "" {
		args = []string{d.fromRoot(d.env.path(f.dir, args[0]))}
	}
	t, err := target.Call(kind, args...)
	return &targetValue{t, fmt.Sprintf("%s(%s)", kind, joined(args, strconv.QuoteToASCII))}, err
}

// target reads an attribute that is a target.
func (b *body) target(name string) (target.Target, bool) {
	if t, ok := b.exactCall(name); ok {
		return t, true
	}
	text, isText := b.exact(name)
	if !isText {
		v, ok := b.value(name)
		switch {
		case !ok:
			return target.Target{}, false
		case v.Type() == targetType:
			return v.EncapsulatedValue().(*targetValue).Target, true
		case isMap(v):
			return b.perPartition(name, v)
		case v.Type() != cty.String && v.Type() != cty.Number:
			b.fail(name, "Invalid target", "A target cannot be %s. For an offset per partition, write a map such as { 0 = 42, 3 = 17 }.", describe(v))
			return target.Target{}, false
		}
		text, _ = toText(v)
	}
	t, err := target.Parse(text)
	if err != nil && strings.HasPrefix(text, "{") {
		b.fail(name, "Invalid target", "%s is not a target. A variable takes a map from -var only if it has a type, such as any.", quote(text))
	} else if err != nil {
		b.fail(name, "Invalid target", "%s cannot be used: %s.", name, err)
	}
	return t, err == nil
}

// exactCall reads a target function whose arguments are plain quoted strings byte for byte, so
// that it can name a group or a file whose name is not NFC.
func (b *body) exactCall(name string) (target.Target, bool) {
	attr := b.attribute(name)
	if attr == nil {
		return target.Target{}, false
	}
	call, ok := attr.Expr.(*hclsyntax.FunctionCallExpr)
	if !ok || call.ExpandFinal {
		return target.Target{}, false
	}
	args := make([]string, len(call.Args))
	for i, arg := range call.Args {
		if args[i], ok = b.sources[attr.SrcRange.Filename].exactLiteral(arg); !ok {
			return target.Target{}, false
		}
	}
	if !slices.ContainsFunc(target.Functions, func(f target.Function) bool { return string(f.Kind) == call.Name && len(args) <= f.MaxArgs }) {
		return target.Target{}, false
	}
	t, err := b.callTarget(b.folder, target.Kind(call.Name), args)
	return t.Target, err == nil
}

func (b *body) perPartition(name string, m cty.Value) (target.Target, bool) {
	if m.LengthInt() == 0 {
		b.fail(name, "Invalid target", "The map of offsets is empty, so it would move nothing.")
		return target.Target{}, false
	}
	offsets := make(map[int32]int64, m.LengthInt())
	for key, v := range m.Elements() {
		partition, err := toPartition(key)
		if _, taken := offsets[partition]; taken && err == nil {
			err = fmt.Errorf("partition %d is given twice", partition)
		}
		if err == nil {
			offsets[partition], err = toCount(v)
		}
		if err != nil {
			b.fail(name, "Invalid target", "A map as a target gives an offset for each partition number, but at %s, %s.", quote(key.AsString()), err)
			return target.Target{}, false
		}
	}
	return target.Target{Kind: target.PerPartition, Offsets: offsets}, true
}
