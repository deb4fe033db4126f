package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/member"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/internal/work"
)

// team is the running members of one formation.
type team struct {
	formation
	client  *kafka.Client
	group   string
	prefix  string
	running []*member.Member
	changed chan struct{}
	// gate keeps the members out until all have connected, so that one rebalance takes them in.
	gate   chan struct{}
	opened time.Time
	// holders are the members that are holding; in a KIP-848 group, owners says which holds what.
	holders []*member.Member
	owners  map[addrs.Partition]*member.Member
}

// startTeam starts a formation's members, under names that open with the id.
func startTeam(client *kafka.Client, group string, f formation, id string, lane kafka.Lane) *team {
	t := &team{
		formation: f, client: client, group: group, prefix: snapshot.FirstPrefix + id + "-",
		changed: make(chan struct{}, 1), gate: make(chan struct{}),
	}
	if f.end == lastEnd {
		t.prefix = snapshot.LastPrefix + id + "-"
	}
	// A member learns of a rebalance only from a heartbeat. A team shares about 100 a second.
	heartbeat := min(max(100*time.Millisecond, time.Duration(len(f.members))*10*time.Millisecond), time.Second)
	for i, config := range f.members {
		config.Group, config.Protocol, config.Name = group, f.protocol, fmt.Sprintf("%s%05d", t.prefix, i)
		config.Lane, config.Heartbeat, config.Changed = lane, heartbeat, t.changed
		t.running = append(t.running, member.Start(client, config, t.gate))
	}
	return t
}

func (t *team) has(m snapshot.Member) bool {
	return strings.HasPrefix(m.ID, t.prefix) || strings.HasPrefix(m.InstanceID, t.prefix)
}

// present reports whether the description lists every member.
func (t *team) present(live *snapshot.Group) bool {
	return len(lists.Filter(live.Members, t.has)) >= len(t.running)
}

// errNoConnections says that the group is undisturbed, and that a smaller team may do better.
var errNoConnections = errors.New("the broker may limit connections or their rate, or kplan may be short of file descriptors")

// connectPatience is for a team that makes no headway. It outlasts a coordinator's failover.
const connectPatience = 20 * time.Second

// connect waits until every member has reached the coordinator.
func (t *team) connect(ctx context.Context) error {
	most := 0
	for timeout := time.After(connectPatience); ; {
		connected, trouble := 0, errors.New("no answer")
		for _, m := range t.running {
			if status := m.Status(); status.Connected {
				connected++
			} else if status.Trouble != nil {
				trouble = status.Trouble
			}
		}
		if err := t.failure(); err != nil || connected == len(t.running) {
			return err
		}
		if connected > most {
			most, timeout = connected, time.After(connectPatience)
		}
		select {
		case <-t.changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timeout:
			return fmt.Errorf("only %d of %s reached the coordinator (%w); %w", connected, words.Count(len(t.running), "member"), trouble, errNoConnections)
		}
	}
}

func (t *team) open() {
	t.opened = time.Now()
	close(t.gate)
}

// failure returns an error if any member has given up.
func (t *team) failure() error {
	for _, m := range t.running {
		if err := m.Status().Err; err != nil {
			return fmt.Errorf("joining the group: %w", err)
		}
	}
	return nil
}

// generation returns the classic generation in which all the members have settled, if there is one.
func (t *team) generation() (int32, bool) {
	generation := t.running[0].Status().Generation
	return generation, !slices.ContainsFunc(t.running, func(m *member.Member) bool {
		status := m.Status()
		return !status.Settled || status.Generation != generation
	})
}

// holdGeneration has one member keep a classic group in the generation.
func (t *team) holdGeneration(generation int32) bool {
	held := <-t.running[0].Hold()
	t.holders = t.running[:1]
	if held.Err != nil || held.Generation != generation {
		t.release()
	}
	return len(t.holders) > 0
}

// holdAssigned has KIP-848 members hold, once they have been assigned all the partitions between them.
func (t *team) holdAssigned(partitions addrs.PartitionSet, ids map[string]addrs.TopicID) bool {
	survey := func(status func(*member.Member) member.Status) bool {
		t.owners = map[addrs.Partition]*member.Member{}
		for _, m := range t.running {
			s := status(m)
			for topic := range partitions {
				for _, n := range s.Assigned[ids[topic]] {
					if p := (addrs.Partition{Topic: topic, Number: n}); s.Err == nil && partitions.Has(p) {
						t.owners[p] = m
					}
				}
			}
		}
		return len(t.owners) == partitions.Len()
	}
	if !survey((*member.Member).Status) {
		return false
	}
	holds := map[*member.Member]<-chan member.Status{}
	for _, m := range t.running {
		holds[m] = m.Hold()
	}
	t.holders = t.running
	if !survey(func(m *member.Member) member.Status { return <-holds[m] }) {
		t.release()
	}
	return len(t.holders) > 0
}

func (t *team) release() {
	for _, m := range t.holders {
		m.Release()
	}
	t.holders = nil
}

// thin takes all but the holder out of a classic group. That starts a rebalance, which cannot end
// while the holder stays.
func (t *team) thin(ctx context.Context) error {
	if len(t.holders) != 1 {
		return nil
	}
	err := member.Dismiss(ctx, t.running[1:])
	if err == nil {
		t.running = t.running[:1]
	}
	return err
}

// commit sends the offsets through the holders. A KIP-848 epoch fences only its own member, so there
// each commits its own partitions.
func (t *team) commit(ctx context.Context, c kafka.Commit, mayStart func() error) kafka.Failures[addrs.Partition] {
	owner := func(o kafka.Offset) *member.Member { return cmp.Or(t.owners[o.Partition], t.holders[0]) }
	var answers []<-chan kafka.Failures[addrs.Partition]
	for _, c.Offsets = range lists.GroupBy(c.Offsets, owner) {
		answers = append(answers, owner(c.Offsets[0]).Commit(ctx, c, mayStart))
	}
	failed := kafka.Failures[addrs.Partition]{}
	for _, answer := range answers {
		maps.Copy(failed, <-answer)
	}
	return failed
}

// lost returns the partitions whose KIP-848 holder is known to have lost them.
func (t *team) lost(ctx context.Context) (lost addrs.PartitionSet) {
	answers := map[*member.Member]<-chan error{}
	for _, m := range t.owners {
		if answers[m] == nil {
			answers[m] = m.Verify(ctx)
		}
	}
	dropped := map[*member.Member]bool{}
	for m, answer := range answers {
		dropped[m] = errors.Is(<-answer, member.ErrNotHolding)
	}
	for p, m := range t.owners {
		if dropped[m] {
			lost.Add(p)
		}
	}
	return lost
}

// stillHolds reports whether the coordinator confirms that every holder has kept its place.
func (t *team) stillHolds(ctx context.Context) bool {
	return !slices.ContainsFunc(t.holders, func(m *member.Member) bool { return <-m.Verify(ctx) != nil })
}

// joinInFlight is how long a join that had been sent is given to reach the coordinator.
const joinInFlight = 500 * time.Millisecond

// dismiss takes the members out of the group. A static member's join that was on its way can arrive
// after the leave, so unless all had settled, it goes on looking for a while.
func (t *team) dismiss(ctx context.Context) error {
	if err := member.Dismiss(ctx, t.running); err != nil || t.opened.IsZero() {
		return err
	}
	// The members have stopped, so what they last learnt is final.
	if _, settled := t.generation(); settled {
		return nil
	}
	for range work.Tries(ctx, joinInFlight) {
		live, err := observe.Describe(ctx, t.client, t.group)
		if err == nil && slices.ContainsFunc(live.Members, t.has) {
			err = member.Dismiss(ctx, t.running)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
