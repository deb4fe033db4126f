package hcl

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"kplan/internal/lazy"
)

// visit calls f for each node of one type in a tree.
func visit[Node hclsyntax.Node](root hclsyntax.Node, f func(Node)) {
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if match, ok := node.(Node); ok {
			f(match)
		}
		return nil
	})
}

func attributesInOrder(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte
	})
}

// header is the range of a block's type and labels.
func header(block *hclsyntax.Block) hcl.Range {
	if n := len(block.LabelRanges); n > 0 {
		return hcl.RangeBetween(block.TypeRange, block.LabelRanges[n-1])
	}
	return block.TypeRange
}

// symbolOf reads the start of a reference such as var.x or var["x"]. The name is empty if it has none.
func symbolOf(reference hcl.Traversal) symbol {
	sym := symbol{root: reference.RootName()}
	if len(reference) < 2 {
		return sym
	}
	switch step := reference[1].(type) {
	case hcl.TraverseAttr:
		sym.name = step.Name
	case hcl.TraverseIndex:
		sym.name, _ = toText(step.Key)
	}
	return sym
}

func isLiteral(expr hclsyntax.Expression) bool {
	_, literal := stringLiteral(expr)
	return literal
}

// stringLiteral returns the value of an expression that is only a quoted string or a heredoc.
func stringLiteral(expr hclsyntax.Expression) (string, bool) {
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		if v := template.Parts[0].(*hclsyntax.LiteralValueExpr).Val; v.Type() == cty.String {
			return v.AsString(), true
		}
	}
	return "", false
}

// isDotted reports whether a key is like a.b, which could be meant as text or as a reference.
func isDotted(key *hclsyntax.ObjectConsKeyExpr) bool {
	reference, ok := key.Wrapped.(*hclsyntax.ScopeTraversalExpr)
	return ok && !key.ForceNonLiteral && len(reference.Traversal) > 1
}

// literalKey returns an item's key if it is a quoted string or a name, even one with dots.
func literalKey(item hclsyntax.ObjectConsItem) (string, bool) {
	key, ok := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
	if !ok || key.ForceNonLiteral {
		return "", false
	}
	reference, ok := key.Wrapped.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return stringLiteral(key.Wrapped)
	}
	names := []string{reference.Traversal.RootName()}
	for _, step := range reference.Traversal {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attr.Name)
		}
	}
	return strings.Join(names, "."), true
}

// cty rewrites every string in Unicode's composed form, NFC, while Kafka compares names byte by
// byte. So text that is not NFC either bypasses cty (exactLiteral) or is refused (newString).
var errNotNFC = errors.New("the text is not in Unicode's composed form (NFC), and expressions would change it; " +
	"write it as a block's label, or as a plain quoted string that is an attribute's whole value")

func newString(text string) (cty.Value, error) {
	if !utf8.ValidString(text) {
		return cty.NilVal, errors.New("the text is not UTF-8")
	}
	if !norm.NFC.IsNormalString(text) {
		return cty.NilVal, errNotNFC
	}
	return cty.StringVal(text), nil
}

var unicodeEscape = lazy.Regexp(`\\(?:\\|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})`)

func isNFCOnceUnescaped(text string) bool {
	if strings.Contains(text, `\u`) || strings.Contains(text, `\U`) {
		text = unicodeEscape().ReplaceAllStringFunc(text, func(escape string) string {
			r, _, _, _ := strconv.UnquoteChar(escape, '"')
			return string(r)
		})
	}
	return norm.NFC.IsNormalString(text)
}

// altered reports whether the parser changed the string literal in a range by normalising it.
func (s *source) altered(r hcl.Range) bool {
	return !isNFCOnceUnescaped(s.text[r.Start.Byte:r.End.Byte])
}

// checkComposed refuses an expression with text that evaluating would change.
func (r *reporter) checkComposed(expr hclsyntax.Expression) bool {
	at := expr.Range()
	source := r.sources[at.Filename]
	if !source.altered(at) {
		return true
	}
	before := r.raised
	visit(expr, func(node hclsyntax.Node) {
		switch node.(type) {
		case *hclsyntax.LiteralValueExpr, *hclsyntax.ObjectConsKeyExpr:
			if source.altered(node.Range()) {
				r.errorf(node.Range(), "Invalid value", "This cannot be used: %s.", errNotNFC)
			}
		}
	})
	return r.raised == before
}

// exactLiteral returns the text of a plain quoted string as it was written. Where the parser has
// altered it, it is parsed again as a block's label, which the parser leaves alone.
func (s *source) exactLiteral(expr hclsyntax.Expression) (string, bool) {
	if _, ok := expr.(*hclsyntax.TemplateExpr); !ok {
		return "", false
	}
	r := expr.Range()
	if !s.altered(r) {
		return stringLiteral(expr)
	}
	file, diags := hclsyntax.ParseConfig([]byte("text "+s.text[r.Start.Byte:r.End.Byte]+" {}"), s.name, hcl.InitialPos)
	if diags.HasErrors() {
		return "", false
	}
	return file.Body.(*hclsyntax.Body).Blocks[0].Labels[0], true
}
