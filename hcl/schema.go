package hcl

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// labelling says whether a type of block has a label.
type labelling int

const (
	noLabel labelling = iota
	optionalLabel
	requiredLabel
)

// schema is the shape of one type of block.
type schema struct {
	label      labelling
	attributes []string
	required   []string
	blocks     []string
	// single is set if the enclosing block may hold only one.
	single bool
}

// schemas holds every type of block. A file is the type "".
var schemas = map[string]*schema{
	"":           {blocks: []string{"cluster", "state", "limits", "variable", "locals", "group"}},
	"locals":     {},
	"variable":   variableSchema,
	"validation": validationSchema,

	"cluster": clusterSchema,
	"tls":     tlsSchema,
	"sasl":    saslSchema,
	"state":   stateSchema,
	"limits":  limitsSchema,

	"group":        groupSchema,
	"client":       clientSchema,
	"subscription": subscriptionSchema,
	"reset":        resetSchema,
}

// checkBlock reports what is wrong with a block whatever its expressions give, so also in a branch
// that is not taken or under a for_each that is empty. each says whether a for_each encloses it.
func (e *evaluator) checkBlock(block *hclsyntax.Block, each bool) {
	s := schemas[block.Type]
	for _, name := range s.required {
		if block.Body.Attributes[name] == nil {
			e.errorf(header(block), "Missing attribute", "A %s block needs %q.", block.Type, name)
		}
	}
	eachInside := each || block.Body.Attributes["for_each"] != nil
	for name, attr := range block.Body.Attributes {
		switch {
		case !slices.Contains(s.attributes, name):
			e.unexpected(block.Type, "attribute", name, attr.NameRange)
		case name == "for_each":
			e.checkReferences(attr.Expr, each)
		case block.Type != "variable" || name != "type":
			e.checkReferences(attr.Expr, eachInside)
		}
	}
	var singles []string
	for _, child := range block.Body.Blocks {
		if !e.checkHeader(block.Type, child) {
			continue
		}
		if slices.Contains(singles, child.Type) {
			e.errorf(header(child), "Duplicate block", "A %s block may hold only one %s block. Merge them.", block.Type, child.Type)
		} else if schemas[child.Type].single {
			singles = append(singles, child.Type)
		}
		e.checkBlock(child, eachInside)
	}
}

// checkHeader reports whether a block's type and labels are right for where it is.
func (e *evaluator) checkHeader(parent string, block *hclsyntax.Block) bool {
	if !slices.Contains(schemas[parent].blocks, block.Type) {
		e.unexpected(parent, "block", block.Type, block.TypeRange)
		return false
	}
	switch label, n := schemas[block.Type].label, len(block.Labels); {
	case label == noLabel && n > 0:
		e.errorf(block.LabelRanges[0], "Unexpected label", "A %s block takes no label.", block.Type)
	case n > 1:
		e.errorf(block.LabelRanges[1], "Unexpected label", "A %s block takes one label. Put a name with spaces in one pair of quotes.", block.Type)
	case label == requiredLabel && n == 0:
		e.errorf(block.TypeRange, "Missing label", `A %s block needs a name, as in %[1]s "name" { ... }.`, block.Type)
	case n == 1 && block.Labels[0] == "":
		e.errorf(block.LabelRanges[0], "Empty name", "The label of a %s block cannot be empty.", block.Type)
	default:
		return true
	}
	return false
}

// unexpected reports a block or an attribute that its parent does not take.
func (e *evaluator) unexpected(parent, kind, name string, at hcl.Range) {
	s, place := schemas[parent], "A "+parent+" block"
	if parent == "" {
		place = "A file"
	}
	known := slices.Concat(s.attributes, s.blocks)
	advice := suggest(name, known)
	switch homes := homesOf(name); {
	case slices.Contains(s.attributes, name):
		advice = " It is an attribute: write " + name + " = ... with an equals sign."
	case slices.Contains(s.blocks, name):
		advice = " It is a block: write " + name + " { ... } with no equals sign."
	case len(homes) > 0:
		advice += " It belongs in a " + either(homes) + " block."
	case advice == "" && len(known) > 0:
		advice = " It takes " + either(known) + "."
	}
	e.errorf(at, "Unsupported "+kind, "%s has no %s %s.%s", place, kind, quote(name), advice)
}

// homesOf lists the types of block that take an attribute or a block of the given name.
func homesOf(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(schemas)), func(blockType string) bool {
		s := schemas[blockType]
		return blockType == "" || !slices.Contains(s.attributes, name) && !slices.Contains(s.blocks, name)
	})
}

// checkReferences reports the variables, locals and functions in an expression that do not exist.
// Evaluation relies on it, and fails silently on them.
func (e *evaluator) checkReferences(expr hclsyntax.Expression, each bool) {
	if _, literal := stringLiteral(expr); literal {
		return
	}
	ambiguous := map[hcl.Range]bool{}
	visit(expr, func(key *hclsyntax.ObjectConsKeyExpr) {
		if isDotted(key) {
			ambiguous[key.Range()] = true
			e.errorf(key.Range(), "Ambiguous key", "Put a key with dots in quotes, or a reference in parentheses.")
		}
	})
	for _, reference := range expr.Variables() {
		if !ambiguous[reference.SourceRange()] {
			e.report(e.checkReference(reference, each))
		}
	}
	e.checkCalls(expr)
}

func (e *evaluator) checkCalls(expr hclsyntax.Expression) {
	visit(expr, func(call *hclsyntax.FunctionCallExpr) {
		if builtins[call.Name] != nil {
			return
		}
		advice := suggest(call.Name, slices.Collect(maps.Keys(builtins)))
		if slices.Contains([]string{"timestamp", "plantimestamp", "now"}, call.Name) {
			advice = ` No function reads the clock; for a target, use ago("2h").`
		}
		e.report(faultf(call.NameRange, "Unknown function", "There is no function %s.%s", quote(call.Name), advice).quoting(false))
	})
}

func (e *evaluator) checkReference(reference hcl.Traversal, each bool) error {
	root, at := reference.RootName(), reference.SourceRange()
	name, named := attributeName(reference)
	switch {
	case root == "each" && !each:
		return faultf(at, "No for_each here", "each exists only inside a block with for_each, and not in the for_each itself.")
	case root == "each" && name != "key" && name != "value":
		return faultf(at, "Invalid reference", "Write each.key or each.value.")
	case root == "each":
	case root != "var" && root != "local":
		advice := suggest(root, []string{"var", "local", "each"})
		if e.variables[root] != nil {
			advice = " Did you mean var." + root + "?"
		} else if e.locals[root] != nil {
			advice = " Did you mean local." + root + "?"
		}
		return faultf(at, "Unknown name", "%s means nothing here. Text needs quotes, and a reference starts with var, local or each.%s",
			quote(root), advice).quoting(false)
	case !named:
		return faultf(at, "Invalid reference", "Write %s.NAME.", root)
	case root == "var" && e.variables[name] == nil:
		return faultf(at, "Undeclared variable", "No variable block declares %s.%s", quote(name), suggest(name, slices.Collect(maps.Keys(e.variables))))
	case root == "local" && e.locals[name] == nil:
		return faultf(at, "Undeclared local", "No locals block sets %s.%s", quote(name), suggest(name, slices.Collect(maps.Keys(e.locals))))
	}
	return nil
}
