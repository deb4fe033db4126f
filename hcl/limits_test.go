package hcl

import (
	"fmt"
	"strings"
	"testing"
)

func TestLargeConfigurationsAreWithinTheLimits(t *testing.T) {
	for name, fleet := range fleets {
		t.Run(name, func(t *testing.T) {
			wantEqual(t, 10_000, len(mustLoad(t, Options{Dir: fleet(10_000).write(t)}).Groups))
		})
	}
	resets := loadText(t, `group "g" {
  reset "list" {
    partitions = range(10000)
    to         = "latest"
  }
  reset "map" { to = {`+repeatf(10_000, "%d = %d\n")+`} }
}`).Groups[0].Resets
	wantEqual(t, []int{10_000, 10_000}, []int{len(resets[0].Partitions), len(resets[1].To.Offsets)})
}

func TestErrorsAreCapped(t *testing.T) {
	_, diags := Load(Options{Dir: files{"main.hcl": repeatf(1000, "group \"g%d\" { max_skip = -%d }\n")}.write(t)})
	if len(diags) != maxErrors+1 || diags[maxErrors].Summary != "Too many errors" {
		t.Errorf("got %d diagnostics", len(diags))
	}
}

// doubling makes local.v60 from a seed, by a step that refers to the local before as @.
func doubling(seed, step, use string) string {
	step = strings.ReplaceAll(strings.ReplaceAll(step, "%", "%%"), "@", "local.v%[1]d")
	return "locals {\nv0 = " + seed + "\n" + repeatf(60, "v%[2]d = "+step+"\n") + "}\n" + expression(use)
}

func expression(expr string) string { return "cluster {\nid = " + expr + "\n}\n" }

func nested(open, middle, closing string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(closing, depth)
}

type runawayCase struct {
	name, want string
	text       func() string
}

func runawayCases() []runawayCase {
	const work, deep = "more work than kplan allows", "Nested too deeply"
	fixed := func(name, want, text string) runawayCase {
		return runawayCase{name, want, func() string { return text }}
	}
	expr := func(name, want, text string) runawayCase { return fixed(name, want, expression(text)) }
	nest := func(name, open, middle, closing string) runawayCase {
		return runawayCase{name, deep, func() string { return expression(nested(open, middle, closing, 50_000)) }}
	}
	const megabyte = `format("%1000000s", "")`
	return []runawayCase{
		{"file size", "limit of 16 MiB", func() string { return strings.Repeat(" ", MaxFileBytes+1) }},
		{"tokens", "words and punctuation marks in the files", func() string { return strings.Repeat(",", MaxFileBytes) }},
		{"tokens in a block", "Block too large", func() string { return expression("[" + strings.Repeat("1,", maxPieceTokens) + "]") }},
		{"most tokens", work, func() string {
			return expression("[for a in range(1e4) : range(a, 1e5)]") +
				strings.Repeat(expression("["+strings.Repeat("1,", maxPieceTokens/2-20)+"]"), maxTotalTokens/maxPieceTokens)
		}},
		{"garbage", "Too many errors", func() string { return strings.Repeat(strings.Repeat("@", maxPieceTokens-9)+"\n}\n", 3) }},
		{"digits", "Number too long", func() string { return expression(strings.Repeat("9", 10_000_000)) }},
		{"sigils", "String too long", func() string { return expression(`"` + strings.Repeat("aaaaaaaaaaaaaaaaaaaa$", 450_000) + `"`) }},
		{"heredoc lines", "String too long", func() string { return expression("<<E\n" + strings.Repeat("aaaaaaaaaaaaaaaaaaaa\n", 450_000) + "E") }},
		{"most heredocs", "Duplicate cluster", func() string {
			return strings.Repeat(expression("<<E\n"+strings.Repeat(strings.Repeat("a", 99)+"\n", maxStringParts)+"E"), 160)
		}},
		{"blocks", deep, func() string { return nested("a {\n", "", "}\n", 50_000) }},
		nest("parentheses", "(", "1", ")"),
		nest("lists", "[", "", "]"),
		nest("templates", `"${`, "1", `}"`),
		nest("unary", "!-", "1", ""),
		nest("conditionals", "true ? 1 : ", "1", ""),
		nest("sums", "1 + ", "1", ""),
		nest("splats", "", "[]", "[*].a"),
		{"directives", deep, func() string { return expression(`"` + nested("%{if true}", "", "%{endif}", 50_000) + `"`) }},
		{"chain in a for", deep, func() string { return expression("{\nfor x in [] : x => " + strings.Repeat("!\n", 50_000) + "true}") }},
		{"chain of locals", "levels deep", func() string {
			return "locals {\n" + repeatf(50_000, "v%d = local.v%d\n") + "v50000 = 1\n}\n"
		}},
		expr("json depth", "nested", `jsondecode(replace(`+megabyte+`, " ", "["))`),
		expr("yaml depth", "depth", `yamldecode(replace(`+megabyte+`, " ", "["))`),
		expr("yaml cycle", "nested", `yamldecode("&a [*a]")`),
		expr("yaml aliases", work, `yamldecode("a0: &a0 {a: 1}\n`+repeatf(40, `a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n`)+`")`),
		expr("yaml nodes", work, `yamldecode("[${replace(`+megabyte+`, " ", "a,")}]")`),
		expr("nested for", work, `[for a in range(1e4) : [for b in range(1e4) : { a = a, b = b }]]`),
		expr("nested sums", work, `[for a in range(1e4) : [for b in range(1e4) : a / (b + 1)]]`),
		expr("nested calls", work, `[for a in range(1e4) : [for b in range(1e4) : format("%d-%d", a, b)]]`),
		expr("nested failures", work, `[for a in range(1e4) : [for b in range(1e4) : can(a[b])]]`),
		expr("ranges", work, `[for a in range(1e4) : range(a, 1e6)]`),
		expr("sets", work, `[for a in range(1e4) : toset(range(a, 1e4))]`),
		expr("set of objects", work, `toset([for a in range(1e5) : { a = [a] }])`),
		expr("nested sets", work, `toset([for a in range(40) : toset([for b in range(40) : toset([for c in range(40) : [a, b, c]])])])`),
		expr("setproduct", work, `setproduct(range(1e4), range(1e4), range(1e4))`),
		expr("unification", work, `tolist([[for a in range(1e5) : a], []])`),
		expr("format width", work, `format("%999999999s", "")`),
		expr("format precision", work, `format("%.99999999f", 1 / 3)`),
		expr("format verbs", work, `format(replace(format("%9999s", ""), " ", "%[1]s"), `+megabyte+`)`),
		expr("format exponent", work, `format("%f", "1e99999999")`),
		expr("formatlist", work, `formatlist("%s%s", range(1e4), `+megabyte+`)`),
		expr("join", work, `join(`+megabyte+`, range(1e4))`),
		expr("indent", work, `indent(1e12, "a")`),
		expr("replace", work, `replace(`+megabyte+`, "", `+megabyte+`)`),
		expr("regex", work, `regexall(" *b| ", `+megabyte+`)`),
		expr("parseint", work, `parseint(replace(`+megabyte+`, " ", "99999"), 10)`),
		fixed("doubled string", work, doubling(`"x"`, `"${@}${@}"`, "1")),
		fixed("doubled tuple", work, doubling("1", "[@, @]", "local.v60 == local.v59")),
		fixed("doubled list", work, doubling("[1]", "concat(@, @)", "1")),
		fixed("doubled escapes", work, doubling(`"\""`, "jsonencode(@)", "1")),
		fixed("doubled digits", "too large", doubling("10", "@ * @", "1")),
		fixed("doubled type", work, doubling("1", "slice(tolist([{ a = @, b = @ }]), 0, 0)", "1")),
		fixed("default in a type", work, `variable "v" {
  type = object({ a = optional(any, `+func() string {
			loops := "[a, b, c, d, e, f, g, h, i]"
			for _, name := range "abcdefghi" {
				loops = fmt.Sprintf("[for %c in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] : %s]", name, loops)
			}
			return loops
		}()+`) })
}`),
		fixed("for_each", "blocks after for_each", `locals { keys = { for i in range(1000) : i => i } }
group "g" {
  for_each = local.keys
  reset "r" {
    for_each = local.keys
    to       = 1
  }
}`),
	}
}
