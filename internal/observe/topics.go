package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafka"
	"kplan/plan"
)

// logStart is the time that ListOffsets takes for the start of the log.
const logStart = -2

// readTopics reads the topics' metadata and bounds, and answers the seeks.
func readTopics(ctx context.Context, c *kafka.Client, s *plan.Snapshot, l *plan.Lookups) error {
	names := plan.SortedKeys(l.Topics)
	known := map[string]*kafka.Topic{}
	for _, name := range names {
		if t := c.Known(name); t != nil && t.Err == nil {
			known[name] = t
		}
	}
	// Leaders that are known already can be asked while the metadata is read again.
	var found map[plan.Seek]plan.Found
	var early sync.WaitGroup
	if len(known) == len(names) {
		early.Go(func() { found = listOffsets(ctx, c, seeksFor(known, l.Seeks)) })
	}
	var topics map[string]*kafka.Topic
	var err error
	if len(names) > 0 {
		topics, err = c.Topics(ctx, names...)
	}
	early.Wait()
	if err != nil {
		return err
	}
	same := func(a, b *kafka.Topic) bool { return a.ID == b.ID && len(a.Leaders) == len(b.Leaders) }
	if !maps.EqualFunc(known, topics, same) {
		found = listOffsets(ctx, c, seeksFor(topics, l.Seeks))
	}

	for name, t := range topics {
		s.Topics[name] = liveTopic(name, t, found)
	}
	for seek, f := range found {
		bound := seek.Millis == logStart || seek.Millis == plan.LogEnd && !seek.Committed
		// "No such record" stands for the end of the log only if that was read first.
		unordered := f.Offset == plan.None && f.Err == nil && l.Topics[seek.Topic]
		if !bound && !unordered {
			s.Seeks[seek] = f
		}
	}
	return nil
}

func liveTopic(name string, t *kafka.Topic, found map[plan.Seek]plan.Found) *plan.LiveTopic {
	if kafka.Is(t.Err, kerr.UnknownTopicOrPartition, kerr.InvalidTopicException) {
		return &plan.LiveTopic{Missing: true}
	}
	live := &plan.LiveTopic{Err: t.Err, ID: t.ID, Access: t.Access, Logs: make([]plan.Log, len(t.Leaders))}
	for n := range live.Logs {
		p := plan.Partition{Topic: name, Number: int32(n)}
		start, end := found[plan.Seek{Partition: p, Millis: logStart}], found[plan.Seek{Partition: p, Millis: plan.LogEnd}]
		live.Logs[n] = plan.Log{Start: start.Offset, End: max(start.Offset, end.Offset), Err: cmp.Or(start.Err, end.Err)}
	}
	return live
}

// seeksFor lists the bounds of every partition of the topics, and the given seeks partition by partition.
func seeksFor(topics map[string]*kafka.Topic, asked plan.Set[plan.Seek]) (seeks []plan.Seek) {
	whole := func(seek plan.Seek) {
		if t := topics[seek.Topic]; t != nil && t.Err == nil {
			for n := range t.Leaders {
				seek.Number = int32(n)
				seeks = append(seeks, seek)
			}
		}
	}
	for name := range topics {
		whole(plan.Seek{Partition: plan.Partition{Topic: name}, Millis: logStart})
		whole(plan.Seek{Partition: plan.Partition{Topic: name}, Millis: plan.LogEnd})
	}
	for seek := range asked {
		if seek.Number == plan.EveryPartition {
			whole(seek)
		} else {
			seeks = append(seeks, seek)
		}
	}
	return seeks
}

// catchUpEnds reads a log's end again where a commit lies beyond it. The two were read at the same
// time, and a consumer that keeps up may simply have been the quicker.
func catchUpEnds(ctx context.Context, c *kafka.Client, s *plan.Snapshot) {
	seeks := plan.Set[plan.Seek]{}
	for _, g := range s.Groups {
		for p, commit := range g.Commits {
			if t := s.Topics[p.Topic]; t != nil && int(p.Number) < len(t.Logs) && t.Logs[p.Number].Err == nil && commit.Offset > t.Logs[p.Number].End {
				seeks[plan.Seek{Partition: p, Millis: plan.LogEnd}] = true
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
	maps.DeleteFunc(s.Seeks, func(other plan.Seek, f plan.Found) bool {
		return f.Offset == plan.None && seeks[plan.Seek{Partition: other.Partition, Millis: plan.LogEnd}]
	})
}

// inWaves splits look-ups into as few groups as can be, given that a request may name a partition
// only once, and runs the groups side by side.
func inWaves[T any](items []T, key func(T) plan.Partition, run func(nth int, wave map[plan.Partition]T)) {
	var waves []map[plan.Partition]T
	depth := make(map[plan.Partition]int, len(items)/2)
	for _, item := range items {
		p := key(item)
		if depth[p] == len(waves) {
			waves = append(waves, map[plan.Partition]T{})
		}
		waves[depth[p]][p] = item
		depth[p]++
	}
	var wg sync.WaitGroup
	for nth, wave := range waves {
		wg.Go(func() { run(nth, wave) })
	}
	wg.Wait()
}

// seeksPerLane is about how many partitions a broker searches in the time that connecting takes.
const seeksPerLane = 1000

func listOffsets(ctx context.Context, c *kafka.Client, seeks []plan.Seek) map[plan.Seek]plan.Found {
	found := make(map[plan.Seek]plan.Found, len(seeks))
	var mu sync.Mutex
	var wg sync.WaitGroup
	// The isolation level belongs to the request.
	for _, committed := range []bool{false, true} {
		level := slices.DeleteFunc(slices.Clone(seeks), func(s plan.Seek) bool { return s.Committed != committed })
		wg.Go(func() {
			inWaves(level, func(s plan.Seek) plan.Partition { return s.Partition }, func(nth int, wave map[plan.Partition]plan.Seek) {
				lane := kafka.LaneFor(nth*len(wave), seeksPerLane)
				failures := c.EachLeader(ctx, slices.Collect(maps.Keys(wave)), func(b kafka.Broker, partitions []plan.Partition, failed kafka.Failures[plan.Partition]) error {
					resp, err := listRequest(partitions, wave, committed).RequestWith(ctx, c.Line(b.Address, lane))
					if err != nil {
						return err
					}
					mu.Lock()
					defer mu.Unlock()
					return noteListed(resp, wave, len(partitions), found, failed)
				})
				mu.Lock()
				defer mu.Unlock()
				for p, err := range failures {
					found[wave[p]] = plan.Found{Offset: plan.None, Err: err}
				}
			})
		})
	}
	wg.Wait()
	return found
}

func listRequest(partitions []plan.Partition, wave map[plan.Partition]plan.Seek, committed bool) *kmsg.ListOffsetsRequest {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = -1
	if committed {
		req.IsolationLevel = 1
	}
	index := map[string]int{}
	for _, p := range partitions {
		i, ok := index[p.Topic]
		if !ok {
			i, index[p.Topic] = len(req.Topics), len(req.Topics)
			req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.Topic})
		}
		part := kmsg.NewListOffsetsRequestTopicPartition()
		part.Partition, part.Timestamp = p.Number, wave[p].Millis
		req.Topics[i].Partitions = append(req.Topics[i].Partitions, part)
	}
	return req
}

func noteListed(resp *kmsg.ListOffsetsResponse, wave map[plan.Partition]plan.Seek, asked int, found map[plan.Seek]plan.Found, failed kafka.Failures[plan.Partition]) error {
	for _, t := range resp.Topics {
		for _, reply := range t.Partitions {
			p := plan.Partition{Topic: t.Topic, Number: reply.Partition}
			seek := wave[p]
			failed.Set(p, kafka.Need{Topic: t.Topic, OnTopic: plan.OpDescribe}.Code(reply.ErrorCode))
			if reply.Offset < 0 && seek.Millis < 0 && failed[p] == nil {
				failed[p] = kerr.OffsetNotAvailable
			}
			found[seek] = plan.Found{Offset: max(reply.Offset, plan.None), Time: recordTime(time.UnixMilli(reply.Timestamp))}
			asked--
		}
	}
	if asked != 0 {
		return errors.New("the broker's reply left out some partitions")
	}
	return nil
}

// recordTime returns the zero time for a record that has no timestamp.
func recordTime(t time.Time) time.Time {
	if t.UnixMilli() < 0 {
		return time.Time{}
	}
	return t.UTC()
}
