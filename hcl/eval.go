package hcl

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// evaluator gives expressions their values. It is used by one goroutine, for one load.
type evaluator struct {
	reporter
	budget
	host

	variables map[string]*variable
	locals    map[string]*local
	// resolving lists the variables and locals being evaluated, outermost first.
	resolving []string

	// at is the attribute being evaluated, to blame when a limit is reached.
	at    hcl.Range
	depth int

	// constants holds the values of expressions, inside a for_each or a for, that are the same in
	// every turn. Without it, contains(keys(local.all), each.key) would be quadratic.
	constants map[hclsyntax.Expression]cty.Value
	// outermost is the least depth of any scope read since the current expression began.
	outermost int
	// indexes holds the collections among the constants that contains or index has searched.
	indexes map[hclsyntax.Expression]*valueIndex
}

// scope binds one name: a part of each, a variable of a for expression, or the item of a splat.
type scope struct {
	name   string
	value  cty.Value
	depth  int
	parent *scope
}

// The names that a splat's item, each.key and each.value are bound to. No identifier can spell them.
const (
	splatItem = "*"
	eachKey   = "each.key"
	eachValue = "each.value"
)

func (s *scope) bind(name string, value cty.Value) *scope {
	child := &scope{name: name, value: value, parent: s}
	if s != nil {
		child.depth = s.depth + 1
	}
	return child
}

func (e *evaluator) lookUp(s *scope, name string) (cty.Value, bool) {
	for ; s != nil; s = s.parent {
		if s.name == name {
			e.outermost = min(e.outermost, s.depth)
			return s.value, true
		}
	}
	return cty.NilVal, false
}

// evalWhole evaluates the whole of an attribute's value, and reports its failure.
func (e *evaluator) evalWhole(expr hclsyntax.Expression, s *scope) (cty.Value, bool) {
	e.at = expr.Range()
	v, err := e.eval(expr, s)
	e.report(err)
	return v, err == nil
}

// eval returns a known value, or else a *fault or errReported.
func (e *evaluator) eval(expr hclsyntax.Expression, s *scope) (cty.Value, error) {
	e.spend(2)
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok {
		return e.literal(literal)
	}
	if v, ok := e.constants[expr]; ok {
		return v, nil
	}
	if e.depth++; e.depth > maxEvalDepth {
		panic(runaway(fmt.Sprintf("Expressions and the locals that they refer to go more than %d levels deep.", maxEvalDepth)))
	}
	before := e.outermost
	e.outermost = math.MaxInt
	v, err := e.evalNode(expr, s)
	if err == nil && s != nil && e.outermost > s.depth {
		e.constants[expr] = v
	}
	e.outermost = min(e.outermost, before)
	e.depth--
	return v, err
}

func (e *evaluator) evalNode(expr hclsyntax.Expression, s *scope) (cty.Value, error) {
	switch x := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return e.eval(x.Expression, s)
	case *hclsyntax.TemplateWrapExpr:
		return e.eval(x.Wrapped, s)
	case *hclsyntax.TemplateExpr:
		return e.template(x, s)
	case *hclsyntax.TemplateJoinExpr:
		return e.templateLoop(x, s)
	case *hclsyntax.ScopeTraversalExpr:
		return e.reference(x.Traversal, s)
	case *hclsyntax.AnonSymbolExpr:
		item, _ := e.lookUp(s, splatItem)
		return item, nil
	case *hclsyntax.RelativeTraversalExpr:
		v, err := e.eval(x.Source, s)
		if err != nil {
			return cty.NilVal, err
		}
		return e.traverse(v, x.Traversal)
	case *hclsyntax.IndexExpr:
		both, err := e.evalAll(s, x.Collection, x.Key)
		if err != nil {
			return cty.NilVal, err
		}
		return e.index(both[0], both[1], x.BracketRange)
	case *hclsyntax.TupleConsExpr:
		e.spend(elementCost * (2 + len(x.Exprs)))
		elements, err := e.evalAll(s, x.Exprs...)
		return cty.TupleVal(elements), err
	case *hclsyntax.ObjectConsExpr:
		return e.object(x, s)
	case *hclsyntax.ObjectConsKeyExpr:
		return e.objectKey(x, s)
	case *hclsyntax.ConditionalExpr:
		return e.conditional(x, s)
	case *hclsyntax.UnaryOpExpr:
		return e.operate(x.Op, x.SrcRange, s, x.Val)
	case *hclsyntax.BinaryOpExpr:
		return e.operate(x.Op, x.SrcRange, s, x.LHS, x.RHS)
	case *hclsyntax.ForExpr:
		return e.loop(x, s)
	case *hclsyntax.SplatExpr:
		return e.splat(x, s)
	case *hclsyntax.FunctionCallExpr:
		return e.call(x, s)
	default:
		return cty.NilVal, faultf(expr.Range(), "Unsupported expression", "kplan cannot evaluate this kind of expression.")
	}
}

func (e *evaluator) evalAll(s *scope, exprs ...hclsyntax.Expression) ([]cty.Value, error) {
	values := make([]cty.Value, len(exprs))
	for i, expr := range exprs {
		var err error
		if values[i], err = e.eval(expr, s); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// evalAs evaluates an expression that must give a primitive type, and not null.
func (e *evaluator) evalAs(ty cty.Type, expr hclsyntax.Expression, s *scope) (v cty.Value, sensitive bool, err error) {
	if v, err = e.eval(expr, s); err != nil {
		return cty.NilVal, false, err
	}
	v, sensitive = unmark(v)
	if v, err = e.toPrimitive(v, ty); err != nil {
		return cty.NilVal, false, invalidValue(expr.Range(), err)
	}
	return v, sensitive, nil
}

// invalidValue places an error that repeats no value.
func invalidValue(at hcl.Range, err error) *fault {
	return faultf(at, "Invalid value", "This cannot be used: %s.", err)
}

func (e *evaluator) literal(x *hclsyntax.LiteralValueExpr) (cty.Value, error) {
	if x.Val.Type() == cty.String && e.sources[x.SrcRange.Filename].altered(x.SrcRange) {
		return cty.NilVal, invalidValue(x.SrcRange, errNotNFC)
	}
	return x.Val, nil
}

func (e *evaluator) reference(reference hcl.Traversal, s *scope) (cty.Value, error) {
	if v, bound := e.lookUp(s, reference.RootName()); bound {
		return e.traverse(v, reference[1:])
	}
	v, err := cty.NilVal, errReported
	name, _ := attributeName(reference)
	switch root := reference.RootName(); {
	case root == "var" && e.variables[name] != nil:
		v, err = e.variableValue(e.variables[name])
	case root == "local" && e.locals[name] != nil:
		v, err = e.localValue(e.locals[name])
	case root == "each":
		if part, bound := e.lookUp(s, "each."+name); bound {
			v, err = part, nil
		}
	}
	if err != nil {
		return cty.NilVal, err
	}
	return e.traverse(v, reference[2:])
}

func (e *evaluator) traverse(v cty.Value, steps hcl.Traversal) (_ cty.Value, err error) {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v, err = e.index(v, cty.StringVal(step.Name), step.SrcRange)
		case hcl.TraverseIndex:
			v, err = e.index(v, step.Key, step.SrcRange)
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	return v, nil
}

// index takes one element of a collection, in constant time.
func (e *evaluator) index(collection, key cty.Value, at hcl.Range) (cty.Value, error) {
	e.spend(2)
	collection, hidden := unmark(collection)
	key, hiddenKey := unmark(key)
	sensitive := hidden || hiddenKey
	keyType := cty.Number
	if isMap(collection) {
		keyType = cty.String
	} else if !isSequence(collection) || collection.Type().IsSetType() {
		return cty.NilVal, faultf(at, "Invalid index", "Only a list or a map has elements to choose from, and this is %s.", describe(collection))
	}
	key, err := e.toPrimitive(key, keyType)
	if err != nil {
		return cty.NilVal, faultf(at, "Invalid index", "This cannot choose from %s: %s.", describe(collection), err)
	}
	if v, found := elementAt(collection, key); found {
		return markIf(sensitive, v), nil
	}
	if keyType == cty.Number {
		return cty.NilVal, faultf(at, "Invalid index", "The list has no such element: it holds %d, numbered from 0.", collection.LengthInt())
	}
	f := faultf(at, "Invalid index", "The map has no key %s.", quote(key.AsString()))
	f.hint = func() string { return suggest(key.AsString(), slices.Collect(maps.Keys(collection.AsValueMap()))) }
	return cty.NilVal, f.quoting(sensitive)
}

// elementAt takes an unmarked key of the type that the unmarked collection is indexed by.
func elementAt(collection, key cty.Value) (cty.Value, bool) {
	if ty := collection.Type(); ty.IsObjectType() {
		if ty.HasAttribute(key.AsString()) {
			return collection.GetAttr(key.AsString()), true
		}
	} else if collection.HasIndex(key).True() {
		return collection.Index(key), true
	}
	return cty.NilVal, false
}

func (e *evaluator) template(x *hclsyntax.TemplateExpr, s *scope) (cty.Value, error) {
	if _, ok := stringLiteral(x); ok {
		return e.eval(x.Parts[0], s)
	}
	parts, err := e.evalAll(s, x.Parts...)
	if err != nil {
		return cty.NilVal, err
	}
	return e.concatenate(parts, func(i int) hcl.Range { return x.Parts[i].Range() }, x.SrcRange)
}

// templateLoop evaluates %{for}, which the parser turns into a for expression.
func (e *evaluator) templateLoop(x *hclsyntax.TemplateJoinExpr, s *scope) (cty.Value, error) {
	turns, err := e.eval(x.Tuple, s)
	if err != nil {
		return cty.NilVal, err
	}
	turns, sensitive := unmark(turns)
	text, err := e.concatenate(turns.AsValueSlice(), func(int) hcl.Range { return x.Range() }, x.Range())
	if err != nil {
		return cty.NilVal, err
	}
	return markIf(sensitive, text), nil
}

func (e *evaluator) concatenate(parts []cty.Value, partRange func(int) hcl.Range, whole hcl.Range) (cty.Value, error) {
	texts := make([]string, len(parts))
	sensitive := false
	for i, part := range parts {
		part, hidden := unmark(part)
		text, err := e.toPrimitive(part, cty.String)
		if err != nil {
			return cty.NilVal, invalidValue(partRange(i), err)
		}
		texts[i], sensitive = text.AsString(), sensitive || hidden
	}
	text, err := newString(strings.Join(texts, ""))
	if err != nil {
		return cty.NilVal, invalidValue(whole, err)
	}
	return markIf(sensitive, text), nil
}

// object refuses a key that is given twice, where HCL would keep the last value without a word.
func (e *evaluator) object(x *hclsyntax.ObjectConsExpr, s *scope) (cty.Value, error) {
	e.spend(objectCost + 3*elementCost*len(x.Items))
	attributes := make(map[string]cty.Value, len(x.Items))
	sensitive := false
	for _, item := range x.Items {
		key, hidden, err := e.evalAs(cty.String, item.KeyExpr, s)
		if err != nil {
			return cty.NilVal, err
		}
		name := key.AsString()
		sensitive = sensitive || hidden
		if _, taken := attributes[name]; taken {
			return cty.NilVal, faultf(item.KeyExpr.Range(), "Duplicate key", "The key %s is given twice. Remove one.", quote(name)).quoting(sensitive)
		}
		if attributes[name], err = e.eval(item.ValueExpr, s); err != nil {
			return cty.NilVal, err
		}
	}
	return markIf(sensitive, cty.ObjectVal(attributes)), nil
}

func (e *evaluator) objectKey(x *hclsyntax.ObjectConsKeyExpr, s *scope) (cty.Value, error) {
	if x.ForceNonLiteral {
		return e.eval(x.Wrapped, s)
	}
	if isDotted(x) {
		return cty.NilVal, errReported
	}
	if word := hcl.ExprAsKeyword(x.Wrapped); word != "" {
		key, err := newString(word)
		if err != nil {
			return cty.NilVal, invalidValue(x.Range(), err)
		}
		return key, nil
	}
	return e.eval(x.Wrapped, s)
}

// conditional evaluates only the chosen branch, so the two need not be of one type: a target may be
// a word in one and a map of offsets in the other.
func (e *evaluator) conditional(x *hclsyntax.ConditionalExpr, s *scope) (cty.Value, error) {
	condition, sensitive, err := e.evalAs(cty.Bool, x.Condition, s)
	if err != nil {
		return cty.NilVal, err
	}
	branch := x.FalseResult
	if condition.True() {
		branch = x.TrueResult
	}
	v, err := e.eval(branch, s)
	if err != nil {
		return cty.NilVal, err
	}
	return markIf(sensitive, v), nil
}

func (e *evaluator) operate(op *hclsyntax.Operation, at hcl.Range, s *scope, operands ...hclsyntax.Expression) (cty.Value, error) {
	e.spend(callCost)
	args := make([]cty.Value, len(operands))
	sensitive := false
	for i, param := range op.Impl.Params() {
		arg, hidden, err := e.operand(param.Type, operands[i], s)
		if err != nil {
			return cty.NilVal, err
		}
		args[i], sensitive = arg, sensitive || hidden
		if op == hclsyntax.OpLogicalAnd && arg.False() || op == hclsyntax.OpLogicalOr && arg.True() {
			return markIf(sensitive, arg), nil
		}
	}
	if (op == hclsyntax.OpDivide || op == hclsyntax.OpModulo) && args[1].AsBigFloat().Sign() == 0 {
		return cty.NilVal, faultf(at, "Division by zero", "The right-hand side is zero.")
	}
	v, err := op.Impl.Call(args)
	if err != nil || !v.IsKnown() {
		return cty.NilVal, faultf(at, "Invalid operation", "The operator has no result for these values.")
	}
	return markIf(sensitive, v), nil
}

func (e *evaluator) operand(ty cty.Type, expr hclsyntax.Expression, s *scope) (v cty.Value, sensitive bool, err error) {
	if ty.IsPrimitiveType() {
		return e.evalAs(ty, expr, s)
	}
	if v, err = e.eval(expr, s); err != nil {
		return cty.NilVal, false, err
	}
	if sensitive, err = e.weigh(v); err != nil {
		return cty.NilVal, false, invalidValue(expr.Range(), err)
	}
	return v, sensitive, nil
}
