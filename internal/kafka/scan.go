package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/work"
)

// Cursor is the progress of a Scan through one partition.
type Cursor struct {
	// Next is the offset to read from. It also moves past markers, aborted records and gaps.
	Next int64
	// Stop, unless it is zero, is the first offset that is not wanted.
	Stop int64
	// Start and End are the bounds of the log at the first reply. The scan stops at End.
	Start, End int64
	Err        error

	bounded, done bool
	bytes         int32
}

// ScanOptions adjusts a Scan.
type ScanOptions struct {
	// Committed hides aborted and open transactions.
	Committed bool
	// Few says that only the first records are wanted, so that little is fetched at a time.
	Few bool
	// Patient waits out a failover instead of giving up on a partition that has no leader.
	Patient bool
	// Concurrent lets calls to visit overlap for different partitions.
	Concurrent bool
	// Sieve, if not nil, spares a search the decoding of most batches. Replies are then kept small.
	Sieve Sieve
}

const (
	fewBytes      = 32 << 10
	manyBytes     = 8 << 20
	sievedBytes   = 1 << 20
	maxReplyBytes = 48 << 20
	// emptyPatience is for how long a broker may answer with nothing although the log has more. It does
	// so while it throttles, and while it waits for tiered storage.
	emptyPatience = 2 * time.Minute
)

var (
	// ErrThrottled says that a quota has kept a read from making any progress.
	ErrThrottled = errors.New("the broker throttles kplan's fetches")
	// ErrLeftOut stands for a partition that the reply to a read left out.
	ErrLeftOut   = errors.New("the broker's reply left out the partition")
	decompressor = sync.OnceValue(func() kgo.Decompressor { return kgo.DefaultDecompressor() })
)

// Scan reads each partition from its cursor to the end of its log, or until visit returns false
// for it. It never waits for new records. Calls to visit come in order within a partition. Errors are
// left in the cursors.
//
// franz-go decodes the replies. Its consumer does not serve here: it tells nothing of a partition
// that has no further record, so it cannot say when the end has been reached.
func (c *Client) Scan(ctx context.Context, cursors map[addrs.Partition]*Cursor, o ScanOptions, visit func(addrs.Partition, *kgo.Record) bool) {
	s := scan{Client: c, cursors: cursors, ScanOptions: o, visit: visit}
	patience := shortPatience
	if o.Patient {
		patience = longPatience
	}
	for open := slices.Collect(maps.Keys(cursors)); len(open) > 0; {
		failed := c.retry(ctx, open, patience, func(partitions []addrs.Partition) Failures[addrs.Partition] { return s.round(ctx, partitions) }, topicsOf)
		open = slices.DeleteFunc(open, func(p addrs.Partition) bool {
			cursors[p].Err = failed[p]
			return cursors[p].Err != nil || cursors[p].done
		})
	}
}

type scan struct {
	*Client
	ScanOptions
	cursors  map[addrs.Partition]*Cursor
	visit    func(addrs.Partition, *kgo.Record) bool
	visiting sync.Mutex
}

// round takes one reply from each leader.
func (s *scan) round(ctx context.Context, partitions []addrs.Partition) Failures[addrs.Partition] {
	topics, err := s.RecentTopics(ctx, topicsOf(partitions)...)
	byLeader := map[Broker][]addrs.Partition{}
	for _, p := range partitions {
		switch t, cursor := topics[p.Topic], s.cursors[p]; {
		case err != nil:
			cursor.Err = err
		case t.Err != nil:
			cursor.Err = t.Err
		case int(p.Number) >= len(t.Leaders):
			cursor.Err = kerr.UnknownTopicOrPartition
		case t.Leaders[p.Number].Address == "":
			cursor.Err = ErrNoLeader
		default:
			byLeader[t.Leaders[p.Number]] = append(byLeader[t.Leaders[p.Number]], p)
		}
	}
	work.Each(slices.Collect(maps.Keys(byLeader)), len(byLeader), func(_ int, b Broker) {
		if err := s.fetch(ctx, b, byLeader[b], topics); err != nil {
			for _, p := range byLeader[b] {
				s.cursors[p].Err = err
			}
		}
	})
	failed := Failures[addrs.Partition]{}
	for _, p := range partitions {
		failed.Set(p, s.cursors[p].Err)
	}
	return failed
}

// fetch asks a leader until its reply gets some partition further.
func (s *scan) fetch(ctx context.Context, b Broker, partitions []addrs.Partition, topics map[string]*Topic) error {
	throttled := false
	for try := range work.Tries(ctx, emptyPatience) {
		req := s.request(partitions, topics)
		if try > 0 {
			// A read from tiered storage is given as long as the request is willing to wait.
			req.MinBytes, req.MaxWaitMillis = 1, 5000
		}
		resp, err := sendFetch(ctx, s.Line(b.Address, fetchLane), req)
		switch {
		case err != nil:
			return err
		case resp.ErrorCode != 0:
			return kerr.ErrorForCode(resp.ErrorCode)
		}
		// A throttled reply names no partition. franz-go holds the next request back for as long as it says.
		throttled = resp.ThrottleMillis > 0
		if (!throttled || len(resp.Topics) > 0) && s.takeReply(resp, partitions, topics) {
			return nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case throttled:
		return fmt.Errorf("%w, and has sent no record for %s; raise its consumer_byte_rate or request_percentage quota", ErrThrottled, emptyPatience)
	}
	return fmt.Errorf("the broker has sent no record for %s, though the log has more; if the topic is tiered, check its remote storage", emptyPatience)
}

// fetchByName stops short of the version that needs topic ids.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }

func sendFetch(ctx context.Context, line *Line, req *kmsg.FetchRequest) (*kmsg.FetchResponse, error) {
	if !slices.ContainsFunc(req.Topics, func(t kmsg.FetchRequestTopic) bool { return t.TopicID == addrs.TopicID{} }) {
		return req.RequestWith(ctx, line)
	}
	resp, err := line.Request(ctx, fetchByName{req})
	fetched, _ := resp.(*kmsg.FetchResponse)
	return fetched, err
}

// newFetch returns a request that opens no session and is answered at once.
func newFetch() *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.SessionEpoch, req.MaxBytes = -1, -1, maxReplyBytes
	return req
}

func (s *scan) request(partitions []addrs.Partition, topics map[string]*Topic) *kmsg.FetchRequest {
	req := newFetch()
	if s.Committed {
		req.IsolationLevel = 1
	}
	slices.SortFunc(partitions, addrs.Partition.Compare)
	for i, p := range partitions {
		if i == 0 || p.Topic != partitions[i-1].Topic {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: p.Topic, TopicID: topics[p.Topic].ID})
		}
		cursor := s.cursors[p]
		// Only the first partition of a request is sent a batch that is larger than was asked for.
		if cursor.bytes = min(max(cursor.bytes*8, fewBytes), manyBytes); !s.Few {
			cursor.bytes = manyBytes
		}
		if s.Sieve != nil {
			cursor.bytes, req.MaxBytes = min(cursor.bytes, sievedBytes), manyBytes
		}
		part := kmsg.NewFetchRequestTopicPartition()
		part.Partition, part.FetchOffset, part.PartitionMaxBytes = p.Number, cursor.Next, cursor.bytes
		last := &req.Topics[len(req.Topics)-1]
		last.Partitions = append(last.Partitions, part)
	}
	return req
}

// takeReply visits the records of a reply, and reports whether any cursor has moved, ended or failed.
func (s *scan) takeReply(resp *kmsg.FetchResponse, partitions []addrs.Partition, topics map[string]*Topic) bool {
	names := map[addrs.TopicID]string{}
	for name, t := range topics {
		names[t.ID] = name
	}
	replies := map[addrs.Partition]*kmsg.FetchResponseTopicPartition{}
	for _, t := range resp.Topics {
		if t.Topic == "" {
			t.Topic = names[t.TopicID]
		}
		for i := range t.Partitions {
			replies[addrs.Partition{Topic: t.Topic, Number: t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	progressed := make([]bool, len(partitions))
	work.Each(partitions, runtime.GOMAXPROCS(0), func(i int, p addrs.Partition) {
		cursor := s.cursors[p]
		from := cursor.Next
		cursor.Err = s.take(p, cursor, replies[p])
		progressed[i] = cursor.done || cursor.Next > from || cursor.Err != nil
	})
	return slices.Contains(progressed, true)
}

func (s *scan) take(p addrs.Partition, cursor *Cursor, reply *kmsg.FetchResponseTopicPartition) error {
	if reply == nil {
		return ErrLeftOut
	}
	if err := (Need{Topic: p.Topic, OnTopic: acl.Read}).Code(reply.ErrorCode); err != nil {
		return err
	}
	end, isolation := reply.HighWatermark, kgo.ReadUncommitted()
	if s.Committed {
		end, isolation = reply.LastStableOffset, kgo.ReadCommitted()
	}
	if !cursor.bounded {
		cursor.bounded, cursor.Start, cursor.End = true, reply.LogStartOffset, end
	}
	from := cursor.Next
	if s.Sieve != nil {
		from = s.Sieve.pass(p, reply, from)
	}
	decoded, next := kgo.ProcessFetchPartition(
		kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: isolation, Topic: p.Topic, Partition: p.Number},
		reply, decompressor(), nil)
	if decoded.Err != nil {
		return decoded.Err
	}
	stopped := cursor.Stop > 0 && next >= cursor.Stop
	if stopped {
		next = max(cursor.Stop, cursor.Next)
	}
	if !s.Concurrent {
		s.visiting.Lock()
		defer s.visiting.Unlock()
	}
	for _, record := range decoded.Records {
		if record.Offset < next && !s.visit(p, record) {
			cursor.Next, cursor.done = record.Offset+1, true
			return nil
		}
	}
	cursor.Next, cursor.done = next, stopped || next >= cursor.End
	return nil
}
