package hcl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kplan/internal/clientconf"
	"kplan/internal/diag"
	"kplan/internal/words"
)

var (
	variableSchema = &schema{
		label:      requiredLabel,
		attributes: []string{"type", "default", "description", "sensitive"},
		blocks:     []string{"validation"},
	}
	validationSchema = &schema{attributes: []string{"condition", "error_message"}, required: []string{"condition", "error_message"}}
)

const variablePrefix = "KPLAN_VAR_"

// variable is a variable block.
type variable struct {
	name  string
	block *hclsyntax.Block
	// secret is set if messages must not show the value: it may be sensitive, or a credential is computed from it.
	secret bool
	// feedsLogin is set if an offline load may do without the value.
	feedsLogin bool

	// ty and defaults are set once the type has been read.
	ty       cty.Type
	defaults *typeexpr.Defaults
}

// givenValue is the value of an input of a module, an expression from a .kpvars file, or else text
// from a flag or the environment.
type givenValue struct {
	input *hclsyntax.Attribute
	value cty.Value
	expr  hclsyntax.Expression
	text  string
	// origin says where the value is from, as in "-var region".
	origin string
}

func (d *decoder) declareVariable(f *folder, block *hclsyntax.Block) {
	name := block.Labels[0]
	if first := f.variables[name]; first != nil {
		d.hideRange(block.Range()) // The first may be the only one that says it is sensitive.
		d.errorf(header(block), "Duplicate variable", "%s is also declared at %s. Remove one.", quote(name), d.pos(header(first.block)))
		return
	}
	if !hclsyntax.ValidIdentifier(name) {
		d.errorf(block.LabelRanges[0], "Invalid variable name", "A name starts with a letter or _, and goes on with letters, digits, _ and -.")
	}
	v := &variable{name: name, block: block, secret: clientconf.IsSecret(name)}
	if attr := block.Body.Attributes["sensitive"]; attr != nil {
		literal, ok := attr.Expr.(*hclsyntax.LiteralValueExpr)
		v.secret = v.secret || !ok || !literal.Val.RawEquals(cty.False)
	}
	f.variables[name] = v
	f.symbols = append(f.symbols, symbol{"var", name})
}

// assignInputs takes in the environment, the automatic files among the folder's, and the flags.
// It reports whether the files could be parsed.
func (s *scope) assignInputs(names []string) bool {
	for name := range s.variables {
		if text, set := s.env[variablePrefix+name]; set {
			s.given[name] = givenValue{text: text, origin: variablePrefix + name}
		}
	}
	var inputs []VarArg
	for _, name := range names {
		if hasSuffix(name, autoSuffix) {
			inputs = append(inputs, VarArg{File: name})
		}
	}
	for _, input := range append(inputs, s.Vars...) {
		if input.File == "" {
			s.assignFlag(input.Assignment)
			continue
		}
		files, ok := s.parseFiles([]string{s.env.path(s.dir, input.File)}, true)
		if !ok {
			return false
		}
		s.assignFile(files[0])
	}
	return true
}

// assignFlag takes in one -var. Its text is never repeated, as it may be a secret.
func (s *scope) assignFlag(assignment string) {
	name, text, ok := strings.Cut(assignment, "=")
	name = strings.TrimSpace(name)
	switch {
	case !ok || !hclsyntax.ValidIdentifier(name):
		s.add(diag.Errorf(diag.Pos{}, "Invalid -var", "A -var takes a variable's name, an equals sign and a value, as in -var region=eu."))
	case s.variables[name] == nil:
		s.add(diag.Errorf(diag.Pos{}, "Undeclared variable", "-var sets %s, which no variable block declares.%s", quote(name), s.nearVariables(name)))
	default:
		s.given[name] = givenValue{text: text, origin: "-var " + name}
	}
}

// assignFile takes in a .kpvars file. A name that is not declared is only a warning, because one
// file may serve several folders.
func (s *scope) assignFile(file *source) {
	for _, block := range file.body.Blocks {
		s.errorf(block.TypeRange, "Unsupported block", "A file of variables holds only lines such as region = \"eu\".")
	}
	for _, attr := range attributesInOrder(file.body) {
		if s.variables[attr.Name] != nil {
			s.given[attr.Name] = givenValue{expr: attr.Expr, origin: file.name}
		} else if len(s.diags) < maxErrors {
			s.add(diag.Warningf(s.pos(attr.NameRange), "Undeclared variable",
				"No variable block declares %s, so this value is not used.%s", quote(attr.Name), s.nearVariables(attr.Name)))
		}
	}
}

func (f *folder) nearVariables(name string) string {
	return words.DidYouMean(name, slices.Collect(maps.Keys(f.variables)))
}

// variableValue works out a variable's value. r is where references find it.
func (s *scope) variableValue(v *variable, r *resolution) (cty.Value, bool) {
	s.checkBlock(v.block, false)
	b := &body{scope: s, block: v.block}
	b.text("description")
	sensitive := b.flag("sensitive")
	if !s.readType(v) {
		return cty.NilVal, false
	}
	value, at, ok := s.untypedValue(v)
	if !ok {
		return cty.NilVal, false
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	typed, err := convertTo(value, v.ty)
	if err != nil {
		detail := fmt.Sprintf("The value of var.%s from %s does not fit the type %s", v.name, s.originOf(v), typeexpr.TypeString(v.ty))
		if !v.secret && !value.ContainsMarked() {
			detail += ": " + err.Error()
		}
		s.errorf(at, "Invalid value for variable", "%s.", detail)
		return cty.NilVal, false
	}
	// The conditions refer to the variable, so it must have its value before they run.
	r.done, r.ok, r.value = true, true, markIf(v.secret, typed)
	for _, validation := range b.children("validation") {
		ok = s.validate(v, validation) && ok
	}
	return markIf(sensitive, typed), ok && !b.failed
}

func (s *scope) originOf(v *variable) string { return cmp.Or(s.given[v.name].origin, "its default") }

func (s *scope) readType(v *variable) bool {
	attr := v.block.Body.Attributes["type"]
	if attr == nil {
		v.ty = cty.DynamicPseudoType
	}
	if v.ty != cty.NilType {
		return true
	}
	// typeexpr would evaluate the default in optional(type, default) without functions, such as ago.
	before := s.raised
	visit(attr.Expr, func(call *hclsyntax.FunctionCallExpr) {
		if call.Name != "optional" || len(call.Args) < 2 {
			return
		}
		if value, ok := s.evaluateAlone(call.Args[1]); ok {
			call.Args[1] = &hclsyntax.LiteralValueExpr{Val: value, SrcRange: call.Args[1].Range()}
		}
	})
	if s.raised > before {
		return false
	}
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(attr.Expr)
	s.addSyntax(diags)
	if !diags.HasErrors() {
		v.ty, v.defaults = ty, defaults
	}
	return !diags.HasErrors()
}

// untypedValue returns a variable's value before conversion, and where to blame it.
func (s *scope) untypedValue(v *variable) (value cty.Value, at hcl.Range, ok bool) {
	given, isGiven := s.given[v.name]
	switch fallback := v.block.Body.Attributes["default"]; {
	case given.input != nil:
		return given.value, given.input.Expr.Range(), true
	case given.expr != nil:
		value, ok = s.evaluateAlone(given.expr)
		return value, given.expr.Range(), ok
	case isGiven:
		value, ok = s.parseGiven(v, given)
		return value, header(v.block), ok
	case fallback != nil:
		value, ok = s.evaluate(fallback.Expr, nil)
		return value, fallback.Expr.Range(), ok
	case v.feedsLogin:
		s.missing.Add("var." + v.name)
		return cty.DynamicVal, header(v.block), true
	}
	s.errorf(header(v.block), "No value for variable",
		"var.%s has no default. Give it a value with -var %[1]s=..., a .kpvars file or %s%[1]s.", v.name, variablePrefix)
	return value, at, false
}

// parseGiven reads the text of a flag or an environment variable as the variable's type asks.
func (s *scope) parseGiven(v *variable, given givenValue) (cty.Value, bool) {
	bracketed := strings.IndexAny(strings.TrimSpace(given.text), "[{") == 0
	if v.ty.IsPrimitiveType() || v.ty == cty.DynamicPseudoType && (v.block.Body.Attributes["type"] == nil || !bracketed) {
		value, err := newString(given.text)
		if err != nil {
			s.errorf(header(v.block), "Invalid value for variable", "%s cannot be used: %s.", given.origin, err)
		}
		return value, err == nil
	}
	s.sources[given.origin] = &source{name: given.origin, text: given.text, secret: true}
	var expr hclsyntax.Expression
	diags := checkNesting(given.text, given.origin)
	if diags == nil {
		expr, diags = hclsyntax.ParseExpression([]byte(given.text), given.origin, hcl.InitialPos)
	}
	if diags.HasErrors() {
		s.addSyntax(diags)
		return cty.NilVal, false
	}
	return s.evaluateAlone(expr)
}

// evaluateAlone evaluates an expression that may call functions but refer to nothing.
func (s *scope) evaluateAlone(expr hclsyntax.Expression) (cty.Value, bool) {
	if references := expr.Variables(); len(references) > 0 {
		s.errorf(references[0].SourceRange(), "Reference not allowed", `This value cannot refer to anything. Text needs quotes, as in ["a", "b"].`)
		return cty.NilVal, false
	}
	return s.evaluate(expr, nil)
}

func (s *scope) validate(v *variable, validation *body) bool {
	condition, ok := validation.rawValue("condition")
	if !ok || !condition.IsKnown() {
		return ok
	}
	condition, _ = condition.UnmarkDeep()
	holds, err := toBool(condition)
	if !validation.accept("condition", err) || holds {
		return err == nil
	}
	message, ok := validation.rawValue("error_message")
	if !ok {
		return false
	}
	detail := withheld
	if !message.ContainsMarked() && message.IsKnown() {
		detail, err = toText(message)
	}
	at := validation.where("condition")
	if input := s.given[v.name].input; input != nil {
		at = input.Expr.Range()
	}
	if validation.accept("error_message", err) {
		s.errorf(at, "Invalid value for variable", "The value of var.%s from %s is refused: %s", v.name, s.originOf(v), strings.TrimSpace(detail))
	}
	return false
}
