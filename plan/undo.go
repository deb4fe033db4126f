package plan

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// Undo asks for the way back from one run's changes to a group.
type Undo struct {
	// Entry has its Detail loaded.
	Entry  *Entry
	Clamp  bool
	Limits desired.Limits
}

func (p *groupPlanner) undo(u *Undo) {
	at := slices.IndexFunc(p.facts.Entries, func(e *Entry) bool { return e.Run == u.Entry.Run })
	if at < 0 {
		return
	}
	// The facts' own copy of the entry includes any verdict that this plan has just reached.
	entry, detail := p.facts.Entries[at], u.Entry.Detail
	confirmed, result := entry.Confirmed(), entry.Known()
	if left := addrs.Union(result.Unknown, result.Passed); len(left) > 0 {
		p.warn(diag.Pos{}, "Not everything can be undone", "Run %s did not confirm its change to %s, which is left as it is.", entry.Run, left)
	}
	var configs []snapshot.ConfigChange
	if result.Configs == Confirmed {
		configs = detail.Configs
	}
	if slices.ContainsFunc(detail.Moves, func(m Move) bool { return m.Blind }) {
		p.warn(diag.Pos{}, "Hidden commits cannot be restored",
			"Run %s deleted the group with an account that may not Describe every topic. Only the commits that it could see were recorded.", entry.Run)
	}
	if slices.ContainsFunc(detail.Moves, func(m Move) bool { return m.Cause == CauseTakeOver }) {
		p.warn(diag.Pos{}, "Undo does not change the owner", "Run %s took the group over. To take it back, apply the other folder with -take-over %q.", entry.Run, p.id.Address())
	}
	for _, later := range slices.Backward(standing(p.facts.Entries[at+1:])) {
		switch resumed := later.Undoes == entry.Run; {
		case resumed && later.Outcome() == Done:
			d := diag.Warningf(diag.Pos{}, "Already undone", "Run %s has undone run %s. To go forward again, undo %s.", later.Run, entry.Run, later.Run)
			p.undone = append(p.undone, d.About(p.id.Address()))
			return
		case resumed && later.Outcome() == Partial:
			// Configs that are back already need no change, so only the partitions are left out.
			confirmed = confirmed.Minus(later.Confirmed())
		case p.changedSince(later, confirmed, configs):
			return
		}
	}
	p.restoreCommits(u, confirmed)
	if len(configs) == 0 {
		return
	}
	if live, ok := p.liveConfigs(); ok {
		wanted := map[string]*string{}
		for _, c := range configs {
			wanted[c.Name] = c.Before
		}
		p.changeConfigs(live, wanted)
	}
}

// standing returns the runs whose changes are still in force. One that was undone in full is not,
// nor is its undo, so that several can be taken back in reverse order.
func standing(entries []*Entry) (kept []*Entry) {
	for _, e := range entries {
		undone := slices.IndexFunc(kept, func(earlier *Entry) bool { return earlier.Run == e.Undoes })
		if undone >= 0 && e.Outcome() == Done && kept[undone].Outcome() != Uncertain {
			kept = slices.Delete(kept, undone, undone+1)
		} else if e.Effective() {
			kept = append(kept, e)
		}
	}
	return kept
}

// changedSince refuses the undo if a later run has changed any of the same things.
func (p *groupPlanner) changedSince(later *Entry, partitions addrs.PartitionSet, configs []snapshot.ConfigChange) bool {
	what := later.Touched().Intersect(partitions).String()
	if what == "" && slices.ContainsFunc(configs, func(c snapshot.ConfigChange) bool { return slices.Contains(later.Configs, c.Name) }) {
		what = "its configs"
	}
	if what != "" {
		p.fail(diag.Pos{}, "A later run changed the group", "Run %s has changed %s since. Undo that run first, or use `kplan reset`.", later.Run, what)
	}
	return what != ""
}

// alreadyUndone returns the findings on groups that have been undone before. They are warnings
// while other groups of the run remain to be undone, and else errors.
func (p *Plan) alreadyUndone(findings diag.Diagnostics) diag.Diagnostics {
	if len(findings) > 0 && len(p.Changed()) == 0 {
		for i := range findings {
			findings[i].Severity = diag.Error
		}
	}
	return findings
}

func (p *groupPlanner) restoreCommits(u *Undo, confirmed addrs.PartitionSet) {
	detail := u.Entry.Detail
	for _, topic := range confirmed.Topics() {
		t := p.existingTopic(p.reader, diag.Pos{}, topic)
		if t == nil {
			return
		}
		if t.ID != detail.Topics[topic] {
			p.fail(diag.Pos{}, "The topic was recreated", "%q is not the topic that run %s moved, so its old offsets mean nothing. Use `kplan reset`.", topic, u.Entry.Run)
			return
		}
	}
	m := Move{Cause: CauseUndo, Name: string(u.Entry.Run), To: "the commits before it", Clamp: u.Clamp, Limits: u.Limits}
	mv := p.mover(&m)
	for _, c := range (&Group{Moves: detail.Moves}).SortedChanges() {
		switch old := (snapshot.Commit{Offset: c.Before, Metadata: c.BeforeMetadata}); {
		case !confirmed.Has(c.Partition):
		case c.Before == addrs.None:
			mv.remove(c.Partition)
		case c.Stray && !u.Clamp:
			mv.restoreStray(c.Partition, old)
		default:
			mv.toOffset(c.Partition, old)
		}
	}
	mv.finish()
	if len(m.Changes) > 0 {
		p.out.Moves = append(p.out.Moves, m)
	}
	if p.out.Type == addrs.ShareGroup {
		p.keepShareTopicsWhole()
	}
}

// restoreStray puts back a commit that was outside the log already when the run replaced it.
func (mv *mover) restoreStray(p addrs.Partition, old snapshot.Commit) {
	if log, ok := mv.log(p); ok {
		mv.note(diag.Warning, p, "A commit outside the log comes back", "%s was committed at %s, outside its log, and will be again: auto.offset.reset then decides.", p, words.Number(old.Offset))
		mv.change(p, log, old)
	}
}

// keepShareTopicsWhole refuses to remove part of a topic from a share group, which Kafka cannot do.
func (p *groupPlanner) keepShareTopicsWhole() {
	removed := p.out.Where(func(_ *Move, c *Change) bool { return c.After == addrs.None })
	for _, topic := range removed.Topics() {
		if len(removed[topic]) < len(p.committed[topic]) {
			p.fail(diag.Pos{}, "Cannot remove single offsets", "Kafka deletes a share group's offsets only by whole topics, and %q has others. Use `kplan reset`.", topic)
		}
	}
}
