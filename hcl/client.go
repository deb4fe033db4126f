package hcl

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kplan/internal/clientconf"
	"kplan/internal/desired"
)

var clientSchema = &schema{attributes: []string{"library", "properties"}, single: true}

func (d *decoder) decodeClient(b *body, g *desired.Group) {
	g.Client = &desired.Client{
		Library:    cmp.Or(b.choice("library", desired.Java, desired.Librdkafka), desired.Java),
		Properties: map[string]desired.Property{},
		Pos:        d.pos(header(b.block)),
	}
	if v, ok := b.rawValue("properties"); ok && !v.IsNull() {
		attr, places := b.attribute("properties"), map[string]hcl.Range{}
		b.findKeys(attr.Expr, places)
		b.eachSetting("properties", v, func(key, text string, sensitive bool) {
			if clientconf.IsSecret(key) {
				text = ""
			} else if sensitive {
				b.failSensitive("properties")
				return
			}
			g.Client.Properties[key] = desired.Property{Value: text, Pos: d.pos(cmp.Or(places[key], attr.NameRange))}
		})
	}
	if !b.failed {
		d.add(clientconf.Check(g)...)
	}
}

// findKeys records where the keys of a map are written, following locals and merge. A part that it
// cannot follow may override any key before it, so those are forgotten.
func (f *folder) findKeys(expr hclsyntax.Expression, places map[string]hcl.Range) {
	switch x := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range x.Items {
			if key, ok := literalKey(item); ok {
				places[key] = hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())
			}
		}
		return
	case *hclsyntax.FunctionCallExpr:
		if x.Name == "merge" {
			for _, arg := range x.Args {
				f.findKeys(arg, places)
			}
			return
		}
	case *hclsyntax.ScopeTraversalExpr:
		if sym := symbolOf(x.Traversal); sym.root == "local" && len(x.Traversal) == 2 {
			f.findKeys(f.locals[sym.name].Expr, places)
			return
		}
	}
	clear(places)
}
