package observe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/kafka"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
)

// lab is a fake cluster of three brokers. Its topic "t" has three partitions of ten records, one on each
// broker, and each of its groups has committed offset 4 on them all.
type lab struct {
	// notices counts the pauses that a quota has imposed.
	notices atomic.Int32
	*testing.T
	fake   *kfake.Cluster
	client *kafka.Client
	groups []string
}

func newLab(t *testing.T, options ...kfake.Opt) *lab {
	t.Parallel()
	l := &lab{T: t, fake: kfake.MustCluster(append([]kfake.Opt{kfake.NumBrokers(3), kfake.SeedTopics(3, "t")}, options...)...)}
	t.Cleanup(l.fake.Close)
	seeder, err := kgo.NewClient(kgo.SeedBrokers(l.fake.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	l.must(err)
	defer seeder.Close()
	var offsets kadm.Offsets
	for n := range int32(3) {
		l.must(l.fake.MoveTopicPartition("t", n, n%int32(len(l.fake.ListenAddrs()))))
		offsets.AddOffset("t", n, 4, -1)
	}
	for i := range int32(30) {
		l.must(seeder.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Partition: i % 3, Timestamp: time.Unix(int64(i/3), 0)}).FirstErr())
	}
	for i := range 12 {
		l.groups = append(l.groups, fmt.Sprintf("g%02d", i))
		l.must(kadm.NewClient(seeder).CommitAllOffsets(t.Context(), l.groups[i], offsets))
	}
	l.connect(l.fake.ListenAddrs()[0])
	return l
}

func (l *lab) connect(addresses ...string) {
	e, err := endpoint.New(desired.Cluster{BootstrapServers: addresses}, endpoint.Options{Throttled: func() { l.notices.Add(1) }})
	l.must(err)
	l.client, err = kafka.Open(e, "")
	l.must(err)
	l.Cleanup(l.client.Close)
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// answer replaces the reply to requests of a kind for as long as reply returns one.
func answer[Q kmsg.Request, R kmsg.Response](l *lab, key kmsg.Key, reply func(Q, R) bool) {
	l.fake.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		l.fake.KeepControl()
		resp := req.ResponseKind()
		return resp, nil, reply(req.(Q), resp.(R))
	})
}

func (l *lab) fill(lookups snapshot.Lookups) (*snapshot.Cluster, error) {
	s := snapshot.NewCluster()
	return s, Observer{}.fill(l.Context(), l.client, s, &lookups)
}

func (l *lab) read(lookups snapshot.Lookups) *snapshot.Cluster {
	l.Helper()
	s, err := l.fill(lookups)
	l.must(err)
	return s
}

// wantGroups reads every group. Those of broker 1 must have the error, and all others their commits.
func (l *lab) wantGroups(onBroker1 func(error) bool) {
	l.Helper()
	s, affected := l.read(snapshot.Lookups{Groups: sets.Of(l.groups...)}), 0
	for _, name := range l.groups {
		g, coordinator := s.Groups[name], l.fake.CoordinatorFor(name)
		if onBroker1 != nil && coordinator == 1 {
			if affected++; !onBroker1(g.Err) {
				l.Errorf("%s has the error %v and the state %q", name, g.Err, g.State)
			}
		} else if g.Err != nil || g.State != snapshot.Empty || g.Coordinator != coordinator || g.Commits.At(partition(2)).Offset != 4 {
			l.Errorf("%s is %+v", name, g)
		}
	}
	if onBroker1 != nil && affected == 0 {
		l.Fatal("broker 1 coordinates no group")
	}
}

func partition(n int32) addrs.Partition { return addrs.Partition{Topic: "t", Number: n} }

func TestGroupsOnEveryRelease(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"2.4": kversion.V2_4_0(), "3.0": kversion.V3_0_0(), "newest": kversion.Stable()} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, kfake.MaxVersions(versions))
			l.wantGroups(nil)
			if g, err := Describe(t.Context(), l.client, "absent"); err != nil || g.State != snapshot.Missing {
				t.Errorf("a group that does not exist is %+v, %v", g, err)
			}
		})
	}
}

func TestASoleBrokerIsReadWithoutRouting(t *testing.T) {
	l := newLab(t, kfake.NumBrokers(1))
	var lookups, refusals atomic.Int32
	answer(l, kmsg.FindCoordinator, func(kmsg.Request, kmsg.Response) bool { return lookups.Add(1) < 0 })
	l.read(snapshot.Lookups{Topics: sets.Of("t")})
	if l.wantGroups(nil); lookups.Load() != 0 {
		t.Errorf("%d coordinators were looked up", lookups.Load())
	}
	// A new cluster refuses so until a look-up has made it create the offsets topic.
	answer(l, kmsg.DescribeGroups, func(req *kmsg.DescribeGroupsRequest, resp *kmsg.DescribeGroupsResponse) bool {
		for _, name := range req.Groups {
			resp.Groups = append(resp.Groups, kmsg.DescribeGroupsResponseGroup{Group: name, ErrorCode: kerr.NotCoordinator.Code})
		}
		return lookups.Load() == 0 && refusals.Add(1) > 0
	})
	if l.wantGroups(nil); refusals.Load() != 1 {
		t.Errorf("the broker had to refuse %d times", refusals.Load())
	}
}

func TestAGroupLeftOutOfAReplyIsAnError(t *testing.T) {
	for _, key := range []kmsg.Key{kmsg.DescribeGroups, kmsg.OffsetFetch} {
		t.Run(key.Name(), func(t *testing.T) {
			l := newLab(t)
			answer(l, key, func(kmsg.Request, kmsg.Response) bool { return l.fake.CurrentNode() == 1 })
			l.wantGroups(func(err error) bool { return errors.Is(err, errLeftOut) })
		})
	}
}

func TestADeniedGroupHidesNoOther(t *testing.T) {
	l := newLab(t)
	answer(l, kmsg.OffsetFetch, func(req *kmsg.OffsetFetchRequest, resp *kmsg.OffsetFetchResponse) bool {
		for _, g := range req.Groups {
			resp.Groups = append(resp.Groups, kmsg.OffsetFetchResponseGroup{Group: g.Group, ErrorCode: kerr.GroupAuthorizationFailed.Code})
		}
		return l.fake.CurrentNode() == 1
	})
	l.wantGroups(acl.IsDenied)
}

func TestACoordinatorThatIsNotYetElectedIsAwaited(t *testing.T) {
	l := newLab(t)
	var asked atomic.Int32
	answer(l, kmsg.FindCoordinator, func(req *kmsg.FindCoordinatorRequest, resp *kmsg.FindCoordinatorResponse) bool {
		for _, key := range req.CoordinatorKeys {
			resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{Key: key, ErrorCode: kerr.CoordinatorNotAvailable.Code})
		}
		return asked.Add(1) <= 6
	})
	l.wantGroups(nil)
}

func TestMovedCoordinatorsAndLeadersAreFollowed(t *testing.T) {
	l := newLab(t)
	at := snapshot.Read{Partition: partition(0), Offset: 7}
	for range 2 {
		l.wantGroups(nil)
		s := l.read(snapshot.Lookups{Topics: sets.Of("t"), Records: sets.Of(at)})
		if log, record := s.Topics["t"].Logs[0], s.Records[at]; log != (snapshot.Log{End: 10}) || record.Offset != 7 || record.Time.Unix() != 7 {
			t.Errorf("the log is %+v and the record %+v", log, record)
		}
		l.fake.RehashCoordinators()
		l.must(l.fake.MoveTopicPartition("t", 0, 2))
	}
}

func TestADeadBootstrapAddressIsPassedOver(t *testing.T) {
	l := newLab(t)
	gone := kfake.MustCluster(kfake.NumBrokers(2))
	addresses := append(gone.ListenAddrs(), l.fake.ListenAddrs()[0])
	gone.Close()
	for range 5 {
		l.connect(addresses...)
		l.wantGroups(nil)
	}
}

func TestAGroupWithoutAName(t *testing.T) {
	l := newLab(t)
	answer(l, kmsg.ConsumerGroupDescribe, func(_ *kmsg.ConsumerGroupDescribeRequest, resp *kmsg.ConsumerGroupDescribeResponse) bool {
		resp.Groups = []kmsg.ConsumerGroupDescribeResponseGroup{{ErrorCode: kerr.InvalidGroupID.Code}}
		return true
	})
	answer(l, kmsg.DescribeGroups, func(_ *kmsg.DescribeGroupsRequest, resp *kmsg.DescribeGroupsResponse) bool {
		resp.Groups = []kmsg.DescribeGroupsResponseGroup{{State: "Empty"}}
		return true
	})
	if g, err := Describe(t.Context(), l.client, ""); err != nil || g.State != snapshot.Empty {
		t.Errorf("the group is %+v, %v", g, err)
	}
}

func TestAPartitionLeftOutOfAReplyIsAnError(t *testing.T) {
	l := newLab(t)
	for _, key := range []kmsg.Key{kmsg.ListOffsets, kmsg.Fetch} {
		answer(l, key, func(kmsg.Request, kmsg.Response) bool { return l.fake.CurrentNode() == 1 })
	}
	lost, sound := snapshot.Read{Partition: partition(1)}, snapshot.Read{Partition: partition(2)}
	s := l.read(snapshot.Lookups{Topics: sets.Of("t", "absent"), Records: sets.Of(lost, sound)})
	if logs := s.Topics["t"].Logs; !errors.Is(logs[1].Err, kafka.ErrLeftOut) || logs[2] != (snapshot.Log{End: 10}) || !s.Topics["absent"].Missing {
		t.Errorf("the logs are %+v, and the absent topic %+v", logs, s.Topics["absent"])
	}
	if !errors.Is(s.Records[lost].Err, kafka.ErrLeftOut) || s.Records[sound].Err != nil {
		t.Errorf("the records are %+v", s.Records)
	}
}

func TestTheEndIsReadAgainWhenACommitIsAhead(t *testing.T) {
	l := newLab(t)
	var asked atomic.Int32
	answer(l, kmsg.ListOffsets, func(req *kmsg.ListOffsetsRequest, resp *kmsg.ListOffsetsResponse) bool {
		resp.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: "t", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 1, Offset: 2}}}}
		return l.fake.CurrentNode() == 1 && req.Topics[0].Partitions[0].Timestamp == snapshot.LogEnd && asked.Add(1) == 1
	})
	if log := l.read(snapshot.Lookups{Groups: sets.Of("g00"), Topics: sets.Of("t")}).Topics["t"].Logs[1]; log.End != 10 || asked.Load() != 2 {
		t.Errorf("the log is %+v after %d requests", log, asked.Load())
	}
}

func TestEmptyFetchesAreWaitedOut(t *testing.T) {
	for name, throttle := range map[string]int32{"a quota": 50, "tiered storage": 0} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			var asked atomic.Int32
			answer(l, kmsg.Fetch, func(req *kmsg.FetchRequest, resp *kmsg.FetchResponse) bool {
				if resp.ThrottleMillis = throttle; throttle == 0 {
					resp.Topics = []kmsg.FetchResponseTopic{{TopicID: req.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{{HighWatermark: 10}}}}
				}
				return asked.Add(1) <= 3
			})
			at := snapshot.Read{Partition: partition(0), Offset: 5}
			found := l.read(snapshot.Lookups{Records: sets.Of(at)}).Records[at]
			if found.Err != nil || found.Offset != 5 || (l.notices.Load() > 0) != (throttle > 0) {
				t.Errorf("found %+v, with %d notices", found, l.notices.Load())
			}
		})
	}
}

func TestAnOfflineCoordinatorMakesTheListIncomplete(t *testing.T) {
	l := newLab(t)
	meta, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), l.client.Any())
	l.must(err)
	answer(l, kmsg.Metadata, func(req *kmsg.MetadataRequest, resp *kmsg.MetadataResponse) bool {
		resp.Brokers = meta.Brokers
		resp.Topics = []kmsg.MetadataResponseTopic{{Topic: new(kafka.OffsetsTopic), Partitions: []kmsg.MetadataResponseTopicPartition{{}, {Partition: 1, Leader: -1}}}}
		return len(req.Topics) == 1
	})
	if _, err := l.fill(snapshot.Lookups{AllGroups: true}); err == nil || !strings.Contains(err.Error(), "incomplete: __consumer_offsets has no leader for 1 partition (1)") {
		t.Errorf("the error is %v", err)
	}
	if s := l.read(snapshot.Lookups{AllGroups: true, SomeWillDo: true}); len(s.Unlisted) != 1 || !slices.Equal(s.AllGroups, l.groups) {
		t.Errorf("listed %q, but for %v", s.AllGroups, s.Unlisted)
	}
}

func TestAHungBrokerCostsOneWait(t *testing.T) {
	l := newLab(t)
	l.fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		l.fake.KeepControl()
		return nil, nil, l.fake.CurrentNode() == 1
	})
	began := time.Now()
	s := l.read(snapshot.Lookups{AllGroups: true, SomeWillDo: true})
	readable := slices.DeleteFunc(slices.Clone(l.groups), func(name string) bool { return l.fake.CoordinatorFor(name) == 1 })
	if !slices.Equal(s.AllGroups, readable) || len(s.Unlisted) != 1 || !strings.Contains(s.Unlisted[0].Error(), "broker 1 did not list") {
		t.Errorf("listed %q, but for %v", s.AllGroups, s.Unlisted)
	}
	s = l.read(snapshot.Lookups{Groups: sets.Of(readable...), Topics: sets.Of("t")})
	if logs := s.Topics["t"].Logs; s.Groups[readable[0]].Err != nil || logs[0].Err != nil || !kafka.IsUnreachable(logs[1].Err) {
		t.Errorf("the logs are %+v, and a group %+v", logs, s.Groups[readable[0]])
	}
	if took := time.Since(began); took > 19*time.Second {
		t.Errorf("it took %s", took)
	}
}
