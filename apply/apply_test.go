package apply

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/kafka"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/plan"
	"kplan/state"
)

// bench is a fake cluster with a ledger that refuses the records whose keys have a prefix.
type bench struct {
	state.Log
	refused string
	fake    *kfake.Cluster
	client  *kafka.Client
}

func (b *bench) Append(ctx context.Context, records []state.Record) (state.Offsets, error) {
	if b.refused != "" && slices.ContainsFunc(records, func(r state.Record) bool { return strings.HasPrefix(r.Key, b.refused) }) {
		return nil, errors.New("the disk is full")
	}
	return b.Log.Append(ctx, records)
}

func (b *bench) Client(addrs.ClusterName) (*kafka.Client, error) { return b.client, nil }

func (b *bench) Ledger(addrs.ClusterName) (*state.Ledger, error) {
	return state.Open(b, func(context.Context) (string, error) { return "kfake", nil }), nil
}

func get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newBench also returns a plan that creates the group "g".
func newBench(t *testing.T, alwaysJoin bool) (*bench, *plan.Plan) {
	t.Parallel()
	b := &bench{Log: state.File(filepath.Join(t.TempDir(), "ledger")), fake: get(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t")))}
	t.Cleanup(b.fake.Close)
	b.client = get(kafka.Open(get(endpoint.New(desired.Cluster{BootstrapServers: b.fake.ListenAddrs()}, endpoint.Options{})), ""))
	t.Cleanup(b.client.Close)
	return b, b.plan(t, target.Target{Kind: target.Earliest}, alwaysJoin)
}

func (b *bench) plan(t *testing.T, to target.Target, alwaysJoin bool) *plan.Plan {
	reset := desired.Reset{Topics: []string{"t"}, To: to, Create: true}
	in := plan.Input{AlwaysJoin: alwaysJoin, Groups: []*desired.Group{{Name: "g", Resets: []desired.Reset{reset}}}}
	w := plan.World{Now: time.Now(), Facts: map[addrs.ClusterName]*plan.Facts{"": get(get(b.Ledger("")).Facts(t.Context(), []string{"g"}))}}
	var p *plan.Plan
	get(0, observe.Observer{Client: b.Client}.Settle(t.Context(), &w, nil, func() (needs snapshot.Needs) {
		p, needs, _ = plan.Compute(in, w)
		return needs
	}))
	return p
}

func (b *bench) run(t *testing.T, p *plan.Plan) (*plan.Report, error) {
	return Run(t.Context(), p, b, Options{Timeout: 10 * time.Second, Info: plan.RunInfo{ID: "run"}})
}

func (b *bench) committed(t *testing.T) bool {
	return len(get(observe.Groups(t.Context(), b.client, []string{"g"}, true))["g"].Commits) > 0
}

func TestNothingIsCommittedWithoutADurableIntent(t *testing.T) {
	for name, join := range map[string]bool{"directly": false, "as a member": true} {
		t.Run(name, func(t *testing.T) {
			b, p := newBench(t, join)
			b.refused = "intent/"
			if report := get(b.run(t, p)); report.Outcome() != plan.Failed || b.committed(t) {
				t.Errorf("the outcome is %s, and committed is %t", report.Outcome(), b.committed(t))
			}
		})
	}
}

func TestAResultThatIsNotRecordedLeavesTheOutcomeUnknown(t *testing.T) {
	b, p := newBench(t, false)
	b.refused = "result/"
	if report := get(b.run(t, p)); report.Outcome() != plan.Uncertain || !b.committed(t) {
		t.Errorf("the outcome is %s", report.Outcome())
	}
}

func TestAnEndThatIsNotRecordedIsReported(t *testing.T) {
	b, p := newBench(t, true)
	b.refused = "end/"
	if report := get(b.run(t, p)); report.Outcome() != plan.Done || !strings.Contains(strings.Join(report.Notes, " "), "the disk is full") {
		t.Errorf("the outcome is %s (%v), with the notes %q", report.Outcome(), report.Err, report.Notes)
	}
}

func TestAnUnreadableGroupIsNotTakenForAStoppedOne(t *testing.T) {
	b, p := newBench(t, false)
	g := p.Groups[0]
	g.Members, g.WhenRunning, g.Method = 1, desired.Wait, plan.AfterWait
	b.fake.ControlKey(int16(kmsg.DescribeGroups), func(r kmsg.Request) (kmsg.Response, error, bool) {
		resp := r.ResponseKind().(*kmsg.DescribeGroupsResponse)
		resp.Groups = []kmsg.DescribeGroupsResponseGroup{{Group: "g", ErrorCode: kerr.GroupAuthorizationFailed.Code}}
		return resp, nil, true
	})
	if _, err := b.run(t, p); err == nil || !strings.Contains(err.Error(), "cannot tell whether the group g has stopped") || b.committed(t) {
		t.Errorf("got %v", err)
	}
}

// A join that was sent before kplan gave up can reach the coordinator after the leave.
func TestALateJoinIsSweptUp(t *testing.T) {
	b, p := newBench(t, true)
	ctx, interrupt := context.WithCancel(t.Context())
	var late kmsg.Request
	b.fake.ControlKey(int16(kmsg.JoinGroup), func(r kmsg.Request) (kmsg.Response, error, bool) {
		late = r
		interrupt()
		return nil, nil, true
	})
	joined := make(chan error, 1)
	b.fake.ControlKey(int16(kmsg.LeaveGroup), func(r kmsg.Request) (kmsg.Response, error, bool) {
		go func() {
			_, err := b.client.NewLine(b.fake.ListenAddrs()[0], "late").Request(t.Context(), late)
			joined <- err
		}()
		return r.ResponseKind(), nil, true
	})
	report := get(Run(ctx, p, b, Options{Timeout: time.Minute, Info: plan.RunInfo{ID: "run"}}))
	get(0, <-joined)
	if live := get(observe.Describe(t.Context(), b.client, "g")); live.Running() || report.Outcome() != plan.Failed {
		t.Errorf("the outcome is %s, and the group has %v", report.Outcome(), live.Members)
	}
}
