package apply

import (
	"context"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/sets"
	"kplan/plan"
)

// shareSender sets a share group's start offsets, which the coordinator allows only while it is empty.
func (c *cluster) shareSender(g *plan.Group) sender {
	return func(ctx context.Context, offsets []kafka.Offset) kafka.Failures[addrs.Partition] {
		replies, err := c.client.Admin.AlterShareGroupOffsets(ctx, g.Name, adminOffsets(offsets))
		return failuresOf(g, acl.Read, offsets, err, replies.Lookup)
	}
}

// shareRemover deletes a share group's start offsets. Kafka does so by whole topics.
func (c *cluster) shareRemover(g *plan.Group) sender {
	return func(ctx context.Context, offsets []kafka.Offset) kafka.Failures[addrs.Partition] {
		replies, err := c.client.Admin.DeleteShareGroupOffsets(ctx, g.Name, sets.SortedKeys(adminOffsets(offsets))...)
		return failuresOf(g, acl.Delete, offsets, err, func(topic string, _ int32) (error, bool) { return replies.Lookup(topic) })
	}
}
