package state

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kfake"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/kafka"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/kafkatest"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/plan"
)

func TestMain(m *testing.M) {
	// The properties are seeded unless -rapid.seed says otherwise.
	must(errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")))
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

var (
	background = context.Background()
	quick      = timing{renew: 200 * time.Millisecond, giveUp: 1500 * time.Millisecond, dead: 2 * time.Second}
	patient    = LockOptions{Timeout: time.Minute}
	comparing  = cmp.Options{cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(plan.Move{})}
)

func open(log Log) *Ledger {
	l := Open(log, func(context.Context) (string, error) { return "cluster", nil })
	l.timing = quick
	return l
}

func connect(t *testing.T, address string) *kafka.Client {
	client := get(kafka.Open(get(endpoint.New(desired.Cluster{BootstrapServers: []string{address}}, endpoint.Options{})), ""))
	t.Cleanup(client.Close)
	return client
}

// opener returns a new handle on one log, as another process would have.
type opener func() Log

// TestLedger is the one suite for both kinds of log.
func TestLedger(t *testing.T) {
	var address string
	if kafkatest.Version() != "" {
		address = kafkatest.Real(t).Addr()
	} else {
		fake := get(kfake.NewCluster(kfake.NumBrokers(3)))
		t.Cleanup(fake.Close)
		address = fake.ListenAddrs()[0]
	}
	for name, test := range map[string]func(*testing.T, opener){
		"runs": testRuns, "rounds": testRounds, "large": testLargeDetail, "exclusion": testExclusion, "takeover": testTakeover, "refusals": testRefusals,
	} {
		t.Run(name+"/file", func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "ledger.jsonl")
			test(t, func() Log { return File(path) })
		})
		t.Run(name+"/topic", func(t *testing.T) {
			t.Parallel()
			test(t, func() Log { return Topic(connect(t, address), "ledger-"+name) })
		})
	}
}

func move(group string, changes ...plan.Change) *plan.Group {
	return &plan.Group{
		Name: group, Type: addrs.ConsumerGroup, State: snapshot.Empty, Method: plan.Direct,
		Moves: []plan.Move{{Cause: plan.CauseReset, Name: "r", Reason: "why", Kind: target.AtOffset, To: "there", Changes: changes}},
	}
}

func change(number int32, before, after int64) plan.Change {
	return plan.Change{Topic: "t", Number: number, Before: before, After: after}
}

var topicIDs = map[string]addrs.TopicID{"t": {7}}

// begin starts a run and locks the groups.
func begin(l *Ledger, id addrs.RunID, groups ...string) *Run {
	run := l.Begin(plan.RunInfo{ID: id, User: "tester"})
	get(run.Lock(background, groups, patient))
	return run
}

func complete(l *Ledger, id addrs.RunID, g *plan.Group) {
	run := begin(l, id, g.Name)
	must(run.Intend(background, []*plan.Group{g}, topicIDs))
	must(run.Finish(background, map[string]plan.Result{g.Name: {}}, plan.Ending{Outcome: plan.Done}))
}

// A later round replaces the plan of the first, and a crash in it leaves only its own partitions in doubt.
func testRounds(t *testing.T, log opener) {
	first, second := addrs.PartitionSet{"t": {0}}, addrs.PartitionSet{"t": {1}}
	run := begin(open(log()), "run-1", "g")
	must(run.IntendRound(background, move("g", change(0, 50, 10), change(1, 60, 10)), 0, plan.Result{Unknown: first, Failed: second}, topicIDs))
	must(run.Record(background, map[string]plan.Result{"g": {Failed: second}}))
	final := move("g", change(0, 50, 10), change(1, 66, 10))
	must(run.IntendRound(background, final, 1, plan.Result{Unknown: second}, topicIDs))

	entries := get(open(log()).Facts(background, []string{"g"})).Groups["g"].Entries
	if len(entries) != 1 || !entries[0].Open() || !cmp.Equal(entries[0].Confirmed(), first) || !cmp.Equal(entries[0].Detail.Moves, final.Moves, comparing) {
		t.Fatalf("during the second round: %+v", entries[0])
	}
	must(run.Finish(background, map[string]plan.Result{"g": {}}, plan.Ending{Outcome: plan.Done}))
	l := open(log())
	entry := get(l.Entries(background, get(l.Runs(background))[0]))["g"]
	if entry.Outcome() != plan.Done || !cmp.Equal(entry.Detail.Moves, final.Moves, comparing) {
		t.Fatalf("afterwards: %+v", entry.Detail)
	}
}

func testRuns(t *testing.T, log opener) {
	const name = "a/b \"c\"\n"
	facts := func() *plan.Facts { return get(open(log()).Facts(background, []string{name})) }
	if f := facts(); f.Ledger.ID != "" || len(get(open(log()).Runs(background))) > 0 {
		t.Fatalf("a ledger that does not exist has %+v", f)
	}
	g := move(name, change(0, 50, 10), plan.Change{Topic: "t", Number: 3, Before: 9, After: addrs.None, BeforeMetadata: "m", Stray: true})
	run := begin(open(log()), "run-1", name)
	must(run.Intend(background, []*plan.Group{g}, topicIDs))

	f := facts()
	entry := f.Groups[name].Entries[0]
	if f.Ledger.ID == "" || f.Ledger.Initialized || !f.Groups[name].Claimed || !entry.Open() {
		t.Fatalf("during the run: %+v", f)
	}
	if diff := cmp.Diff(&plan.Detail{Type: g.Type, State: g.State, Method: g.Method, Topics: topicIDs, Moves: g.Moves}, entry.Detail, comparing); diff != "" {
		t.Fatal(diff)
	}

	result := plan.Result{Failed: addrs.PartitionSet{"t": {3}}, Error: "denied"}
	must(run.Initialize(background))
	must(run.Finish(background, map[string]plan.Result{name: result}, plan.Ending{Outcome: plan.Partial}))
	f = facts()
	want := plan.GroupFacts{Entries: []*plan.Entry{{Run: "run-1", Intent: g.Intent(""), Left: g.Left(), Result: &result}}}
	if diff := cmp.Diff(want, f.Groups[name], comparing); diff != "" || !f.Ledger.Initialized {
		t.Fatal(diff, f.Ledger)
	}
	if runs := get(open(log()).Runs(background)); len(runs) != 1 || runs[0].User != "tester" || runs[0].Ending.Outcome != plan.Partial {
		t.Fatalf("got the runs %+v", runs)
	}
}

func testLargeDetail(t *testing.T, log opener) {
	var changes []plan.Change
	for n := range int32(20_000) {
		c := change(n, 1<<50, int64(n))
		if n < 500 {
			c.BeforeMetadata = strings.Repeat("\x01<", 2048)
		}
		changes = append(changes, c)
	}
	complete(open(log()), "run-1", move("big", changes...))
	complete(open(log()), "run-2", move("big", change(0, 1, 2)))
	l := open(log())
	got := get(l.Entries(background, get(l.Runs(background))[0]))["big"].Detail.Moves[0].Changes
	if !slices.Equal(got, changes) {
		t.Fatalf("got %d changes back, not the same", len(got))
	}
}

// Racing runs hold a group one at a time, and each sees all before it. Other groups are not held up.
func testExclusion(t *testing.T, log opener) {
	var holders, turns atomic.Int32
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			l := open(log())
			l.timing = defaultTiming
			run := l.Begin(plan.RunInfo{ID: addrs.RunID(fmt.Sprint("run-", i))})
			facts := get(run.Lock(background, []string{"g", fmt.Sprint("own-", i)}, patient))
			if holders.Add(1) != 1 || len(facts.Groups["g"].Entries) != int(turns.Add(1)-1) {
				t.Errorf("run %d is not alone, or has missed another", i)
			}
			must(run.Intend(background, []*plan.Group{move("g", change(0, 1, 2))}, topicIDs))
			holders.Add(-1)
			must(run.Finish(background, map[string]plan.Result{"g": {}}, plan.Ending{}))
		})
	}
	wg.Wait()

	held := begin(open(log()), "fleet", "g")
	defer func() { must(held.Finish(background, nil, plan.Ending{})) }()
	for group, blocked := range map[string]bool{"g": true, sameShard("g"): false} {
		run := open(log()).Begin(plan.RunInfo{ID: "incident"})
		_, err := run.Lock(background, []string{group}, LockOptions{})
		if must(run.Finish(background, nil, plan.Ending{})); blocked != (err != nil) || blocked && !strings.Contains(err.Error(), "run fleet (tester)") {
			t.Errorf("locking %s: %v", group, err)
		}
	}
}

func sameShard(group string) string {
	for i := 0; ; i++ {
		if other := fmt.Sprint("other-", i); shardOf(other) == shardOf(group) {
			return other
		}
	}
}

// cutOff is a log whose writes can be made to fail.
type cutOff struct {
	Log
	cut atomic.Bool
}

func (c *cutOff) Append(ctx context.Context, records []Record) (Offsets, error) {
	if c.cut.Load() {
		return nil, errors.New("cut off")
	}
	return c.Log.Append(ctx, records)
}

// A lock is kept for as long as it is renewed. Its holder gives up before another run takes it
// over, and does not get it back.
func testTakeover(t *testing.T, log opener) {
	flaky := &cutOff{Log: log()}
	first := begin(open(flaky), "run-9", "g")
	second := open(log()).Begin(plan.RunInfo{ID: "run-1"})
	if _, err := second.Lock(background, []string{"g"}, LockOptions{Timeout: quick.dead + time.Second}); err == nil || first.Err() != nil {
		t.Fatalf("a live lock was taken or lost: %v, %v", err, first.Err())
	}
	flaky.cut.Store(true)
	get(second.Lock(background, []string{"g"}, patient))
	flaky.cut.Store(false)
	time.Sleep(2 * quick.renew)
	if !errors.Is(first.Err(), ErrLeaseLost) || second.Err() != nil {
		t.Fatalf("after the takeover: %v, %v", first.Err(), second.Err())
	}
	must(second.Finish(background, nil, plan.Ending{}))
	if get(open(log()).Facts(background, []string{"g"})).Groups["g"].Claimed {
		t.Error("the dead claim is still there")
	}
}

func testRefusals(t *testing.T, log opener) {
	complete(open(log()), "run-1", move("g", change(0, 1, 2)))
	refuses := func(l *Ledger, group, why string) {
		t.Helper()
		if _, err := l.Facts(background, []string{group}); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
	refuses(Open(log(), func(context.Context) (string, error) { return "another", nil }), "g", `belongs to the cluster "cluster"`)
	for group, c := range map[string]struct{ key, value, why string }{
		"a": {"intent/a/run-2", `{"v":3,"partitions":7}`, "upgrade kplan"},
		"b": {"novelty/b", `{"v":3}`, "upgrade kplan"},
		"c": {"result/c/run-2", `{"failed":1}`, "damaged"},
	} {
		get(log().Append(background, []Record{{Shard: shardOf(group), Key: c.key, Value: []byte(c.value)}}))
		refuses(open(log()), group, c.why)
	}
}

// Adoption takes no lock, so an owner that comes second must not replace the first unless it says so.
func TestTheFirstOwnerStaysUntilATakeOver(t *testing.T) {
	l := open(&memoryLog{})
	must(l.Begin(plan.RunInfo{ID: "init"}).Initialize(background))
	if f := get(l.Facts(background, []string{"g"})).Groups["g"]; f.Adopted {
		t.Fatal("setting up the ledger has adopted a group")
	}
	for i, step := range []struct {
		plan.Adoption
		want string
	}{{plan.Adoption{}, ""}, {plan.Adoption{Owner: "a"}, "a"}, {plan.Adoption{Owner: "b"}, "a"}, {plan.Adoption{}, "a"}, {plan.Adoption{Owner: "b", TakeOver: true}, "b"}} {
		g := &plan.Group{Name: "g", Adoption: &step.Adoption}
		must(l.Begin(plan.RunInfo{ID: addrs.RunID(fmt.Sprint("run-", i))}).Intend(background, []*plan.Group{g}, nil))
		if f := get(l.Facts(background, []string{"g"})).Groups["g"]; !f.Adopted || f.Owner != step.want {
			t.Errorf("after step %d: %+v", i, f)
		}
	}
}

func TestALateRoundKeepsItsRunsPlace(t *testing.T) {
	log := &memoryLog{}
	g := &plan.Group{Name: "g", Moves: []plan.Move{{Cause: plan.CauseReset, Name: "r", Changes: []plan.Change{{After: 1}}}}}
	begin := func(id addrs.RunID) *Run {
		run := open(log).Begin(plan.RunInfo{ID: id})
		get(run.Lock(background, []string{"g"}, patient))
		must(run.IntendRound(background, g, 0, plan.Result{}, nil))
		must(run.Finish(background, nil, plan.Ending{}))
		return run
	}
	stalled := begin("stalled")
	begin("rival")
	must(stalled.IntendRound(background, g, 1, plan.Result{}, nil))
	entries := get(open(log).Facts(background, []string{"g"})).Groups["g"].Entries
	if len(entries) != 2 || entries[0].Run != "stalled" || entries[0].Round != 1 {
		t.Errorf("the first of %d entries is %+v", len(entries), entries[0])
	}
}
