package hcl

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"kplan/internal/lazy"
)

// pureFunctions holds the functions that do not depend on the folder; host.go and target.go have
// the others. Those that cty lacks follow Terraform's manual.
var pureFunctions = sync.OnceValue(func() *hcl.EvalContext {
	list := func(of cty.Type) function.Parameter { return function.Parameter{Name: "list", Type: cty.List(of)} }
	return &hcl.EvalContext{Functions: map[string]function.Function{
		"base64decode": define(base64Decode, 0, textParam),
		"csvdecode":    stdlib.CSVDecodeFunc,
		"jsondecode":   define(jsonDecode, 0, textParam),
		"jsonencode":   stdlib.JSONEncodeFunc,
		"yamldecode":   define(yamlDecode, 0, textParam),

		"chomp":       stdlib.ChompFunc,
		"endswith":    stringTest(strings.HasSuffix),
		"format":      bounded(stdlib.FormatFunc, formatSize),
		"formatlist":  bounded(stdlib.FormatListFunc, formatSize),
		"indent":      bounded(stdlib.IndentFunc, indentSize),
		"join":        bounded(stdlib.JoinFunc, joinSize),
		"lower":       stdlib.LowerFunc,
		"regex":       stdlib.RegexFunc,
		"regexall":    stdlib.RegexAllFunc,
		"replace":     bounded(define(replace, 0, textParam, textParam, textParam), replaceSize),
		"split":       stdlib.SplitFunc,
		"startswith":  stringTest(strings.HasPrefix),
		"strcontains": stringTest(strings.Contains),
		"strrev":      stdlib.ReverseFunc,
		"substr":      stdlib.SubstrFunc,
		"title":       stdlib.TitleFunc,
		"trim":        stdlib.TrimFunc,
		"trimprefix":  stdlib.TrimPrefixFunc,
		"trimspace":   stdlib.TrimSpaceFunc,
		"trimsuffix":  stdlib.TrimSuffixFunc,
		"upper":       stdlib.UpperFunc,

		"alltrue":         define(allTrue, 0, list(cty.Bool)),
		"anytrue":         define(anyTrue, 0, list(cty.Bool)),
		"chunklist":       stdlib.ChunklistFunc,
		"coalesce":        define(coalesce, anyNumber, valueParam),
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        stdlib.ContainsFunc,
		"distinct":        define(distinct, 0, valueParam),
		"element":         stdlib.ElementFunc,
		"flatten":         stdlib.FlattenFunc,
		"index":           define(index, 0, valueParam, valueParam),
		"keys":            stdlib.KeysFunc,
		"length":          define(length, 0, unwalkedParam()),
		"lookup":          define(lookup, 1, unwalkedParam(), textParam, markedParam),
		"merge":           stdlib.MergeFunc,
		"one":             define(one, 0, valueParam),
		"range":           define(numberRange, 2, numberParam, numberParam),
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      bounded(stdlib.SetProductFunc, productSize),
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"sum":             define(sum, 0, list(cty.Number)),
		"values":          stdlib.ValuesFunc,
		"zipmap":          stdlib.ZipmapFunc,

		"abs":      stdlib.AbsoluteFunc,
		"ceil":     stdlib.CeilFunc,
		"floor":    stdlib.FloorFunc,
		"max":      stdlib.MaxFunc,
		"min":      stdlib.MinFunc,
		"parseint": stdlib.ParseIntFunc,
		"pow":      stdlib.PowFunc,

		"formatdate": stdlib.FormatDateFunc,
		"timeadd":    stdlib.TimeAddFunc,

		"can":      tryfunc.CanFunc,
		"try":      tryfunc.TryFunc,
		"tobool":   conversion(cty.Bool),
		"tolist":   conversion(cty.List(cty.DynamicPseudoType)),
		"tomap":    conversion(cty.Map(cty.DynamicPseudoType)),
		"tonumber": conversion(cty.Number),
		"toset":    conversion(cty.Set(cty.DynamicPseudoType)),
		"tostring": conversion(cty.String),
	}}
})

var (
	textParam   = function.Parameter{Name: "string", Type: cty.String}
	numberParam = function.Parameter{Name: "number", Type: cty.Number}
	valueParam  = function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}
	// markedParam keeps its sensitive parts apart, where the others make the whole result sensitive.
	markedParam = function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true, AllowMarked: true}
)

type implementation func(args []cty.Value) (cty.Value, error)

const anyNumber = 1 << 30

// define makes a function. If optional is not 0, the last parameter is given from 0 to that many times.
func define(impl implementation, optional int, params ...function.Parameter) function.Function {
	spec := &function.Spec{Params: params, Type: function.StaticReturnType(cty.DynamicPseudoType)}
	if last := len(params) - 1; optional > 0 {
		spec.Params, spec.VarParam = params[:last], &params[last]
	}
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if most := len(spec.Params) + optional; len(args) > most {
			return cty.NilVal, fmt.Errorf("it takes at most %d arguments", most)
		}
		return impl(args)
	}
	return function.New(spec)
}

func conversion(ty cty.Type) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) { return convertTo(args[0], ty) }, 0, markedParam)
}

func stringTest(test func(text, part string) bool) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, 0, textParam, textParam)
}

// replace treats what it looks for as a regular expression if that is between slashes.
func replace(args []cty.Value) (cty.Value, error) {
	if old := args[1].AsString(); len(old) > 1 && old[0] == '/' && old[len(old)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func base64Decode(args []cty.Value) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil {
		return cty.NilVal, errors.New("the string is not in Base64")
	}
	return newString(string(decoded))
}

// bounded refuses a call whose result would pass maxResult. size estimates it from known, unmarked arguments.
func bounded(f function.Function, size func(args []cty.Value) float64) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			plain, _ := cty.TupleVal(args).UnmarkDeep()
			if plain.IsWhollyKnown() && size(plain.AsValueSlice()) > maxResult {
				return cty.NilVal, fmt.Errorf("the result would be larger than the limit of %d MiB", maxResult>>20)
			}
			return f.Call(args)
		},
	})
}

var formatWidth = lazy.Regexp(`%[-+# ]*(\d{6,})`)

func formatSize(args []cty.Value) (size float64) {
	for _, match := range formatWidth().FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseFloat(match[1], 64)
		size += width
	}
	return size
}

func indentSize(args []cty.Value) float64 {
	spaces, _ := args[0].AsBigFloat().Float64()
	return spaces * float64(1+strings.Count(args[1].AsString(), "\n"))
}

func joinSize(args []cty.Value) (size float64) {
	for _, list := range args[1:] {
		for _, element := range list.Elements() {
			text, _ := toText(element)
			size += float64(len(args[0].AsString()) + len(text))
		}
	}
	return size
}

func replaceSize(args []cty.Value) float64 {
	return float64(strings.Count(args[0].AsString(), args[1].AsString())) * float64(len(args[2].AsString()))
}

func productSize(args []cty.Value) float64 {
	const valueBytes = 32
	size := float64(valueBytes * len(args))
	for _, arg := range args {
		if isSequence(arg) {
			size *= float64(arg.LengthInt())
		}
	}
	return size
}
