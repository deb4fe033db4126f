package plan

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/target"
)

// application is the model: it reads on from a commit that lies in the log, and else goes by its
// auto.offset.reset.
type application struct {
	*model
	autoReset target.Target
}

func (a application) readsFrom(p addrs.Partition) int64 {
	log, commit := a.topics[p.Topic].Log(p.Number), commitAt(a.groups["g"], p)
	switch {
	case log.Start <= commit && commit <= log.End:
		return commit
	case a.autoReset.Kind == target.Earliest:
		return log.Start
	case a.autoReset.Kind == target.Latest:
		return log.End
	}
	return min(max(int64(a.now.Add(-a.autoReset.Duration).Sub(epoch).Minutes()), log.Start), log.End)
}

func (a application) positions() (all []int64) {
	for p := range a.topics["t"].Partitions("t", nil).All {
		all = append(all, a.readsFrom(p))
	}
	return all
}

// drawApplication draws logs, commits that may be missing or outside them, and a declaration that
// may or may not own up to the application's auto.offset.reset.
func drawApplication(t *rapid.T) (application, *desired.Group) {
	m := newModel()
	m.topics["t"] = &snapshot.Topic{ID: addrs.TopicID{1}}
	var commits []int64
	for n := range rapid.Int32Range(1, 4).Draw(t, "partitions") {
		start := rapid.Int64Range(0, 30).Draw(t, "log start")
		m.topics["t"].Logs = append(m.topics["t"].Logs, snapshot.Log{Start: start, End: start + rapid.Int64Range(0, 60).Draw(t, "records")})
		commits = append(commits, rapid.OneOf(rapid.Just(addrs.None), rapid.Int64Range(0, 120)).Draw(t, "commit"))
		if n == 0 || rapid.Bool().Draw(t, "source commit") {
			m.group("source").Commits.Set(addrs.Partition{Topic: "t", Number: n}, snapshot.Commit{Offset: rapid.Int64Range(0, 90).Draw(t, "source")})
		}
	}
	m.setCommits(commits...)
	anyLog := func(label string) target.Target {
		ago := target.Target{Kind: target.Ago, Duration: time.Duration(rapid.IntRange(100, 200).Draw(t, "minutes")) * time.Minute}
		return rapid.SampledFrom([]target.Target{{Kind: target.Latest}, {Kind: target.Earliest}, ago}).Draw(t, label)
	}
	app := application{m, anyLog("auto.offset.reset")}
	g := &desired.Group{Name: "g", Subscriptions: []desired.Subscription{{Name: "t"}}}
	if rapid.Bool().Draw(t, "declared") {
		g.Client = &desired.Client{AutoReset: &app.autoReset}
	}
	if rapid.Bool().Draw(t, "has start") {
		g.Subscriptions[0].Start = new(anyLog("start"))
	}
	if rapid.IntRange(0, 4).Draw(t, "has reset") > 0 {
		to := rapid.SampledFrom([]target.Target{
			anyLog("to"), {Kind: target.AtOffset, Offset: rapid.Int64Range(0, 90).Draw(t, "offset")}, {Kind: target.SameAs, Source: addrs.GroupID{Name: "source"}},
		}).Draw(t, "target")
		g.Resets = []desired.Reset{{Name: "r", To: to, Clamp: true, Partitions: rapid.SampledFrom([][]int32{nil, {0}}).Draw(t, "chosen")}}
	}
	return app, g
}

// requireCounted applies the plan, and holds what the application will no longer read against it.
func requireCounted(t *rapid.T, app application, p *Plan, firstStart, exact bool) map[string]*Entry {
	without := app.positions()
	changes := map[int32]Change{}
	for _, g := range p.Groups {
		for _, c := range g.Changes {
			changes[c.Number] = *c
		}
	}
	entries := app.apply(p)
	for n, with := range app.positions() {
		c := changes[int32(n)]
		var behind int64
		if c.Count != nil {
			behind = c.Count.Behind
		}
		if behind > 0 && !firstStart {
			t.Fatalf("partition %d: records are left behind outside the limits, and this is no first start: %+v", n, c.Count)
		}
		// What is left behind ends here, and what is skipped begins.
		counted := c.From() - c.Replay()
		if lost := with - without[n]; lost > 0 && (counted-behind > without[n] || counted+c.Skip() < with) {
			t.Fatalf("partition %d: the application loses %d to %d, and the plan has %+v, %+v", n, without[n], with, c, c.Count)
		}
		if exact && c.Skip()-c.Replay() != with-without[n] {
			t.Fatalf("partition %d: the application goes from %d to %d, and the plan has %+v, %+v", n, without[n], with, c, c.Count)
		}
	}
	return entries
}

func TestEveryRecordThatGoesUnreadIsCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Each case is small, so several are tried for one of rapid's.
		for range 10 {
			app, g := drawApplication(t)
			hasStart := g.Subscriptions[0].Start != nil
			firstStart := hasStart && len(app.groups["g"].Commits) == 0
			p := mustPlan(t, app.model, g)
			entry := requireCounted(t, app, p, firstStart, g.Client != nil && !hasStart)["g"]
			// Without the declaration, nobody can know that taking a commit away is a skip.
			if entry != nil && g.Client != nil {
				app.undo = map[addrs.GroupID]*Undo{g.GroupID: {Entry: entry}}
				requireCounted(t, app, mustPlan(t, app.model, &desired.Group{GroupID: g.GroupID, Client: g.Client}), false, true)
			}
		}
	})
}

func TestUnderALimitOfZeroNothingIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		app, g := drawApplication(t)
		if len(app.groups["g"].Commits) == 0 {
			g.Subscriptions[0].Start = nil
		}
		g.Limits.MaxSkip = new(int64(0))
		without := app.positions()
		p, errs := app.plan(g)
		if len(errs) > 0 {
			requireError(t, errs, "max_skip is 0")
			return
		}
		app.apply(p)
		for n, with := range app.positions() {
			if with > without[n] {
				t.Fatalf("partition %d goes from %d to %d", n, without[n], with)
			}
		}
	})
}

func requireError(t rapid.TB, errs diag.Diagnostics, text string) {
	t.Helper()
	if !strings.Contains(errs.Error(), text) {
		t.Fatalf("want an error with %q, got %v", text, errs)
	}
}

func TestAGroupThatTakesOverDoesNotStartAtTheEnd(t *testing.T) {
	m := simpleModel(40, addrs.None)
	green := &desired.Group{
		Name:          "green",
		Subscriptions: []desired.Subscription{{Name: "t", Start: &target.Target{Kind: target.Latest}}},
		Resets:        []desired.Reset{{Name: "r", Create: true, To: target.Target{Kind: target.SameAs, Source: addrs.GroupID{Name: "g"}}}},
	}
	m.apply(mustPlan(t, m, green))
	if got := commitAt(m.groups["green"], addrs.Partition{Topic: "t", Number: 1}); got != 0 {
		t.Errorf("the partition that the source had yet to read starts at %d", got)
	}
}
