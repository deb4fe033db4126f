package member

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/kafka"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/kafkatest"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
)

const group, topic = "billing", "orders"

var (
	wanted    = addrs.Partition{Topic: topic, Number: 0}
	protocols = []addrs.Protocol{addrs.Classic, addrs.KIP848}
)

// bench is a fake cluster whose topic has four partitions.
type bench struct {
	*testing.T
	cluster *kfake.Cluster
	client  *kafka.Client
}

func newBench(t *testing.T) bench {
	t.Parallel()
	b := bench{T: t}
	var err error
	b.cluster, err = kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(4, topic))
	b.must(err)
	t.Cleanup(b.cluster.Close)
	b.connect(b.cluster.ListenAddrs()...)
	return b
}

func (b *bench) connect(brokers ...string) {
	e, err := endpoint.New(desired.Cluster{BootstrapServers: brokers}, endpoint.Options{})
	b.must(err)
	b.client, err = kafka.Open(e, "")
	b.must(err)
	b.Cleanup(b.client.Close)
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) eventually(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (b bench) start(protocol addrs.Protocol, assignor string) *Member {
	gate := make(chan struct{})
	close(gate)
	m := Start(b.client, Config{
		Group: group, Protocol: protocol, Name: snapshot.FirstPrefix + "test", Static: true, Topics: []string{topic}, Assignor: assignor,
		Offers: Offers(kmsg.JoinGroupRequestProtocol{Name: assignor, Metadata: Subscription([]string{topic})}, []string{topic}, nil),
		Wanted: addrs.PartitionSet{topic: {wanted.Number}}, Heartbeat: 20 * time.Millisecond,
	}, gate)
	b.Cleanup(func() { b.must(Dismiss(context.Background(), []*Member{m})) })
	return m
}

// join returns a settled member. Being the first, it leads a classic group.
func (b bench) join(protocol addrs.Protocol, assignor string) *Member {
	m := b.start(protocol, assignor)
	b.eventually("the member has settled", func() bool { return m.Status().Settled })
	return m
}

// application starts a consumer, and returns a function that lists its partitions.
func (b bench) application(balancer kgo.GroupBalancer) func() []int32 {
	var mu sync.Mutex
	var owned []int32
	gain := func(_ context.Context, _ *kgo.Client, given map[string][]int32) {
		mu.Lock()
		defer mu.Unlock()
		owned = append(owned, given[topic]...)
	}
	lose := func(_ context.Context, _ *kgo.Client, taken map[string][]int32) {
		mu.Lock()
		defer mu.Unlock()
		owned = slices.DeleteFunc(owned, func(n int32) bool { return slices.Contains(taken[topic], n) })
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(b.cluster.ListenAddrs()...), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic),
		kgo.Balancers(balancer), kgo.HeartbeatInterval(100*time.Millisecond), kgo.OnPartitionsAssigned(gain), kgo.OnPartitionsRevoked(lose))
	b.must(err)
	b.Cleanup(client.Close)
	return func() []int32 {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(slices.Values(owned))
	}
}

func (b bench) commit(m *Member, offset int64, veto error) error {
	topics, err := b.client.Topics(b.Context(), topic)
	b.must(err)
	commit := kafka.Commit{
		Group: group, Offsets: []kafka.Offset{{Partition: wanted, Offset: offset}}, Topics: map[string]addrs.TopicID{topic: topics[topic].ID},
	}
	return (<-m.Commit(b.Context(), commit, func() error { return veto })).First()
}

func (b bench) live() *snapshot.Group {
	groups, err := observe.Groups(b.Context(), b.client, []string{group}, false)
	b.must(err)
	return groups[group]
}

func (b bench) committed() int64 { return b.live().Commits.At(wanted).Offset }

func TestLeaderGivesApplicationsAllButTheWanted(t *testing.T) {
	for assignor, balancer := range balancers {
		t.Run(assignor, func(t *testing.T) {
			b := newBench(t)
			m := b.join(addrs.Classic, assignor)
			partitions := b.application(balancer())
			b.eventually("the application has the rest", func() bool { return slices.Equal(partitions(), []int32{1, 2, 3}) })
			b.must(Dismiss(t.Context(), []*Member{m}))
			b.eventually("the application has them all", func() bool { return len(partitions()) == 4 })
		})
	}
}

func TestHoldKeepsARebalanceWaiting(t *testing.T) {
	b := newBench(t)
	m := b.join(addrs.Classic, addrs.Range)
	b.must((<-m.Hold()).Err)
	partitions := b.application(kgo.RangeBalancer())
	b.eventually("the application is joining", func() bool { return len(b.live().Members) == 2 })
	time.Sleep(200 * time.Millisecond) // ten heartbeats, each told to rejoin
	b.must(b.commit(m, 7, nil))
	if got := partitions(); len(got) > 0 {
		t.Errorf("the application was given %v during the hold", got)
	}
	m.Release()
	b.eventually("the application has partitions", func() bool { return len(partitions()) > 0 })
}

func TestCommitNeedsAHoldAndPermission(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(string(protocol), func(t *testing.T) {
			b := newBench(t)
			m := b.join(protocol, addrs.Range)
			refuses := func(veto, want error) {
				t.Helper()
				if err := b.commit(m, 9, veto); !errors.Is(err, want) || b.committed() == 9 {
					t.Errorf("got %v and a commit at %d, want %v", err, b.committed(), want)
				}
			}
			refuses(nil, ErrNotHolding)

			b.must((<-m.Hold()).Err)
			lapsed := errors.New("the lease has lapsed")
			refuses(lapsed, lapsed)
			if b.must(b.commit(m, 7, nil)); b.committed() != 7 {
				t.Errorf("the commit is at %d, want 7", b.committed())
			}

			b.must(Dismiss(t.Context(), []*Member{m}))
			refuses(nil, ErrClosed)
			if b.live().Running() {
				t.Error("the member is still in the group")
			}
		})
	}
}

func TestHoldSurvivesAMoveOfTheCoordinator(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(string(protocol), func(t *testing.T) {
			b := newBench(t)
			m := b.join(protocol, addrs.Range)
			b.must((<-m.Hold()).Err)
			for before := b.cluster.CoordinatorFor(group); b.cluster.CoordinatorFor(group) == before; {
				b.cluster.RehashCoordinators()
			}
			b.eventually("the new coordinator confirms the hold", func() bool { return <-m.Verify(t.Context()) == nil })
			b.must(b.commit(m, 7, nil))
		})
	}
}

func TestJoinWhoseReplyWasLostIsWithdrawn(t *testing.T) {
	b := newBench(t)
	// Kafka refuses a static member's second join until it has left.
	left := false
	b.cluster.ControlKey(int16(kmsg.ConsumerGroupHeartbeat), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.KeepControl()
		req := r.(*kmsg.ConsumerGroupHeartbeatRequest)
		if left = left || req.MemberEpoch == leaveEpoch; left {
			return nil, nil, false
		}
		resp := req.ResponseKind().(*kmsg.ConsumerGroupHeartbeatResponse)
		resp.ErrorCode = kerr.UnreleasedInstanceID.Code
		return resp, nil, true
	})
	b.join(addrs.KIP848, addrs.Range)
}

func TestBrokerWithoutTheRangeAssignor(t *testing.T) {
	if kafkatest.BeforeKafka4() {
		t.Skip("KIP-848 needs Kafka 4.0")
	}
	b := bench{T: t}
	b.connect(kafkatest.Real(t, kafkatest.Options{
		Properties: []string{"group.consumer.assignors=uniform", "offsets.topic.num.partitions=1"},
	}).Addr())
	m := b.start(addrs.KIP848, addrs.Range)
	b.eventually("the member has given up", func() bool { return m.Status().Err != nil })
	if err := m.Status().Err; !strings.Contains(err.Error(), "group.consumer.assignors") {
		t.Errorf("the error does not name the broker's setting: %v", err)
	}
}
