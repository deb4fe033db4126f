package hcl

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// This file predicts the steps of the library functions whose result or running time can be far
// larger than their arguments. A prediction may be high, never low.

// scanCost is for functions that read their first argument a character at a time.
func scanCost(c call) int { return len(c.text(0)) }

func trimCost(c call) int { return product(len(c.text(0)), len(c.text(1))) / 100 }

func splitCost(c call) int { return product(strings.Count(c.text(1), c.text(0)), 2*elementCost) }

func csvCost(c call) int {
	return product(strings.Count(c.text(0), "\n"), objectCost) + product(strings.Count(c.text(0), ","), 4*elementCost)
}

func joinCost(c call) (steps int) {
	for _, list := range c.args[1:] {
		if isSequence(list) {
			steps += product(list.LengthInt(), 1+len(c.text(0))/bytesPerStep)
		}
	}
	return steps
}

func indentCost(c call) int {
	width, _ := c.args[0].AsBigFloat().Int64()
	return product(int(min(max(width, 0), maxSteps)), 1+strings.Count(c.text(1), "\n"))
}

func parseIntCost(c call) int {
	if c.args[0].IsNull() || c.args[0].Type() != cty.String {
		return 0
	}
	return product(len(c.text(0)), len(c.text(0))/100)
}

// escapeCost allows for a byte becoming six.
func escapeCost(c call) int { return product(c.weight(c.args[0]), 6) }

// mergeCost pays for the maps of the result, which is a new object.
func mergeCost(call) int { return objectCost }

// setOperationCost allows for the comparison of every argument's type with every other's, and for
// the result so far being copied once per argument.
func setOperationCost(c call) int {
	elements, width := 0, 0
	for _, set := range c.args {
		if isSequence(set) {
			elements += set.LengthInt()
			width += c.shape(set.Type())
		}
	}
	return product(width, width/8) + product(len(c.args), elements, setElementCost)
}

// formatVerb captures the flags, width, precision and argument index of a verb, then its letter.
var formatVerb = regexp.MustCompile(`%([^a-zA-Z%]*)([a-zA-Z%]?)`)

func formatCost(c call) int {
	largest := 0
	for _, arg := range c.args[1:] {
		largest = max(largest, c.weight(arg))
	}
	spec := c.text(0)
	c.spend(len(spec) + product(strings.Count(spec, "%"), largest+2*callCost))
	steps, numeric := 0, false
	for _, verb := range formatVerb.FindAllStringSubmatch(spec, -1) {
		numeric = numeric || strings.ContainsAny(verb[2], "bdoxXeEfgG")
		for digits := range strings.FieldsFuncSeq(verb[1], func(r rune) bool { return r < '0' || r > '9' }) {
			width, _ := strconv.ParseInt(digits, 10, 32) // Too large a width comes back as the largest.
			steps = min(steps+int(min(width, maxSteps)), maxSteps+1)
		}
	}
	if numeric && holdsWildNumber(c.args[1:]) {
		return maxSteps + 1
	}
	return steps
}

// holdsWildNumber finds a string such as "1e999999999", which a numeric verb would print in full.
func holdsWildNumber(values []cty.Value) bool {
	for _, v := range values {
		v, _ = unmark(v)
		if isSequence(v) && holdsWildNumber(v.AsValueSlice()) {
			return true
		}
		if !v.IsNull() && v.Type() == cty.String && strings.Trim(v.AsString(), "0123456789+-._eEpP") == "" {
			if _, err := parseNumber(v.AsString()); errors.Is(err, errNumberRange) {
				return true
			}
		}
	}
	return false
}

// formatListCost is formatCost for each row. An argument that is not a list repeats in every row.
func formatListCost(c call) int {
	rows, repeated := 1, call{c.evaluator, c.expr, c.args[:1:1]}
	before := c.spent
	for _, arg := range c.args[1:] {
		if isSequence(arg) {
			rows = max(rows, arg.LengthInt())
		} else {
			repeated.args = append(repeated.args, arg)
		}
	}
	row := formatCost(repeated) + len(c.args)
	return product(rows, row+c.spent-before) + formatCost(c)
}

// patternSize charges for compiling a regular expression, and returns about how many instructions
// it has. A counted repeat is compiled to that many copies.
func (b *budget) patternSize(pattern string) int {
	// A class such as \pL parses to a table of hundreds of ranges.
	b.spend(product(len(pattern), 20) + product(strings.Count(strings.ToLower(pattern), `\p`), 1000))
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	var size func(*syntax.Regexp) int
	size = func(re *syntax.Regexp) int {
		n := 1
		if re.Op == syntax.OpLiteral {
			n = len(re.Rune)
		}
		for _, sub := range re.Sub {
			n += size(sub)
		}
		return product(n, max(1, re.Min, re.Max))
	}
	n := size(parsed)
	b.spend(product(n, 20))
	return n
}

func regexCost(c call) int { return product(c.patternSize(c.text(0)), len(c.text(1))) / 4 }

func regexAllCost(c call) int {
	return c.searchAllCost(c.text(0), c.text(1)) + product(len(c.text(1)), elementCost, 1+strings.Count(c.text(0), "("))
}

// searchAllCost allows for a search that reads to the end of the text for every match.
func (b *budget) searchAllCost(pattern, text string) int {
	return product(b.patternSize(pattern), len(text)+1, 1+len(text)/16) / 2
}
