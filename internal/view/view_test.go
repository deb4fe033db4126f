package view

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"kplan/internal/diag"
	"kplan/plan"
)

var oddNames = []string{"plain", "a b", `it's "x"`, "$(id) `id` ${HOME}", "\x1b[2J\r\nPlan: 0", "\u202eevil", "``` <img src=x> @team", `back\slash`, "é\tü'", "-", "*"}

func TestShellWordsStayText(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	for _, name := range oddNames {
		got, err := exec.CommandContext(t.Context(), bash, "-c", "printf %s "+ShellWord(name)).Output()
		if err != nil || string(got) != name {
			t.Errorf("%q came back as %q, %v", name, got, err)
		}
	}
}

// planOf skips on a running group of each name, with a warning about each.
func planOf(names ...string) *plan.Plan {
	p := &plan.Plan{}
	for _, name := range names {
		changes := []plan.Change{{Topic: "t", Before: 1, After: 5}}
		p.Groups = append(p.Groups, &plan.Group{
			Name: name, Members: 1, Method: plan.HandOver, Assignor: name,
			Moves: []plan.Move{{Cause: plan.CauseReset, Name: name, Reason: name, Changes: changes}},
		})
		p.Warnings = append(p.Warnings, diag.Diagnostic{Severity: diag.Warning, Summary: "Odd", Detail: name, Address: name, Pos: diag.Pos{File: name, Line: 1, Column: 2, Source: name}})
	}
	return p
}

func TestNamesCannotActOnATerminal(t *testing.T) {
	var out strings.Builder
	p := NewPrinter(&out, false)
	p.Plan(planOf(oddNames...))
	if err := p.Flush(); err != nil || strings.ContainsAny(out.String(), "\x1b\r\t\u202e") || strings.Count(out.String(), "\nPlan:") != 1 {
		t.Errorf("got %v:\n%s", err, &out)
	}
}

func TestMarkdownKeepsNamesInCodeAndFitsAComment(t *testing.T) {
	var huge []string
	for i := range 2000 {
		huge = append(huge, fmt.Sprint(i, strings.Repeat("\x00`", 3000)))
	}
	for _, names := range [][]string{oddNames, huge} {
		var out strings.Builder
		if err := PlanMarkdown(&out, planOf(names...), planOf(names...).Warnings, true); err != nil || out.Len() >= 65_000 {
			t.Fatalf("%d bytes, %v", out.Len(), err)
		}
		head, detail, _ := strings.Cut(out.String(), "```diff\n")
		for line := range strings.Lines(head) {
			item, isItem := strings.CutPrefix(line, "- ")
			fence := item[:len(item)-len(strings.TrimLeft(item, "`"))]
			if isItem && !strings.HasPrefix(item, "and ") && (fence == "" || strings.Count(item, fence) != 2) {
				t.Errorf("a name escapes its code span in %q", line)
			}
		}
		if strings.Count("\n"+detail, "\n```") != 1 {
			t.Errorf("a name closes the fence:\n%s", detail)
		}
	}
}

func TestBothTableLayoutsAgree(t *testing.T) {
	header, rows, right := []string{"TOPIC", "N", "NOTE"}, [][]string{{"orders.retry", "1,000", ""}, {"é", "7", "a b"}}, []bool{false, true, false}
	trim := func(text string) (lines []string) {
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimRight(line, " \n"))
		}
		return lines
	}
	if exact, quick := trim(layOutExactly(header, rows, right)), trim(layOutQuickly(header, rows, right)); strings.Join(exact, "\n") != strings.Join(quick, "\n") {
		t.Errorf("%q\n%q", exact, quick)
	}
}

func TestLossesAreRed(t *testing.T) {
	var out strings.Builder
	p := NewPrinter(&out, true)
	p.Plan(planOf("billing"))
	if err := p.Flush(); err != nil || !strings.Contains(out.String(), "\x1b[1;31m!   4 offsets will never be read.") {
		t.Errorf("got %v: %q", err, &out)
	}
}
