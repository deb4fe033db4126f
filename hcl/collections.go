package hcl

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// This file holds the collection functions that cty lacks, or has in a form that is too slow for
// 10,000 groups.

// sequence returns an argument that must be a list or a set, unmarked.
func (c call) sequence(i int) (v cty.Value, sensitive bool, err error) {
	if v, sensitive = unmark(c.args[i]); !isSequence(v) {
		return cty.NilVal, false, argumentError{i, wrongKind("a list", v)}
	}
	return v, sensitive, nil
}

func lengthFunc(c call) (cty.Value, error) {
	v, sensitive := unmark(c.args[0])
	switch {
	case isSequence(v), isMap(v):
		return markIf(sensitive, cty.NumberIntVal(int64(v.LengthInt()))), nil
	case !v.IsNull() && v.Type() == cty.String:
		c.spend(len(v.AsString()))
		return stdlib.Strlen(c.args[0])
	}
	return cty.NilVal, argumentError{0, wrongKind("a string, a list or a map", v)}
}

func lookupFunc(c call) (cty.Value, error) {
	m, hidden := unmark(c.args[0])
	if !isMap(m) {
		return cty.NilVal, argumentError{0, wrongKind("a map", m)}
	}
	if len(c.args) == 2 {
		return c.index(c.args[0], c.args[1], c.expr.Range())
	}
	key, hiddenKey := unmark(c.args[1])
	key, err := c.toPrimitive(key, cty.String)
	if err != nil {
		return cty.NilVal, argumentError{1, err}
	}
	v, found := elementAt(m, key)
	if !found {
		v = c.args[2]
	}
	return markIf(hidden || hiddenKey, v), nil
}

// elementFunc wraps around at both ends.
func elementFunc(c call) (cty.Value, error) {
	list, _, err := c.sequence(0)
	if err != nil {
		return cty.NilVal, err
	}
	n := int64(list.LengthInt())
	if n == 0 {
		return cty.NilVal, argumentError{0, discreet("the list is empty")}
	}
	position, sensitive := unmark(c.args[1])
	i, err := c.toInt(position)
	if err != nil {
		return cty.NilVal, argumentError{1, err}
	}
	return c.index(c.args[0], markIf(sensitive, cty.NumberIntVal((i%n+n)%n)), c.expr.Range())
}

func coalesceFunc(c call) (cty.Value, error) {
	sensitive := false
	for _, arg := range c.args {
		v, hidden := unmark(arg)
		sensitive = sensitive || hidden
		if !v.IsNull() && (v.Type() != cty.String || v.AsString() != "") {
			return markIf(sensitive, v), nil
		}
	}
	return cty.NilVal, discreet("every argument is null or empty")
}

func concatFunc(c call) (cty.Value, error) {
	var all []cty.Value
	sensitive, lists := false, true
	for i := range c.args {
		list, hidden, err := c.sequence(i)
		if err != nil {
			return cty.NilVal, err
		}
		all = append(all, list.AsValueSlice()...)
		sensitive, lists = sensitive || hidden, lists && list.Type().IsListType()
	}
	if lists && len(all) > 0 && cty.CanListVal(all) {
		return markIf(sensitive, cty.ListVal(all)), nil
	}
	return markIf(sensitive, cty.TupleVal(all)), nil
}

// valueIndex finds the position of a value among others by its fingerprint.
type valueIndex struct {
	positions map[string]int
	sensitive bool
}

// fingerprint appends text that is the same for equal values only. v has been weighed. Unlike ==,
// it does not tell a list from a tuple, or a map from an object.
func fingerprint(text []byte, v cty.Value) []byte {
	v, _ = unmark(v)
	switch ty := v.Type(); {
	case v.IsNull():
		return append(text, "null,"...)
	case ty == cty.String:
		return strconv.AppendQuote(text, v.AsString())
	case ty == cty.Number && v.AsBigFloat().Sign() == 0:
		return append(text, "0,"...) // Zero may be negative.
	case ty == cty.Number:
		return append(v.AsBigFloat().Append(text, 'p', 0), ',')
	case ty == cty.Bool:
		return strconv.AppendBool(text, v.True())
	}
	text = append(text, describe(v)...)
	for key, element := range v.Elements() {
		if isMap(v) {
			text = fingerprint(text, key)
		}
		text = fingerprint(text, element)
	}
	return append(text, ';')
}

// find returns the first position of the second argument in the first, or -1. The index of a list
// that is the same in every turn of a loop is built once.
func (c call) find() (position int, sensitive bool, err error) {
	list, _, err := c.sequence(0)
	if err != nil {
		return 0, false, err
	}
	index := c.indexes[c.expr.Args[0]]
	if index == nil {
		index = &valueIndex{positions: map[string]int{}}
		if index.sensitive, err = c.weigh(c.args[0]); err != nil {
			return 0, false, argumentError{0, err}
		}
		c.spend(product(list.LengthInt(), elementCost))
		for i, element := range slices.Backward(list.AsValueSlice()) {
			index.positions[string(fingerprint(nil, element))] = i
		}
		if _, constant := c.constants[c.expr.Args[0]]; constant {
			c.indexes[c.expr.Args[0]] = index
		}
	}
	if sensitive, err = c.weigh(c.args[1]); err != nil {
		return 0, false, argumentError{1, err}
	}
	position, found := index.positions[string(fingerprint(nil, c.args[1]))]
	if !found {
		position = -1
	}
	return position, sensitive || index.sensitive, nil
}

func containsFunc(c call) (cty.Value, error) {
	position, sensitive, err := c.find()
	return markIf(sensitive, cty.BoolVal(position >= 0)), err
}

func indexFunc(c call) (cty.Value, error) {
	position, sensitive, err := c.find()
	if err == nil && position < 0 {
		err = discreet("the value is not in the list")
	}
	return markIf(sensitive, cty.NumberIntVal(int64(position))), err
}

func distinctFunc(c call) (cty.Value, error) {
	seen := map[string]bool{}
	kept := slices.DeleteFunc(c.args[0].AsValueSlice(), func(v cty.Value) bool {
		key := string(fingerprint(nil, v))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
	if len(kept) == 0 {
		return c.args[0], nil
	}
	return cty.ListVal(kept), nil
}

func allTrueFunc(c call) (cty.Value, error) {
	return cty.BoolVal(!slices.ContainsFunc(c.args[0].AsValueSlice(), func(v cty.Value) bool { return !v.RawEquals(cty.True) })), nil
}

func anyTrueFunc(c call) (cty.Value, error) {
	return cty.BoolVal(slices.ContainsFunc(c.args[0].AsValueSlice(), cty.True.RawEquals)), nil
}

func sumFunc(c call) (cty.Value, error) {
	total := cty.Zero
	for _, n := range c.args[0].Elements() {
		if n.IsNull() {
			return cty.NilVal, argumentError{0, discreet("an element is null")}
		}
		total = total.Add(n)
	}
	return total, nil
}

func oneFunc(c call) (cty.Value, error) {
	list, _, err := c.sequence(0)
	switch {
	case err != nil:
		return cty.NilVal, err
	case list.LengthInt() == 0:
		return cty.NullVal(anyType), nil
	case list.LengthInt() > 1:
		return cty.NilVal, argumentError{0, discreet("the list has more than one element")}
	}
	return list.AsValueSlice()[0], nil
}

// rangeFunc is range(end), range(start, end) and range(start, end, step), for whole numbers.
func rangeFunc(c call) (cty.Value, error) {
	numbers := make([]int64, len(c.args))
	for i, arg := range c.args {
		var err error
		if numbers[i], err = c.toInt(arg); err != nil {
			return cty.NilVal, argumentError{i, err}
		}
	}
	if len(numbers) == 1 {
		numbers = []int64{0, numbers[0]}
	}
	start, end := numbers[0], numbers[1]
	// Unsigned arithmetic gives the distance between any two int64s.
	distance, direction := uint64(end)-uint64(start), int64(1)
	if end < start {
		distance, direction = -distance, -1
	}
	step := append(numbers, direction)[2]
	if distance == 0 && step != 0 {
		return cty.ListValEmpty(num), nil
	}
	if step == 0 || (step < 0) != (direction < 0) {
		return cty.NilVal, argumentError{2, discreet("the step does not lead from the start to the end")}
	}
	count := (distance-1)/uint64(step*direction) + 1
	if count > maxRange {
		return cty.NilVal, discreetf("it would give more than the limit of %d numbers", maxRange)
	}
	c.spend(int(count) * 2 * elementCost)
	values := make([]cty.Value, count)
	for i := range values {
		values[i] = cty.NumberIntVal(start + int64(i)*step)
	}
	return cty.ListVal(values), nil
}

// setProductFunc gives a list even when its arguments are sets: cty sorts a set of tuples on every
// walk, which takes half a second for 10,000.
func setProductFunc(c call) (cty.Value, error) {
	factors := make([][]cty.Value, len(c.args))
	count := 1
	for i := range c.args {
		list, _, err := c.sequence(i)
		if err != nil {
			return cty.NilVal, err
		}
		factors[i] = list.AsValueSlice()
		count = product(count, len(factors[i]))
	}
	c.spend(product(count, 2+len(factors), elementCost))
	rows := make([]cty.Value, count)
	row := make([]cty.Value, len(factors))
	for n := range rows {
		rest := n
		for i, factor := range slices.Backward(factors) {
			row[i], rest = factor[rest%len(factor)], rest/len(factor)
		}
		rows[n] = cty.TupleVal(row)
	}
	return cty.TupleVal(rows), nil
}
