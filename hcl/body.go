package hcl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kplan/internal/clientconf"
	"kplan/internal/desired"
	"kplan/internal/sets"
	"kplan/internal/words"
)

// body reads the attributes of one instance of a block as Go values. An attribute that is absent,
// null or wrong reads as the zero value; a wrong one is also reported, and sets failed.
type body struct {
	*scope
	block *hclsyntax.Block
	// each is the turn of the nearest for_each, if there is one.
	each *instance
	// failed stops checks across attributes from reporting what follows from an earlier error.
	failed bool
	// unknown holds the attributes of a login that an offline load has no value for.
	unknown sets.Set[string]
}

func (b *body) attribute(name string) *hclsyntax.Attribute { return b.block.Body.Attributes[name] }

// where is the range of an attribute's value, or of the header if the attribute is absent.
func (b *body) where(name string) hcl.Range {
	if attr := b.attribute(name); attr != nil {
		return attr.Expr.Range()
	}
	return header(b.block)
}

func (b *body) fail(name, summary, detail string, args ...any) {
	b.failed = true
	b.errorf(b.where(name), summary, detail, args...)
}

// accept reports the error, if any, of converting an attribute.
func (b *body) accept(name string, err error) bool {
	if err != nil {
		b.fail(name, "Invalid value", "%s cannot be used: %s.", name, err)
	}
	return err == nil
}

// children returns the well-formed nested blocks of one type.
func (b *body) children(blockType string) []*body {
	var found []*body
	for _, block := range b.block.Body.Blocks {
		labelled := len(block.Labels) == 1 && block.Labels[0] != ""
		if block.Type == blockType && labelled == (schemas[blockType].label == requiredLabel) {
			found = append(found, &body{scope: b.scope, block: block, each: b.each})
		}
	}
	return found
}

// child returns the nested block of a type that may appear once, or nil.
func (b *body) child(blockType string) *body {
	if found := b.children(blockType); len(found) > 0 {
		return found[0]
	}
	return nil
}

// rawValue evaluates an attribute that may be sensitive or, in part, unknown.
func (b *body) rawValue(name string) (cty.Value, bool) {
	attr := b.attribute(name)
	if attr == nil {
		return cty.NilVal, false
	}
	v, ok := b.evaluate(attr.Expr, b.each)
	b.failed = b.failed || !ok
	return v, ok
}

// known reports whether an attribute's value, or a part of it, can be used. Only a login may be unknown.
func (b *body) known(name string, v cty.Value) bool {
	switch {
	case v.IsWhollyKnown():
		return true
	case b.missing == nil:
		b.fail(name, "Invalid value", "%s has no value, because a function was given a null.", name)
	case holdsLogin(b.block.Type, name):
		b.unknown.Add(name)
	default:
		b.fail(name, "No value for variable", "%s is computed from an input that is missing (%s). Only a login can do without it.",
			name, strings.Join(sets.SortedKeys(b.missing), " or "))
	}
	return false
}

// value evaluates an attribute that is known and not null. Only a credential may be sensitive.
func (b *body) value(name string) (cty.Value, bool) {
	v, ok := b.rawValue(name)
	if ok && slices.Contains(credentialAttributes, name) {
		v, _ = v.UnmarkDeep()
	}
	if ok && v.ContainsMarked() && !v.IsNull() {
		b.failSensitive(name)
		return cty.NilVal, false
	}
	return v, ok && b.known(name, v) && !v.IsNull()
}

func (b *body) failSensitive(name string) {
	b.fail(name, "Sensitive value", "%s comes from a sensitive variable, and would show in plans and messages. "+
		"A sensitive value may go only into %s, or into a client property that is a credential.", name, either(credentialAttributes))
}

// read converts an attribute's value, if it has one.
func (b *body) read[Result any](name string, convert func(cty.Value) (Result, error)) (result Result, ok bool) {
	v, ok := b.value(name)
	if !ok {
		return result, false
	}
	result, err := convert(v)
	return result, b.accept(name, err)
}

// exact returns an attribute that is a plain quoted string, byte for byte.
func (b *body) exact(name string) (string, bool) {
	attr := b.attribute(name)
	if attr == nil {
		return "", false
	}
	return b.sources[attr.SrcRange.Filename].exactLiteral(attr.Expr)
}

func (b *body) text(name string) (string, bool) {
	if text, ok := b.exact(name); ok {
		return text, true
	}
	return b.read(name, toText)
}

// word reads a string that cannot be empty, so "" means that there is none.
func (b *body) word(name string) string {
	text, ok := b.text(name)
	if ok && text == "" {
		b.failEmpty(name)
	}
	return text
}

func (b *body) failEmpty(name string) {
	b.fail(name, "Empty value", "%s cannot be empty. To leave it unset, remove it or make it null.", name)
}

func (b *body) secret(name string) desired.Secret { return desired.Secret(b.word(name)) }

func (b *body) file(name string) string { return b.env.path(b.dir, b.word(name)) }

func (b *body) flag(name string) bool {
	set, _ := b.read(name, toBool)
	return set
}

// count reads a whole number that is not negative.
func (b *body) count(name string) *int64 {
	if n, ok := b.read(name, toCount); ok {
		return new(n)
	}
	return nil
}

// choice reads one of a few words.
func (b *body) choice[Word ~string](name string, choices ...Word) Word {
	text := Word(b.word(name))
	if text != "" && !slices.Contains(choices, text) {
		b.fail(name, "Invalid value", "%s is %s, not %s.%s", name, either(choices), quote(text), words.DidYouMean(text, choices))
		return ""
	}
	return text
}

// list converts each element of an attribute's value, which must be a list or a set with some.
func (b *body) list[Element any](name string, v cty.Value, convert func(cty.Value) (Element, error)) []Element {
	if !isSequence(v) {
		b.accept(name, wrongKind("a list", v))
		return nil
	}
	if v.LengthInt() == 0 {
		b.failEmpty(name)
		return nil
	}
	elements := make([]Element, 0, v.LengthInt())
	for _, v := range v.Elements() {
		element, err := convert(v)
		if !b.accept(name, err) {
			return nil
		}
		elements = append(elements, element)
	}
	return elements
}

// words reads a list of strings that cannot be empty.
func (b *body) words(name string) []string {
	v, ok := b.value(name)
	if !ok {
		return nil
	}
	return b.list(name, v, toWord)
}

func toWord(v cty.Value) (string, error) {
	text, err := toText(v)
	if err == nil && text == "" {
		err = errors.New("an element is empty")
	}
	return text, err
}

// settings reads a map of settings. It is nil only if the attribute is unset. A null is left out.
func (b *body) settings(name string) map[string]string {
	v, ok := b.value(name)
	if !ok {
		return nil
	}
	settings := map[string]string{}
	b.eachSetting(name, v, func(key, text string, _ bool) { settings[key] = text })
	return settings
}

// eachSetting calls f for the entries of a map that are not null, with their values as
// Kafka reads them: a list is joined with commas.
func (b *body) eachSetting(name string, m cty.Value, f func(key, text string, sensitive bool)) {
	hidden := m.IsMarked()
	m, _ = m.Unmark()
	if !m.IsKnown() {
		b.known(name, m)
		return
	}
	if !isMap(m) {
		b.accept(name, wrongKind("a map", m))
		return
	}
	for key, v := range m.Elements() {
		sensitive := hidden || v.ContainsMarked()
		if sensitive {
			v, _ = v.UnmarkDeep()
		}
		if !v.IsWhollyKnown() && clientconf.IsSecret(key.AsString()) {
			v = cty.StringVal("")
		}
		if v.IsNull() || !b.known(name, v) {
			continue
		}
		text, err := toSetting(v)
		if key.AsString() == "" {
			err = errors.New("a key is empty")
		} else if err != nil && !hidden {
			err = fmt.Errorf("at %s, %w", quote(key.AsString()), err)
		}
		if b.accept(name, err) {
			f(key.AsString(), text, sensitive)
		}
	}
}

func toSetting(v cty.Value) (string, error) {
	if !isSequence(v) {
		return toText(v)
	}
	var texts []string
	for _, element := range v.Elements() {
		text, err := toText(element)
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ","), nil
}
