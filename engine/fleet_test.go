package engine

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/plan"
)

// newFleet has just enough groups to be read once. Each is at 50, and is to go back by 10.
func newFleet(t *testing.T) (lab, Settings) {
	l := newLab(t)
	for n := range fleet + 1 {
		l.commit("orders", 50, fmt.Sprint("g", n))
	}
	s := folder(t, l.block("")+fmt.Sprintf(`
group "all" {
  for_each = toset([for n in range(%d) : "g${n}"])
  reset "back" { to = shift(-10) }
}
`, fleet+1))
	initialized(t, s)
	return l, s
}

func TestAFleetIsReadAgainOnlyIfTimeHasPassed(t *testing.T) {
	l, s := newFleet(t)
	o := unattended()
	o.Review = func(*plan.Plan) error {
		l.commit("orders", 60, "g7")
		time.Sleep(1100 * time.Millisecond)
		return nil
	}
	_, err := Apply(t.Context(), open(t, s), o)
	expectRefusal(t, err, "the_plan_is_stale")
	l.expect("g0", "orders", 50)

	var reads atomic.Int32
	l.fake.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		reads.Add(1)
		return nil, nil, false
	})
	began := time.Now()
	_, err = Apply(t.Context(), open(t, s), unattended())
	check(t, err)
	// One read is for the plan and one is the read-back, unless the machine is slow.
	if n := reads.Load(); n != 2 && time.Since(began) < time.Second {
		t.Errorf("the commits were read %d times", n)
	}
	l.expect("g0", "orders", 40)
	l.expect("g7", "orders", 50)
}

func TestAFleetIsReadAfterItsLedger(t *testing.T) {
	l, s := newFleet(t)
	other := open(t, s)
	// Another run begins and ends while the ledger is slow to answer.
	var slowed atomic.Bool
	l.fake.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if len(req.(*kmsg.FetchRequest).Topics) > 0 && slowed.CompareAndSwap(false, true) {
			l.fake.SleepControl(func() {
				time.Sleep(100 * time.Millisecond)
				if _, err := Reset(t.Context(), other, resetTo(t, "30", "g0"), unattended()); err != nil {
					t.Error(err)
				}
			})
		}
		return nil, nil, false
	})
	_, err := Apply(t.Context(), open(t, s), unattended())
	check(t, err)
	l.expect("g0", "orders", 20)
}

func TestAFleetWithAnOpenTransactionIsRefusedWhole(t *testing.T) {
	l, s := newFleet(t)
	topics, err := l.admin.ListTopics(t.Context(), "orders")
	check(t, err)
	l.fake.ControlKey(kmsg.OffsetFetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		l.fake.KeepControl()
		req := request.(*kmsg.OffsetFetchRequest)
		resp := req.ResponseKind().(*kmsg.OffsetFetchResponse)
		for _, g := range req.Groups {
			commit := kmsg.OffsetFetchResponseGroupTopicPartition{Offset: 50, LeaderEpoch: -1}
			if g.Group == "g7" {
				commit.Offset, commit.ErrorCode = -1, kerr.UnstableOffsetCommit.Code
			}
			topic := kmsg.OffsetFetchResponseGroupTopic{Topic: "orders", TopicID: topics["orders"].ID, Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{commit}}
			resp.Groups = append(resp.Groups, kmsg.OffsetFetchResponseGroup{Group: g.Group, Topics: []kmsg.OffsetFetchResponseGroupTopic{topic}})
		}
		return resp, nil, req.RequireStable
	})
	result, err := Apply(t.Context(), open(t, s), unattended())
	expectRefusal(t, err, "a_transaction_is_open")
	if result == nil || plan.Summarize(result.Plan.Groups...).Replay != 10*(fleet+1) {
		t.Errorf("the plan lacks the commit that the transaction hides: %v", err)
	}
	l.expect("g0", "orders", 50)
}
