// Package handover moves a running group: it takes the targets from the applications, has them
// committed, gives them back, and watches what the applications do. docs/hand-over.md explains why
// nothing less will do. New, Move and Confirm are the entry points, in that order.
//
// It knows nothing of the ledger: what is committed in each round is up to the caller.
package handover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/internal/work"
	"kplan/plan"
)

// Options adjusts a hand-over.
type Options struct {
	// Timeout bounds the wait for the applications to let go. With SeeThrough, it does not end the
	// wait for a rebalance, which kplan's leaving would not end either.
	Timeout    time.Duration
	SeeThrough bool
	// Evict says whether members that look stuck, and are in the way, may be removed. A person may
	// decide that after the options are made. Nil is no.
	Evict func() bool
	// Confirm is how long the applications' commits are watched afterwards.
	Confirm time.Duration
}

// MayEvict reports what Evict says.
func (o Options) MayEvict() bool { return o.Evict != nil && o.Evict() }

// Task is one group's hand-over.
type Task struct {
	Options
	Run    addrs.RunID
	Group  *plan.Group
	Client *kafka.Client
	Topics map[string]addrs.TopicID
	// Connections is how many the members may open in order to save a round, and Lane the one that
	// they share.
	Connections int
	Lane        kafka.Lane
	Committer   Committer
	Say         func(doing string)
}

// Committer is the caller's part in a hand-over.
type Committer interface {
	// MayStart returns an error if no further write may be made.
	MayStart() error
	// Commit is called while kplan holds the round's partitions. It returns the changes that it has
	// made and read back, and the partitions that are worth taking again.
	Commit(ctx context.Context, r Round) (moved []Moved, again addrs.PartitionSet, err error)
	// Overwritten says that the commits of some moved partitions were replaced, perhaps before any
	// application had read them.
	Overwritten(ctx context.Context, partitions addrs.PartitionSet, by snapshot.Commits)
}

// Round is some partitions that no application has.
type Round struct {
	Partitions addrs.PartitionSet
	// Send makes one commit, and returns the partitions that were not acknowledged.
	Send func(context.Context, []kafka.Offset) kafka.Failures[addrs.Partition]
	// Lost returns those that kplan is known to have lost since the round began.
	Lost func(context.Context) addrs.PartitionSet
	// StillHeld reports whether it is certain that no application has had any of them since.
	StillHeld func(context.Context) bool
}

// Moved is a change that has been made.
type Moved struct {
	plan.Change
	// End is where the log ended then. Step says that the change steps over one record.
	End  int64
	Step bool
}

// HandOver is a Task under way.
type HandOver struct {
	Task
	// pending holds the targets that are still to be taken.
	pending addrs.PartitionSet
	retakes map[addrs.Partition]int
	watch   watch
	stall   stall
	// pace is the longest that an application which needs it has been seen to take over a batch or a poll.
	pace time.Duration
	// team is in the group, and live is the group as it was when that team had its proof.
	team *team
	live *snapshot.Group
	next situation
	// teams counts those that were started, and setbacks the last ones that were given nothing.
	teams, setbacks int
	notes           []string
}

const (
	// A crowd saves a round, but a classic member needs a connection of its own.
	classicCrowd = 32
	// desperateCrowd is for an assignor that deals in no order, and is the most that kplan ever brings
	// to a group with fewer applications.
	desperateCrowd = 64
	maxSetbacks    = 5
	maxTeams       = 24
	maxRetakes     = 3
)

// New prepares a hand-over.
func New(t Task) *HandOver {
	h := &HandOver{Task: t, pending: t.Group.Targets(), retakes: map[addrs.Partition]int{}, watch: newWatch()}
	h.next.crowd = min(classicCrowd, t.Connections)
	if t.Group.Protocol == addrs.KIP848 {
		h.next.crowd = desperateCrowd
	}
	return h
}

// Notes returns what is worth knowing besides the outcome.
func (h *HandOver) Notes() []string { return h.notes }

func (h *HandOver) say(doing string, args ...any) { h.Say(fmt.Sprintf(doing, args...)) }

func (h *HandOver) note(text string, args ...any) {
	h.notes = append(h.notes, fmt.Sprintf(text, args...))
}

// Move returns when every target has been committed and handed back, or with the reason why not.
// Either way kplan has left the group.
func (h *HandOver) Move(ctx context.Context) error {
	defer h.leave(ctx)
	for len(h.pending) > 0 {
		if err := h.round(ctx); err != nil {
			return err
		}
		if len(h.pending) == 0 {
			h.leave(ctx)
			if err := h.awaitHandBack(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// round joins with a new team, and commits the targets that it is given.
func (h *HandOver) round(ctx context.Context) error {
	if h.teams++; h.teams > maxTeams {
		return fmt.Errorf("%s is still not moved after %d rebalances", h.pending, maxTeams)
	}
	err := h.join(ctx)
	var free addrs.PartitionSet
	if err == nil {
		free, err = h.take(ctx)
	}
	if err == nil && h.team.standsBy {
		return nil
	}
	if err != nil || len(free) == 0 {
		return h.setback(ctx, err)
	}
	h.setbacks, h.next.end = 0, h.team.end.opposite()
	if err := h.overwritten(ctx, h.watch.stale()); err != nil {
		return err
	}
	h.say("committing %s", words.Count(free.Len(), "partition"))
	team := h.team
	moved, again, err := h.Committer.Commit(ctx, Round{
		Partitions: free, Lost: team.lost, StillHeld: team.stillHolds,
		Send: func(ctx context.Context, offsets []kafka.Offset) kafka.Failures[addrs.Partition] {
			return team.commit(ctx, kafka.Commit{Group: h.Group.Name, Offsets: offsets, Topics: h.Topics}, h.Committer.MayStart)
		},
	})
	if err != nil {
		return err
	}
	h.pending = h.pending.Minus(free)
	h.watch.add(moved, time.Now())
	return h.retake(again)
}

// setback decides what follows a team that was given nothing; err says why, if it did not get as far
// as an assignment. It returns nil if another team is worth trying.
func (h *HandOver) setback(ctx context.Context, err error) error {
	h.setbacks++
	retreat, retreating := errors.AsType[*retreat](err)
	switch {
	case err == nil && h.setbacks < maxSetbacks:
		if h.next.end = h.team.end.opposite(); h.setbacks >= 2 {
			h.next.crowd = desperateCrowd
		}
		return nil
	case err == nil:
		return fmt.Errorf("the group's assignor keeps giving %s to the applications. %s", h.pending, stopFirst)
	case kafka.Is(err, kerr.GroupMaxSizeReached, errNoConnections) && h.next.crowd > 0:
		h.next.crowd = 0
	case errors.Is(err, kerr.GroupMaxSizeReached):
		return fmt.Errorf("the broker's limit on a group's members (%s) leaves kplan no room. %s", seatsConfig[h.Group.Protocol], stopFirst)
	case errors.Is(err, kerr.InconsistentGroupProtocol):
		return fmt.Errorf("the members use none of the assignors that kplan offered. Try again once the group is stable. %s", stopFirst)
	case !retreating || !retreat.harmless || h.setbacks >= maxSetbacks:
		return err
	}
	h.say("leaving, to join again: %v", err)
	h.leave(ctx)
	h.next.end = likelyEnd
	return nil
}

const stopFirst = "Stop the applications first, or have kplan wait for that with -when-running wait"

// retake makes partitions pending again.
func (h *HandOver) retake(partitions addrs.PartitionSet) error {
	for _, p := range partitions.Sorted() {
		if h.retakes[p]++; h.retakes[p] > maxRetakes {
			return fmt.Errorf("the commit of %s did not last, %d times over. Something commits for partitions that it does not have, "+
				"such as a worker thread or a consumer that calls assign(); stop it first", partitions, maxRetakes+1)
		}
	}
	if len(partitions) > 0 {
		h.say("taking %s again, as the commit did not last", partitions)
		h.pending, h.next.end = addrs.Union(h.pending, partitions), likelyEnd
	}
	return nil
}

// look reads the group; with its commits, if asked or if any have been moved. The commits are read
// first: one that has changed while the description still shows no owner is no owner's.
func (h *HandOver) look(ctx context.Context, commits bool) (*snapshot.Group, error) {
	// A request that is cut short would break the connection for the other hand-overs.
	reading, done := work.Cleanup(ctx)
	defer done()
	began, read := time.Now(), &snapshot.Group{}
	if commits || len(h.watch.partitions) > 0 {
		// An error is also in the group's own entry.
		groups, _ := observe.Commits(reading, h.Client, map[string]addrs.GroupType{h.Group.Name: h.Group.Type})
		if read = groups[h.Group.Name]; read.Err != nil {
			return nil, &unreadable{read.Err}
		}
	}
	live, err := observe.Describe(reading, h.Client, h.Group.Name)
	if err != nil {
		return nil, &unreadable{err}
	}
	live.Commits, live.Unstable = read.Commits, read.Unstable
	return live, h.overwritten(ctx, h.watch.see(live, began, time.Now()))
}

func (h *HandOver) overwritten(ctx context.Context, partitions addrs.PartitionSet) error {
	if len(partitions) == 0 {
		return nil
	}
	// A run that has stalled for a whole lease may have missed the applications' turn, and taken their progress for this.
	if err := h.Committer.MayStart(); err != nil {
		return err
	}
	h.Committer.Overwritten(ctx, partitions, h.watch.commits)
	return h.retake(partitions)
}

// unreadable is the failure of one look, which the next may not have.
type unreadable struct{ error }

func (u *unreadable) Unwrap() error { return u.error }

func isUnreadable(err error) bool {
	_, ok := errors.AsType[*unreadable](err)
	return ok
}

func (h *HandOver) leave(ctx context.Context) {
	h.dismiss(ctx, h.team)
	h.team, h.live = nil, nil
}

func (h *HandOver) dismiss(ctx context.Context, t *team) {
	if t == nil {
		return
	}
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	if err := t.dismiss(ctx); err != nil {
		h.note("kplan could not leave the group (%v). The applications get their partitions back when its sessions end.", err)
	}
}
