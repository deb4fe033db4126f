package hcl

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestFormat(t *testing.T) {
	const messy, tidy = "group \"g\"{\nprune=true\n    max_skip=1+2 # why\n}\n", "group \"g\" {\n  prune    = true\n  max_skip = 1 + 2 # why\n}\n"
	for src, want := range map[string]string{
		"":    "",
		messy: tidy,
		"\ufeff" + strings.ReplaceAll(messy, "\n", "\r\n"): "\ufeff" + strings.ReplaceAll(tidy, "\n", "\r\n"),
		strings.Repeat(messy, 500):                         strings.Repeat(tidy, 500),
	} {
		got, diags := Format("a.hcl", []byte(src))
		wantEqual(t, "", diags.Error())
		wantEqual(t, want, string(got))
	}
	got, diags := Format("a.kpvars", []byte("a = 1\nb = 'x'\n"))
	if wantError(t, diags, "a.kpvars:2"); got != nil || diags[0].Pos.Source != "" {
		t.Errorf("got %q, %#v", got, diags)
	}
}

func TestFiles(t *testing.T) {
	t.Chdir(files{"b.hcl": "", "a.kpvars": "", ".c.hcl": "", "d.txt": "", "a/e.hcl": "", ".git/f.hcl": "", "g.hcl/h.txt": ""}.write(t))
	for recursive, want := range map[bool][]string{false: {"a.kpvars", "b.hcl"}, true: {"a.kpvars", "b.hcl", filepath.Join("a", "e.hcl")}} {
		got, err := Files(".", recursive)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, want, got)
	}
	if _, err := Files("missing", false); err == nil {
		t.Error("no error for a missing folder")
	}
}
