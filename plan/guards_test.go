package plan

import (
	"testing"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/snapshot"
	"kplan/internal/target"
)

func TestAWriteWithoutAVerdictIsNotConfirmed(t *testing.T) {
	for name, intent := range map[string]Intent{"configs": {Configs: []string{"c"}}, "deletion": {Once: []OnceMove{{Cause: CauseDelete}}}} {
		if e := (Entry{Intent: intent, Result: &Result{}}); e.Outcome() != Uncertain || !e.Open() {
			t.Errorf("%s: got %s", name, e.Outcome())
		}
		if e := (Entry{Intent: intent, Result: new(Result{}.FromVersion1())}); e.Outcome() != Done {
			t.Errorf("%s, in version 1: got %s", name, e.Outcome())
		}
	}
}

func TestAGroupsErrorHidesNoOtherFinding(t *testing.T) {
	m := simpleModel(50)
	broken := &desired.Group{Name: "absent", Resets: []desired.Reset{{Name: "r", To: target.Target{Kind: target.Latest}}}}
	sound := resetTo(target.Target{Kind: target.Earliest})
	sound.Subscriptions = []desired.Subscription{{Name: "t", MaxLag: new(int64(1))}}
	p, errs := m.plan(broken, sound)
	requireError(t, errs, "No such group")
	if len(p.Groups) != 1 || p.Groups[0].Name != "g" || len(p.Warnings) != 1 || !p.Warnings[0].Drift {
		t.Errorf("got %+v, %v", p.Groups, p.Warnings)
	}
}

func TestSignsOfLife(t *testing.T) {
	for name, c := range map[string]struct {
		commit                 int64
		joined, epochs, assume bool
		refused, listen        bool
	}{
		"past a recent record":         {commit: 86, refused: true},
		"at the first recent record":   {commit: 85},
		"old, with a leader epoch":     {commit: 50, epochs: true, listen: true},
		"assumed stopped":              {commit: 100, epochs: true, assume: true},
		"a group that has had members": {commit: 100, epochs: true, joined: true},
		"past the end of the log":      {commit: 101},
	} {
		t.Run(name, func(t *testing.T) {
			m := simpleModel(c.commit)
			m.now, m.in.AssumeStopped, m.groups["g"].LeaderEpochs = epoch.Add(100*time.Minute), c.assume, c.epochs
			if c.joined {
				m.groups["g"].Protocol = addrs.Classic
			}
			p, errs := m.plan(resetTo(target.Target{Kind: target.Earliest}))
			if c.refused {
				requireError(t, errs, "-assume-stopped")
			} else if len(errs) > 0 || p.Groups[0].Listen != c.listen {
				t.Errorf("got %v, %+v", errs, p.Groups)
			}
		})
	}
}

func TestTooManyDeadLetters(t *testing.T) {
	m, g := simpleModel(0), resetTo(target.Target{Kind: target.AtOffset, Offset: MaxDeadLetters})
	m.topics["t"].Logs[0].End, m.topics["dead"], g.Resets[0].DeadLetter = MaxDeadLetters+1, &snapshot.Topic{}, "dead"
	p := mustPlan(t, m, g)
	m.topics["dead"].Access = 1
	_, errs := m.recheck(p)
	requireError(t, errs, `lacks Write on topic "dead"`)
	g.Resets[0].To.Offset++
	_, errs = m.plan(g)
	requireError(t, errs, "at most 100,000")
}
