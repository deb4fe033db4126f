package hcl

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

type local struct {
	resolution
	attr *hclsyntax.Attribute
}

func (e *evaluator) declareLocals(block *hclsyntax.Block) {
	for _, child := range block.Body.Blocks {
		e.errorf(child.TypeRange, "Unsupported block", "A locals block holds only lines such as name = value. A map needs an equals sign.")
	}
	for _, attr := range attributesInOrder(block.Body) {
		if first := e.locals[attr.Name]; first != nil {
			e.hideRange(attr.SrcRange) // References lead to the first, so nothing would show this one to be a secret.
			e.errorf(attr.NameRange, "Duplicate local", "%s is also set at %s. Remove one.", quote(attr.Name), e.pos(first.attr.NameRange))
		} else {
			e.locals[attr.Name] = &local{attr: attr}
		}
	}
}

func (e *evaluator) localValue(l *local) (cty.Value, error) {
	if l.done {
		return l.result()
	}
	return e.resolve(&l.resolution, "local."+l.attr.Name, l.attr.NameRange, func() (cty.Value, bool) {
		e.checkReferences(l.attr.Expr, false)
		return e.evalWhole(l.attr.Expr, nil)
	})
}

// resolution is the state of a local or a variable, which is evaluated once, when first needed.
type resolution struct {
	started, done, ok bool
	value             cty.Value
}

func (r *resolution) result() (cty.Value, error) {
	if !r.ok {
		return cty.NilVal, errReported
	}
	return r.value, nil
}

// resolve runs evaluate, which reports its own errors, apart from whatever needed the value.
func (e *evaluator) resolve(r *resolution, name string, at hcl.Range, evaluate func() (cty.Value, bool)) (cty.Value, error) {
	if r.started {
		cycle := e.resolving[slices.Index(e.resolving, name):]
		e.errorf(at, "Circular reference", "%s depends on itself: %s -> %[1]s.", name, strings.Join(cycle, " -> "))
		return cty.NilVal, errReported
	}
	outerAt, outerInstance, outermost := e.at, e.instance, e.outermost
	e.at, e.instance, e.resolving = at, nil, append(e.resolving, name)
	r.started = true
	r.value, r.ok = evaluate()
	r.done = true
	e.at, e.instance, e.outermost, e.resolving = outerAt, outerInstance, outermost, e.resolving[:len(e.resolving)-1]
	return r.result()
}
