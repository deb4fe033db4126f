package view

import (
	"cmp"
	"fmt"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

// largePlan is the number of changes past which no move gets a table of partitions.
const largePlan = 200

// Plan writes a plan: its clusters, its groups, its warnings and its totals.
func (p *Printer) Plan(pl *plan.Plan) {
	switch summary := p.planBody(pl); {
	case summary.Groups == 0:
		p.styled(boldStyle, "No changes.")
	case summary.Skip+summary.Behind > 0 || summary.Removed+summary.Deleted > 0:
		p.styled(dangerStyle, "Plan: %s", totals(summary))
	default:
		p.styled(boldStyle, "Plan: %s", totals(summary))
	}
}

// FailedPlan writes what was found in the groups that have no error.
func (p *Printer) FailedPlan(pl *plan.Plan, errs diag.Diagnostics) {
	p.planBody(pl)
	p.styled(dangerStyle, "The plan has %s, and cannot be applied.", words.Count(len(errs), "error"))
}

func (p *Printer) planBody(pl *plan.Plan) plan.Summary {
	groups := pl.Changed()
	summary := plan.Summarize(groups...)
	p.clusters(pl.Reached)
	for _, alike := range stanzas(groups) {
		p.stanza(alike, summary.Partitions > largePlan)
		p.Line("")
	}
	p.Diagnostics(pl.Warnings)
	if p.Verbose {
		p.unverified(pl.Unverified)
	}
	return summary
}

// totals leads with the offsets, unless only something else changes.
func totals(s plan.Summary) string {
	var others []string
	for _, part := range []struct {
		n          int
		verb, noun string
	}{{s.Created, "Create", "group"}, {s.Deleted, "Delete", "group"}, {s.Removed, "Remove", "commit"}, {s.Configs, "Change", "config"}} {
		if part.n > 0 {
			others = append(others, part.verb+" "+words.Count(part.n, part.noun))
		}
	}
	if s.Partitions == 0 && s.Configs > 0 {
		return strings.Join(others, ". ") + " in " + words.Count(s.Groups, "group") + "."
	}
	text := fmt.Sprintf("%s in %s. Replay %s, skip %s", words.Count(s.Partitions, "partition"), words.Count(s.Groups, "group"), words.Number(s.Replay), words.Number(s.Skip))
	if s.Behind+s.Ahead > 0 {
		text += ". The start " + leaves(s.Behind, s.Ahead)
	}
	if s.Span > 0 {
		text += ". Longest span " + roughly(s.Span)
	}
	return strings.Join(append([]string{text}, others...), ". ") + "."
}

const indent = "    "

func (p *Printer) group(g *plan.Group, large bool) {
	symbol, s := "~", changeStyle
	if g.Creates() {
		symbol, s = "+", addStyle
	} else if g.Deletes() {
		symbol, s = "-", dangerStyle
	}
	p.styled(s, "%s group %s   %s", symbol, g.Address(), standing(g))
	if g.Owner != "" {
		p.Line(indent+"owner: %s", g.Owner)
	}
	if g.Creates() {
		p.Line(indent + "create the group")
	}
	p.changes(g, large, nil)
	for _, line := range overrides(g) {
		p.styled(changeStyle, indent+"%s", line)
	}
	p.losses(plan.Summarize(g))
	dropped := g.Where(func(m *plan.Move, c *plan.Change) bool { return c.DropsMetadata() && m.Cause != plan.CauseUndo })
	if len(dropped) > 0 {
		p.Line(indent+"The application's commit metadata is dropped on %s; undo restores it.", dropped)
	}
	switch {
	case g.Method == plan.HandOver && g.Running():
		p.Line(indent + "kplan will join the group. Expect a pause of a few seconds, or as long as its slowest member takes to rebalance.")
	case g.Method == plan.HandOver:
		p.Line(indent + "kplan will join the group.")
	case g.Method == plan.AfterWait:
		p.Line(indent + "kplan will wait for the group to stop.")
	}
}

// losses marks what a group will not get back by reading on. Markdown's diff colours the sign too.
func (p *Printer) losses(s plan.Summary) {
	if s.Skip > 0 {
		p.styled(dangerStyle, "!   %s will never be read.", words.Count(s.Skip, "offset"))
	}
	if s.Behind > 0 {
		p.styled(dangerStyle, "!   The start leaves %s behind, unread.", words.Count(s.Behind, "offset"))
	}
	if s.Removed > 0 {
		p.styled(dangerStyle, "!   %s will be removed.", words.Count(s.Removed, "commit"))
	}
}

// overrides describes each limit that a group, or one of its moves, puts in place of a wider one.
func overrides(g *plan.Group) (lines []string) {
	for _, o := range g.Overrides {
		lines = append(lines, fmt.Sprintf("%s overrides %s: %s, in place of %s", o.By, o.Limit, words.Number(o.Value), words.Number(o.Was)))
	}
	return lines
}

// standing says what the group was doing when it was planned.
func standing(g *plan.Group) string {
	kind := ""
	if g.Type != addrs.ConsumerGroup && g.Type != "" {
		kind = string(g.Type) + " group, "
	}
	switch {
	case g.State == snapshot.Missing:
		return kind + "does not exist"
	case !g.Running():
		return kind + "idle"
	}
	how := cmp.Or(g.Assignor, "rebalancing")
	if g.Protocol == addrs.KIP848 {
		how = "KIP-848 " + how
	}
	return fmt.Sprintf("%srunning: %s, %s", kind, words.Count(g.Members, "member"), how)
}
