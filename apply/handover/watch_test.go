package handover

import (
	"strings"
	"testing"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/plan"
)

// sight is one look at a partition: the commit, whether an application has it, and the time since the last.
type sight struct {
	commit int64
	owned  bool
	after  time.Duration
}

func TestWhatTheCommitsShow(t *testing.T) {
	p := addrs.Partition{Topic: "t"}
	rewind, skip := plan.Change{Partition: p, Before: 90, After: 10}, plan.Change{Partition: p, Before: 10, After: 90}
	for name, c := range map[string]struct {
		change               plan.Change
		end                  int64
		sights               []sight
		finding              plan.Application
		overwritten, decided bool
	}{
		"a replay under way":            {rewind, 100, []sight{{10, false, 0}, {10, true, 0}, {40, true, 0}}, plan.Resumed, false, true},
		"a replay, or none":             {rewind, 90, []sight{{90, true, 0}}, plan.Unconfirmed, false, true},
		"a replay, or an old batch":     {rewind, 1000, []sight{{95, true, 0}}, plan.Ignored, false, false},
		"the old offset again, at once": {rewind, 1000, []sight{{90, true, 0}}, plan.Ignored, false, false},
		"that, and then a replay":       {rewind, 1000, []sight{{90, true, 0}, {20, true, time.Second}}, plan.Resumed, false, true},
		"a replay up to a bad record":   {rewind, 1000, []sight{{10, true, 0}, {90, true, 5 * time.Second}}, plan.Unconfirmed, false, true},
		"on from an old batch":          {rewind, 1000, []sight{{95, true, 0}, {100, true, time.Second}}, plan.Ignored, false, true},
		"a quick replay that goes on":   {rewind, 1000, []sight{{95, true, 0}, {180, true, time.Second}}, plan.Unconfirmed, false, true},
		"a replay to the end":           {rewind, 100, []sight{{95, true, 0}, {100, true, time.Second}}, plan.Unconfirmed, false, true},
		"a late commit, then a replay":  {rewind, 100, []sight{{91, true, 0}, {11, true, 0}}, plan.Resumed, false, true},
		"silence":                       {rewind, 100, []sight{{10, true, 0}}, "", false, false},
		"past a skip":                   {skip, 100, []sight{{91, true, 0}}, plan.Resumed, false, true},
		"behind a skip, for good":       {skip, 100, []sight{{12, true, 0}, {95, true, 0}}, plan.Ignored, false, true},
		"nothing to read after a skip":  {skip, 90, []sight{{90, true, 0}}, "", false, false},
		"changed without an owner":      {rewind, 100, []sight{{10, false, 0}, {91, false, 0}}, "", true, true},
		"changed by an earlier owner":   {rewind, 100, []sight{{10, true, 0}, {40, false, 0}}, plan.Resumed, false, true},
		"changed while kplan was away":  {rewind, 91, []sight{{91, false, time.Minute}}, plan.Unconfirmed, false, true},
	} {
		w, now := newWatch(), time.Now()
		w.add([]Moved{{Change: c.change, End: c.end}}, now)
		overwritten := false
		for _, s := range c.sights {
			live := &snapshot.Group{
				Protocol: addrs.Classic, State: "PreparingRebalance", Members: []snapshot.Member{{ID: "app"}}, Commits: committed(p, s.commit),
			}
			if s.owned {
				live.State, live.Members[0].Assigned = snapshot.Stable, addrs.PartitionSet{"t": {0}}
			}
			now = now.Add(s.after)
			overwritten = w.see(live, now, now).Has(p) || overwritten
		}
		var finding plan.Application
		for found := range w.findings() {
			finding = found
		}
		if finding != c.finding || overwritten != c.overwritten || w.decided() != c.decided {
			t.Errorf("%s: found %q, overwritten %t, decided %t", name, finding, overwritten, w.decided())
		}
	}
}

func TestOnlyMembersThatLookStuckAreSuspects(t *testing.T) {
	pending := addrs.PartitionSet{"t": {0}}
	step := &plan.Group{Moves: []plan.Move{{Kind: target.Past, Changes: []plan.Change{{Topic: "t", After: 1}}}}}
	hung, healthy, restarted := snapshot.Member{ID: "hung", Host: "a"}, snapshot.Member{ID: "healthy", Host: "b"}, snapshot.Member{ID: "restarted", Host: "a"}
	rebalancing := &snapshot.Group{Protocol: addrs.Classic, State: "PreparingRebalance", Members: []snapshot.Member{hung, healthy, restarted}}
	hung.Assigned = pending
	stable := &snapshot.Group{Protocol: addrs.Classic, State: snapshot.Stable, Members: []snapshot.Member{hung, healthy}}
	for name, c := range map[string]struct {
		plan   *plan.Group
		before *snapshot.Group
		want   string
	}{
		"the owner of the record":       {step, stable, "hung"},
		"one that the plan names":       {&plan.Group{Stuck: []string{"healthy"}}, stable, "healthy"},
		"nobody looks stuck":            {&plan.Group{}, stable, ""},
		"a process that is there twice": {step, rebalancing, "hung restarted"},
	} {
		var s stall
		s.begin(c.plan, c.before, time.Now())
		var ids []string
		if suspects, likely := s.suspects(rebalancing, pending); likely {
			for _, m := range suspects {
				ids = append(ids, m.ID)
			}
		}
		if got := strings.Join(ids, " "); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestACommitFromBeforeTheMoveIsStaleBetweenRounds(t *testing.T) {
	p := addrs.Partition{Topic: "t"}
	rewind, skip := plan.Change{Partition: p, Before: 90, After: 10}, plan.Change{Partition: p, Before: 10, After: 90}
	for name, c := range map[string]struct {
		change  plan.Change
		commits []int64
		stale   bool
	}{
		"the old batch of a rewind": {rewind, []int64{95, 95}, true},
		"then the replay":           {rewind, []int64{95, 20}, false},
		"a replay up to a marker":   {rewind, []int64{99}, false},
		"a quick replay":            {rewind, []int64{100}, false},
		"one that goes on":          {rewind, []int64{95, 100}, false},
		"on from the old batch":     {rewind, []int64{95, 98}, true},
		"the old batch of a skip":   {skip, []int64{15}, true},
		"then on from the target":   {skip, []int64{15, 92}, false},
	} {
		w, now := newWatch(), time.Now()
		w.add([]Moved{{Change: c.change, End: 100}}, now)
		for _, offset := range c.commits {
			w.see(&snapshot.Group{Members: []snapshot.Member{{Assigned: addrs.PartitionSet{"t": {0}}}}, Commits: committed(p, offset)}, now, now)
		}
		if stale := w.stale().Has(p); stale != c.stale || len(w.findings()[plan.Ignored]) > 0 {
			t.Errorf("%s: stale is %t, with %v", name, stale, w.findings())
		}
	}
}

func TestALaggingApplicationsReplayIsNotTakenAgainAndAgain(t *testing.T) {
	p := addrs.Partition{Topic: "t"}
	w, now := newWatch(), time.Now()
	staleAfter := func(took time.Duration, commit int64) bool {
		w.add([]Moved{{Partition: p, Before: 90, After: 80, End: 1000}}, now)
		live := &snapshot.Group{Members: []snapshot.Member{{Assigned: addrs.PartitionSet{"t": {0}}}}}
		w.see(live, now, now)
		live.Commits = committed(p, commit)
		w.see(live, now.Add(took), now.Add(took))
		return w.stale().Has(p)
	}
	if staleAfter(classicHold, 150) {
		t.Error("the commit at the next rebalance was taken for a stale one")
	}
	if !staleAfter(0, 150) || staleAfter(0, 150) {
		t.Error("a commit that came at once must be doubted once, and only once")
	}
	if w = newWatch(); !staleAfter(time.Minute, 91) || staleAfter(time.Minute, 91) {
		t.Error("a commit just past the old offset must be doubted once, and only once")
	}
}

func TestAReplayIsBelievedIfAnotherPartitionIsAsQuick(t *testing.T) {
	p, other := addrs.Partition{Topic: "t"}, addrs.Partition{Topic: "t", Number: 1}
	for othersCommit, stale := range map[int64]bool{20: true, 80: false, 90: true, 300: false} {
		w, now := newWatch(), time.Now()
		w.add([]Moved{{Partition: p, Before: 90, After: 10, End: 1000}, {Partition: other, Before: 90, After: 10, End: 1000}}, now)
		live := &snapshot.Group{Members: []snapshot.Member{{Assigned: addrs.PartitionSet{"t": {0, 1}}}}}
		w.see(live, now, now)
		live.Commits = committed(p, 92)
		live.Commits.Set(other, snapshot.Commit{Offset: othersCommit})
		w.see(live, now.Add(classicHold), now.Add(classicHold))
		if got := w.stale(); got.Has(p) != stale || got.Has(other) {
			t.Errorf("beside a commit of %d, %s is stale", othersCommit, got)
		}
	}
}

func committed(p addrs.Partition, offset int64) snapshot.Commits {
	commits := snapshot.Commits{}
	commits.Set(p, snapshot.Commit{Offset: offset})
	return commits
}
