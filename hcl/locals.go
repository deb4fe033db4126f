package hcl

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kplan/internal/lists"
)

func (d *decoder) declareLocals(f *folder, block *hclsyntax.Block) {
	for _, child := range block.Body.Blocks {
		d.errorf(child.TypeRange, "Unsupported block", "A locals block holds only lines such as name = value. A map needs an equals sign.")
	}
	for _, attr := range attributesInOrder(block.Body) {
		if first := f.locals[attr.Name]; first != nil {
			d.hideRange(attr.SrcRange) // References lead to the first, so nothing would show this one to be a secret.
			d.errorf(attr.NameRange, "Duplicate local", "%s is also set at %s. Remove one.", quote(attr.Name), d.pos(first.NameRange))
		} else {
			f.locals[attr.Name] = attr
			f.symbols = append(f.symbols, symbol{"local", attr.Name})
		}
	}
}

// resolution is the state of a local or a variable, which is evaluated once, when first needed.
type resolution struct {
	done, ok bool
	value    cty.Value
}

// resolveAll lets variables and locals report their own errors, also if nothing uses them.
func (s *scope) resolveAll() {
	for _, sym := range s.symbols {
		s.resolve(sym)
	}
}

// resolve gives the value of a declared variable or local. If it has none, that has been reported.
func (s *scope) resolve(sym symbol) (cty.Value, bool) {
	r := s.values[sym]
	switch {
	case r != nil && r.done:
		return r.value, r.ok
	case r != nil:
		cycle := lists.Map(s.resolving[slices.Index(s.resolving, sym):], symbol.String)
		s.errorf(s.declaredAt(sym), "Circular reference", "%s depends on itself: %s -> %[1]s.", sym, strings.Join(cycle, " -> "))
		return cty.NilVal, false
	case len(s.resolving) >= maxNesting:
		s.errorf(s.declaredAt(sym), "Nested too deeply", "Locals and variables may refer to each other %d levels deep.", maxNesting)
		return cty.NilVal, false
	}
	r = &resolution{}
	s.values[sym] = r
	s.resolving = append(s.resolving, sym)
	if sym.root == "var" {
		r.value, r.ok = s.variableValue(s.variables[sym.name], r)
	} else {
		r.value, r.ok = s.evaluate(s.locals[sym.name].Expr, nil)
	}
	r.done, s.resolving = true, s.resolving[:len(s.resolving)-1]
	return r.value, r.ok
}

func (f *folder) declaredAt(sym symbol) hcl.Range {
	if sym.root == "var" {
		return header(f.variables[sym.name].block)
	}
	return f.locals[sym.name].NameRange
}
