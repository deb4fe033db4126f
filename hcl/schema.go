package hcl

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kplan/internal/words"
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
	// open is set if it takes attributes of any other name too.
	open bool
}

// schemas holds every type of block. A file is the type "".
var schemas = map[string]*schema{
	"":           {blocks: []string{"cluster", "state", "limits", "variable", "locals", "group", "module"}},
	"locals":     {},
	"variable":   variableSchema,
	"validation": validationSchema,
	"module":     moduleSchema,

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
// It looks at a block once, and returns whether all is well.
func (s *scope) checkBlock(block *hclsyntax.Block, each bool) bool {
	if wellFormed, known := s.checked[block]; known {
		return wellFormed
	}
	shape, before := schemas[block.Type], s.raised
	for _, name := range shape.required {
		if block.Body.Attributes[name] == nil {
			s.errorf(header(block), "Missing attribute", "A %s block needs %q.", block.Type, name)
		}
	}
	eachInside := each || block.Body.Attributes["for_each"] != nil
	for name, attr := range block.Body.Attributes {
		switch {
		case !shape.open && !slices.Contains(shape.attributes, name):
			s.unexpected(block.Type, "attribute", name, attr.NameRange)
		case isLiteral(attr.Expr):
		case name == "for_each":
			s.check(attr.Expr, each)
		case block.Type != "variable" || name != "type":
			s.check(attr.Expr, eachInside)
		}
	}
	if module := s.modules[block]; module != nil {
		s.checkInputs(block, module)
	}
	var singles []string
	for _, child := range block.Body.Blocks {
		if !s.checkHeader(block.Type, child) {
			continue
		}
		if slices.Contains(singles, child.Type) {
			s.errorf(header(child), "Duplicate block", "A %s block may hold only one %s block. Merge them.", block.Type, child.Type)
		} else if schemas[child.Type].single {
			singles = append(singles, child.Type)
		}
		s.checkBlock(child, eachInside)
	}
	s.checked[block] = s.raised == before
	return s.checked[block]
}

// checkHeader reports whether a block's type and labels are right for where it is.
func (r *reporter) checkHeader(parent string, block *hclsyntax.Block) bool {
	if !slices.Contains(schemas[parent].blocks, block.Type) {
		r.unexpected(parent, "block", block.Type, block.TypeRange)
		return false
	}
	switch label, n := schemas[block.Type].label, len(block.Labels); {
	case label == noLabel && n > 0:
		r.errorf(block.LabelRanges[0], "Unexpected label", "A %s block takes no label.", block.Type)
	case n > 1:
		r.errorf(block.LabelRanges[1], "Unexpected label", "A %s block takes one label. Put a name with spaces in one pair of quotes.", block.Type)
	case label == requiredLabel && n == 0:
		r.errorf(block.TypeRange, "Missing label", `A %s block needs a name, as in %[1]s "name" { ... }.`, block.Type)
	case n == 1 && block.Labels[0] == "":
		r.errorf(block.LabelRanges[0], "Empty name", "The label of a %s block cannot be empty.", block.Type)
	default:
		return true
	}
	return false
}

// unexpected reports a block or an attribute that its parent does not take.
func (r *reporter) unexpected(parent, kind, name string, at hcl.Range) {
	s, place := schemas[parent], "A "+parent+" block"
	if parent == "" {
		place = "A file"
	}
	known := slices.Concat(s.attributes, s.blocks)
	advice := words.DidYouMean(name, known)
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
	r.errorf(at, "Unsupported "+kind, "%s has no %s %s.%s", place, kind, quote(name), advice)
}

// homesOf lists the types of block that take an attribute or a block of the given name.
func homesOf(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(schemas)), func(blockType string) bool {
		s := schemas[blockType]
		return blockType == "" || !slices.Contains(s.attributes, name) && !slices.Contains(s.blocks, name)
	})
}
