// Package member is kplan's short-lived consumer: one member of a classic or a KIP-848 group. It
// takes part in rebalances and commits, and never reads a record. Start is the entry point.
//
// As in Kafka's own consumer, a member is a state machine whose state belongs to one goroutine.
// Other goroutines read its last Status, or hand it a call and are answered when it gets to it. It
// keeps its place through any rebalance and any move of the coordinator, until it is closed.
package member

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
)

// Config describes a member.
type Config struct {
	Group    string
	Protocol addrs.Protocol
	// Name is a static member's instance id, and opens the id of any other. Assignors order the
	// members by it.
	Name   string
	Static bool
	// Offers is a classic member's metadata for each assignor that it takes, the preferred one first.
	Offers []kmsg.JoinGroupRequestProtocol
	// Topics and Assignor are what a KIP-848 member asks for.
	Topics   []string
	Assignor string
	// Wanted is what a classic member keeps from the applications when it leads.
	Wanted addrs.PartitionSet

	// Lane is the connection that it shares with other members, for every request that does not block.
	Lane kafka.Lane

	Heartbeat time.Duration
	// Changed is signalled, without blocking, after each change of Status.
	Changed chan<- struct{}
}

func (c Config) instanceID() *string {
	if c.Static {
		return &c.Name
	}
	return nil
}

// Status is what a member last learnt.
type Status struct {
	// ID is empty until the coordinator has given the member one.
	ID string
	// Connected says that the member has reached the coordinator, and can join at once.
	Connected bool
	// Settled says that the member has an assignment, and knows of no rebalance since.
	Settled    bool
	Generation int32
	// Assigned is what a KIP-848 member holds.
	Assigned map[addrs.TopicID][]int32
	// Err is why the member has given up, and Trouble the last error that it has tried again after.
	Err, Trouble error
}

var (
	// ErrClosed answers any call to a member that has stopped.
	ErrClosed = errors.New("the member is closed")
	// ErrUnsettled answers Hold during a rebalance.
	ErrUnsettled = errors.New("the group is rebalancing")
	// ErrNotHolding says that the member has not held, or that the coordinator has since dropped it.
	ErrNotHolding = errors.New("kplan no longer holds the partitions")
)

// Member is the handle of a running member. It is safe for concurrent use.
type Member struct {
	status atomic.Pointer[Status]
	calls  chan func(*machine)
	stop   context.CancelFunc
	done   chan struct{}
	// config does not change, so it can be read from anywhere.
	config Config
	client *kafka.Client
}

// protocol is the part of a member that differs between classic and KIP-848 groups.
type protocol interface {
	// connect reaches the coordinator without disturbing the group.
	connect(ctx context.Context) error
	// step makes the next request, and reports whether another should follow at once.
	step(ctx context.Context) (again bool, err error)
	close()
}

// machine is the state that the member's goroutine owns.
type machine struct {
	*Member
	Status
	protocol    protocol
	coordinator kafka.Broker
	// lost is the coordinator that last failed.
	lost kafka.Broker
	// holding keeps the member out of further rebalances, and with it its partitions.
	holding bool
}

// Start runs a member. It connects, and joins once gate is closed, so that many can join within one
// rebalance. Remove it with Dismiss.
func Start(client *kafka.Client, config Config, gate <-chan struct{}) *Member {
	ctx, stop := context.WithCancel(context.Background())
	m := &Member{calls: make(chan func(*machine)), stop: stop, done: make(chan struct{}), config: config, client: client}
	m.status.Store(&Status{})
	sm := &machine{Member: m}
	if config.Protocol == addrs.KIP848 {
		sm.protocol = newConsumer(sm)
	} else {
		sm.protocol = newClassic(sm)
	}
	go sm.run(ctx, gate)
	return m
}

// Status returns what the member last learnt.
func (m *Member) Status() Status { return *m.status.Load() }

func (sm *machine) publish() {
	sm.status.Store(new(sm.Status))
	select {
	case sm.config.Changed <- struct{}{}:
	default:
	}
}

func (sm *machine) run(ctx context.Context, gate <-chan struct{}) {
	defer close(sm.done)
	defer sm.protocol.close()
	defer sm.publish()
	for backoff := sm.config.Heartbeat; ; {
		again, err := sm.advance(ctx)
		pause := sm.config.Heartbeat
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !passing(err):
			sm.Err, sm.Settled = err, false
			sm.publish()
			return
		case err != nil:
			pause, backoff, sm.Trouble = backoff, min(2*backoff, time.Second), err
			sm.publish()
		case gate != nil:
			sm.Connected = true
			sm.publish()
			sm.serveUntil(ctx, gate)
			gate = nil
			continue
		default:
			backoff = sm.config.Heartbeat
		}
		if !again {
			sm.serveUntil(ctx, time.After(pause))
		}
	}
}

// advance takes one step: it finds the coordinator if need be, and connects or else goes on with
// the protocol.
func (sm *machine) advance(ctx context.Context) (again bool, err error) {
	if err = sm.findCoordinator(ctx); err != nil {
		return false, err
	}
	if sm.Connected {
		again, err = sm.protocol.step(ctx)
	} else {
		err = sm.protocol.connect(ctx)
	}
	sm.noteFailure(err)
	return again && err == nil, err
}

func (sm *machine) findCoordinator(ctx context.Context) (err error) {
	if sm.coordinator.Address == "" {
		sm.coordinator, err = sm.client.Coordinator(ctx, sm.config.Group, sm.lost)
	}
	return err
}

func (sm *machine) noteFailure(err error) {
	if kafka.CoordinatorMoved(err) {
		sm.lost, sm.coordinator = sm.coordinator, kafka.Broker{}
	}
}

func passing(err error) bool { return kafka.CoordinatorMoved(err) || kerr.IsRetriable(err) }

// shared is the connection for the requests that the coordinator answers at once.
func (sm *machine) shared() *kafka.Line { return sm.lineTo(sm.coordinator) }

func (m *Member) lineTo(b kafka.Broker) *kafka.Line { return m.client.Line(b.Address, m.config.Lane) }

// requestTimeout is longer than the coordinator waits for a write of its own.
const requestTimeout = 8 * time.Second

// uninterrupted returns a context for a request on the shared connection, which cancelling would
// break for every other member.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithoutCancel(ctx), requestTimeout, kerr.RequestTimedOut)
}

func (sm *machine) need() kafka.Need { return kafka.Need{Group: sm.config.Group, OnGroup: acl.Read} }

// serveUntil answers calls until something arrives on the channel, or the member is stopped.
func (sm *machine) serveUntil[T any](ctx context.Context, until <-chan T) (value T, arrived bool) {
	for {
		select {
		case value = <-until:
			return value, true
		case <-ctx.Done():
			return value, false
		case call := <-sm.calls:
			call(sm)
		}
	}
}
