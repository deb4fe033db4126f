package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/words"
)

// DefaultTopic holds the ledger unless a state block or a flag says otherwise.
const DefaultTopic = "_kplan_state"

// topicLog keeps a ledger in a compacted topic, a shard to a partition.
type topicLog struct {
	client *kafka.Client
	topic  string
	// mu lets concurrent callers share one look-up, and guards its result.
	mu    sync.Mutex
	sound bool
}

// Topic returns the log in a topic.
func Topic(client *kafka.Client, topic string) Log { return &topicLog{client: client, topic: topic} }

func (t *topicLog) Place() string { return fmt.Sprintf("the topic %q", t.topic) }

func (t *topicLog) Prepare(ctx context.Context, shards []Shard) {
	t.client.PrepareAppend(ctx, t.topic, lists.Map(shards, func(shard Shard) int32 { return int32(shard) }))
}

// check returns nil if the topic exists and has the shape of a ledger.
func (t *topicLog) check(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sound {
		return nil
	}
	t.client.PrepareScan(ctx)
	topics, err := t.client.Topics(ctx, t.topic)
	if err != nil {
		return err
	}
	meta := topics[t.topic]
	switch {
	case errors.Is(meta.Err, kerr.UnknownTopicOrPartition):
		return ErrAbsent
	case acl.IsDenied(meta.Err):
		// Read implies Describe, so that is the one to ask for.
		return acl.TopicDenied(acl.Read, t.topic)
	case meta.Err != nil:
		return t.adviseOnName(meta.Err)
	case len(meta.Leaders) != int(shardCount):
		return fmt.Errorf("it has %s, and a ledger has %d; if it is an empty topic made for kplan, delete it and let `kplan init` create it",
			words.Count(len(meta.Leaders), "partition"), shardCount)
	}
	t.sound = true
	return nil
}

func (t *topicLog) Append(ctx context.Context, records []Record) (Offsets, error) {
	produced := make([]*kgo.Record, len(records))
	for i, r := range records {
		produced[i] = &kgo.Record{Topic: t.topic, Partition: int32(r.Shard), Key: []byte(r.Key), Value: r.Value}
	}
	if err := t.client.Append(ctx, produced); err != nil {
		return nil, err
	}
	first := Offsets{}
	for _, r := range slices.Backward(produced) {
		first[Shard(r.Partition)] = r.Offset
	}
	return first, nil
}

var errLostRecords = errors.New("its oldest records have been deleted, so it no longer knows what has run; " +
	"delete the topic, then run `kplan init -assume-done` for the resets that are done")

func (t *topicLog) Read(ctx context.Context, from Offsets, visit func(Record) bool) (Offsets, error) {
	if err := t.check(ctx); err != nil {
		return nil, err
	}
	cursors := map[addrs.Partition]*kafka.Cursor{}
	for shard, offset := range from {
		cursors[addrs.Partition{Topic: t.topic, Number: int32(shard)}] = &kafka.Cursor{Next: offset}
	}
	t.client.Scan(ctx, cursors, kafka.ScanOptions{Patient: true}, func(p addrs.Partition, r *kgo.Record) bool {
		return visit(Record{Shard: Shard(p.Number), Offset: r.Offset, Key: string(r.Key), Value: r.Value})
	})
	next := Offsets{}
	for p, cursor := range cursors {
		switch {
		case errors.Is(cursor.Err, kerr.OffsetOutOfRange), cursor.Err == nil && cursor.Start > 0:
			return nil, errLostRecords
		case cursor.Err != nil:
			return nil, cursor.Err
		}
		next[Shard(p.Number)] = cursor.Next
	}
	return next, nil
}
