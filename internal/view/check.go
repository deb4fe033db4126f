package view

import (
	"fmt"
	"io"

	"kplan/internal/lists"
	"kplan/internal/words"
	"kplan/plan"
)

// Check writes the findings, and what could not be verified.
func (p *Printer) Check(c *plan.Checked) {
	p.clusters(c.Clusters)
	p.Diagnostics(c.Findings)
	p.unverified(c.Unverified)
	switch {
	case len(c.Errors) > 0:
		p.styled(dangerStyle, "The check is incomplete: %s, and %s.", words.Count(len(c.Errors), "error"), words.Count(len(c.Findings), "finding"))
	case len(c.Findings) > 0:
		p.Line("%s in %s.", words.Count(len(c.Findings), "finding"), words.Count(c.Groups, "group"))
	default:
		p.Line("No drift in %s.", words.Count(c.Groups, "group"))
	}
}

// CheckJSON writes the result of check.
func CheckJSON(w io.Writer, c *plan.Checked) error {
	return writeJSON(w, struct {
		document
		OK         bool              `json:"ok"`
		Findings   []jsonDiagnostic  `json:"findings"`
		Warnings   []jsonDiagnostic  `json:"warnings"`
		Unverified []plan.Unverified `json:"unverified"`
		Errors     []jsonDiagnostic  `json:"errors,omitempty"`
		Clusters   []plan.Reached    `json:"clusters"`
	}{
		version1, len(c.Findings)+len(c.Errors) == 0, jsonDiagnostics(c.Findings), jsonDiagnostics(c.Warnings),
		append([]plan.Unverified{}, c.Unverified...), jsonDiagnostics(c.Errors), append([]plan.Reached{}, c.Clusters...),
	})
}

// unverified writes a line for each kind of thing that could not be checked.
func (p *Printer) unverified(all []plan.Unverified) {
	for _, line := range unverifiedLines(all) {
		p.Line("%s", line)
	}
	if len(all) > 0 {
		p.Line("")
	}
}

func unverifiedLines(all []plan.Unverified) (lines []string) {
	for _, alike := range lists.GroupBy(all, func(u plan.Unverified) [2]string { return [2]string{u.What, u.Why} }) {
		addresses := lists.Map(alike, func(u plan.Unverified) string { return u.Address })
		lines = append(lines, fmt.Sprintf("Unverified, as %s: the %s of %s.", alike[0].Why, alike[0].What, words.Some(addresses)))
	}
	return lines
}
