package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafka/endpoint"
)

// Lane is one of several connections to a broker. A broker serves the requests of one connection
// in turn, and each lane connects independently of the others.
type Lane int

// The lanes. MainLane is the connection that reads use. Bulk work spreads over SpareLane and those after it.
const (
	MainLane Lane = iota
	fetchLane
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

// Line is a connection to one broker. It reconnects when it must, and never repeats a request.
type Line struct {
	owner   *Client
	address string
	broker  *kgo.Broker
	// own is nil where the connection is that of the reads.
	own *kgo.Client
	err error
}

type lineKey struct {
	address string
	lane    Lane
}

// NewLine returns a line for the caller alone, who must close it.
func (c *Client) NewLine(address, clientID string) *Line {
	l := &Line{owner: c, address: address}
	l.own, l.err = kgo.NewClient(append(c.Options(), kgo.SeedBrokers(address), kgo.ClientID(clientID))...)
	if l.err == nil {
		l.broker = l.own.SeedBrokers()[0]
	}
	return l
}

// Line returns a shared line.
func (c *Client) Line(address string, lane Lane) *Line {
	if sole, _ := c.bootstrap.state(); lane == MainLane && sole != nil && endpoint.AddressOf(*sole) == address {
		return &Line{owner: c, address: address, broker: c.routed.SeedBrokers()[0]}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if lane == MainLane && c.cluster != nil {
		if i := slices.IndexFunc(c.cluster.brokers, func(b Broker) bool { return b.Address == address }); i >= 0 {
			return &Line{owner: c, address: address, broker: c.routed.Broker(int(c.cluster.brokers[i].ID))}
		}
	}
	key := lineKey{address, lane}
	if c.lines[key] == nil {
		c.lines[key] = c.NewLine(address, "kplan")
	}
	return c.lines[key]
}

// Close ends the connection.
func (l *Line) Close() {
	if l.own != nil {
		l.own.Close()
	}
}

// Request sends one request, once. It makes a Line a kmsg.Requestor.
func (l *Line) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	if l.err != nil {
		return nil, l.err
	}
	resp, err := l.broker.Request(ctx, req)
	if err != nil {
		return nil, l.owner.explain(ctx, l.address, req, err)
	}
	return resp, nil
}
