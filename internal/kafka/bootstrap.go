package kafka

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafka/endpoint"
)

// bootstrap is the short cut for a cluster whose only broker is at the bootstrap address. franz-go
// would spend a round trip on a second connection to it, with nothing to route.
type bootstrap struct {
	// decided is closed when the first metadata has been read.
	decided chan struct{}

	mu sync.Mutex
	// sole is that broker, or nil. Once it has been given up it stays nil.
	sole   *kgo.BrokerMetadata
	topics map[string]*Topic
}

func (b *bootstrap) learn(resp *kmsg.MetadataResponse, topics map[string]*Topic, seeds []string) {
	var sole *kgo.BrokerMetadata
	if len(resp.Brokers) == 1 && len(seeds) == 1 {
		if only := resp.Brokers[0]; brokerAt(only.NodeID, only.Host, only.Port).Address == seeds[0] {
			sole = &kgo.BrokerMetadata{NodeID: only.NodeID, Host: only.Host, Port: only.Port}
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.topics == nil {
		b.topics = map[string]*Topic{}
		close(b.decided)
	} else if b.sole == nil {
		return
	}
	b.sole = sole
	maps.Copy(b.topics, topics)
}

// giveUp leaves all further requests to franz-go, as is done after any fault.
func (b *bootstrap) giveUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sole = nil
}

// state returns the sole broker, if any, and those of the topics that it is known to have.
func (b *bootstrap) state(names ...string) (sole *kgo.BrokerMetadata, topics map[string]*Topic) {
	b.mu.Lock()
	defer b.mu.Unlock()
	topics = map[string]*Topic{}
	for _, name := range names {
		if t := b.topics[name]; t != nil && t.Err == nil {
			topics[name] = t
		}
	}
	return b.sole, topics
}

// Expect says that a topic probably has so many partitions. A sole broker leads them all, so they can
// be read while the topic's metadata is still on its way. Until then the topic has no id.
func (c *Client) Expect(topic string, partitions int) {
	b := &c.bootstrap
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sole != nil && b.topics[topic] == nil {
		b.topics[topic] = &Topic{Leaders: slices.Repeat([]Broker{{b.sole.NodeID, endpoint.AddressOf(*b.sole)}}, partitions)}
	}
}

// route is franz-go's RequestSharded with the short cut. Until the first metadata has come, a request
// about one group takes both ways, so that a larger cluster loses no time.
func (c *Client) route(ctx context.Context, req kmsg.Request) []kgo.ResponseShard {
	select {
	case <-c.bootstrap.decided:
		if sole, _ := c.bootstrap.state(); sole != nil {
			if resp := c.askBootstrap(ctx, req); resp != nil {
				return []kgo.ResponseShard{{Meta: *sole, Req: req, Resp: resp}}
			}
		}
		return c.routed.RequestSharded(ctx, req)
	default:
	}
	if len(GroupsOf(req)) != 1 || len(c.endpoint.Brokers()) != 1 {
		return c.routed.RequestSharded(ctx, req)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	first := make(chan []kgo.ResponseShard, 2)
	go func() { first <- c.routed.RequestSharded(ctx, req) }()
	go func() {
		resp := c.askBootstrap(ctx, req)
		select {
		case <-c.bootstrap.decided:
		case <-ctx.Done():
		}
		if sole, _ := c.bootstrap.state(); sole != nil && resp != nil {
			first <- []kgo.ResponseShard{{Meta: *sole, Req: req, Resp: resp}}
		}
	}()
	return <-first
}

// offsetFetchByName stops short of the version that answers with topic ids.
type offsetFetchByName struct{ kmsg.OffsetFetchRequest }

func (*offsetFetchByName) MaxVersion() int16 { return 9 }

// askBootstrap returns nil where the request is left to franz-go.
func (c *Client) askBootstrap(ctx context.Context, req kmsg.Request) kmsg.Response {
	switch r := req.(type) {
	case *kmsg.MetadataRequest, *kmsg.ListOffsetsRequest, *kmsg.DescribeGroupsRequest, *kmsg.ConsumerGroupDescribeRequest:
	case *kmsg.OffsetFetchRequest:
		byName := &offsetFetchByName{*r}
		byName.Group, req = r.Groups[0].Group, byName
	default:
		return nil
	}
	resp, err := c.routed.SeedBrokers()[0].Request(ctx, req)
	// Before version 8 a request can name only one group, and franz-go splits it.
	if err != nil || resp.Key() == kmsg.OffsetFetch.Int16() && resp.GetVersion() < 8 {
		return nil
	}
	return resp
}
