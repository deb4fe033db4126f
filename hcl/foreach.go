package hcl

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// instance is one turn of a for_each.
type instance struct {
	key string
}

// maxNameBytes is the longest string that Kafka's protocol carries.
const maxNameBytes = 32767

// named is one instance of a group, subscription or reset block.
type named struct {
	*body
	name string
	// nameAt is where the name is from.
	nameAt hcl.Range
}

// expand calls decode for each instance of a block. It returns false if some could not be named.
func (d *decoder) expand(template *body, decode func(named)) bool {
	label, labelAt := template.block.Labels[0], header(template.block)
	attr := template.attribute("for_each")
	if attr == nil {
		return d.instantiate(named{template, label, labelAt}, decode)
	}
	// The values are not weighed here. Each is, and is judged if sensitive, where it is used.
	v, ok := d.evalWhole(attr.Expr, template.scope)
	if !ok || !template.checkForEach(v) {
		return false
	}
	outer, complete := d.instance, true
	for key, value := range d.elements(v) {
		if key.IsNull() {
			template.fail("for_each", "Invalid for_each", "The set holds a null.")
			complete = false
			break
		}
		d.spend(callCost)
		d.instance = &instance{key.AsString()}
		each := template.scope.bind(eachKey, key).bind(eachValue, value)
		b := &body{evaluator: d.evaluator, block: template.block, scope: each}
		complete = d.instantiate(named{b, key.AsString(), labelAt}, decode) && complete
	}
	d.instance = outer
	return complete
}

func (b *body) checkForEach(v cty.Value) bool {
	switch ty := v.Type(); {
	case v.IsMarked():
		b.failSensitive("for_each")
	case isMap(v), isSequence(v) && (v.LengthInt() == 0 || ty.Equals(cty.Set(cty.String))):
		return true
	case isSequence(v) && ty.IsSetType():
		b.fail("for_each", "Invalid for_each", "for_each takes a set only of strings. Make a map, as in { for x in ... : x.name => x }.")
	case isSequence(v):
		b.fail("for_each", "Invalid for_each", "for_each takes a map or a set of strings, and this is a list. Put toset() around a list of strings.")
	default:
		b.fail("for_each", "Invalid for_each", "for_each takes a map or a set of strings, and this is %s. For no blocks, use {}.", describe(v))
	}
	return false
}

func (d *decoder) instantiate(n named, decode func(named)) bool {
	d.at = n.nameAt
	if d.blocks++; d.blocks > maxBlocks {
		panic(runaway(fmt.Sprintf("There are more than the limit of %d group, subscription and reset blocks after for_each.", maxBlocks)))
	}
	if name, given := n.text("name"); given {
		n.name, n.nameAt = name, n.where("name")
	}
	switch {
	case n.failed:
	case n.name == "":
		d.errorf(n.nameAt, "Empty name", "The name of a %s cannot be empty.", n.block.Type)
	case len(n.name) > maxNameBytes:
		d.errorf(n.nameAt, "Name too long", "The name of a %s can have at most %d bytes.", n.block.Type, maxNameBytes)
	default:
		decode(n)
		return true
	}
	return false
}
