package view

import (
	"fmt"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/words"
	"kplan/plan"
)

// listedGroups is the most groups for which a report lists those that simply succeeded.
const listedGroups = 20

// Report writes what a run did. The plan has been shown already, so a group's changes are shown
// again only where they turned out differently. undo is the command that takes the run back.
func (p *Printer) Report(pl *plan.Plan, r *plan.Report, undo string) {
	if len(r.Groups) == 0 {
		return
	}
	planned := map[addrs.GroupID]*plan.Group{}
	for _, g := range pl.Groups {
		planned[g.GroupID] = g
	}
	p.Line("")
	for _, a := range r.Groups {
		if a.Outcome == plan.Done && len(a.Notes) == 0 && len(r.Groups) > listedGroups && !p.Verbose {
			continue
		}
		p.groupOutcome(a)
		if a.Outcome.Changed() && (a.Outcome != plan.Done || withoutSpan(a.Group) != withoutSpan(planned[a.GroupID])) {
			p.changes(a.Group, len(r.Groups) > listedGroups, a)
		}
	}
	p.Outcome(r, undo)
}

// Outcome writes the end of a Report.
func (p *Printer) Outcome(r *plan.Report, undo string) {
	if len(r.Groups) == 0 {
		return
	}
	for _, note := range r.Notes {
		p.Line("%s", note)
	}
	unconfirmed, unmoved := showing(r, plan.Unconfirmed), showing(r, plan.Ignored, plan.Stuck)
	switch outcome := r.Outcome(); {
	case outcome == plan.Done:
		p.styled(addStyle, "Applied and read back: %s", totals(r.Summary()))
	case unmoved != "":
		p.styled(dangerStyle, "The commits were made, but the application has not followed them in %s.", unmoved)
	case outcome == plan.Partial:
		p.styled(dangerStyle, "Only some changes were made. Confirmed: %s", totals(r.Summary()))
	case outcome == plan.Uncertain:
		p.styled(dangerStyle, "kplan cannot tell the outcome of every change. Confirmed: %s", totals(r.Summary()))
	default:
		p.styled(dangerStyle, "Nothing was changed.")
		return
	}
	if unconfirmed != "" {
		p.Line("The application's own commits have not confirmed that in %s.", unconfirmed)
	}
	p.Line("Run %s. To take it back:", r.Run)
	p.Line("  %s", undo)
}

// showing names the groups whose applications were seen to do one of the things.
func showing(r *plan.Report, seen ...plan.Application) string {
	showing := lists.Filter(r.Groups, func(a *plan.Applied) bool { return slices.Contains(seen, a.Result.Application) })
	return words.Some(lists.Map(showing, (*plan.Applied).Address))
}

func withoutSpan(g *plan.Group) plan.Summary {
	s := plan.Summarize(g)
	s.Span = 0
	return s
}

var applicationWords = map[plan.Application]string{
	plan.Resumed:     "; the application has resumed from the target",
	plan.Unconfirmed: "; unconfirmed by the application",
	plan.Ignored:     "; ignored by the application",
	plan.Stuck:       "; the application is still stuck",
}

func (p *Printer) groupOutcome(a *plan.Applied) {
	line := fmt.Sprintf("group %s: %s%s", a.Address(), a.Outcome, applicationWords[a.Result.Application])
	if a.Outcome == plan.Done {
		p.Line("%s", line)
	} else {
		p.styled(dangerStyle, "%s", line)
	}
	for _, text := range append([]string{a.Result.Error}, a.Notes...) {
		if text != "" {
			p.Line(indent+"%s", sentence(text))
		}
	}
}

// Pending lists one-off moves under a heading, if there are any.
func (p *Printer) Pending(heading string, moves []plan.Pending) {
	if len(moves) == 0 {
		return
	}
	p.styled(boldStyle, "%s", heading)
	t := newTable("ADDRESS", "MOVE", "REASON")
	for _, pending := range moves {
		what := "reset to " + pending.Move.To
		if pending.Move.Cause == plan.CauseDelete {
			what = "delete the group"
		}
		t.add(pending.Address, what, pending.Move.Reason)
	}
	p.table("  ", t)
}
