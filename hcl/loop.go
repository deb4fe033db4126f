package hcl

import (
	"iter"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// elements walks an unmarked collection in order, at the cost of sorting it if it needs that.
func (e *evaluator) elements(collection cty.Value) iter.Seq2[cty.Value, cty.Value] {
	switch ty := collection.Type(); {
	case ty.IsSetType() && !ty.ElementType().IsPrimitiveType():
		e.weight(collection)
	case ty.IsSetType():
		e.spend(product(collection.LengthInt(), setElementCost))
	default:
		e.spend(product(collection.LengthInt(), 2*elementCost))
	}
	return collection.Elements()
}

// loop evaluates a for expression.
func (e *evaluator) loop(x *hclsyntax.ForExpr, s *scope) (cty.Value, error) {
	collection, err := e.eval(x.CollExpr, s)
	if err != nil {
		return cty.NilVal, err
	}
	collection, hidden := unmark(collection)
	if !isMap(collection) && !isSequence(collection) {
		return cty.NilVal, faultf(x.CollExpr.Range(), "Invalid for expression", "for goes over a list, a set or a map, and this is %s.", describe(collection))
	}
	result := loopResult{sensitive: hidden}
	for key, element := range e.elements(collection) {
		turn := s.bind(x.KeyVar, markIf(hidden, key)).bind(x.ValVar, markIf(hidden, element))
		if err := e.takeTurn(x, turn, &result); err != nil {
			return cty.NilVal, err
		}
	}
	e.spend(objectCost)
	if x.KeyExpr == nil {
		return markIf(result.sensitive, cty.TupleVal(result.list)), nil
	}
	attributes := make(map[string]cty.Value, len(result.byKey))
	for key, values := range result.byKey {
		if attributes[key] = values[0]; x.Group {
			attributes[key] = cty.TupleVal(values)
		}
	}
	return markIf(result.sensitive, cty.ObjectVal(attributes)), nil
}

type loopResult struct {
	list  []cty.Value
	byKey map[string][]cty.Value
	// sensitive is set once a sensitive value has decided which elements or keys there are.
	sensitive bool
}

func (e *evaluator) takeTurn(x *hclsyntax.ForExpr, s *scope, result *loopResult) error {
	if x.CondExpr != nil {
		wanted, hidden, err := e.evalAs(cty.Bool, x.CondExpr, s)
		result.sensitive = result.sensitive || hidden
		if err != nil || wanted.False() {
			return err
		}
	}
	v, err := e.eval(x.ValExpr, s)
	if err != nil {
		return err
	}
	if x.KeyExpr == nil {
		result.list = append(result.list, v)
		return nil
	}
	key, hidden, err := e.evalAs(cty.String, x.KeyExpr, s)
	if err != nil {
		return err
	}
	name := key.AsString()
	result.sensitive = result.sensitive || hidden
	if len(result.byKey[name]) > 0 && !x.Group {
		return faultf(x.KeyExpr.Range(), "Duplicate key",
			"Two elements give the key %s. Make the keys differ, or put ... after the value to collect them in a list.", quote(name)).quoting(result.sensitive)
	}
	if result.byKey == nil {
		result.byKey = map[string][]cty.Value{}
	}
	e.spend(2 * elementCost)
	result.byKey[name] = append(result.byKey[name], v)
	return nil
}

// splat evaluates xs[*].name. Null counts as no elements, and anything but a sequence as one.
func (e *evaluator) splat(x *hclsyntax.SplatExpr, s *scope) (cty.Value, error) {
	source, err := e.eval(x.Source, s)
	if err != nil {
		return cty.NilVal, err
	}
	source, hidden := unmark(source)
	if source.IsNull() {
		source = cty.EmptyTupleVal
	} else if !isSequence(source) {
		source = cty.TupleVal([]cty.Value{source})
	}
	var results []cty.Value
	for _, element := range e.elements(source) {
		v, err := e.eval(x.Each, s.bind(splatItem, markIf(hidden, element)))
		if err != nil {
			return cty.NilVal, err
		}
		results = append(results, v)
	}
	return markIf(hidden, cty.TupleVal(results)), nil
}
