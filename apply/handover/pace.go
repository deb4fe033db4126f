package handover

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/work"
)

const (
	// slowestBatch is the longest that kplan waits for a busy member of kafka-go to commit.
	slowestBatch = 30 * time.Second
	// defaultHeartbeat is how often most classic members ask whether the group is rebalancing.
	defaultHeartbeat = 3 * time.Second
)

// holdAt returns a hold that outlasts the pace, with a margin. It ends just as long before a default
// heartbeat as the shortest does, so that the applications hear of its end at once.
func holdAt(pace time.Duration) time.Duration {
	hold := classicHold
	for hold < pace+pace/4+500*time.Millisecond {
		hold += defaultHeartbeat
	}
	return hold
}

// timeBatches learns the pace of kafka-go's members from their commits, before kplan disturbs them. It
// returns the group as it is then.
func (h *HandOver) timeBatches(ctx context.Context, live *snapshot.Group) (*snapshot.Group, error) {
	h.say("timing the applications' batches")
	// The first wait is for the rest of a batch, and the second for a whole one.
	for range 2 {
		began := time.Now()
		start, err := h.look(ctx, true)
		if err != nil {
			return nil, err
		}
		for busy := h.busy(ctx, applications(live), start.Commits); len(busy) > 0; h.pace = max(h.pace, time.Since(began)) {
			if time.Since(began) > slowestBatch {
				return nil, &Refusal{fmt.Errorf("%s has records to read and has committed nothing for %s. Its client, kafka-go, "+
					"will commit them when it is done, and so could undo the move. %s", h.stall.name(busy), slowestBatch, stopFirst)}
			}
			if !work.Sleep(ctx, lookEvery) {
				return nil, context.Cause(ctx)
			}
			now, err := h.look(ctx, true)
			if err != nil {
				return nil, err
			}
			busy = slices.DeleteFunc(busy, func(m snapshot.Member) bool { return differ(start.Commits, now.Commits, m.Assigned) })
		}
	}
	return h.settled(ctx)
}

// busy returns the members of kafka-go that may have a record after their commit on some target.
func (h *HandOver) busy(ctx context.Context, apps []snapshot.Member, commits snapshot.Commits) []snapshot.Member {
	committed := lists.Map(h.pending.Intersect(commits.Partitions()).Sorted(), func(p addrs.Partition) addrs.Position {
		return addrs.Position{Partition: p, Offset: commits.At(p).Offset}
	})
	unread := h.withRecords(ctx, committed)
	return slices.DeleteFunc(apps, func(m snapshot.Member) bool { return !isKafkaGo(m) || len(m.Assigned.Intersect(unread)) == 0 })
}

// timePolls learns the pace of kafka-python 3 from the rebalance that has just ended. That followed
// straight on another, a bystander's or the last round's, and so has lasted a whole gap between polls.
func (h *HandOver) timePolls() {
	if h.team.protocol == addrs.Classic && missesAssignments(h.live) {
		h.pace = max(h.pace, time.Since(h.team.opened), defaultHeartbeat)
	}
}

// withRecords returns the partitions that have a record for the applications from the position on, and
// not only markers. One that cannot be read may have one too.
func (h *HandOver) withRecords(ctx context.Context, from []addrs.Position) (partitions addrs.PartitionSet) {
	reads := lists.Map(from, func(at addrs.Position) snapshot.Read {
		return snapshot.Read{Position: at, Committed: h.Group.ReadCommitted}
	})
	for read, found := range observe.FirstRecords(ctx, h.Client, reads) {
		if found.Err != nil || found.Offset != addrs.None {
			partitions.Add(read.Partition)
		}
	}
	return partitions
}
