package hcl

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"kplan/internal/desired"
	"kplan/internal/sets"
	"kplan/internal/words"
)

// scope is a folder with the values of its variables and locals: the folder that kplan runs in, or
// one instance of a module.
type scope struct {
	*decoder
	*folder
	// given holds the values that variables get from outside.
	given  map[string]givenValue
	values map[symbol]*resolution
	// call is the instance of the module, and limits what it and the modules around it set for their groups.
	call   *instance
	limits desired.Limits
}

// symbol is what a reference starts with, such as var.region or each.key.
type symbol struct{ root, name string }

func (s symbol) String() string { return s.root + "." + s.name }

// checkedExpr is what is known of an attribute's value before it is evaluated.
type checkedExpr struct {
	at      hcl.Range
	symbols []symbol
	// valid is false once a mistake in it has been reported.
	valid bool
}

// evaluate gives an expression's value, or reports why it has none. each is nil outside a for_each.
func (s *scope) evaluate(expr hclsyntax.Expression, each *instance) (cty.Value, bool) {
	x := s.check(expr, each != nil)
	ctx, ok := s.context(x, each)
	if !ok || !x.valid || !s.checkComposed(expr) {
		return cty.NilVal, false
	}
	s.watchdog.at.Store(&x.at)
	v, diags := expr.Value(ctx)
	if diags.HasErrors() {
		s.addEvaluation(diags, cty.ObjectVal(ctx.Variables).ContainsMarked())
	}
	return v, !diags.HasErrors()
}

// context holds only what an expression refers to, so that nothing else needs a value.
func (s *scope) context(x *checkedExpr, each *instance) (*hcl.EvalContext, bool) {
	if len(x.symbols) == 0 {
		return s.functions, true
	}
	roots := map[string]map[string]cty.Value{}
	ctx := s.functions.NewChild()
	ctx.Variables = map[string]cty.Value{}
	complete := true
	for _, sym := range x.symbols {
		if sym.root == "each" {
			ctx.Variables["each"] = each.value
			continue
		}
		v, ok := s.resolve(sym)
		if roots[sym.root] == nil {
			roots[sym.root] = map[string]cty.Value{}
		}
		roots[sym.root][sym.name], complete = v, complete && ok
	}
	if !complete {
		return nil, false
	}
	for root, values := range roots {
		ctx.Variables[root] = cty.ObjectVal(values)
	}
	return ctx, true
}

// addEvaluation records the first error at each place, as a for expression gives one in every turn.
func (s *scope) addEvaluation(diags hcl.Diagnostics, sensitive bool) {
	var seen sets.Set[hcl.Range]
	for _, d := range diags {
		if seen[*d.Subject] {
			continue
		}
		seen.Add(*d.Subject)
		// cty adds a stack trace to a fault such as 0 / 0.
		detail, _, _ := strings.Cut(strings.Replace(d.Detail, "panic in function implementation: ", "", 1), "\ngoroutine ")
		if (sensitive || s.hides(*d.Subject)) && !namesMissingInput(d) {
			detail = withheld
		} else if keys := keysAt(d); keys != nil {
			detail += " Its keys are " + words.Some(keys) + "."
		}
		s.errorf(*d.Subject, d.Summary, "%s", detail)
	}
}

// keysAt lists, in quotes, the keys of the map in which a reference such as row.name went wrong.
// They show a CSV file's semicolons, or a header in capitals.
func keysAt(d *hcl.Diagnostic) (keys []string) {
	reference, ok := d.Expression.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return nil
	}
	i := slices.IndexFunc(reference.Traversal, func(step hcl.Traverser) bool { return step.SourceRange() == *d.Subject })
	if i < 1 {
		return nil
	}
	if m, _ := reference.Traversal[:i].TraverseAbs(d.EvalContext); isMap(m) && !m.IsMarked() {
		for key := range m.Elements() {
			keys = append(keys, quote(key.AsString()))
		}
	}
	return keys
}

// check reports, once, the names in an expression that do not exist, also in a branch that is not
// taken. each says whether a for_each encloses it.
func (s *scope) check(expr hclsyntax.Expression, each bool) *checkedExpr {
	if x := s.expressions[expr]; x != nil {
		return x
	}
	x, before := &checkedExpr{at: expr.Range()}, s.raised
	s.expressions[expr] = x
	var ambiguous sets.Set[hcl.Range]
	visit(expr, func(node hclsyntax.Node) {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			s.checkCall(node)
		case *hclsyntax.ObjectConsExpr:
			refuseDuplicateKeys(node)
		case *hclsyntax.ObjectConsKeyExpr:
			if isDotted(node) {
				ambiguous.Add(node.Range())
				s.errorf(node.Range(), "Ambiguous key", "Put a key with dots in quotes, or a reference in parentheses.")
			}
		}
	})
	for _, reference := range expr.Variables() {
		if sym := symbolOf(reference); !ambiguous[reference.SourceRange()] && s.checkSymbol(sym, reference.SourceRange(), each) {
			x.symbols = append(x.symbols, sym)
		}
	}
	x.valid = s.raised == before
	return x
}

func (s *scope) checkCall(call *hclsyntax.FunctionCallExpr) {
	_, pure := pureFunctions().Functions[call.Name]
	if _, local := s.functions.Functions[call.Name]; pure || local {
		return
	}
	advice := words.DidYouMean(call.Name, slices.Concat(sets.SortedKeys(pureFunctions().Functions), sets.SortedKeys(s.functions.Functions)))
	if slices.Contains([]string{"timestamp", "plantimestamp", "now"}, call.Name) {
		advice = ` No function reads the clock; for a target, use ago("2h").`
	}
	s.quotingErrorf(call.NameRange, "Unknown function", "There is no function %s.%s", quote(call.Name), advice)
}

func (s *scope) checkSymbol(sym symbol, at hcl.Range, each bool) bool {
	switch root, name := sym.root, sym.name; {
	case root == "each" && !each:
		s.errorf(at, "No for_each here", "each exists only inside a block with for_each, and not in the for_each itself.")
	case root == "each" && name != "key" && name != "value":
		s.errorf(at, "Invalid reference", "Write each.key or each.value.")
	case root != "var" && root != "local" && root != "each":
		advice := words.DidYouMean(root, []string{"var", "local", "each"})
		if s.variables[root] != nil {
			advice = " Did you mean var." + root + "?"
		} else if s.locals[root] != nil {
			advice = " Did you mean local." + root + "?"
		}
		s.quotingErrorf(at, "Unknown name", "%s means nothing here. Text needs quotes, and a reference starts with var, local or each.%s",
			quote(root), advice)
	case name == "":
		s.errorf(at, "Invalid reference", "Write %s.NAME.", root)
	case root == "var" && s.variables[name] == nil:
		s.errorf(at, "Undeclared variable", "No variable block declares %s.%s", quote(name), s.nearVariables(name))
	case root == "local" && s.locals[name] == nil:
		s.errorf(at, "Undeclared local", "No locals block sets %s.%s", quote(name), words.DidYouMean(name, slices.Collect(maps.Keys(s.locals))))
	default:
		return true
	}
	return false
}

// refuseDuplicateKeys makes a map fail on a key that is given twice, where HCL would keep the last
// value without a word. Keys may be computed, so the check rides on the last value.
func refuseDuplicateKeys(object *hclsyntax.ObjectConsExpr) {
	if n := len(object.Items); n > 1 {
		last := &object.Items[n-1]
		last.ValueExpr = &keyCheck{&hclsyntax.ParenthesesExpr{Expression: last.ValueExpr, SrcRange: last.ValueExpr.Range()}, object}
	}
}

type keyCheck struct {
	*hclsyntax.ParenthesesExpr
	object *hclsyntax.ObjectConsExpr
}

func (c *keyCheck) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	seen := make(sets.Set[string], len(c.object.Items))
	for _, item := range c.object.Items {
		key, _ := item.KeyExpr.Value(ctx)
		key, _ = key.Unmark()
		key, err := convert.Convert(key, cty.String)
		if err != nil || !key.IsKnown() || key.IsNull() {
			continue // HCL reports this key.
		}
		if seen[key.AsString()] {
			return cty.DynamicVal, failure(item.KeyExpr.Range(), "Duplicate key", "The key "+quote(key.AsString())+" is given twice. Remove one.")
		}
		seen.Add(key.AsString())
	}
	return c.Expression.Value(ctx)
}

func failure(at hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at}}
}
