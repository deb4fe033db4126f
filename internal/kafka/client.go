// Package kafka is franz-go set up for one cluster. Open returns a Client.
//
// Reads go through franz-go's routing (Sharded, Any, Admin) and the ledger's writes through its
// producer. Two things go to a broker chosen here, over a Line: commits and members' requests, which
// must never be repeated blindly, and the fetches of a Scan, which must stop at the end of the log.
package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafka/endpoint"
)

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	// Admin is the same cluster through kadm.
	Admin *kadm.Client

	endpoint *endpoint.Endpoint
	onlyID   string
	routed   *kgo.Client
	// producer is apart from routed because a kgo.Client opens its connections to a broker in turn.
	producer     func() (*kgo.Client, error)
	bootstrap    bootstrap
	scanPrepared sync.Once
	// beforeAppend runs something that must end before the first Append begins, or not at all.
	beforeAppend sync.Once

	mu           sync.Mutex
	opened       []*kgo.Client
	lines        map[lineKey]*Line
	cluster      *clusterInfo
	coordinators map[string]Broker
}

// Open prepares a client. Connections are made when they are first needed. Unless onlyID is empty,
// a cluster with another id is refused.
func Open(e *endpoint.Endpoint, onlyID string) (*Client, error) {
	c := &Client{endpoint: e, onlyID: onlyID, lines: map[lineKey]*Line{}, coordinators: map[string]Broker{}}
	c.bootstrap.decided = make(chan struct{})
	c.producer = sync.OnceValues(func() (*kgo.Client, error) { return c.open(producerOptions()...) })
	var err error
	c.routed, err = c.open(kgo.RetryTimeout(shortPatience))
	c.Admin = kadm.NewClient(c.routed)
	return c, err
}

// Options returns what any franz-go client of this cluster needs. The caller may append to it.
func (c *Client) Options() []kgo.Opt {
	return append(c.endpoint.Options(),
		kgo.SeedBrokers(c.endpoint.Brokers()...), kgo.ClientID("kplan"), kgo.DisableClientMetrics(),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(20*time.Millisecond<<min(tries, 5), 400*time.Millisecond) }))
}

// open returns a franz-go client that Close will close.
func (c *Client) open(more ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(c.Options(), more)...)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.opened = append(c.opened, client)
	}
	return client, err
}

// Close ends every connection.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.lines {
		line.Close()
	}
	for _, client := range c.opened {
		client.Close()
	}
}

// Sharded has franz-go split a request among the brokers that it concerns, and explains the error of
// each part that got no answer. The request must be safe to repeat.
func (c *Client) Sharded(ctx context.Context, req kmsg.Request) []kgo.ResponseShard {
	shards := c.route(ctx, req)
	for i, shard := range shards {
		shards[i].Err = c.explain(ctx, endpoint.AddressOf(shard.Meta), req, shard.Err)
		if described, ok := shard.Resp.(*kmsg.DescribeGroupsResponse); ok && shard.Err == nil {
			c.noteCoordinator(Broker{shard.Meta.NodeID, endpoint.AddressOf(shard.Meta)}, described)
		}
	}
	return shards
}

// Any is the cluster as a kmsg.Requestor, for requests that one broker answers whole and that are
// safe to repeat. It waits out a failover.
func (c *Client) Any() kmsg.Requestor { return anyBroker{c} }

type anyBroker struct{ *Client }

func (c anyBroker) Request(ctx context.Context, req kmsg.Request) (resp kmsg.Response, err error) {
	err = c.Insist(ctx, func() error {
		shard := c.Sharded(ctx, req)[0]
		resp = shard.Resp
		return shard.Err
	})
	return resp, err
}
