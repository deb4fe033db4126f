package hcl

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty/function"

	"kplan/internal/diag"
	"kplan/internal/sets"
)

// expressions maps each expression to its value in JSON.
var expressions = map[string]string{
	`1 + 2 * 3 - -1`: `8`, `[7 / 2, 7 % 2, "2" * 2]`: `[3.5,1,4]`,
	`[1 < 2, 1 == "1", [1] != [2], null == null, !true]`: `[true,false,true,true,false]`,
	`[false && [][0], true || [][0], true && false]`:     `[false,true,false]`,
	`true ? 1 : [][0]`:                                                                                                    `1`,
	`"a${1}%{if true}b%{else}c%{endif}$${x}"`:                                                                             `"a1b${x}"`,
	`"%{for i, x in ["a", "b"]}${i}${x} %{endfor}"`:                                                                       `"0a 1b "`,
	`{ a = 1, "b" = 2, (upper("c")) = 3, 4 = null }`:                                                                      `{"4":null,"C":3,"a":1,"b":2}`,
	`[for k, v in { b = 1, a = 2, c = 3 } : k if v < 3]`:                                                                  `["a","b"]`,
	`{ for x in ["a", "bb", "c"] : length(x) => x... }`:                                                                   `{"1":["a","c"],"2":["bb"]}`,
	`[for x in [1, 2] : [for y in [3, 4] : [x * 10, y]]]`:                                                                 `[[[10,3],[10,4]],[[20,3],[20,4]]]`,
	`[for x in [1, 2] : [for x in [x, 5] : x]]`:                                                                           `[[1,5],[2,5]]`,
	`[for x in [[1], [2]] : contains(x, 1)]`:                                                                              `[true,false]`,
	`[for local in [{ a = 1 }] : local.a]`:                                                                                `[1]`,
	`[[{ a = [1] }, { a = [2] }][*].a[0], null[*], 1[*]]`:                                                                 `[[1,2],[],[1]]`,
	`[{ a = [5] }.a.0, [1, 2]["1"], tomap({ a = 1 }).a]`:                                                                  `[5,2,1]`,
	`[(true ? 1 : "a") == "1", coalesce(1, "a"), lookup(tomap({ a = "x" }), "b", 1)]`:                                     `[true,"1","1"]`,
	`[concat(tolist([1]), tolist(["a"])), contains([tolist([1])], [1])]`:                                                  `[["1","a"],false]`,
	`[tolist([{ a = 1 }])[*].a == tolist([1]), range(0, 1, 0.5), setproduct(toset(["a"]), ["b"]) == toset([["a", "b"]])]`: `[true,[0,0.5],true]`,
	`[ago("2h"), "at ${shift(-1)}", ago("2h") == ago("2h"), distinct([past(1), past(1)]), same_as("a", "b")]`:             `["ago(\"2h\")","at shift(\"-1\")",true,["past(\"1\")"],"same_as(\"a\", \"b\")"]`,
	`max([1, 3, 2]...)`: `3`,

	`[env("SET"), env("UNSET", "x"), env("UNSET", null), file("note.txt")]`:          `["yes","x",null,"a\nb"]`,
	`[base64decode("aGk="), csvdecode("a,b\n1,2")]`:                                  `["hi",[{"a":"1","b":"2"}]]`,
	`jsondecode("{\"a\": [9007199254740993, 1.5, true, null, \"x\"]}")`:              `{"a":[9007199254740993,1.5,true,null,"x"]}`,
	`yamldecode("a: &a {x: 010, z: no}\nb: {<<: *a, x: 0x10, 3: '2027-01-02'}")`:     `{"a":{"x":10,"z":false},"b":{"3":"2027-01-02","x":16,"z":false}}`,
	`yamldecode("[2027-01-02T14:05:00+01:00, '2027-01-02T14:05:00.5Z', {'no': 1}]")`: `["2027-01-02T14:05:00+01:00","2027-01-02T14:05:00.5Z",{"no":1}]`,
	`[yamldecode(""), yamldecode("[~, True, 1.5]")]`:                                 `[null,[null,true,1.5]]`,

	`[chomp("a\n"), indent(2, "a\nb"), lower("A"), title("a b"), strrev("ab"), substr("abc", 1, 1)]`: `["a","a\n  b","a","A B","ba","b"]`,
	`[trim("-a-", "-"), trimprefix("ab", "a"), trimsuffix("ab", "b"), trimspace(" a ")]`:             `["a","b","a","a"]`,
	`[startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "b")]`:                           `[true,false,true]`,
	`[format("%s-%03d", "a", 7), formatlist("%s.%s", ["a", "b"], "in")]`:                             `["a-007",["a.in","b.in"]]`,
	`[join("-", split(",", "a,b")), replace("a.b", ".", "-"), replace("a1", "/(\\d)/", "[$1]")]`:     `["a-b","a-b","a[1]"]`,
	`[regex("\\d+", "a12"), regexall("\\d", "a12")]`:                                                 `["12",["1","2"]]`,

	`[alltrue([true, false]), anytrue([true, false]), sum([1, "2"]), one([]), one(["a"])]`:                              `[false,true,3,null,"a"]`,
	`[chunklist([1, 2, 3], 2), coalesce(null, "", "a"), coalescelist([], [1]), compact(["", "a"])]`:                     `[[[1,2],[3]],"a",[1],["a"]]`,
	`[concat([1], ["a"], []), distinct([2, 1, 2.0]), distinct([]), flatten([[1], [[2]]])]`:                              `[[1,"a"],[2,1],[],[1,2]]`,
	`[contains(["1"], 1), contains([{ a = 2 }], { a = 4 / 2 }), contains([0], 0 * -1), index(["a", "b", "b"], "b")]`:    `[false,true,true,1]`,
	`[element([1, 2], 2), element([1, 2], -1), length("é"), length({ a = 1 }), length(toset([1, 1]))]`:                  `[1,2,1,1,1]`,
	`[keys({ b = 1, a = 2 }), values({ b = 1, a = 2 }), zipmap(["a"], [1]), merge({ a = 1 }, null, { a = 2 })]`:         `[["a","b"],[2,1],{"a":1},{"a":2}]`,
	`[lookup({ a = 1 }, "a"), lookup({ a = 1 }, "b", null), reverse([1, 2]), slice([1, 2, 3], 1, 2), sort(["b", "a"])]`: `[1,null,[2,1],[2],["a","b"]]`,
	`[range(3), range(1, 6, 2), range(2, 0), range(0), length(range(10000))]`:                                           `[[0,1,2],[1,3,5],[2,1],[],10000]`,
	`[setunion(["a"], ["b"]), setintersection(["a", "b"], ["b"]), setsubtract(["a", "b"], ["b"]), setunion([], ["a"])]`: `[["a","b"],["b"],["a"],["a"]]`,
	`[setproduct(["a", "b"], [1, 2]), setproduct([], [1])]`:                                                             `[[["a",1],["a",2],["b",1],["b",2]],[]]`,
	`[abs(-1), ceil(1.2), floor(1.8), min(1, 2), parseint("ff", 16), pow(2, 10)]`:                                       `[1,2,1,1,255,1024]`,
	`formatdate("YYYY-MM-DD", timeadd("2027-01-02T23:00:00Z", "2h"))`:                                                   `"2027-01-03"`,
	`[try({}.a, [][0], 3), can({}.a), can(1)]`:                                                                          `[3,false,true]`,
	`[tobool("true"), tonumber("1e3"), tostring(1.5), tolist([1, "a", null]), toset(["b", "a"]), tostring(null)]`:       `[true,1000,"1.5",["1","a",null],["a","b"],null]`,
}

// failures maps each expression to a part of its error.
var failures = map[string]string{
	`0 / 0`:                        "can't divide zero by zero",
	`1 + "a"`:                      "a number is required",
	`"a${null}"`:                   "The expression result is null",
	`null ? 1 : 2`:                 "Null condition",
	`true ? 1 : []`:                "must have consistent types",
	`[1][1]`:                       "Invalid index",
	`toset(["a"])[0]`:              "Elements of a set",
	`[for x in 1 : x]`:             "non-iterable",
	`{ for x in [1, 1] : x => x }`: `Two different items produced the key "1"`,
	`{ a = 1, b = 2, a = 3 }`:      `The key "a" is given twice`,
	`[for k in ["a"] : { (k) = 1, a = { b = 2 } }]`:        `The key "a" is given twice`,
	`{ a = 1, b = { c = 1, "c" = 2 } }`:                    `The key "c" is given twice`,
	`[for row in csvdecode("name;topic\na;b") : row.name]`: `Its keys are "name;topic".`,
	`upper(null)`:                       "must not be null",
	`max(1...)`:                         "Invalid expanding argument",
	`env("UNSET")`:                      `"UNSET" is not set`,
	`env("A", "b", "c")`:                "at most 2 arguments",
	`file("missing")`:                   "cannot read",
	`jsondecode("{\n\"a\": }")`:         "line 2",
	`jsondecode("")`:                    "line 1",
	`jsondecode("{\"a\":1,\"a\":2}")`:   `"a" was already defined`,
	`yamldecode("a: 1\na: 2")`:          `"a" is given twice`,
	`yamldecode("a: 1\n---\nb: 2")`:     "extra content",
	`yamldecode("a: 1\n b: [")`:         "line 2",
	`tolist([1, []])`:                   "the same type",
	`range(1, 5, -1)`:                   "the step does not lead",
	`range(1000001)`:                    "limit of 1000000",
	`element([], 0)`:                    "an empty list",
	`index([1], 2)`:                     "not in the list",
	`lookup({ abc = 1 }, "abd")`:        `no key "abd"`,
	`lookup(tomap({ a = 1 }), "a", [])`: "the default must have the type",
	`one([1, 2])`:                       "more than one",
	`sum([])`:                           "the list is empty",
	`regex("(", "a")`:                   "invalid regexp",
	`try([][0], upper([]))`:             "string required",

	// Each of these would give a reset another name or target than its text says.
	`yamldecode("no: 1")`:                             "no would be read as false",
	`yamldecode("1.10: 1")`:                           "1.10 would be read as 1.1",
	`yamldecode("2027-01-02: latest")`:                "would be read as 2027-01-02T00:00:00Z",
	`yamldecode("to: 2027-01-02 14:05:00")`:           "put it in quotes",
	`yamldecode("to: 2027-01-02T14:05:00.5Z")`:        "would be read as 2027-01-02T14:05:00Z",
	`yamldecode("a: &a {to: 1}\nb: {to: 2, <<: *a}")`: `line 2: << would override the key "to"`,
	`yamldecode("{<<: [{to: 1}, {to: 2}]}")`:          `<< would override the key "to"`,
}

func everyFunction() map[string]function.Function {
	all := new(decoder).functionsOf(&folder{}).Functions
	maps.Copy(all, pureFunctions().Functions)
	return all
}

func evaluate(t *testing.T, expr string) (string, diag.Diagnostics) {
	t.Helper()
	dir := files{"main.hcl": "cluster { id = jsonencode(" + expr + ") }", "note.txt": "\ufeffa\r\nb"}.write(t)
	config, diags := Load(Options{Dir: dir, Environ: []string{"SET=yes"}})
	return config.Clusters[""].ID, diags
}

func TestExpressions(t *testing.T) {
	for expr, want := range expressions {
		if got, diags := evaluate(t, expr); got != want || diags != nil {
			t.Errorf("%s\n got %s %v\nwant %s", expr, got, diags, want)
		}
	}
	for expr, want := range failures {
		if _, diags := evaluate(t, expr); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", expr, diags, want)
		}
	}
}

// The examples of the manual load, and it names every function, block and attribute.
func TestManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	modules, err := filepath.Abs("../examples/company/modules")
	if err != nil {
		t.Fatal(err)
	}
	for _, rest := range strings.Split(string(manual), "```hcl\n")[1:] {
		example, _, _ := strings.Cut(rest, "```")
		formatted, _ := Format("example.hcl", []byte(example))
		wantEqual(t, example, string(formatted))
		example = strings.ReplaceAll(example, "../../modules", filepath.ToSlash(modules))
		wantEqual(t, 1, len(loadText(t, example).Groups))
	}
	names := sets.SortedKeys(everyFunction())
	for _, s := range schemas {
		names = append(append(names, s.attributes...), s.blocks...)
	}
	for _, name := range names {
		if !containsAny(string(manual), "`"+name+"`", "`"+name+"(") {
			t.Errorf("docs/language.md does not mention %s", name)
		}
	}
}
