package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kplan/internal/addrs"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/sets"
	"kplan/internal/work"
)

// franz-go retries a request that its broker turned away. It returns at once when a broker is down
// or a group or partition has none for the moment, and the loops here wait for the cluster to recover.
const (
	// shortPatience is for faults that are more likely to stay than to pass.
	shortPatience = 3 * time.Second
	// longPatience outlasts a failover: by default a dead broker is replaced after 9 s.
	longPatience = 25 * time.Second
)

// Failures holds the error of each key that has one.
type Failures[K comparable] map[K]error

// Set notes err, unless it is nil.
func (f Failures[K]) Set(key K, err error) {
	if err != nil {
		f[key] = err
	}
}

// First returns any one of the errors, or nil.
func (f Failures[K]) First() error {
	for _, err := range f {
		return err
	}
	return nil
}

// RetryGroups calls try with the groups, and again with those whose error may pass.
func (c *Client) RetryGroups(ctx context.Context, groups []string, try func([]string) Failures[string]) Failures[string] {
	return c.retry(ctx, groups, longPatience, try, func([]string) []string { return nil })
}

// RetryPartitions is RetryGroups for partitions. It soon gives up on one that has no leader.
func (c *Client) RetryPartitions(ctx context.Context, partitions []addrs.Partition, try func([]addrs.Partition) Failures[addrs.Partition]) Failures[addrs.Partition] {
	return c.retry(ctx, partitions, shortPatience, try, topicsOf)
}

func topicsOf(partitions []addrs.Partition) []string {
	topics := sets.Set[string]{}
	for _, p := range partitions {
		topics[p.Topic] = true
	}
	return sets.SortedKeys(topics)
}

// retry reads the metadata of the keys' topics between tries, from which franz-go learns of new
// leaders and of brokers that have gone.
func (c *Client) retry[K comparable](ctx context.Context, keys []K, patience time.Duration, try func([]K) Failures[K], topics func([]K) []string) Failures[K] {
	final, began := Failures[K]{}, time.Now()
	for nth := range work.Tries(ctx, patience) {
		if nth > 0 {
			c.bootstrap.giveUp()
			c.Sharded(ctx, metadataRequest(topics(keys)))
		}
		failed := try(keys)
		for _, key := range keys {
			delete(final, key)
		}
		maps.Copy(final, failed)
		keys = slices.DeleteFunc(slices.Collect(maps.Keys(failed)), func(key K) bool { return time.Since(began) >= c.patienceFor(failed[key], patience) })
		if len(keys) == 0 {
			break
		}
	}
	return final
}

// Insist calls try until it succeeds or its error is not worth waiting out.
func (c *Client) Insist(ctx context.Context, try func() error) (err error) {
	began := time.Now()
	for nth := range work.Tries(ctx, longPatience) {
		err = try()
		if nth == 0 && IsUnreachable(err) && c.endpoint.Served() {
			began = time.Now() // One try at a hung broker can use up all the patience. The next goes to another.
		}
		if time.Since(began) >= c.patienceFor(err, longPatience) {
			break
		}
	}
	return err
}

// patienceFor says for how long an error is worth retrying.
func (c *Client) patienceFor(err error, patience time.Duration) time.Duration {
	if fault, ok := errors.AsType[*endpoint.Fault](err); ok && fault.Permanent() {
		return 0
	}
	if unreachable, ok := errors.AsType[*Unreachable](err); ok {
		return c.endpoint.Patience(unreachable.Address, shortPatience, longPatience)
	}
	switch {
	case errors.Is(err, ErrNoLeader) && patience == shortPatience:
		return shortPatience / 10
	case Is(err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID):
		// A new topic takes a moment to reach every broker.
		return shortPatience
	case errors.Is(err, ErrNoLeader), kerr.IsRetriable(err):
		return longPatience
	}
	return 0
}
