package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/work"
)

// logStart is the time that ListOffsets takes for the start of the log.
const logStart = -2

// expectTopics tells the client how wide the topics are, going by the commits that have been read.
func expectTopics(c *kafka.Client, s *snapshot.Cluster, topics sets.Set[string]) {
	widths := map[string]int{}
	for _, g := range s.Groups {
		for topic, commits := range g.Commits {
			if topics[topic] {
				widths[topic] = max(widths[topic], len(commits))
			}
		}
	}
	for topic, width := range widths {
		c.Expect(topic, width)
	}
}

// readTopics reads the topics' metadata and bounds, and answers the seeks.
func readTopics(ctx context.Context, c *kafka.Client, s *snapshot.Cluster, l *snapshot.Lookups) error {
	names := sets.SortedKeys(l.Topics)
	// The leaders that franz-go has cached can be asked while the metadata is read again.
	var assumed map[string]*kafka.Topic
	var found map[snapshot.Seek]snapshot.Found
	var early errgroup.Group
	early.Go(func() (err error) {
		if assumed, err = c.RecentTopics(ctx, names...); err == nil {
			found = listOffsets(ctx, c, seeksFor(assumed, l.Seeks))
		}
		return err
	})
	var topics map[string]*kafka.Topic
	var err error
	if len(names) > 0 {
		topics, err = c.Topics(ctx, names...)
	}
	if err := cmp.Or(err, early.Wait()); err != nil {
		return err
	}
	same := func(a, b *kafka.Topic) bool { return cmp.Or(a.ID, b.ID) == b.ID && len(a.Leaders) == len(b.Leaders) }
	if !maps.EqualFunc(assumed, topics, same) {
		found = listOffsets(ctx, c, seeksFor(topics, l.Seeks))
	}

	for name, t := range topics {
		s.Topics[name] = liveTopic(name, t, found)
	}
	for seek, f := range found {
		bound := seek.Millis == logStart || seek.Millis == snapshot.LogEnd && !seek.Committed
		// "No such record" stands for the end of the log only if that was read first.
		unordered := f.Offset == addrs.None && f.Err == nil && l.Topics[seek.Topic] && !seek.Probe
		if !bound && !unordered {
			s.Seeks[seek] = f
		}
	}
	return nil
}

func liveTopic(name string, t *kafka.Topic, found map[snapshot.Seek]snapshot.Found) *snapshot.Topic {
	if kafka.Is(t.Err, kerr.UnknownTopicOrPartition, kerr.InvalidTopicException) {
		return &snapshot.Topic{Missing: true}
	}
	live := &snapshot.Topic{Err: t.Err, ID: t.ID, Access: t.Access, Logs: make([]snapshot.Log, len(t.Leaders))}
	for n := range live.Logs {
		p := addrs.Partition{Topic: name, Number: int32(n)}
		start, end := found[snapshot.Seek{Partition: p, Millis: logStart}], found[snapshot.Seek{Partition: p, Millis: snapshot.LogEnd}]
		live.Logs[n] = snapshot.Log{Start: start.Offset, End: max(start.Offset, end.Offset), Err: cmp.Or(start.Err, end.Err)}
	}
	return live
}

// seeksFor lists the bounds of every partition of the topics, and the given seeks partition by partition.
func seeksFor(topics map[string]*kafka.Topic, asked sets.Set[snapshot.Seek]) (seeks []snapshot.Seek) {
	whole := func(seek snapshot.Seek) {
		if t := topics[seek.Topic]; t != nil && t.Err == nil {
			for n := range t.Leaders {
				seek.Number = int32(n)
				seeks = append(seeks, seek)
			}
		}
	}
	for name := range topics {
		whole(snapshot.Seek{Topic: name, Millis: logStart})
		whole(snapshot.Seek{Topic: name, Millis: snapshot.LogEnd})
	}
	for seek := range asked {
		if seek.Number == snapshot.EveryPartition {
			whole(seek)
		} else {
			seeks = append(seeks, seek)
		}
	}
	return seeks
}

// catchUpEnds reads a log's end again where a commit lies beyond it. The two were read at the same
// time, and a consumer that keeps up may simply have been the quicker.
func catchUpEnds(ctx context.Context, c *kafka.Client, s *snapshot.Cluster) {
	seeks := sets.Set[snapshot.Seek]{}
	for _, g := range s.Groups {
		for p, commit := range g.Commits.All {
			if t := s.Topics[p.Topic]; t != nil && int(p.Number) < len(t.Logs) && t.Logs[p.Number].Err == nil && commit.Offset > t.Logs[p.Number].End {
				seeks[snapshot.Seek{Partition: p, Millis: snapshot.LogEnd}] = true
			}
		}
	}
	if len(seeks) == 0 {
		return
	}
	for seek, f := range listOffsets(ctx, c, slices.Collect(maps.Keys(seeks))) {
		if f.Err == nil {
			s.Topics[seek.Topic].Logs[seek.Number].End = f.Offset
		}
	}
	// A search that found nothing must be made again, after the new end.
	maps.DeleteFunc(s.Seeks, func(other snapshot.Seek, f snapshot.Found) bool {
		return f.Offset == addrs.None && seeks[snapshot.Seek{Partition: other.Partition, Millis: snapshot.LogEnd}]
	})
}

// inWaves splits look-ups into as few groups as can be, and runs the groups side by side. A request
// has one isolation level, and may name a partition only once.
func inWaves[T any](items []T, key func(T) (_ addrs.Partition, committed bool), run func(wave []T, committed bool)) {
	type waveID struct {
		committed bool
		depth     int
	}
	depths := map[bool]map[addrs.Partition]int{false: {}, true: {}}
	waves := lists.GroupBy(items, func(item T) waveID {
		p, committed := key(item)
		depths[committed][p]++
		return waveID{committed, depths[committed][p]}
	})
	work.Each(waves, len(waves), func(_ int, wave []T) {
		_, committed := key(wave[0])
		run(wave, committed)
	})
}

// search is a seek with its answer.
type search struct {
	snapshot.Seek
	snapshot.Found
}

func listOffsets(ctx context.Context, c *kafka.Client, seeks []snapshot.Seek) map[snapshot.Seek]snapshot.Found {
	searches := lists.Map(seeks, func(s snapshot.Seek) *search { return &search{Seek: s} })
	inWaves(searches, func(s *search) (addrs.Partition, bool) { return s.Partition, s.Committed }, func(wave []*search, committed bool) {
		asked := make(map[addrs.Partition]*search, len(wave))
		for _, s := range wave {
			asked[s.Partition] = s
		}
		partitions := lists.Map(wave, func(s *search) addrs.Partition { return s.Partition })
		c.RetryPartitions(ctx, partitions, func(partitions []addrs.Partition) kafka.Failures[addrs.Partition] {
			open := lists.Map(partitions, func(p addrs.Partition) *search { return asked[p] })
			readListed(c.Sharded(ctx, listRequest(open, committed)), asked)
			failed := kafka.Failures[addrs.Partition]{}
			for _, s := range open {
				failed.Set(s.Partition, s.Err)
			}
			return failed
		})
	})
	found := make(map[snapshot.Seek]snapshot.Found, len(seeks))
	for _, s := range searches {
		found[s.Seek] = s.Found
	}
	return found
}

// listRequest also marks the searches as unanswered.
func listRequest(searches []*search, committed bool) *kmsg.ListOffsetsRequest {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = -1
	if committed {
		req.IsolationLevel = 1
	}
	for _, ofTopic := range lists.GroupBy(searches, func(s *search) string { return s.Topic }) {
		t := kmsg.ListOffsetsRequestTopic{Topic: ofTopic[0].Topic, Partitions: make([]kmsg.ListOffsetsRequestTopicPartition, len(ofTopic))}
		for i, s := range ofTopic {
			t.Partitions[i] = kmsg.ListOffsetsRequestTopicPartition{Partition: s.Number, Timestamp: s.Millis, CurrentLeaderEpoch: -1, MaxNumOffsets: 1}
			s.Found = snapshot.Found{Offset: addrs.None, Err: kafka.ErrLeftOut}
		}
		req.Topics = append(req.Topics, t)
	}
	return req
}

func readListed(shards []kgo.ResponseShard, asked map[addrs.Partition]*search) {
	answer := func(topic string, number int32, offset, millis int64, err error) {
		switch s := asked[addrs.Partition{Topic: topic, Number: number}]; {
		case s == nil:
		case errors.Is(err, kerr.LeaderNotAvailable):
			s.Err = kafka.ErrNoLeader
		case err != nil:
			s.Err = kafka.Need{Topic: topic, OnTopic: acl.Describe}.Explain(err)
		case offset < 0 && s.Millis < 0:
			s.Err = kerr.OffsetNotAvailable
		default:
			s.Found = snapshot.Found{Offset: max(offset, addrs.None), Time: recordTime(time.UnixMilli(millis))}
		}
	}
	for _, shard := range shards {
		if shard.Err != nil {
			for _, t := range shard.Req.(*kmsg.ListOffsetsRequest).Topics {
				for _, p := range t.Partitions {
					answer(t.Topic, p.Partition, addrs.None, -1, shard.Err)
				}
			}
			continue
		}
		for _, t := range shard.Resp.(*kmsg.ListOffsetsResponse).Topics {
			for _, p := range t.Partitions {
				answer(t.Topic, p.Partition, p.Offset, p.Timestamp, kerr.ErrorForCode(p.ErrorCode))
			}
		}
	}
}

// recordTime returns the zero time for a record that has no timestamp.
func recordTime(t time.Time) time.Time {
	if t.UnixMilli() < 0 {
		return time.Time{}
	}
	return t.UTC()
}
