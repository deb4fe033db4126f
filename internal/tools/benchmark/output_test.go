package main

import (
	"strings"
	"testing"
	"time"
)

// Each check must accept a tool's right answer, and refuse the same answer with one thing wrong.
func TestChecksRefuseWrongOutput(t *testing.T) {
	w := workload{prefix: "g", groups: 1, topics: topicSet{prefix: "t", count: 1, partitions: 2, records: 4}}
	p := &project{workload: w, style: literal}
	peer := func(read func(workload, task, string) offsets, t task, want rule) func(string) error {
		return func(output string) error { return w.verify(read(w, t, output), want) }
	}
	const changes = `{"groups": [{"name": "g0", "offset_changes": [
		{"topic": "t0", "partition": 0, "before": 2, "after": 0}, {"topic": "t0", "partition": 1, "before": 3, "after": 0}]}]}`
	const commits = "g0,t0,0,2\ng0,t0,1,3\n"

	for _, c := range []struct {
		name             string
		check            func(string) error
		output, from, to string
	}{
		{"wrong target", p.listsChanges, changes, `"after": 0`, `"after": 1`},
		{"no target", p.listsChanges, changes, `"after": 0`, `"after": null`},
		{"wrong start", p.listsChanges, changes, `"before": 3`, `"before": 0`},
		{"wrong total", p.totalsReplay, "Replay 5, skip 0.", "5", "50"},
		{"wrong lag", w.totalsLags, "g0 Empty 0 3\n", "3", "4"},
		{"wrong topic", w.declaresGroups, `group "g0" { subscription "t0" {} }`, "t0", "t1"},
		{"missing row", w.listsCommits, commits, "g0,t0,1,3\n", ""},
		{"extra row", w.listsCommits, commits, "\n", "\ng1,t0,0,2\n"},
		{"wrong match", w.findsNeedle, `{"records": [{"topic": "t0", "offset": 3}, {"topic": "t0", "partition": 1, "offset": 3}]}`, "3", "2"},
		{"wrong record", w.showsNextRecords, `{"records": [{"topic": "t0", "offset": 2}, {"topic": "t0", "partition": 1, "offset": 3}]}`, "3", "2"},
		{"Java's target", peer(readJava, preview, earliest), "GROUP TOPIC PARTITION NEW-OFFSET\ng0 t0 0 0\ng0 t0 1 0\n", "1 0", "1 3"},
		{"kcl's lag", peer(readKcl, showLag, w.lag), "GROUP g0\nt0 0 2 0 4 2\nt0 1 3 0 4 1\nt1 0 1 0 4 3\n", "4 1", "4 2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := c.check(c.output); err != nil {
				t.Errorf("refused the right output: %v", err)
			}
			if c.check(strings.Replace(c.output, c.from, c.to, 1)) == nil {
				t.Error("accepted the wrong output")
			}
		})
	}
}

func TestSpeedUpIsNotMetWithoutItsRival(t *testing.T) {
	took := func(label string, d time.Duration) measurement {
		return measurement{label: label, samples: []sample{{Took: d}}}
	}
	for want, peers := range map[verdict][]measurement{
		met:                      {took(kcatLabel, 3), took(kclLabel, 2)},
		missed:                   {took(kcatLabel, 3), took(kclLabel, 1)},
		"undecided: install kcl": {took(kcatLabel, 3), took(javaLabel, 9)},
	} {
		var r report
		r.addSpeedUp("search", took("kplan", 1), 2, peers, kcatLabel, kclLabel)
		if got := r.goals[0]; got[3] != string(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
