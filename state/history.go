package state

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kplan/plan"
)

// PastRun is a run with the way to its detail.
type PastRun struct {
	plan.PastRun

	detail  int64
	intents int
}

// Runs lists the runs, oldest first.
func (l *Ledger) Runs(ctx context.Context) ([]*PastRun, error) {
	if _, err := l.Facts(ctx, nil); err != nil {
		return nil, err
	}
	var runs []*PastRun
	byID := map[string]*PastRun{}
	var bad error
	_, err := l.log.Read(ctx, Offsets{runShard: 0}, func(r Record) bool {
		switch k, _, id := splitKey(r.Key); k { //nolint:exhaustive // Each shard has its own kinds.
		case kindRun:
			var v runValue
			if v, bad = decode[runValue](r); bad == nil && byID[id] == nil {
				byID[id] = &PastRun{RunInfo: v.RunInfo, detail: v.Detail, intents: -1}
				runs = append(runs, byID[id])
			}
		case kindEnd:
			var v endValue
			if v, bad = decode[endValue](r); bad == nil && byID[id] != nil {
				byID[id].Ending, byID[id].intents = &v.Ending, v.Intents
			}
		default:
			bad = foreign(r)
		}
		return bad == nil
	})
	if errors.Is(err, ErrAbsent) {
		return nil, nil
	}
	return runs, l.explain("read", cmp.Or(err, bad))
}

// Entries returns the run's entry for each of its groups, with the detail.
func (l *Ledger) Entries(ctx context.Context, run *PastRun) (map[string]*plan.Entry, error) {
	details, err := l.scanDetails(ctx, run.detail, run.intents, func(id detailID) bool { return id.run == run.ID })
	if err != nil {
		return nil, l.explain("read", err)
	}
	var groups []string
	for id := range details {
		if id.round == 0 {
			groups = append(groups, id.group)
		}
	}
	facts, err := l.Facts(ctx, groups)
	if err != nil {
		return nil, err
	}
	entries := map[string]*plan.Entry{}
	for id, detail := range details {
		all := facts.Groups[id.group].Entries
		if i := slices.IndexFunc(all, func(e *plan.Entry) bool { return e.Run == run.ID && e.Round == id.round }); i >= 0 {
			all[i].Detail, entries[id.group] = detail, all[i]
		}
	}
	return entries, nil
}
