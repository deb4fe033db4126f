package member

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/kafka"
)

const protocolType = "consumer"

// sessionTimeouts are tried in turn until the broker accepts one. The shorter it is, the sooner the
// applications get their partitions back if kplan is killed.
var sessionTimeouts = []time.Duration{10 * time.Second, 30 * time.Second, 45 * time.Second, 2 * time.Minute}

// classicRebalanceTimeout is short because a group waits for a hung member for the longest timeout
// that any member has.
const classicRebalanceTimeout = 30 * time.Second

// classic speaks JoinGroup, SyncGroup and Heartbeat.
type classic struct {
	*machine
	// own carries joins and syncs, which block a connection until the rebalance is over.
	own        *kafka.Line
	ownAddress string
	session    int
	// rejoin says that the group has begun to rebalance.
	rejoin bool
}

func newClassic(sm *machine) *classic { return &classic{machine: sm, rejoin: true} }

func (c *classic) line() *kafka.Line {
	if c.ownAddress != c.coordinator.Address {
		c.close()
		c.own, c.ownAddress = c.client.NewLine(c.coordinator.Address, c.config.Name), c.coordinator.Address
	}
	return c.own
}

func (c *classic) close() {
	if c.own != nil {
		c.own.Close()
	}
}

// connect makes a request that causes no rebalance. A dynamic member fetches its id, after which
// every rebalance waits for it. A static one sends a sync from nobody, which is refused and forgotten.
func (c *classic) connect(ctx context.Context) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if !c.config.Static {
		return c.fetchID(ctx)
	}
	req := kmsg.NewPtrSyncGroupRequest()
	req.Group, req.MemberID, req.Generation = c.config.Group, c.config.Name, -1
	resp, err := req.RequestWith(ctx, c.line())
	if err != nil {
		return err
	}
	if err = c.need().Code(resp.ErrorCode); acl.IsDenied(err) || kafka.CoordinatorMoved(err) {
		return err
	}
	return nil
}

func (c *classic) fetchID(ctx context.Context) error {
	for {
		resp, err := c.config.joinRequest("", sessionTimeouts[c.session]).RequestWith(ctx, c.line())
		if err != nil {
			return err
		}
		switch err := c.need().Code(resp.ErrorCode); {
		case err == nil, errors.Is(err, kerr.MemberIDRequired):
			c.ID = resp.MemberID
			return nil
		case errors.Is(err, kerr.InvalidSessionTimeout) && c.session+1 < len(sessionTimeouts):
			c.session++
		default:
			return err
		}
	}
}

func (c *classic) step(ctx context.Context) (again bool, err error) {
	if c.rejoin && !c.holding {
		err = c.join(ctx)
	} else {
		err = c.heartbeat(ctx)
	}
	switch {
	case errors.Is(err, kerr.RebalanceInProgress):
		c.rejoin = true
	case kafka.Is(err, kerr.UnknownMemberID, kerr.FencedInstanceID):
		c.ID = ""
		fallthrough
	case errors.Is(err, kerr.IllegalGeneration):
		c.rejoin, c.holding = true, false
	case errors.Is(err, kerr.MemberIDRequired):
	case errors.Is(err, kerr.InvalidSessionTimeout) && c.session+1 < len(sessionTimeouts):
		c.session++
	default:
		return false, err
	}
	return !c.holding, nil
}

func (c *classic) heartbeat(ctx context.Context) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	req := kmsg.NewPtrHeartbeatRequest()
	req.Group, req.MemberID, req.InstanceID, req.Generation = c.config.Group, c.ID, c.config.instanceID(), c.Generation
	resp, err := req.RequestWith(ctx, c.shared())
	if err != nil {
		return err
	}
	return c.need().Code(resp.ErrorCode)
}

// await makes a request that may take as long as a rebalance, and answers calls meanwhile.
func (c *classic) await[R kmsg.Response](ctx context.Context, send func(context.Context, kmsg.Requestor) (R, error)) (R, error) {
	type reply struct {
		resp R
		err  error
	}
	replies, line := make(chan reply, 1), c.line()
	go func() {
		resp, err := send(ctx, line)
		replies <- reply{resp, err}
	}()
	r, arrived := c.serveUntil(ctx, replies)
	if !arrived {
		r.err = ctx.Err()
	}
	return r.resp, r.err
}

func (c *classic) join(ctx context.Context) error {
	if c.Settled {
		c.Settled = false
		c.publish()
	}
	joined, err := c.await(ctx, c.config.joinRequest(c.ID, sessionTimeouts[c.session]).RequestWith)
	if err != nil {
		return err
	}
	if err = c.need().Code(joined.ErrorCode); err == nil || errors.Is(err, kerr.MemberIDRequired) {
		c.ID = joined.MemberID
	}
	if err != nil {
		return err
	}

	sync := kmsg.NewPtrSyncGroupRequest()
	sync.Group, sync.MemberID, sync.InstanceID, sync.Generation = c.config.Group, c.ID, c.config.instanceID(), joined.Generation
	sync.ProtocolType, sync.Protocol = new(protocolType), joined.Protocol
	if joined.LeaderID == c.ID && !joined.SkipAssignment && joined.Protocol != nil {
		if sync.GroupAssignment, err = assign(ctx, c.client, *joined.Protocol, joined.Members, c.ID, c.config.Wanted); err != nil {
			return err
		}
	}
	synced, err := c.await(ctx, sync.RequestWith)
	if err != nil {
		return err
	}
	if err := c.need().Code(synced.ErrorCode); err != nil {
		return err
	}
	c.rejoin, c.Settled, c.Generation = false, true, joined.Generation
	c.publish()
	return nil
}

func (c Config) joinRequest(id string, session time.Duration) *kmsg.JoinGroupRequest {
	req := kmsg.NewPtrJoinGroupRequest()
	req.Group, req.MemberID, req.InstanceID = c.Group, id, c.instanceID()
	req.ProtocolType, req.Protocols = protocolType, c.Offers
	req.SessionTimeoutMillis = int32(session.Milliseconds())
	req.RebalanceTimeoutMillis = int32(classicRebalanceTimeout.Milliseconds())
	return req
}
