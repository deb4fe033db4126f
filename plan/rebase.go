package plan

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/internal/words"
)

// rebase counts every move from the live commits, and holds the result to the limits again.
func (c *rechecker) rebase() {
	for _, m := range c.was.Moves {
		if !m.Assumed && !m.Expires.IsZero() && c.Now.After(m.Expires) {
			c.fail(diag.Pos{}, "The reset has expired", "%s expired at %s, and never runs after that.", m.Label(), target.FormatTime(m.Expires))
		}
	}
	// Counting from the same reading again would give the same moves. A source is not part of that reading.
	if c.basis && !slices.ContainsFunc(c.was.Moves, func(m Move) bool { return m.Source != nil }) {
		return
	}
	c.out.Moves = slices.Clone(c.was.Moves)
	for i := range c.out.Moves {
		m := &c.out.Moves[i]
		if m.Assumed {
			continue
		}
		planned := m.Changes
		m.Changes = make([]Change, 0, len(planned))
		mv := &mover{report: &c.report, reader: c.reader, Move: m, live: c.live, reading: c.was.Reading}
		switch {
		case m.Cause == CauseDelete:
			// A group that was running may have gained commits, and undo needs them all.
			for _, p := range c.live.Commits.Partitions().Sorted() {
				mv.remove(p)
			}
		case m.Source != nil && m.Source.Running:
			m.Source = new(*m.Source)
			mv.copySource(desired.Fail)
		default:
			c.checkSource(m.Source)
			mv.rebase(planned)
		}
		mv.finish()
	}
	c.checkLimits(c.out, c.reader)
}

func (c *rechecker) checkSource(s *Source) {
	if s == nil {
		return
	}
	switch source := c.group(s.Group); {
	case source == nil:
	case source.Err != nil:
		c.fail(diag.Pos{}, "Cannot read the source group", "%s: %v.", s.Group.Address(), source.Err)
	case source.Running():
		c.stale("The source group %s has started.", s.Group.Address())
	case len(source.Unstable) > 0:
		c.stale("The source group %s has an open transaction.", s.Group.Address())
	case len(movedTopics(s.Commits, source)) > 0:
		c.stale("The commits of the source group %s have moved. %s", s.Group.Address(), memberless)
	}
}

// rebase plans the reviewed changes again. A skip that the application has outrun becomes a replay,
// which loses nothing. Nothing may become a skip.
func (mv *mover) rebase(planned []Change) {
	for _, was := range planned {
		n := len(mv.Changes)
		mv.rebaseChange(was)
		if len(mv.Changes) == n {
			continue
		}
		now := mv.recount(was, mv.Changes[n])
		mv.Changes[n] = now
		switch {
		case mv.Kind == target.Latest && now.Replay() > 0 && was.Replay() == 0 && !now.Stray && now.Before != addrs.None:
			// The consumer has reached what was the end by itself, which is all that was asked.
			mv.Changes = mv.Changes[:n]
		case was.Skip() > 0 || now.Skip() == 0:
		case now.Before == was.Before:
			mv.note(diag.Error, now.Partition, summaryStale, "it shows no skip on %s, where the application would now miss %s. Plan again.", now.Partition, words.Count(now.Skip(), "offset"))
		default:
			mv.turned(now, "a replay has turned into a skip")
		}
	}
}

// recount keeps what the plan had found out about a change, as far as that still holds.
func (mv *mover) recount(was, now Change) Change {
	if now.Before == was.Before && now.After == was.After {
		now.Span = was.Span
	}
	t := mv.topic(mv.id.Cluster, now.Topic)
	unmoved := now.Before == was.Before || mv.Kind == target.Past && now.Before < was.From()
	if was.Count == nil || !unmoved || t == nil || mv.Cause == CauseStart {
		return now
	}
	now = now.countFrom(max(was.From(), t.Log(now.Number).Start))
	now.Count.Behind, now.Count.Ahead = was.Count.Behind, was.Count.Ahead
	return now
}

func (mv *mover) turned(c Change, how string) {
	mv.note(diag.Error, c.Partition, summaryStale, "%s: %s is now committed at %s, and the target is %s. Plan again.", how, c.Partition, words.Number(c.Before), words.Number(c.After))
}

func (mv *mover) rebaseChange(was Change) {
	p, now := was.Partition, mv.live.Commits.At(was.Partition).Offset
	to := snapshot.Commit{Offset: was.After, Metadata: was.AfterMetadata}
	switch {
	case mv.live.Unstable.Has(p):
		mv.Changes = append(mv.Changes, was)
		return
	case was.After == addrs.None:
		mv.remove(p)
		return
	case was.StrayAfter:
		mv.restoreStray(p, to)
		return
	case mv.Cause == CauseStart && now != addrs.None:
		return
	case mv.Kind == target.Shift:
		mv.shift(p, now)
		return
	}
	log, ok := mv.log(p)
	if !ok {
		return
	}
	if mv.Kind == target.Earliest || mv.Kind == target.Nearest {
		to.Offset = max(to.Offset, log.Start)
	}
	switch {
	case mv.Kind == target.Nearest && now >= log.Start:
		// The consumer has already recovered by its own auto.offset.reset.
		mv.turned(Change{Partition: p, Before: now, After: to.Offset}, "the commit is no longer behind retention")
	case mv.Kind == target.Past && (now < was.Before || now >= was.After):
		mv.turned(Change{Partition: p, Before: now, After: to.Offset}, "the commit is no longer at the record")
	case mv.Cause == CauseStart && to.Offset > log.Start && len(mv.live.Commits[p.Topic]) > 0:
		mv.note(diag.Error, p, summaryStale, "the group already reads %q, so %s must start at its beginning. Plan again.", p.Topic, p)
	case !log.Contains(to.Offset):
		mv.note(diag.Error, p, summaryStale, "the target %s has left the log of %s, which now runs from %s to %s. Plan again.",
			words.Number(to.Offset), p, words.Number(log.Start), words.Number(log.End))
	default:
		mv.change(p, log, to)
	}
}
