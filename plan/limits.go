package plan

import (
	"fmt"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/words"
)

// limit is one of the two bounds on a group's moves.
type limit struct {
	verb    string
	of      func(desired.Limits) *int64
	measure func(*Change) int64
}

var (
	skipLimit   = limit{"skip", func(l desired.Limits) *int64 { return l.MaxSkip }, (*Change).Skip}
	replayLimit = limit{"replay", func(l desired.Limits) *int64 { return l.MaxReplay }, (*Change).Replay}
)

func (l limit) total(m *Move) (total int64) {
	for i := range m.Changes {
		total += l.measure(&m.Changes[i])
	}
	return total
}

// excess is a total that is over its bound.
type excess struct {
	pos          diag.Pos
	who          string
	total, bound int64
}

// excesses holds a move that has its own limit to that, and the others together to the group's.
func (l limit) excesses(g *Group) (all []excess) {
	check := func(pos diag.Pos, who string, total int64, bound *int64) {
		if bound != nil && total > *bound {
			all = append(all, excess{pos, who, total, *bound})
		}
	}
	var shared int64
	var sharedPos diag.Pos
	for i := range g.Moves {
		m := &g.Moves[i]
		own := l.of(m.Limits)
		if own == nil && l.of(g.Limits) == nil {
			continue
		}
		if total := l.total(m); own != nil {
			check(m.pos, m.Label(), total, own)
		} else if total > 0 {
			shared, sharedPos = shared+total, m.pos
		}
	}
	check(sharedPos, "The plan", shared, l.of(g.Limits))
	return all
}

func (r *report) checkLimits(g *Group, w *reader) {
	// Offsets are an upper bound on records. Looking closer costs a fetch, so it waits until that matters.
	if len(skipLimit.excesses(g)) > 0 {
		w.discountGaps(g)
	}
	for _, l := range []limit{skipLimit, replayLimit} {
		for _, e := range l.excesses(g) {
			r.fail(e.pos, "Over the limit", "%s would %s %s, and max_%s is %s.%s Check the target; if it is right, %s.",
				e.who, l.verb, words.Count(e.total, "offset"), l.verb, words.Number(e.bound), l.explainUncommitted(g),
				r.remedy("raise the limit on the reset or the group", "pass a higher -max-"+l.verb))
		}
	}
	r.checkDeadLetterLimit(g)
}

// explainUncommitted returns a sentence on the partitions that count without having a commit, or "".
func (l limit) explainUncommitted(g *Group) string {
	uncommitted := g.Where(func(_ *Move, c *Change) bool { return l.measure(c) > 0 && (c.Before == addrs.None || c.Stray) })
	if len(uncommitted) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s has no commit within its log, and counts from where the application would start.", uncommitted)
}

// Override is a limit that takes the place of a wider scope's.
type Override struct {
	// Limit is "max_skip" or "max_replay".
	Limit string `json:"limit"`
	// By is "group", or the label of a move.
	By    string `json:"by"`
	Value int64  `json:"value"`
	Was   int64  `json:"was"`
}

// overrides lists the limits that replace the folder's or the group's with another value.
func (g *Group) overrides(folder desired.Limits) (all []Override) {
	for _, l := range []limit{skipLimit, replayLimit} {
		note := func(by string, value, was *int64) {
			if value != nil && was != nil && *value != *was {
				all = append(all, Override{Limit: "max_" + l.verb, By: by, Value: *value, Was: *was})
			}
		}
		note("group", l.of(g.Limits), l.of(folder))
		for i := range g.Moves {
			note(g.Moves[i].Label(), l.of(g.Moves[i].Limits), l.of(g.Limits))
		}
	}
	return all
}
