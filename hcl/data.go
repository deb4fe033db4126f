package hcl

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// dataTokenCost pays for a parser's node and for the value made from it.
const dataTokenCost = 12

func jsonDecodeFunc(c call) (cty.Value, error) {
	text := c.text(0)
	c.spend(product(takeCensus(text).tokens, dataTokenCost/2))
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return cty.NilVal, discreetf("line %d of the text is not valid JSON, or is nested too deeply", 1+strings.Count(text[:max(bad.Offset-1, 0)], "\n"))
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return c.jsonValue(decoder, 0)
}

// jsonValue reads the next value of a valid document.
func (b *budget) jsonValue(decoder *json.Decoder, depth int) (cty.Value, error) {
	token, err := decoder.Token()
	if err != nil {
		return cty.NilVal, err
	}
	switch token := token.(type) {
	case string:
		return newString(token)
	case json.Number:
		return b.toPrimitive(cty.StringVal(token.String()), cty.Number)
	case bool:
		return cty.BoolVal(token), nil
	case nil:
		return cty.NullVal(anyType), nil
	}
	if depth >= maxValueDepth {
		return cty.NilVal, errTooDeep
	}
	var items []cty.Value
	for decoder.More() {
		item, err := b.jsonValue(decoder, depth+1)
		if err != nil {
			return cty.NilVal, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil {
		return cty.NilVal, err
	}
	if token == json.Delim('[') {
		return cty.TupleVal(items), nil
	}
	b.spend(objectCost)
	attributes := map[string]cty.Value{}
	for i := 0; i < len(items); i += 2 {
		if err := putOnce(attributes, items[i].AsString(), items[i+1]); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(attributes), nil
}

func putOnce(attributes map[string]cty.Value, key string, v cty.Value) error {
	if _, taken := attributes[key]; taken {
		return fmt.Errorf("the key %s is given twice", quote(key))
	}
	attributes[key] = v
	return nil
}

// yamlSyntaxError matches the errors of the YAML parser that are constant text after a line number.
var yamlSyntaxError = regexp.MustCompile(`^yaml: line \d+: `)

func yamlDecodeFunc(c call) (cty.Value, error) {
	c.spend(product(takeCensus(c.text(0)).tokens, dataTokenCost))
	decoder := yaml.NewDecoder(strings.NewReader(c.text(0)))
	var document yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return cty.NullVal(anyType), nil
	case err != nil && yamlSyntaxError.MatchString(err.Error()):
		return cty.NilVal, discreet(strings.TrimPrefix(err.Error(), "yaml: "))
	case err != nil:
		return cty.NilVal, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return cty.NilVal, discreet("the text holds more than one document")
	}
	return c.yamlValue(document.Content[0], 0)
}

// yamlValue converts an alias anew at each use, so an alias bomb runs into the budget, and an alias
// of itself into the limit on depth.
func (b *budget) yamlValue(node *yaml.Node, depth int) (cty.Value, error) {
	if depth > maxValueDepth {
		return cty.NilVal, errTooDeep
	}
	b.spend(2*elementCost + len(node.Value)/bytesPerStep)
	switch node.Kind {
	case yaml.AliasNode:
		return b.yamlValue(node.Alias, depth+1)
	case yaml.MappingNode:
		return b.yamlMapping(node, depth)
	case yaml.SequenceNode:
		items := make([]cty.Value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = b.yamlValue(child, depth+1); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.TupleVal(items), nil
	}
	var integer int64
	switch tag := node.ShortTag(); tag {
	case "!!null":
		return cty.NullVal(anyType), nil
	case "!!bool":
		return cty.BoolVal(strings.EqualFold(node.Value, "true")), nil
	case "!!int", "!!float":
		// Decimal comes first, so that 010 is ten, as in YAML 1.2.
		v, err := b.toPrimitive(cty.StringVal(node.Value), cty.Number)
		if err != nil && tag == "!!int" && node.Decode(&integer) == nil {
			return cty.NumberIntVal(integer), nil
		}
		return v, err
	case "!!str", "!!timestamp":
		return newString(node.Value)
	}
	return cty.NilVal, discreetf("the tag on line %d is not supported", node.Line)
}

func (b *budget) yamlMapping(node *yaml.Node, depth int) (cty.Value, error) {
	b.spend(objectCost)
	attributes := map[string]cty.Value{}
	var merged []cty.Value
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		b.spend(2*elementCost + len(key.Value)/bytesPerStep)
		v, err := b.yamlValue(node.Content[i+1], depth+1)
		switch {
		case err != nil:
		case key.Kind != yaml.ScalarNode:
			err = discreetf("the key on line %d is not plain text", key.Line)
		case key.ShortTag() == "!!merge" && isSequence(v):
			merged = append(merged, v.AsValueSlice()...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, v)
		default:
			if _, err = newString(key.Value); err == nil {
				err = putOnce(attributes, key.Value, v)
			}
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	for _, defaults := range merged {
		if !isMap(defaults) {
			return cty.NilVal, discreetf("the << in the mapping on line %d needs a mapping", node.Line)
		}
		b.spend(product(defaults.LengthInt(), 2*elementCost))
		for key, v := range defaults.Elements() {
			if _, taken := attributes[key.AsString()]; !taken {
				attributes[key.AsString()] = v
			}
		}
	}
	return cty.ObjectVal(attributes), nil
}
