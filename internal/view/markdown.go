package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/words"
	"kplan/plan"
)

const (
	// markdownBytes keeps a plan within a pull request comment, which holds 65,536 characters.
	markdownBytes = 64_000
	// Each list of things to notice has so many items, of so many bytes, at most, so that all the lists fit.
	noticeItems, noticeBytes = 10, 500
)

// PlanMarkdown writes a plan for a pull request, with its errors if it failed. What a reviewer must
// notice comes first, and the detail is cut short if it does not fit.
func PlanMarkdown(w io.Writer, p *plan.Plan, errs diag.Diagnostics, verbose bool) error {
	groups := p.Changed()
	summary := plan.Summarize(groups...)
	var b strings.Builder
	switch {
	case len(errs) > 0:
		fmt.Fprintf(&b, "### kplan: The plan has %s, and cannot be applied.\n", words.Count(len(errs), "error"))
	case len(groups) == 0:
		b.WriteString("### kplan: No changes.\n")
	default:
		fmt.Fprintf(&b, "### kplan: %s\n", totals(summary))
	}
	clusters := lists.Map(p.Reached, func(c plan.Reached) string { return code("Cluster " + clusterName(c)) })
	var unverified []string
	if verbose {
		unverified = lists.Map(unverifiedLines(p.Unverified), code)
	}
	sections := slices.Concat(
		[]notice{{"Planned against", clusters}, {"Errors", findings(errs)}},
		notices(groups),
		[]notice{{"Warnings", findings(p.Warnings)}, {"Unverified", unverified}},
	)
	for _, section := range sections {
		if len(section.items) == 0 {
			continue
		}
		fmt.Fprintf(&b, "\n**%s**\n\n", section.title)
		for _, item := range section.items[:min(len(section.items), noticeItems)] {
			fmt.Fprintf(&b, "- %s\n", item)
		}
		if more := len(section.items) - noticeItems; more > 0 {
			fmt.Fprintf(&b, "- and %s more\n", words.Number(more))
		}
	}
	if len(groups) > 0 {
		writeDetail(&b, groups, summary.Partitions > largePlan)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

type notice struct {
	title string
	items []string
}

func notices(groups []*plan.Group) []notice {
	summaries := make(map[*plan.Group]plan.Summary, len(groups))
	for _, g := range groups {
		summaries[g] = plan.Summarize(g)
	}
	var skips, deleted, removals, running, created, limits, owners []string
	for _, g := range slices.SortedStableFunc(slices.Values(groups), func(a, b *plan.Group) int { return cmp.Compare(summaries[b].Skip, summaries[a].Skip) }) {
		s, name := summaries[g], code(g.Address())
		if s.Skip > 0 {
			skips = append(skips, fmt.Sprintf("%s skips %s", name, words.Count(s.Skip, "offset")))
		}
		if s.Behind > 0 {
			skips = append(skips, fmt.Sprintf("%s starts with %s behind it", name, words.Count(s.Behind, "offset")))
		}
		for _, m := range g.Moves {
			if m.Cause == plan.CauseTakeOver {
				owners = append(owners, code(fmt.Sprintf("%s: from %s to %s", g.Address(), g.Owner, cmp.Or(m.To, "nobody"))))
			}
		}
		if g.Deletes() {
			deleted = append(deleted, fmt.Sprintf("%s is deleted, with %s", name, words.Count(s.Removed, "commit")))
		} else if s.Removed > 0 {
			removals = append(removals, fmt.Sprintf("%s loses %s", name, words.Count(s.Removed, "commit")))
		}
		if g.Running() && g.Method == plan.HandOver {
			running = append(running, fmt.Sprintf("%s (%s) is joined, and pauses for a few seconds", name, words.Count(g.Members, "member")))
		} else if g.Method == plan.AfterWait {
			running = append(running, fmt.Sprintf("%s (%s) must be stopped; apply waits for that", name, words.Count(g.Members, "member")))
		}
		for _, line := range overrides(g) {
			limits = append(limits, code(g.Address()+": "+line))
		}
		if g.Creates() {
			created = append(created, name)
		}
	}
	return []notice{
		{"Skips: these records will never be read", skips}, {"Deletions", append(deleted, removals...)}, {"Limits that are overridden", limits},
		{"New owners", owners}, {"Running groups", running}, {"New groups", created},
	}
}

func findings(all diag.Diagnostics) (items []string) {
	for _, d := range all {
		parts := slices.DeleteFunc([]string{d.Pos.String(), d.Address, d.Summary + ". " + d.Detail}, func(part string) bool { return part == "" })
		items = append(items, code(strings.Join(parts, ": ")))
	}
	return items
}

// code makes text a code span, in which Markdown, HTML and mentions have no effect.
func code(text string) string {
	// Long runs of backticks would need longer ones still around them.
	text = strings.ReplaceAll(Safe(text), "``", "`\\x60")
	if len(text) > noticeBytes {
		text = strings.ToValidUTF8(text[:noticeBytes], "") + "..."
	}
	if strings.Contains(text, "`") {
		return "`` " + text + " ``"
	}
	return "`" + text + "`"
}

// writeDetail adds the text view in a fenced block. Each of its lines starts with a sign and a word,
// or is indented by four spaces, so none can close the fence.
func writeDetail(b *strings.Builder, groups []*plan.Group, large bool) {
	const closing = 300
	b.WriteString("\n<details open><summary>Changes</summary>\n\n```diff\n")
	shown := 0
	for _, alike := range stanzas(groups) {
		var text strings.Builder
		p := NewPrinter(&text, false)
		p.rows = shown * plan.TableRows
		p.stanza(alike, large)
		_ = p.Flush() // A strings.Builder does not fail.
		if b.Len()+text.Len()+closing > markdownBytes {
			break
		}
		b.WriteString(text.String())
		shown += len(alike)
	}
	b.WriteString("```\n")
	if shown < len(groups) {
		fmt.Fprintf(b, "\n%s did not fit. `kplan show` prints a saved plan in full.\n", words.Count(len(groups)-shown, "more group"))
	}
	b.WriteString("\n</details>\n")
}
