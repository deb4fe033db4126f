package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/snapshot"
	"kplan/internal/work"
)

const (
	// classicHold is how long partitions are held before the commit. Clients commit for partitions
	// that they have just released, and slow ones need time to take in that they have lost them. The
	// applications learn of kplan's leaving only at their next heartbeat, so this adds no pause.
	classicHold = 2 * time.Second
	// parking is what a default heartbeat, and a little more, adds to that. By then the members of an
	// eager group, told of a rebalance, have made their last commit and wait in a join.
	parking = 1300 * time.Millisecond
	// consumerHold is short, as a KIP-848 member commits before it releases.
	consumerHold = 500 * time.Millisecond
	// The hold goes on until the commits have been still for a while, but not for ever.
	stillFor, stillPatience = 300 * time.Millisecond, 15 * time.Second
	// maxVoidProofs bounds how often one team sees its generation overtaken.
	maxVoidProofs = 12
)

// errOvertaken says that an application asked for another rebalance during the hold. It has then not
// shown that it took in the last one, and could keep its position on a partition that it gets back.
var errOvertaken = errors.New("the group kept rebalancing, so kplan could not be sure that the applications had let go")

// take returns the pending targets that the team has been given, once it has held them long enough.
func (h *HandOver) take(ctx context.Context) (addrs.PartitionSet, error) {
	for void := 0; ; void++ {
		free, err := h.awaitRelease(ctx)
		if err == nil && len(free) > 0 && h.team.contested {
			if void == 0 {
				h.timePolls()
			}
			err = h.hold(ctx, free)
		}
		if !errors.Is(err, errOvertaken) || void == maxVoidProofs {
			return free, err
		}
		h.team.release()
	}
}

// hold keeps the free partitions until the applications have no more to say about them.
func (h *HandOver) hold(ctx context.Context, free addrs.PartitionSet) error {
	if h.team.protocol == addrs.KIP848 {
		return h.holdFor(ctx, free, consumerHold, false)
	}
	if h.pace > 0 {
		h.say("holding the partitions for %s, to outlast the applications' batches", holdAt(h.pace))
	}
	if err := h.holdFor(ctx, free, holdAt(h.pace), true); err != nil {
		return err
	}
	if h.live.Assignor == addrs.CooperativeSticky || len(h.team.running) == 1 {
		return nil
	}
	if err := h.team.thin(ctx); err != nil {
		return err
	}
	return h.holdFor(ctx, free, parking, false)
}

// holdFor waits for at least the given time, and until the commits of the partitions are still.
func (h *HandOver) holdFor(ctx context.Context, free addrs.PartitionSet, least time.Duration, stable bool) error {
	var last *snapshot.Group
	for began, moved := time.Now(), time.Now(); ; {
		held := time.Since(began)
		switch live, err := h.look(ctx, true); {
		case isUnreadable(err) && held <= least+stillPatience:
		case err != nil:
			return err
		case stable && live.State != snapshot.Stable:
			return errOvertaken
		case last == nil || differ(last.Commits, live.Commits, free):
			last, moved = live, time.Now()
			if held > least+stillPatience {
				return fmt.Errorf("the commits of %s keep moving although no member has them. Something commits without joining, "+
					"such as a consumer that calls assign(); stop it first", free)
			}
		case held >= least && time.Since(moved) >= stillFor:
			return nil
		}
		if !work.Sleep(ctx, lookEvery) {
			return context.Cause(ctx)
		}
	}
}

func differ(a, b snapshot.Commits, partitions addrs.PartitionSet) bool {
	return slices.ContainsFunc(partitions.Sorted(), func(p addrs.Partition) bool { return a.At(p) != b.At(p) })
}
