package hcl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"kplan/internal/diag"
	"kplan/internal/lazy"
	"kplan/internal/lists"
	"kplan/internal/words"
)

const withheld = "The details are not shown, because they could reveal a secret."

// tooManyErrors is the panic that abandons a load at maxErrors.
type tooManyErrors struct{}

// reporter collects the diagnostics of one load.
type reporter struct {
	sources map[string]*source
	// instance is the for_each instance being decoded, if any.
	instance *instance

	diags diag.Diagnostics
	// errors counts the errors in diags, and raised also their repeats.
	errors, raised int
	seen           map[diag.Diagnostic]bool
	firstFor       map[finding]*instance
}

// finding is what the diagnostics for one mistake have in common across for_each instances.
type finding struct {
	pos     diag.Pos
	summary string
}

func newReporter() reporter {
	return reporter{sources: map[string]*source{}, seen: map[diag.Diagnostic]bool{}, firstFor: map[finding]*instance{}}
}

func (r *reporter) pos(at hcl.Range) diag.Pos {
	if s := r.sources[at.Filename]; s != nil {
		return s.pos(at)
	}
	return diag.Pos{}
}

func (r *reporter) hides(at hcl.Range) bool {
	s := r.sources[at.Filename]
	return s != nil && s.hides(at.Start.Line)
}

func (r *reporter) hideRange(at hcl.Range) {
	r.sources[at.Filename].hideLines(at.Start.Line, at.End.Line)
}

func (r *reporter) errorf(at hcl.Range, summary, detail string, args ...any) {
	r.add(diag.Errorf(r.pos(at), summary, detail, args...))
}

// quotingErrorf is errorf for a detail that repeats text from the line.
func (r *reporter) quotingErrorf(at hcl.Range, summary, detail string, args ...any) {
	if r.hides(at) {
		detail, args = withheld, nil
	}
	r.errorf(at, summary, detail, args...)
}

// add records diagnostics. Of the instances of a for_each, only the first reports a mistake.
func (r *reporter) add(diags ...diag.Diagnostic) {
	for _, d := range diags {
		if d.Severity == diag.Error {
			r.raised++
		}
		if r.instance != nil {
			f := finding{d.Pos, d.Summary}
			if first, found := r.firstFor[f]; found && first != r.instance {
				continue
			}
			r.firstFor[f] = r.instance
			d.Detail += fmt.Sprintf(" (First seen%s.)", r.instance)
		}
		if r.seen[d] {
			continue
		}
		r.seen[d] = true
		if d.Severity == diag.Error {
			if r.errors++; r.errors > maxErrors {
				panic(tooManyErrors{})
			}
		}
		r.diags = append(r.diags, d)
	}
}

var quotedText = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// addSyntax records the parser's errors. Where one is on a hidden line, the words that it quotes
// from that line are left out.
func (r *reporter) addSyntax(diags hcl.Diagnostics) {
	for _, d := range diags {
		detail := d.Detail
		if r.hides(*d.Subject) {
			line := r.sources[d.Subject.Filename].line(d.Subject.Start.Line)
			detail = quotedText().ReplaceAllStringFunc(detail, func(quoted string) string {
				if text, _ := strconv.Unquote(quoted); strings.Trim(text, `={}[]()",:`) != "" && strings.Contains(line, text) {
					return `"..."`
				}
				return quoted
			})
		}
		r.errorf(*d.Subject, d.Summary, "%s", detail)
	}
}

// collect runs a load, and returns its diagnostics in order of place.
func (r *reporter) collect(load func()) (diags diag.Diagnostics) {
	defer func() {
		slices.SortStableFunc(r.diags, func(a, b diag.Diagnostic) int {
			return cmp.Or(strings.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
		})
		for _, d := range r.diags {
			// The line may have turned out to hold a secret since.
			if s := r.sources[d.Pos.File]; s != nil && s.hides(d.Pos.Line) {
				d.Pos.Source = ""
			}
			diags = append(diags, d)
		}
		if cause := recover(); cause == (tooManyErrors{}) {
			diags = append(diags, diag.Errorf(diag.Pos{}, "Too many errors", "kplan stopped after %d. Fix these and run it again.", maxErrors))
		} else if cause != nil {
			panic(cause)
		}
	}()
	load()
	return nil
}

// maxQuoted is the longest value, in bytes, that a message repeats.
const maxQuoted = 256

func quote[Text ~string](text Text) string {
	if len(text) > maxQuoted {
		return strconv.Quote(string(text[:maxQuoted])) + "..."
	}
	return strconv.Quote(string(text))
}

// either lists choices as in `"a", "b" or "c"`.
func either[Text ~string](choices []Text) string {
	return words.Either(lists.Map(choices, quote))
}
