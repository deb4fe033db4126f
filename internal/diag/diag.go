// Package diag is a finding with its place in a file. Errorf and Warningf make one.
package diag

import (
	"fmt"
	"slices"
	"strings"

	"kplan/internal/lists"
)

// Pos is a place in an input file. The zero Pos is no place: the input came from flags.
type Pos struct {
	File string
	// Line and Column count from 1. Column counts characters, and is 0 when the whole line is meant.
	Line, Column int
	// Width is how many characters of the line are meant.
	Width int
	// Source is the text of the line. It is empty where the line may hold a secret.
	Source string
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Severity says whether a diagnostic stops the command.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding. Summary is a short constant phrase, from which the code is made; Detail
// gives the fault, the reason and the fix in full sentences.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail"`
	// Address is the group or reset that the finding is about, if any.
	Address string `json:"address,omitempty"`
	// Drift marks an expectation that does not hold, which fails `kplan check`.
	Drift bool `json:"drift,omitempty"`
	Pos   Pos  `json:"-"`
}

// Errorf builds an error diagnostic.
func Errorf(pos Pos, summary, detail string, args ...any) Diagnostic {
	return Diagnostic{Severity: Error, Summary: summary, Detail: fmt.Sprintf(detail, args...), Pos: pos}
}

// Warningf builds a warning diagnostic.
func Warningf(pos Pos, summary, detail string, args ...any) Diagnostic {
	return Diagnostic{Severity: Warning, Summary: summary, Detail: fmt.Sprintf(detail, args...), Pos: pos}
}

// About returns the finding with the address of a group or a reset.
func (d Diagnostic) About(address string) Diagnostic {
	d.Address = address
	return d
}

// Diagnostics is a list of findings, reported all at once. Use Err to return it as an error.
type Diagnostics []Diagnostic

// HasErrors reports whether any finding is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Split separates the errors from the warnings.
func (ds Diagnostics) Split() (errs, warnings Diagnostics) {
	return lists.Split(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns the list if it holds an error, and nil otherwise.
func (ds Diagnostics) Err() error {
	if ds.HasErrors() {
		return ds
	}
	return nil
}

func (ds Diagnostics) Error() string {
	var lines []string
	for _, d := range ds {
		if d.Severity != Error {
			continue
		}
		line := d.Summary + ": " + d.Detail
		if d.Pos.File != "" {
			line = d.Pos.String() + ": " + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
