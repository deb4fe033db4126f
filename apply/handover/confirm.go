package handover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/internal/work"
	"kplan/plan"
)

// handBackPatience bounds the wait for the applications to take their partitions back.
const handBackPatience = 30 * time.Second

// awaitHandBack returns when the applications have the moved partitions again, or when some have
// been overwritten and are pending once more.
func (h *HandOver) awaitHandBack(ctx context.Context) error {
	h.say("committed; waiting for the applications to take the partitions back")
	for deadline := time.Now().Add(min(h.Timeout, handBackPatience)); ; {
		live, err := h.look(ctx, false)
		switch {
		case err != nil && !isUnreadable(err):
			return err
		case err == nil && (len(h.pending) > 0 || h.watch.handedBack(live)):
			return nil
		case time.Now().After(deadline) || !work.Sleep(ctx, lookEvery/2):
			h.note("The applications had not taken the partitions back yet when kplan stopped watching.")
			return nil
		}
	}
}

// Confirmation is what the applications did with the moved partitions.
type Confirmation struct {
	// Application is empty if nothing was watched.
	Application plan.Application
	// Seen says it in words.
	Seen string
	// Doubted holds, if the reset was ignored anywhere, the partitions that were not seen to resume.
	Doubted addrs.PartitionSet
}

// Confirm watches the applications' own commits after a Move, until every partition is decided or
// the time is up.
func (h *HandOver) Confirm(ctx context.Context) Confirmation {
	if h.Options.Confirm <= 0 || len(h.watch.partitions) == 0 || !h.Group.Running() {
		return Confirmation{}
	}
	began := time.Now()
	h.watch.final = true
	var live *snapshot.Group
	for !h.watch.decided() && time.Since(began) < h.Options.Confirm && work.Sleep(ctx, lookEvery) {
		h.say("watching the applications' commits")
		if seen, err := h.look(ctx, false); err == nil {
			if live = seen; !live.Running() {
				break
			}
		}
	}
	found, watched := h.watch.findings(), time.Since(began).Round(time.Second)
	if behind := found[plan.Ignored]; len(behind) > 0 {
		seen := h.watch.partitions[behind.Sorted()[0]].ignoring()
		return Confirmation{plan.Ignored, fmt.Sprintf("The application ignored the reset on %s: %s", behind, seen), h.watch.notResumed()}
	}
	if stuck := h.stuckMembers(ctx, live, found[""]); len(stuck) > 0 {
		return Confirmation{Application: plan.Stuck, Seen: fmt.Sprintf("The commit has moved, but %s has records to read and has committed nothing for %s. "+
			"It may be retrying the old record in memory: restart it, and it will start after that record. Do not skip again.", h.stall.name(stuck), watched)}
	}
	return h.sumUp(found, watched)
}

// ignoring says how the application has ignored the move, and why it may have.
func (m *watched) ignoring() string {
	const seeks = "It may seek when it is given a partition, or keep its offsets elsewhere; no reset can move it then."
	if m.finding == plan.Unconfirmed {
		return fmt.Sprintf("it committed %s on %s, at or just past the old offset %s, and nothing from the target on. %s Or a late commit of its own has undone the rewind: stop it, and reset again.",
			words.Number(m.latest), m.Partition, words.Number(m.Before), seeks)
	}
	return fmt.Sprintf("it committed %s on %s, behind the target %s. %s Or that was a batch from before the move, and `kplan status` will soon show a commit past the target.",
		words.Number(m.first), m.Partition, words.Number(m.After), seeks)
}

func (h *HandOver) sumUp(found map[plan.Application]addrs.PartitionSet, watched time.Duration) Confirmation {
	var seen []string
	if resumed := found[plan.Resumed]; len(resumed) > 0 {
		seen = append(seen, fmt.Sprintf("The application has resumed from the target on %s.", words.Count(resumed.Len(), "partition")))
		if len(found) == 1 {
			return Confirmation{Application: plan.Resumed, Seen: seen[0]}
		}
	}
	if passed := found[plan.Unconfirmed]; len(passed) > 0 {
		var offsets int64
		var took time.Duration
		for _, p := range passed.Sorted() {
			m := h.watch.partitions[p]
			offsets, took = offsets+m.Replay(), max(took, m.took)
		}
		seen = append(seen, fmt.Sprintf("On %s its first commit had reached the old offset already: it replayed %s in %.1f s, or ignored the reset.",
			passed, words.Count(offsets, "offset"), took.Seconds()))
	}
	if silent := found[""]; len(silent) > 0 {
		seen = append(seen, fmt.Sprintf("On %s it committed nothing within %s.", silent, watched))
	}
	if len(seen) == 0 {
		seen = append(seen, "The application had nothing to read from the targets, so its commits show nothing yet.")
	}
	return Confirmation{Application: plan.Unconfirmed, Seen: strings.Join(seen, " ")}
}

// stuckMembers returns the members that were at a record that has been stepped over, have the
// partition again with a record to read, and have been silent on it for the whole watch.
func (h *HandOver) stuckMembers(ctx context.Context, live *snapshot.Group, silent addrs.PartitionSet) []snapshot.Member {
	if live == nil || ctx.Err() != nil {
		return nil
	}
	var targets []addrs.Position
	for _, p := range silent.Sorted() {
		if moved := h.watch.partitions[p]; moved.Step {
			targets = append(targets, addrs.Position{Partition: p, Offset: moved.After})
		}
	}
	readable := h.withRecords(ctx, targets)
	return slices.DeleteFunc(applications(live), func(m snapshot.Member) bool {
		return !h.stall.stepping[m.ID] || len(m.Assigned.Intersect(readable)) == 0
	})
}
