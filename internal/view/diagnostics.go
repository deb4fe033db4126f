package view

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/words"
)

// alike is how many diagnostics with one summary are shown in full. A fleet may have thousands.
const alike = 20

// Diagnostics writes findings, each with its place and its line of source.
func (p *Printer) Diagnostics(all diag.Diagnostics) {
	counts := map[string]int{}
	var crowded []string
	for _, d := range all {
		if counts[d.Summary]++; counts[d.Summary] <= alike || p.Verbose {
			p.diagnostic(d)
		} else if counts[d.Summary] == alike+1 {
			crowded = append(crowded, d.Summary)
		}
	}
	for _, summary := range crowded {
		p.Line("... and %s more of %q; -verbose shows them all.", words.Number(counts[summary]-alike), summary)
		p.Line("")
	}
}

func (p *Printer) diagnostic(d diag.Diagnostic) {
	label, s := "Error", dangerStyle
	if d.Drift {
		label, s = "Warning (drift)", changeStyle
	} else if d.Severity == diag.Warning {
		label, s = "Warning", changeStyle
	}
	about := ""
	if d.Address != "" {
		about = " (group " + d.Address + ")"
	}
	p.styled(s, "%s: %s%s", label, d.Summary, about)
	if d.Pos.File != "" {
		p.Line("  on %s", d.Pos)
	}
	if d.Pos.Source != "" {
		p.source(d.Pos)
	}
	p.Line("  %s", d.Detail)
	p.Line("")
}

// source shows the line, or the part of a long one around the place, with the place underlined.
func (p *Printer) source(pos diag.Pos) {
	const before, widest = 60, 160
	text := []rune(strings.ReplaceAll(strings.TrimRight(pos.Source, "\r\n"), "\t", " "))
	column := min(max(pos.Column-1, 0), len(text))
	if len(text) > widest {
		from := max(0, column-before)
		text, column = text[from:min(len(text), from+widest)], column-from
	}
	gutter := fmt.Sprintf("  %4d | ", pos.Line)
	p.Line("%s%s", gutter, string(text))
	if pos.Column > 0 {
		lead := utf8.RuneCountInString(Safe(string(text[:column])))
		p.Line("%*s| %*s%s", len(gutter)-2, "", lead, "", strings.Repeat("^", max(1, min(pos.Width, len(text)-column))))
	}
}

// Error writes any error: diagnostics in full, and others as a sentence.
func (p *Printer) Error(err error) {
	if diags, ok := errors.AsType[diag.Diagnostics](err); ok {
		p.Diagnostics(diags)
		return
	}
	p.w.WriteString(p.paint(dangerStyle, "Error:") + " " + Safe(AsDiagnostics(err)[0].Detail) + "\n")
}

// AsDiagnostics returns the findings in an error, or else one that holds its text.
func AsDiagnostics(err error) diag.Diagnostics {
	if diags, ok := errors.AsType[diag.Diagnostics](err); ok {
		return diags
	}
	return diag.Diagnostics{diag.Errorf(diag.Pos{}, "The command failed", "%s", sentence(strings.ReplaceAll(err.Error(), "\n", "; ")))}
}

func sentence(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); text == "" || unicode.Is(unicode.Sentence_Terminal, last) {
		return text
	}
	return text + "."
}

type jsonDiagnostic struct {
	Code diag.Code `json:"code"`
	diag.Diagnostic
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func jsonDiagnostics(all diag.Diagnostics) []jsonDiagnostic {
	return lists.Map(all, func(d diag.Diagnostic) jsonDiagnostic {
		return jsonDiagnostic{d.Code(), d, d.Pos.File, d.Pos.Line, d.Pos.Column}
	})
}

// ValidateJSON writes the result of validate.
func ValidateJSON(w io.Writer, all diag.Diagnostics) error {
	errs, warnings := all.Split()
	return writeJSON(w, struct {
		document
		Valid       bool             `json:"valid"`
		Errors      int              `json:"error_count"`
		Warnings    int              `json:"warning_count"`
		Diagnostics []jsonDiagnostic `json:"diagnostics"`
	}{version1, len(errs) == 0, len(errs), len(warnings), jsonDiagnostics(all)})
}
