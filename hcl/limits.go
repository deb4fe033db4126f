package hcl

import (
	"errors"
	"math"
	"math/big"

	"github.com/zclconf/go-cty/cty"
)

// The limits that docs/language.md states. Together they keep any input to a few seconds and well
// under 1 GiB.
const (
	// MaxFileBytes bounds one file.
	MaxFileBytes  = 16 << 20
	maxTotalBytes = 32 << 20
	// The lexer holds about 100 bytes for each token of the text that it is given.
	maxPieceTokens = 1_000_000
	maxTotalTokens = 3_000_000
	maxNesting     = 500
	// The parser takes time in the square of a number's length, and of the parts that it lexes a
	// string into: one ends at each $, % and line end.
	maxDigits      = 1000
	maxStringParts = 1000
	// Printing a number takes time in its magnitude. This is a power of two.
	maxExponent = 256

	maxValueDepth = 100
	maxEvalDepth  = 10_000
	maxRange      = 1_000_000
	maxBlocks     = 500_000
	maxErrors     = 200
	maxSteps      = 30_000_000
)

// What work costs, in steps. A step stands for about 100 ns, or for 10 bytes that stay allocated.
const (
	bytesPerStep = 10
	elementCost  = 4
	objectCost   = 60
	callCost     = 16
	failureCost  = 20
	// The syntax tree stays in memory beside the values.
	tokenCost = 6
	// Printing a fraction at cty's precision of 512 bits is slow.
	fractionCost = 1000
	// A set is sorted whenever it is walked. Unless its elements are primitive, every comparison
	// serialises two of them.
	setElementCost = 100
	setSortFactor  = 40
)

var (
	errTooDeep     = discreetf("the value is nested more than %d levels deep", maxValueDepth)
	errNumberRange = discreetf("the number is too large, too small or too long")
)

// runaway is the panic that abandons a load at a limit. Its text says which.
type runaway string

// budget counts the steps of one load. Work is charged before it is done wherever it could be
// large, so running out happens before the time or memory is used.
type budget struct {
	spent int
}

func (b *budget) spend(steps int) {
	if steps > maxSteps-b.spent {
		panic(runaway("Evaluating the configuration takes more work than kplan allows, and the limit was reached here. " +
			"Look for nested for expressions, or for values that multiply in size."))
	}
	b.spent += steps
}

// product multiplies costs without overflowing.
func product(factors ...int) int {
	total := 1.0
	for _, f := range factors {
		total *= float64(f)
	}
	return int(min(total, math.MaxInt32))
}

// weigh charges for a walk over the whole of v, and reports whether any part is sensitive. Values
// share their parts, so a short expression can build one of astronomical size at no cost: nothing
// may walk a value that has not been weighed.
func (b *budget) weigh(v cty.Value) (sensitive bool, err error) {
	w := weighing{budget: b}
	err = w.value(v, 0, 1)
	return w.sensitive, err
}

// weight is weigh for a value that is known to pass. It returns the steps that the walk took.
func (b *budget) weight(v cty.Value) int {
	before := b.spent
	_, _ = b.weigh(v)
	return b.spent - before
}

type weighing struct {
	*budget
	sensitive bool
}

func (w *weighing) value(v cty.Value, depth, factor int) error {
	if depth > maxValueDepth {
		return errTooDeep
	}
	if v.IsMarked() {
		v, _ = v.Unmark()
		w.sensitive = true
	}
	w.spend(product(elementCost, factor))
	switch ty := v.Type(); {
	case !v.IsKnown():
		return errors.New("the result is undefined, because of a null")
	case v.IsNull():
		w.shape(ty)
	case ty == cty.String:
		w.spend(product(len(v.AsString())/bytesPerStep, factor))
	case ty == cty.Number:
		n := v.AsBigFloat()
		if !n.IsInt() {
			w.spend(product(fractionCost, factor))
		}
		return checkMagnitude(n)
	case ty == cty.Bool:
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			w.spend(product(elementCost+len(name)/bytesPerStep, factor))
			if err := w.value(v.GetAttr(name), depth+1, factor); err != nil {
				return err
			}
		}
	default:
		return w.elements(v, depth, factor)
	}
	return nil
}

func (w *weighing) elements(v cty.Value, depth, factor int) error {
	ty := v.Type()
	if v.LengthInt() == 0 {
		w.shape(ty)
	}
	if ty.IsSetType() {
		w.spend(product(v.LengthInt(), setElementCost, factor))
		if !ty.ElementType().IsPrimitiveType() {
			factor = product(factor, setSortFactor)
		}
	}
	for key, element := range v.Elements() {
		if ty.IsMapType() {
			w.spend(product(elementCost+len(key.AsString())/bytesPerStep, factor))
		}
		if err := w.value(element, depth+1, factor); err != nil {
			return err
		}
	}
	return nil
}

// shape charges for a walk over a type, and returns its size. A null or an empty list is small, but
// its type need not be.
func (b *budget) shape(ty cty.Type) int {
	b.spend(1)
	size := 1
	switch {
	case ty.IsCollectionType():
		size += b.shape(ty.ElementType())
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			size += b.shape(element)
		}
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			size += b.shape(attribute)
		}
	}
	return size
}

func checkMagnitude(n *big.Float) error {
	if exponent := n.MantExp(nil); n.IsInf() || exponent > maxExponent || exponent < -maxExponent {
		return errNumberRange
	}
	return nil
}
