// Package kafka sends requests to a cluster with as few round trips as it can. Open returns a
// Client; EachCoordinator and EachLeader batch work by broker and retry what may be retried.
//
// Requests go through franz-go, but to brokers chosen here. Left to route by itself it would open
// its connections one after another, look topics up again after every OffsetFetch, and retry
// commits, which kplan must never do blindly. Calls that are rare enough use kadm, through Admin.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kplan/internal/kafka/endpoint"
)

// Lane is one of several connections to a broker. A broker serves the requests of one connection
// in turn, and each lane connects independently of the others.
type Lane int

// The lanes. Bulk work spreads over SpareLane and those after it.
const (
	MainLane Lane = iota
	FetchLane
	ProduceLane
	SpareLane
)

// SpareLanes bounds the further connections to each broker.
const SpareLanes = 16

// LaneFor returns the lane for the nth piece of some work. The first pieces use the connection that
// is open already, and each further lane takes as many in its turn.
func LaneFor(nth, perLane int) Lane {
	if nth < perLane {
		return MainLane
	}
	return SpareLane + Lane(nth/perLane%SpareLanes)
}

// Broker is a broker as the cluster advertises it.
type Broker struct {
	ID      int32
	Address string
}

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	endpoint *endpoint.Endpoint
	onlyID   string
	// Admin is the same cluster through kadm, which finds its own way and retries by itself.
	Admin *kadm.Client

	mu    sync.Mutex
	lines map[lineKey]*Line
	// answered holds the addresses that have ever replied, and seed the one to ask for directions.
	answered     map[string]bool
	seed         string
	clusterID    *string
	brokers      []Broker
	coordinators map[string]Broker
	topics       map[string]*Topic
}

type lineKey struct {
	address string
	lane    Lane
}

// Open prepares a client. Connections are made when they are first needed. Unless onlyID is empty,
// a cluster with another id is refused.
func Open(e *endpoint.Endpoint, onlyID string) (*Client, error) {
	admin, err := kgo.NewClient(append(options(e, "kplan"), kgo.SeedBrokers(e.Brokers()...),
		kgo.RetryTimeout(shortPatience), kgo.MetadataMinAge(time.Second))...)
	if err != nil {
		return nil, err
	}
	return &Client{
		endpoint: e, onlyID: onlyID, Admin: kadm.NewClient(admin),
		lines: map[lineKey]*Line{}, answered: map[string]bool{}, coordinators: map[string]Broker{}, topics: map[string]*Topic{},
	}, nil
}

func options(e *endpoint.Endpoint, clientID string) []kgo.Opt {
	return append([]kgo.Opt{kgo.ClientID(clientID), kgo.DisableClientMetrics()}, e.Options()...)
}

// Close ends every connection.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.lines {
		line.Close()
	}
	c.Admin.Close()
}

// Line is a connection to one broker. It reconnects when it must, and never repeats a request.
type Line struct {
	owner   *Client
	address string
	client  *kgo.Client
	warmed  atomic.Bool
	err     error
}

// Batched FindCoordinator and OffsetFetch came with Kafka 3.0. OffsetFetch stops short of the
// version that answers with topic ids, which would take another round trip to turn into names.
var versions = sync.OnceValues(func() (lowest, highest *kversion.Versions) {
	lowest, highest = new(kversion.Versions), kversion.Stable()
	lowest.SetMaxKeyVersion(int16(kmsg.FindCoordinator), 4)
	lowest.SetMaxKeyVersion(int16(kmsg.OffsetFetch), 8)
	highest.SetMaxKeyVersion(int16(kmsg.OffsetFetch), 9)
	return lowest, highest
})

// NewLine returns a line for the caller alone, who must close it.
func (c *Client) NewLine(address, clientID string) *Line {
	lowest, highest := versions()
	client, err := kgo.NewClient(append(options(c.endpoint, clientID), kgo.SeedBrokers(address),
		kgo.MinVersions(lowest), kgo.MaxVersions(highest))...)
	return &Line{owner: c, address: address, client: client, err: err}
}

// Line returns a shared line.
func (c *Client) Line(address string, lane Lane) *Line {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := lineKey{address, lane}
	if c.lines[key] == nil {
		c.lines[key] = c.NewLine(address, "kplan")
	}
	return c.lines[key]
}

// Close ends the connection.
func (l *Line) Close() {
	if l.client != nil {
		l.client.Close()
	}
}

// Request sends one request, once. It makes a Line a kmsg.Requestor.
func (l *Line) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	if l.err != nil {
		return nil, l.err
	}
	watched := ctx
	if l.owner.neverConnected() {
		var stop func()
		watched, stop = l.owner.endpoint.WatchSilence(ctx, l.address)
		defer stop()
	}
	resp, err := l.client.SeedBrokers()[0].Request(watched, req)
	switch {
	case err == nil:
		l.owner.mu.Lock()
		l.owner.answered[l.address] = true
		l.owner.mu.Unlock()
		return resp, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case watched.Err() != nil:
		return nil, &Unreachable{Address: l.address, Err: context.Cause(watched)}
	}
	// A broker that has answered before was reachable with these settings, so there is nothing to
	// diagnose; it has gone away, lacks the request, or no longer takes the credentials.
	if !l.owner.hasAnswered(l.address) || errors.Is(err, kerr.SaslAuthenticationFailed) {
		err = l.owner.endpoint.Explain(ctx, l.address, !slices.Contains(l.owner.endpoint.Brokers(), l.address), err)
	}
	var fault *endpoint.Fault
	if !errors.As(err, &fault) && !kgo.IsRetryableBrokerErr(err) && l.lacks(ctx, req) {
		return nil, &Unsupported{Address: l.address, Request: kmsg.Key(req.Key())}
	}
	return nil, &Unreachable{Address: l.address, Err: err}
}

func (c *Client) hasAnswered(address string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answered[address]
}

// lacks reports whether the broker says that it has no usable version of the request.
func (l *Line) lacks(ctx context.Context, req kmsg.Request) bool {
	ctx, cancel := context.WithTimeout(ctx, shortPatience)
	defer cancel()
	resp, err := newAPIVersions().RequestWith(ctx, l.client.SeedBrokers()[0])
	lowest, _ := versions()
	needed, _ := lowest.LookupMaxKeyVersion(req.Key())
	return err == nil && resp.ErrorCode == 0 && !offers(resp, req.Key(), needed)
}

// Unsupported says that a broker is too old for a request.
type Unsupported struct {
	Address string
	Request kmsg.Key
}

func (u *Unsupported) Error() string {
	release := "3.0"
	switch u.Request {
	case kmsg.ConsumerGroupDescribe, kmsg.ConsumerGroupHeartbeat:
		release = "4.0"
	case kmsg.ShareGroupDescribe, kmsg.DescribeShareGroupOffsets, kmsg.AlterShareGroupOffsets, kmsg.StreamsGroupDescribe:
		release = "4.2"
	default:
	}
	return fmt.Sprintf("the broker at %s is too old for the request %s, which needs Kafka %s or later", u.Address, u.Request.Name(), release)
}

// Unreachable says that a request got no answer. It may still have been carried out.
type Unreachable struct {
	Address string
	Err     error
}

func (u *Unreachable) Error() string {
	if fault, ok := errors.AsType[*endpoint.Fault](u.Err); ok {
		return fault.Error()
	}
	return fmt.Sprintf("no answer from the broker at %s: %v", u.Address, u.Err)
}

func (u *Unreachable) Unwrap() error { return u.Err }
