package plan

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/target"
)

var planOptions = cmp.Options{cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Move{}, Plan{})}

func mustPlan(t rapid.TB, m *model, groups ...*desired.Group) *Plan {
	t.Helper()
	p, errs := m.plan(groups...)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return p
}

func TestCountingAPlanAgainFromItsBasisWouldChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, groups := drawCase(t)
		p := mustPlan(t, m, groups...)
		want, wantErrs := m.recheck(p)
		var got []*Group
		var gotErrs diag.Diagnostics
		m.settle(func(w World) (needs snapshot.Needs) {
			got, needs, gotErrs = Recheck(p, w.AsBasis(), false)
			return needs
		})
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Move{}), cmpopts.EquateEmpty()); diff != "" || wantErrs.Error() != gotErrs.Error() {
			t.Fatalf("%s%v, not %v", diff, gotErrs, wantErrs)
		}
	})
}

func TestNothingIsLeftAfterApplyHoweverConsumersMoveOn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, groups := drawCase(t)
		m.apply(mustPlan(t, m, groups...))
		for range 2 {
			if again := mustPlan(t, m, groups...); len(again.Changed()) > 0 {
				t.Fatalf("still to do: %+v", again.Changed()[0])
			}
			m.consume(t)
			m.now = m.now.Add(time.Hour)
		}
	})
}

func TestEveryTargetIsInItsLogAndNoPartitionIsChangedTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, groups := drawCase(t)
		for _, g := range mustPlan(t, m, groups...).Groups {
			var seen addrs.PartitionSet
			for _, c := range g.Changes {
				inLog := c.After == addrs.None || m.topics[c.Topic].Log(c.Number).Contains(c.After)
				if !inLog || seen.Has(c.Partition) || c.Before == c.After || c.Before != commitAt(m.groups[g.Name], c.Partition) {
					t.Fatalf("%s: %+v", g.Name, c)
				}
				seen.Add(c.Partition)
			}
		}
	})
}

func TestTheOrderOfGroupsIsIrrelevant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, groups := drawCase(t)
		shuffled := rapid.Permutation(groups).Draw(t, "order")
		if diff := cmp.Diff(mustPlan(t, m, groups...), mustPlan(t, m, shuffled...), planOptions); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestASavedPlanRunsAsReviewedAndOnlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, groups := drawCase(t)
		p := mustPlan(t, m, groups...)
		data, err := p.Encode()
		if err != nil {
			t.Fatal(err)
		}
		saved, err := Decode(data)
		if diff := cmp.Diff(p, saved, planOptions); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		rechecked, errs := m.recheck(saved)
		if diff := cmp.Diff(p.Groups, rechecked, planOptions); len(errs) > 0 || diff != "" {
			t.Fatal(errs, diff)
		}
		m.apply(saved)
		if _, errs := m.recheck(saved); len(p.Changed()) > 0 && len(errs) == 0 {
			t.Fatal("the plan would apply twice")
		}
	})
}

func TestUndoRestoresEveryCommitWithItsMetadata(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, groups := drawCase(t)
		before := m.commits()
		var undos []*desired.Group
		undo := map[addrs.GroupID]*Undo{}
		for name, entry := range m.apply(mustPlan(t, m, groups...)) {
			id := addrs.GroupID{Name: name}
			undos, undo[id] = append(undos, &desired.Group{GroupID: id}), &Undo{Entry: entry}
		}
		m.undo = undo
		m.apply(mustPlan(t, m, undos...))
		m.undo = nil
		if diff := cmp.Diff(before, m.commits()); diff != "" {
			t.Fatal(diff)
		}
		for _, g := range mustPlan(t, m, groups...).Groups {
			if slices.ContainsFunc(g.Moves, func(m Move) bool { return m.Once() }) {
				t.Fatalf("an undone move is pending again: %+v", g.Moves)
			}
		}
	})
}

// After a crash a reset has happened or not, and consumers may have moved on. The next plan must
// never repeat it, never take a rewind that did not happen for done, and never leave a skip short.
func TestACrashNeverRepeatsOrDropsAReset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, goal := rapid.Int64Range(0, 100).Draw(t, "before"), rapid.Int64Range(0, 100).Draw(t, "target")
		m, g := simpleModel(before), resetTo(target.Target{Kind: target.AtOffset, Offset: goal})
		p := mustPlan(t, m, g)
		m.intend(p)
		committed := rapid.Bool().Draw(t, "committed")
		if committed {
			m.write(p.Groups[0])
		}
		m.consume(t)
		now := commitAt(m.groups["g"], addrs.Partition{Topic: "t", Number: 0})

		next, errs := m.plan(g)
		switch pending := len(errs) == 0 && len(next.Changed()) > 0; {
		case len(errs) > 0:
			if goal >= before || now < before || !strings.Contains(errs.Error(), "cannot tell") {
				t.Fatalf("the commits do tell: %v", errs)
			}
		case pending && (committed || now >= goal):
			t.Fatal("the reset would run twice, or turn into a replay")
		case !pending && !committed && (goal < before || now < goal):
			t.Fatal("the reset was dropped")
		default:
			// The verdict is recorded, and stands when the consumers move on.
			m.apply(next)
			m.consume(t)
			if len(mustPlan(t, m, g).Changed()) > 0 {
				t.Fatal("the reset is pending again")
			}
		}
	})
}

func resetTo(to target.Target) *desired.Group {
	return &desired.Group{Name: "g", Resets: []desired.Reset{{Name: "r", Topics: []string{"t"}, To: to}}}
}

func TestRecheckOfARunningGroup(t *testing.T) {
	for name, c := range map[string]struct {
		to      target.Target
		now     []int64
		later   time.Duration
		want    []int64
		refusal string
	}{
		"progress is fine":               {to: target.Target{Kind: target.AtOffset, Offset: 10}, now: []int64{70, 80}, later: 23 * time.Hour, want: []int64{10, 10}},
		"but not for ever":               {to: target.Target{Kind: target.AtOffset, Offset: 10}, now: []int64{70, 80}, later: 25 * time.Hour, refusal: "24 hours"},
		"shift counts from now":          {to: target.Target{Kind: target.Shift, Offset: -5}, now: []int64{70, 80}, want: []int64{65, 75}},
		"a skip has become a replay":     {to: target.Target{Kind: target.AtOffset, Offset: 75}, now: []int64{70, 80}, want: []int64{75, 75}},
		"a replay has become a skip":     {to: target.Target{Kind: target.AtOffset, Offset: 10}, now: []int64{5, 80}, refusal: "replay has turned into a skip"},
		"on target then, and ahead now":  {to: target.Target{Kind: target.AtOffset, Offset: 50}, now: []int64{70, 80}, want: []int64{50, 50}},
		"latest leaves what has arrived": {to: target.Target{Kind: target.Latest}, now: []int64{70, 105}, want: []int64{100}},
		"latest, all overtaken":          {to: target.Target{Kind: target.Latest}, now: []int64{101, 105}},
	} {
		t.Run(name, func(t *testing.T) {
			m := simpleModel(50, 60)
			m.start("g", addrs.Range, "t")
			p := mustPlan(t, m, resetTo(c.to))
			m.setCommits(c.now...)
			m.topics["t"].Logs, m.now = []snapshot.Log{{End: 110}, {End: 110}}, m.now.Add(c.later)
			groups, errs := m.recheck(p)
			if c.refusal != "" || len(errs) > 0 {
				if c.refusal == "" || !strings.Contains(errs.Error(), c.refusal) {
					t.Fatalf("got %v", errs)
				}
				return
			}
			var got []int64
			for _, change := range groups[0].Changes {
				got = append(got, change.After)
			}
			if !slices.Equal(got, c.want) {
				t.Fatalf("got %v", got)
			}
		})
	}
}

// Ledgers hold fingerprints, so these must never change.
func TestFingerprintsAreStable(t *testing.T) {
	rows := &target.Rows{ByGroup: map[string][]target.Row{"g": {{Topic: "t", Number: 1, Offset: 5, Line: 1}, {Topic: "t", Number: 0, Offset: 4, Line: 2}}}}
	var got []string
	for _, to := range []target.Target{
		{Kind: target.Earliest}, {Kind: target.Latest}, {Kind: target.Nearest}, {Kind: target.AtOffset, Offset: 42}, {Kind: target.PerPartition, Offsets: map[int32]int64{3: 1, 0: 2}},
		{Kind: target.AtTime, Time: epoch}, {Kind: target.Ago, Duration: time.Hour}, {Kind: target.Shift, Offset: -1}, {Kind: target.Past, Offset: 7},
		{Kind: target.SameAs, Source: addrs.GroupID{Cluster: "old", Name: "blue"}}, {Kind: target.FromFile, Rows: rows},
	} {
		got = append(got, (&desired.Reset{Topics: []string{"t", "a"}, Partitions: []int32{0, 1, 5}, To: to}).Fingerprint(addrs.GroupID{Name: "g"}))
	}
	const want = "32251926262c9d8b 26c4c04c4707e930 06cc3a5f705eb5a4 0c5fe83578bb2876 3b0b835b0a250546 483f4b5d43c09fa1 " +
		"6c44e2d29538f093 3fe941806227bda6 b847a78046466a80 08c6831607ca214f 3b4c8a1b6a8db316"
	if joined := strings.Join(got, " "); joined != want {
		t.Errorf("got %s", joined)
	}
}

// A saved plan of a released format must open whole: writing it again loses nothing.
func TestSavedPlansOfVersion1Open(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.kplan")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	body := func(saved []byte) string {
		_, body, _ := strings.Cut(string(saved), `"plan":`)
		return body
	}
	if again, _ := p.Encode(); body(data) == "" || body(again) != body(data) {
		t.Errorf("written again, it differs:\n%s", again)
	}
	for edit, want := range map[[2]string]string{
		{`"kplan_saved_plan":1`, `"kplan_saved_plan":3`}: "upgrade kplan",
		{`"after":`, `"after":1`}:                        "has been changed",
		{"}\n", ""}:                                      "cut short",
	} {
		if _, err := Decode([]byte(strings.Replace(string(data), edit[0], edit[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", edit, err)
		}
	}
}

func commitAt(g *snapshot.Group, p addrs.Partition) int64 {
	if g == nil {
		return addrs.None
	}
	return g.Commits.At(p).Offset
}
