package hcl

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var oddities = []string{
	`null`, `tostring(null)`, `true`, `0`, `-1`, `1.5`, `1e30`, `""`, `"%s%d"`, `[]`, `[null]`, `[1, "a"]`, `[[], {}]`, `{}`, `{ a = null }`,
	`toset([])`, `toset([null])`, `toset(["a", null])`, `tolist([null])`, `tolist([])`, `tomap({})`, `toset([{ a = 1 }])`, `var.none`,
	`var.s`, `[var.s]`, `{ a = var.s }`, `{ (var.s) = 1 }`, `toset([var.s])`, `split(",", var.s)`, `var.null`, `ago("2h")`, `[ago("2h"), 1]`,
}

const oddVariables = `
variable "none" {
  type    = list(string)
  default = null
}
variable "s" {
  sensitive = true
  default   = "hunter2"
}
variable "null" {
  sensitive = true
  default   = null
}
`

// tryOddities loads a block, with each @ replaced by odd values, in many seeded combinations. The
// load may fail, but it must not panic or let the sensitive value out.
func tryOddities(t *testing.T, dir, block string) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, uint64(len(block))))
	var text strings.Builder
	for i := range 2 * len(oddities) {
		instance := strings.Replace(strings.ReplaceAll(block, "#", fmt.Sprint(i)), "@", oddities[i%len(oddities)], 1)
		for strings.Contains(instance, "@") {
			instance = strings.Replace(instance, "@", oddities[random.IntN(len(oddities))], 1)
		}
		text.WriteString(instance + "\n")
	}
	files{"main.hcl": oddVariables + text.String()}.writeTo(t, dir)
	config, diags := Load(Options{Dir: dir})
	shown := diags.Error()
	for _, g := range config.Groups {
		shown += string(writeWhole(g))
	}
	if i := strings.Index(strings.ToLower(shown), planted); i >= 0 {
		t.Errorf("%s shows the secret: %s", block, shown[max(0, i-200):i])
	}
}

func TestOddValues(t *testing.T) {
	dir := t.TempDir()
	exprs := []string{
		`@ == @`, `@ % @`, `-@`, `@ && @`, `@ ? @ : @`, `(@)[@]`, `(@).a`, `(@)[*].a`, `{ (@) = @ }`, `"a${@}"`, `"%{for x in @}${x}%{endfor}"`,
		`[for k, v in @ : k if @]`, `{ for k, v in @ : v => k... }`, `max(@ ...)`, `tolist([@, @])`, `toset([@, @])`, `tomap({ a = @, b = @ })`,
	}
	for name, f := range everyFunction() {
		exprs = append(exprs, name+"("+strings.Repeat("@, ", len(f.Params()))+")")
		if f.VarParam() != nil {
			exprs = append(exprs, name+"("+strings.Repeat("@, ", len(f.Params())+1)+")", name+"("+strings.Repeat("@, ", len(f.Params())+2)+")")
		}
	}
	for _, expr := range exprs {
		tryOddities(t, dir, `group "g#" { assignor = jsonencode(`+expr+`) }`)
	}
	for blockType, s := range schemas {
		for _, attribute := range s.attributes {
			block := blockType + ` "b#" {` + "\n" + attribute + " = @\n}"
			if s.label == noLabel {
				block = strings.Replace(block, `"b#"`, "", 1)
			}
			if parents := homesOf(blockType); len(parents) > 0 {
				block = parents[0] + " \"p#\" {\n" + block + "\n}"
			}
			tryOddities(t, dir, block)
		}
	}
	for _, ty := range []string{"set(any)", "map(list(any))", "tuple([any, string])", "object({ a = optional(any, [1]) })"} {
		tryOddities(t, dir, "variable \"v#\" {\ntype = "+ty+"\ndefault = @\n}")
		tryOddities(t, dir, "variable \"v#\" {\ntype = list("+ty+")\ndefault = [@, @]\n}")
	}
}
