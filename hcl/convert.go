package hcl

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// isSequence reports whether v is a list, a tuple or a set, and not null.
func isSequence(v cty.Value) bool {
	ty := v.Type()
	return !v.IsNull() && (ty.IsListType() || ty.IsTupleType() || ty.IsSetType())
}

// isMap reports whether v is a map or an object, and not null.
func isMap(v cty.Value) bool {
	return !v.IsNull() && (v.Type().IsMapType() || v.Type().IsObjectType())
}

// describe names the kind of a value, as in "a list", without giving the value away.
func describe(v cty.Value) string {
	if v.IsNull() {
		return "null"
	}
	return describeType(v.Type())
}

func describeType(ty cty.Type) string {
	switch {
	case ty.IsPrimitiveType():
		return "a " + ty.FriendlyName()
	case ty.IsSetType():
		return "a set"
	case ty.IsListType(), ty.IsTupleType():
		return "a list"
	default:
		return "a map"
	}
}

func wrongKind(want string, got cty.Value) error {
	return discreetf("%s is required, and this is %s", want, describe(got))
}

func parseNumber(text string) (cty.Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return cty.NumberIntVal(n), nil
	}
	if len(text) > maxDigits {
		return cty.NilVal, errNumberRange
	}
	v, err := cty.ParseNumberVal(text)
	if err != nil {
		return cty.NilVal, discreet("a number is required, and this string is not one")
	}
	return v, checkMagnitude(v.AsBigFloat())
}

// toPrimitive converts an unmarked value to a string, a number or a bool. It refuses null.
func (b *budget) toPrimitive(v cty.Value, want cty.Type) (cty.Value, error) {
	have := v.Type()
	if v.IsNull() || !have.IsPrimitiveType() {
		return cty.NilVal, wrongKind(describeType(want), v)
	}
	if _, err := b.weigh(v); err != nil {
		return cty.NilVal, err
	}
	switch {
	case have == want:
		return v, nil
	case have == cty.String && want == cty.Number:
		b.spend(callCost + len(v.AsString()))
		return parseNumber(v.AsString())
	case have == cty.Number && want == cty.String:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact {
			return cty.StringVal(strconv.FormatInt(n, 10)), nil
		}
		b.spend(fractionCost)
	}
	converted, err := convert.Convert(v, want)
	if err != nil && want == cty.Bool {
		return cty.NilVal, wrongKind("true or false", v)
	} else if err != nil {
		return cty.NilVal, wrongKind(describeType(want), v)
	}
	return converted, nil
}

// toInt converts an unmarked value to a whole number.
func (b *budget) toInt(v cty.Value) (int64, error) {
	v, err := b.toPrimitive(v, cty.Number)
	if err != nil {
		return 0, err
	}
	f := v.AsBigFloat()
	if !f.IsInt() {
		return 0, discreet("a whole number is required, and this has a fraction")
	}
	n, accuracy := f.Int64()
	if accuracy != big.Exact {
		return 0, discreet("the number does not fit in 64 bits")
	}
	return n, nil
}

// convert converts a value that has been weighed. It follows cty's rules, but in linear time: cty
// compares the type of each element of a tuple or an object with that of every other.
func (b *budget) convert(v cty.Value, want cty.Type) (cty.Value, error) {
	if want == cty.DynamicPseudoType {
		return v, nil
	}
	v, sensitive := unmark(v)
	var err error
	switch {
	case v.IsNull():
		b.shape(want)
		v = cty.NullVal(want.WithoutOptionalAttributesDeep())
	case want.IsPrimitiveType():
		v, err = b.toPrimitive(v, want)
	case want.IsObjectType() && isMap(v):
		v, err = b.toObject(v, want)
	case want.IsTupleType() && isSequence(v):
		v, err = b.toTuple(v, want.TupleElementTypes())
	case want.IsMapType() && isMap(v), (want.IsListType() || want.IsSetType()) && isSequence(v):
		v, err = b.toCollection(v, want)
	default:
		err = wrongKind(describeType(want), v)
	}
	if err != nil {
		return cty.NilVal, err
	}
	return markIf(sensitive, v), nil
}

func (b *budget) toObject(v cty.Value, want cty.Type) (cty.Value, error) {
	b.spend(objectCost + 3*elementCost*len(want.AttributeTypes()))
	attributes := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(want.AttributeTypes())) {
		attribute, found := elementAt(v, cty.StringVal(name))
		if !found && !want.AttributeOptional(name) {
			return cty.NilVal, discreetf("the key %q is missing", name)
		} else if !found {
			attribute = cty.NullVal(cty.DynamicPseudoType)
		}
		var err error
		if attributes[name], err = b.convert(attribute, want.AttributeType(name)); err != nil {
			return cty.NilVal, fmt.Errorf("at %q, %w", name, err)
		}
	}
	return cty.ObjectVal(attributes), nil
}

func (b *budget) toTuple(v cty.Value, want []cty.Type) (cty.Value, error) {
	elements := v.AsValueSlice()
	if len(elements) != len(want) {
		return cty.NilVal, discreetf("a list of %d elements is required, and this has %d", len(want), len(elements))
	}
	for i := range elements {
		var err error
		if elements[i], err = b.convert(elements[i], want[i]); err != nil {
			return cty.NilVal, fmt.Errorf("at element %d, %w", i, err)
		}
	}
	return cty.TupleVal(elements), nil
}

func (b *budget) toCollection(v cty.Value, want cty.Type) (cty.Value, error) {
	var keys []string
	var elements []cty.Value
	for key, element := range v.Elements() {
		element, err := b.convert(element, want.ElementType())
		if err != nil && want.IsMapType() {
			return cty.NilVal, fmt.Errorf("at %s, %w", quote(key.AsString()), err)
		} else if err != nil {
			return cty.NilVal, fmt.Errorf("at element %d, %w", len(elements), err)
		}
		if elements = append(elements, element); want.IsMapType() {
			keys = append(keys, key.AsString())
		}
	}
	if len(elements) == 0 {
		b.shape(want)
		return emptyCollection(want.WithoutOptionalAttributesDeep()), nil
	}
	if want.HasDynamicTypes() {
		if err := b.unify(elements); err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case want.IsListType():
		return cty.ListVal(elements), nil
	case want.IsSetType():
		b.spend(product(len(elements), setElementCost))
		return cty.SetVal(elements), nil
	}
	byKey := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		byKey[key] = elements[i]
	}
	return cty.MapVal(byKey), nil
}

func emptyCollection(ty cty.Type) cty.Value {
	switch {
	case ty.IsListType():
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	default:
		return cty.MapValEmpty(ty.ElementType())
	}
}

var errMixedTypes = discreet("all elements must be of one type")

// unify converts values, in place, to one type. Only their distinct types are compared.
func (b *budget) unify(values []cty.Value) error {
	var types []cty.Type
	width := 0
	for _, v := range values {
		b.spend(len(types))
		if ty := v.Type(); ty != cty.DynamicPseudoType && !slices.ContainsFunc(types, ty.Equals) {
			types = append(types, ty)
			width += b.shape(ty)
		}
	}
	if len(types) == 0 {
		return nil
	}
	common := types[0]
	if len(types) > 1 {
		b.spend(product(width, width/8))
		if common, _ = convert.UnifyUnsafe(types); common == cty.NilType {
			return errMixedTypes
		}
	}
	for i, v := range values {
		var err error
		if !v.Type().Equals(common) {
			values[i], err = b.convert(v, common)
		}
		if err != nil || !values[i].Type().Equals(values[0].Type()) {
			return errMixedTypes
		}
	}
	return nil
}
