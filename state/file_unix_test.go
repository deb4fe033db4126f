//go:build unix

package state

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"kplan/plan"
)

// A limit on file size cuts a write short just as a full disk does.
func TestAFullDiskLeavesTheFileAsItWas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.jsonl")
	complete(open(File(path)), "run-1", move("g", change(0, 2, 1)))
	l := open(File(path))
	l.timing = defaultTiming
	run := begin(l, "run-2", "g")
	before := string(get(os.ReadFile(path)))

	var unlimited syscall.Rlimit
	must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	var changes []plan.Change
	for n := range int32(200_000) {
		changes = append(changes, change(n, 1, 2))
	}
	must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: unlimited.Max}))
	err := run.Intend(background, []*plan.Group{move("g", changes...)}, topicIDs)
	must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	if err == nil || string(get(os.ReadFile(path))) != before {
		t.Fatalf("the write gave %v, or has changed the file", err)
	}

	must(run.Finish(background, nil, plan.Ending{}))
	complete(open(File(path)), "run-3", move("g", change(0, 1, 2)))
	if entries := get(open(File(path)).Facts(background, []string{"g"})).Groups["g"].Entries; len(entries) != 2 || entries[1].Run != "run-3" {
		t.Fatalf("got %+v", entries)
	}
}
