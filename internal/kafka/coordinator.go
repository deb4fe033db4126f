package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/lists"
)

// Coordinator returns a group's coordinator. Pass the one that has just failed, if any, so that it
// is looked up again; when many callers share the news, only the first few do.
func (c *Client) Coordinator(ctx context.Context, group string, stale Broker) (Broker, error) {
	c.mu.Lock()
	b, known := c.coordinators[group]
	c.mu.Unlock()
	if known && b != stale {
		return b, nil
	}
	err := c.Insist(ctx, func() error {
		found := c.Admin.FindGroupCoordinators(ctx, group)[group]
		b = brokerAt(found.NodeID, found.Host, found.Port)
		if found.Err == nil && b.Address == "" {
			return kerr.CoordinatorNotAvailable
		}
		return Need{Group: group, OnGroup: acl.Describe}.Explain(c.explain(ctx, "", kmsg.NewPtrFindCoordinatorRequest(), found.Err))
	})
	if err != nil {
		return Broker{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.coordinators[group] = b
	return b, nil
}

// noteCoordinator saves the commits that follow a plan from looking up each group's coordinator again.
func (c *Client) noteCoordinator(b Broker, resp *kmsg.DescribeGroupsResponse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range resp.Groups {
		if !CoordinatorMoved(kerr.ErrorForCode(g.ErrorCode)) {
			c.coordinators[g.Group] = b
		}
	}
}

// GroupsOf returns the groups that a request asks about.
func GroupsOf(req kmsg.Request) []string {
	switch req := req.(type) {
	case *kmsg.DescribeGroupsRequest:
		return req.Groups
	case *kmsg.ConsumerGroupDescribeRequest:
		return req.Groups
	case *kmsg.ShareGroupDescribeRequest:
		return req.GroupIDs
	case *kmsg.DescribeShareGroupOffsetsRequest:
		return lists.Map(req.Groups, func(g kmsg.DescribeShareGroupOffsetsRequestGroup) string { return g.GroupID })
	case *kmsg.OffsetFetchRequest:
		// Before Kafka 3.0 franz-go sends a request for each group.
		if len(req.Groups) == 0 {
			return []string{req.Group}
		}
		return lists.Map(req.Groups, func(g kmsg.OffsetFetchRequestGroup) string { return g.Group })
	}
	return nil
}
