package view

import (
	"cmp"
	"fmt"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/words"
	"kplan/plan"
)

// changes writes the group's moves and configs. With a result, it marks what was not confirmed.
func (p *Printer) changes(g *plan.Group, large bool, result *plan.Applied) {
	for i := range g.Moves {
		m := &g.Moves[i]
		p.Line(indent+"%s", headline(m))
		if m.Reason != "" {
			p.Line(indent+"reason: %s", m.Reason)
		}
		if m.DeadLetter != "" {
			p.Line(indent+"dead letters: the skipped records are first copied to %s", m.DeadLetter)
		}
		switch {
		case len(m.Changes) == 0:
		case p.Verbose || !large && len(m.Changes) <= plan.TableRows:
			p.changeTable(m.Changes, result)
		default:
			for _, changes := range plan.ByTopic(m.Changes) {
				p.Line(indent+"%s", topicLine(changes))
			}
		}
	}
	for _, c := range g.Configs {
		p.Line(indent+"%s", configLine(c))
	}
}

func headline(m *plan.Move) string {
	text := m.Label()
	switch {
	case m.Assumed:
		return text + ": recorded as done, without running"
	case m.Cause == plan.CauseDelete:
		return "delete the group and its commits"
	case m.Cause == plan.CauseDeleteCommits:
		return "delete these commits"
	case m.Cause == plan.CauseTakeOver:
		return "take over: the owner becomes " + cmp.Or(m.To, "nobody")
	case m.Cause == plan.CausePrune:
		return "prune: delete the commits that no subscription covers"
	case m.Cause == plan.CauseStart:
		return "start " + m.Name + ": at " + m.To
	}
	text += ": to " + m.To
	if m.Replace {
		text += ", again (-replace)"
	}
	if m.Source != nil && m.Source.Running {
		text += ", once that has stopped; until then these targets are provisional"
	}
	if len(m.Changes) == 0 {
		text += "; nothing needs to move, and it is recorded as done"
	}
	return text
}

func (p *Printer) changeTable(changes []plan.Change, result *plan.Applied) {
	t := newTable("TOPIC", ">PARTITION", ">CURRENT", ">TARGET", "EFFECT", "OUTCOME")
	if result != nil {
		t.titles[2], t.titles[3] = ">BEFORE", ">AFTER"
	}
	for _, c := range changes {
		var verdict plan.Verdict
		if result != nil {
			verdict = exception(result.Verdict(c.Partition))
		}
		t.add(c.Topic, fmt.Sprint(c.Number), offset(c.Before), offset(c.After), effect(c), string(verdict))
	}
	p.table(indent, t)
}

func effect(c plan.Change) string {
	var parts []string
	switch {
	case c.After == addrs.None:
		parts = append(parts, "remove the commit")
	case c.Before == addrs.None:
		parts = append(parts, "first commit")
	}
	switch {
	case c.Replay() > 0:
		parts = append(parts, "replay "+words.Number(c.Replay()))
	case c.Skip() > 0:
		parts = append(parts, "skip "+words.Number(c.Skip()))
	case c.Count != nil && c.Count.Behind+c.Count.Ahead > 0:
		parts = append(parts, leaves(c.Count.Behind, c.Count.Ahead))
	case len(parts) == 0 && c.Before != c.After:
		return "none on what is read"
	case len(parts) == 0:
		return "restart at the commit"
	}
	if c.Span > 0 {
		return strings.Join(parts, ", ") + " (" + roughly(c.Span) + ")"
	}
	return strings.Join(parts, ", ")
}

// leaves says where a first start stands in the log.
func leaves(behind, ahead int64) string {
	return fmt.Sprintf("leaves %s behind, %s ahead", words.Number(behind), words.Number(ahead))
}

// topicLine sums up the changes to one topic.
func topicLine(changes []plan.Change) string {
	var s plan.Summary
	first := 0
	for i := range changes {
		if s.Add(&changes[i]); changes[i].Before == addrs.None {
			first++
		}
	}
	parts := []string{words.Count(s.Partitions, "partition")}
	note := func(n int64, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	note(s.Replay, "replay "+words.Number(s.Replay))
	note(s.Skip, "skip "+words.Number(s.Skip))
	note(int64(first), words.Count(first, "first commit"))
	note(s.Behind+s.Ahead, leaves(s.Behind, s.Ahead))
	note(int64(s.Removed), "remove "+words.Count(s.Removed, "commit"))
	text := changes[0].Topic + ": " + strings.Join(parts, ", ")
	if s.Span > 0 {
		text += " (" + roughly(s.Span) + " on the largest)"
	}
	return text
}

// exception returns the verdict unless it is Confirmed, which goes without saying.
func exception(v plan.Verdict) plan.Verdict {
	if v == plan.Confirmed {
		return ""
	}
	return v
}
