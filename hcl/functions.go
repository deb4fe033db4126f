package hcl

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var (
	anyType = cty.DynamicPseudoType
	str     = cty.String
	num     = cty.Number
)

func takes(params ...cty.Type) []cty.Type { return params }

// builtins is every function of the language.
var builtins = map[string]*builtin{
	"ago":          targetBuiltin(0, str),
	"shift":        targetBuiltin(0, str),
	"past":         targetBuiltin(0, str),
	"same_as":      targetBuiltin(1, str, str),
	"offsets_file": targetBuiltin(0, str),

	"env":          {params: takes(str, str), optional: 1, handling: marked, run: envFunc},
	"file":         {params: takes(str), run: fileFunc},
	"base64decode": {params: takes(str), run: base64DecodeFunc},
	"csvdecode":    library(stdlib.CSVDecodeFunc, csvCost),
	"jsondecode":   {params: takes(str), run: jsonDecodeFunc},
	"jsonencode":   library(stdlib.JSONEncodeFunc, escapeCost),
	"yamldecode":   {params: takes(str), run: yamlDecodeFunc},

	"chomp":       library(stdlib.ChompFunc, scanCost),
	"endswith":    stringTest(strings.HasSuffix),
	"format":      library(stdlib.FormatFunc, formatCost),
	"formatlist":  library(stdlib.FormatListFunc, formatListCost),
	"indent":      library(stdlib.IndentFunc, indentCost),
	"join":        library(stdlib.JoinFunc, joinCost),
	"lower":       library(stdlib.LowerFunc, nil),
	"regex":       library(stdlib.RegexFunc, regexCost),
	"regexall":    library(stdlib.RegexAllFunc, regexAllCost),
	"replace":     {params: takes(str, str, str), run: replaceFunc},
	"split":       library(stdlib.SplitFunc, splitCost),
	"startswith":  stringTest(strings.HasPrefix),
	"strcontains": stringTest(strings.Contains),
	"strrev":      library(stdlib.ReverseFunc, scanCost),
	"substr":      library(stdlib.SubstrFunc, scanCost),
	"title":       library(stdlib.TitleFunc, nil),
	"trim":        library(stdlib.TrimFunc, trimCost),
	"trimprefix":  library(stdlib.TrimPrefixFunc, nil),
	"trimspace":   library(stdlib.TrimSpaceFunc, nil),
	"trimsuffix":  library(stdlib.TrimSuffixFunc, nil),
	"upper":       library(stdlib.UpperFunc, nil),

	"alltrue":         {params: takes(cty.List(cty.Bool)), run: allTrueFunc},
	"anytrue":         {params: takes(cty.List(cty.Bool)), run: anyTrueFunc},
	"chunklist":       library(stdlib.ChunklistFunc, nil),
	"coalesce":        {params: takes(anyType), variadic: true, handling: shallow, run: coalesceFunc},
	"coalescelist":    library(stdlib.CoalesceListFunc, nil),
	"compact":         library(stdlib.CompactFunc, nil),
	"concat":          {params: takes(anyType), variadic: true, handling: marked, run: concatFunc},
	"contains":        {params: takes(anyType, anyType), handling: shallow, run: containsFunc},
	"distinct":        {params: takes(cty.List(anyType)), run: distinctFunc},
	"element":         {params: takes(anyType, num), handling: shallow, run: elementFunc},
	"flatten":         library(stdlib.FlattenFunc, nil),
	"index":           {params: takes(anyType, anyType), handling: shallow, run: indexFunc},
	"keys":            library(stdlib.KeysFunc, nil),
	"length":          {params: takes(anyType), handling: shallow, run: lengthFunc},
	"lookup":          {params: takes(anyType, str, anyType), optional: 1, handling: shallow, run: lookupFunc},
	"merge":           library(stdlib.MergeFunc, mergeCost),
	"one":             {params: takes(anyType), run: oneFunc},
	"range":           {params: takes(num, num, num), optional: 2, run: rangeFunc},
	"reverse":         library(stdlib.ReverseListFunc, nil),
	"setintersection": library(stdlib.SetIntersectionFunc, setOperationCost),
	"setproduct":      {params: takes(anyType, anyType), variadic: true, run: setProductFunc},
	"setsubtract":     library(stdlib.SetSubtractFunc, setOperationCost),
	"setunion":        library(stdlib.SetUnionFunc, setOperationCost),
	"slice":           library(stdlib.SliceFunc, nil),
	"sort":            library(stdlib.SortFunc, nil),
	"sum":             {params: takes(cty.List(num)), run: sumFunc},
	"values":          library(stdlib.ValuesFunc, nil),
	"zipmap":          library(stdlib.ZipmapFunc, nil),

	"abs":      library(stdlib.AbsoluteFunc, nil),
	"ceil":     library(stdlib.CeilFunc, nil),
	"floor":    library(stdlib.FloorFunc, nil),
	"max":      library(stdlib.MaxFunc, nil),
	"min":      library(stdlib.MinFunc, nil),
	"parseint": library(stdlib.ParseIntFunc, parseIntCost),
	"pow":      library(stdlib.PowFunc, nil),

	"formatdate": library(stdlib.FormatDateFunc, scanCost),
	"timeadd":    library(stdlib.TimeAddFunc, nil),

	"can":      {params: takes(anyType)},
	"try":      {params: takes(anyType), variadic: true},
	"tobool":   conversion(cty.Bool),
	"tolist":   conversion(cty.List(anyType)),
	"tomap":    conversion(cty.Map(anyType)),
	"tonumber": conversion(num),
	"toset":    conversion(cty.Set(anyType)),
	"tostring": conversion(str),
}

// library adapts one of cty's functions. cost, if not nil, gives the steps that a call takes beyond
// a walk over its arguments. It is given them unmarked, and no null where a parameter has a type.
func library(f function.Function, cost func(call) int) *builtin {
	b := &builtin{handling: marked}
	for _, param := range f.Params() {
		b.params = append(b.params, param.Type)
	}
	required := len(b.params)
	if rest := f.VarParam(); rest != nil {
		b.params, b.optional, b.variadic = append(b.params, rest.Type), 1, true
	}
	b.run = func(c call) (cty.Value, error) {
		unmarked := call{c.evaluator, c.expr, make([]cty.Value, len(c.args))}
		for i, arg := range c.args {
			if unmarked.args[i], _ = unmark(arg); arg.IsNull() && i < required && b.params[i] != anyType {
				return cty.NilVal, argumentError{i, discreet("it is null")}
			}
		}
		c.spend(2 * callCost)
		if cost != nil {
			c.spend(cost(unmarked))
		}
		return f.Call(c.args)
	}
	return b
}

// conversion makes a function that only has its argument converted. Weighing the result again would
// sort a set for nothing.
func conversion(ty cty.Type) *builtin {
	return &builtin{params: takes(ty), handling: shallow, run: func(c call) (cty.Value, error) {
		sensitive, err := c.weigh(c.args[0])
		v := cty.NilVal
		if err == nil {
			v, err = c.convert(c.args[0], ty)
		}
		if err != nil {
			return cty.NilVal, callFault(c.expr, argumentError{0, err}, sensitive)
		}
		return v, nil
	}}
}

func stringTest(test func(text, part string) bool) *builtin {
	return &builtin{params: takes(str, str), run: func(c call) (cty.Value, error) {
		return cty.BoolVal(test(c.text(0), c.text(1))), nil
	}}
}

// replaceFunc treats what it looks for as a regular expression if that is between slashes.
func replaceFunc(c call) (cty.Value, error) {
	text, old, replacement := c.text(0), c.text(1), c.text(2)
	if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
		c.spend(product(strings.Count(text, old), len(replacement)) / bytesPerStep)
		return newString(strings.ReplaceAll(text, old, replacement))
	}
	pattern := old[1 : len(old)-1]
	c.spend(c.searchAllCost(pattern, text))
	c.spend(product(len(text)+1, len(replacement)) / 2)
	return stdlib.RegexReplace(c.args[0], cty.StringVal(pattern), c.args[2])
}

func base64DecodeFunc(c call) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(c.text(0))
	if err != nil || !utf8.Valid(decoded) {
		return cty.NilVal, discreet("the string is not UTF-8 text in Base64")
	}
	return newString(string(decoded))
}
