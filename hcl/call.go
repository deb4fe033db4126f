package hcl

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// handling says what is done to a function's arguments before it runs.
type handling int

const (
	// plain arguments are weighed, converted, unmarked and not null. If any was sensitive, so is the result.
	plain handling = iota
	// marked arguments are weighed and converted. The function deals with marks and nulls.
	marked
	// shallow arguments are only evaluated, so that a look-up in a large map takes constant time.
	shallow
)

// builtin is a function of the language.
type builtin struct {
	params []cty.Type
	// optional is how many of the last parameters may be left out.
	optional int
	// variadic lets the last parameter repeat.
	variadic bool
	handling handling
	// run is nil for try and can, whose arguments may fail.
	run func(call) (cty.Value, error)
}

// call is one call of a builtin.
type call struct {
	*evaluator
	expr *hclsyntax.FunctionCallExpr
	args []cty.Value
}

func (c call) text(i int) string { return c.args[i].AsString() }

func (f *builtin) checkCount(x *hclsyntax.FunctionCallExpr, n int) error {
	least, most := len(f.params)-f.optional, len(f.params)
	if n >= least && (n <= most || f.variadic) {
		return nil
	}
	takes := fmt.Sprint(least)
	if f.variadic {
		takes += " or more"
	} else if most > least {
		takes += fmt.Sprint(" to ", most)
	}
	return faultf(x.Range(), "Wrong number of arguments", "%s takes %s, and this call has %d.", x.Name, takes, n)
}

func (e *evaluator) call(x *hclsyntax.FunctionCallExpr, s *scope) (cty.Value, error) {
	e.spend(callCost)
	f := builtins[x.Name]
	if f == nil {
		return cty.NilVal, errReported
	}
	if f.run == nil {
		return e.attempt(f, x, s)
	}
	args, err := e.arguments(x, s)
	if err == nil {
		err = f.checkCount(x, len(args))
	}
	if err != nil {
		return cty.NilVal, err
	}
	v, sensitive, err := f.apply(call{e, x, args})
	if err != nil {
		return cty.NilVal, callFault(x, err, sensitive)
	}
	return v, nil
}

func (e *evaluator) arguments(x *hclsyntax.FunctionCallExpr, s *scope) ([]cty.Value, error) {
	args, err := e.evalAll(s, x.Args...)
	if err != nil || !x.ExpandFinal {
		return args, err
	}
	last := len(args) - 1
	list, hidden := unmark(args[last])
	if !isSequence(list) {
		return nil, invalidValue(x.Args[last].Range(), wrongKind("a list", list))
	}
	args = args[:last]
	for _, element := range e.elements(list) {
		args = append(args, markIf(hidden, element))
	}
	return args, nil
}

// apply prepares the arguments and runs the function. It also says whether an error could be about
// a sensitive value.
func (f *builtin) apply(c call) (v cty.Value, sensitive bool, err error) {
	if f.handling == shallow {
		for _, arg := range c.args {
			sensitive = sensitive || arg.IsMarked()
		}
		v, err = f.run(c)
		return v, sensitive, err
	}
	for i, arg := range c.args {
		hidden, err := c.weigh(arg)
		sensitive = sensitive || hidden
		if err == nil {
			c.args[i], err = f.prepare(c, i, hidden)
		}
		if err != nil {
			return cty.NilVal, sensitive, argumentError{i, err}
		}
	}
	if v, err = f.run(c); err == nil {
		_, err = c.weigh(v)
	}
	if err != nil {
		return cty.NilVal, sensitive, err
	}
	return markIf(sensitive && f.handling == plain, v), sensitive, nil
}

func (f *builtin) prepare(c call, i int, sensitive bool) (cty.Value, error) {
	arg := c.args[i]
	if f.handling == plain && arg.IsNull() {
		return cty.NilVal, discreet("it is null")
	}
	if f.handling == plain && sensitive {
		arg, _ = arg.UnmarkDeep()
	}
	return c.convert(arg, f.params[min(i, len(f.params)-1)])
}

// argumentError blames one argument of a call.
type argumentError struct {
	index int
	error
}

func (a argumentError) Unwrap() error { return a.error }

func callFault(x *hclsyntax.FunctionCallExpr, err error, sensitive bool) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	if libraryErr, ok := errors.AsType[function.ArgError](err); ok {
		err = argumentError{libraryErr.Index, err}
	} else if _, ok := errors.AsType[function.PanicError](err); ok {
		err = discreet("it has no result for these arguments")
	}
	f := faultf(x.Range(), "Function failed", "%s failed: %s.", x.Name, err)
	if arg, ok := errors.AsType[argumentError](err); ok && len(x.Args) > 0 {
		f = faultf(x.Args[min(arg.index, len(x.Args)-1)].Range(), "Invalid argument", "%s cannot take this: %s.", x.Name, arg.error)
		err = arg.error
	}
	// An error that wraps a discreet one may add keys of its own, so only the outermost counts.
	if _, safe := err.(discreet); safe && !sensitive { //nolint:errorlint // See above.
		return f
	}
	return f.quoting(sensitive)
}

// attempt evaluates try and can. They catch faults, but not the errors of a local or a variable.
func (e *evaluator) attempt(f *builtin, x *hclsyntax.FunctionCallExpr, s *scope) (v cty.Value, err error) {
	if x.ExpandFinal {
		return cty.NilVal, faultf(x.Range(), "Invalid argument", "%s cannot take its arguments from a list.", x.Name)
	}
	if err := f.checkCount(x, len(x.Args)); err != nil {
		return cty.NilVal, err
	}
	for _, arg := range x.Args {
		v, err = e.eval(arg, s)
		if _, failed := errors.AsType[*fault](err); !failed {
			break
		}
		e.spend(failureCost)
	}
	if x.Name == "can" && !errors.Is(err, errReported) {
		return cty.BoolVal(err == nil), nil
	}
	return v, err
}
