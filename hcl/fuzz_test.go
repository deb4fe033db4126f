package hcl

import (
	"strings"
	"testing"
	"unicode/utf8"

	"kplan/internal/desired"
	"kplan/internal/diag"
)

// loader returns a function that loads one text after another from the same folder.
func loader(f *testing.F) func(t *testing.T, text string) (*desired.Config, diag.Diagnostics) {
	dir := f.TempDir()
	return func(t *testing.T, text string) (*desired.Config, diag.Diagnostics) {
		if strings.Contains(text, "file") {
			t.Skip("it could read outside the folder")
		}
		files{"main.hcl": text}.writeTo(t, dir)
		config, diags := Load(Options{Dir: dir})
		if _, partial := LoadClusters(Options{Dir: dir}); partial.HasErrors() && !diags.HasErrors() {
			t.Fatalf("only LoadClusters fails: %v", partial)
		}
		return config, diags
	}
}

// FuzzLoad checks that nothing panics, and that formatting a valid file keeps its meaning.
func FuzzLoad(f *testing.F) {
	f.Add(everyBlockWithoutSecrets)
	for _, text := range invalidFixtures(f) {
		for _, s := range stanzas(text) {
			f.Add(s.text)
		}
	}
	load := loader(f)
	f.Fuzz(func(t *testing.T, text string) {
		want, diags := load(t, text)
		formatted, _ := Format("main.hcl", []byte(text))
		if !diags.HasErrors() {
			got, _ := load(t, string(formatted))
			wantEqual(t, want, got)
		}
	})
}

// FuzzExpression checks that nothing panics, and that an expression gives a value or an error.
func FuzzExpression(f *testing.F) {
	for _, table := range []map[string]string{expressions, failures} {
		for expr := range table {
			f.Add(expr)
			f.Add(strings.NewReplacer(`"a"`, "var.s", "1", "var.n").Replace(expr))
		}
	}
	load := loader(f)
	f.Fuzz(func(t *testing.T, expr string) {
		const variables = "variable \"s\" {\nsensitive = true\ndefault = \"hunter2\"\n}\nvariable \"n\" {\nsensitive = true\ndefault = 1\n}\n"
		config, diags := load(t, variables+expression("jsonencode("+expr+")"))
		id := config.Clusters[""].ID
		if id == "" && !diags.HasErrors() {
			t.Error("no value and no error")
		}
		if shown := id + diags.Error(); strings.Contains(shown, planted) && !strings.Contains(expr, planted) {
			t.Errorf("the secret shows in %s", shown)
		}
	})
}

func FuzzName(f *testing.F) {
	for _, name := range []string{"a.b c", `"\`, "$${%{", "e\u0301\r\n", "\xff"} {
		f.Add(name)
	}
	load := loader(f)
	f.Fuzz(func(t *testing.T, name string) {
		config, diags := load(t, string(WriteGroup(&desired.Group{Name: name, Assignor: name})))
		if !diags.HasErrors() {
			wantEqual(t, []string{name, name}, []string{config.Groups[0].Name, config.Groups[0].Assignor})
		} else if name != "" && len(name) <= maxNameBytes && utf8.ValidString(name) {
			t.Error(diags)
		}
	})
}

// FuzzTarget checks that a target that was read is written in a form that reads the same.
func FuzzTarget(f *testing.F) {
	for _, text := range []string{"latest", "42", "2027-01-02T14:05Z", `ago("2h")`, "shift(-1)", `same_as("a,\")", old)`} {
		f.Add(text)
	}
	load := loader(f)
	f.Fuzz(func(t *testing.T, text string) {
		config, diags := load(t, "group \"g\" {\nreset \"r\" { to = "+quoted(text)+" }\n}")
		if !diags.HasErrors() && utf8.ValidString(config.Groups[0].Resets[0].To.Source.Name) {
			again, _ := load(t, string(WriteGroup(config.Groups[0])))
			wantEqual(t, config, again)
		}
	})
}
