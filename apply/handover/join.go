package handover

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/observe"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/internal/work"
)

// Refusal says that kplan did not join, because it could have harmed the group.
type Refusal struct{ error }

// join brings a new team into the group, in place of the last.
func (h *HandOver) join(ctx context.Context) error {
	s, err := h.survey(ctx)
	if err != nil {
		return err
	}
	f, err := s.choose(h.teams == 1)
	if err != nil {
		return &Refusal{fmt.Errorf("%w. %s", err, stopFirst)}
	}
	h.say("joining with %s", words.Count(len(f.members), "member"))
	next := startTeam(h.Client, h.Group.Name, f, fmt.Sprintf("%s-%d", h.Run, h.teams), h.Lane)
	if err := next.connect(ctx); err != nil {
		h.dismiss(ctx, next)
		return err
	}
	last := h.team
	h.team = next
	if last == nil || f.protocol == addrs.KIP848 {
		h.dismiss(ctx, last)
		next.open()
		return nil
	}
	// The last team's holder keeps the rebalance open until the new team is in, so that one serves both.
	err = last.thin(ctx)
	next.open()
	for range work.Tries(ctx, time.Second) {
		if live, err := observe.Describe(ctx, h.Client, h.Group.Name); err != nil || next.present(live) {
			break
		}
	}
	h.dismiss(ctx, last)
	return err
}

// settlePatience is how long an ordinary rebalance takes with default timers, and a little more.
const settlePatience = 4 * time.Second

// settled returns the group once it shows its members, or as it is if that takes too long.
func (h *HandOver) settled(ctx context.Context) (live *snapshot.Group, err error) {
	for range work.Tries(ctx, settlePatience) {
		if live, err = h.look(ctx, false); err != nil || !live.Opaque() {
			break
		}
		h.say("waiting for its rebalance to end")
	}
	return live, cmp.Or(err, context.Cause(ctx))
}

// survey returns the situation for the next team.
func (h *HandOver) survey(ctx context.Context) (s situation, err error) {
	began, live := time.Now(), h.live
	if live == nil {
		if live, err = h.settled(ctx); err != nil {
			return s, err
		}
	}
	if h.teams == 1 && slices.ContainsFunc(applications(live), isKafkaGo) && !h.Group.OnlySteps() {
		if live, err = h.timeBatches(ctx, live); err != nil {
			return s, err
		}
		began = time.Now()
	}
	h.stall.begin(h.Group, live, began)
	names := live.Subscribed()
	names.Add(h.pending.Topics()...)
	topics, err := h.Client.Topics(ctx, sets.SortedKeys(names)...)
	if err != nil {
		return s, err
	}
	if h.teams == 1 {
		h.next.seats = h.seats(ctx, live)
	}
	s = h.next
	s.live, s.pending, s.widths = live, h.pending, map[string]int{}
	for name, t := range topics {
		s.widths[name] = len(t.Leaders)
	}
	return s, nil
}

// seatsConfig names the broker's limit on the members of a group.
var seatsConfig = map[addrs.Protocol]string{addrs.Classic: "group.max.size", addrs.KIP848: "group.consumer.max.size"}

// seats returns that limit, or 0 if the broker does not tell, as without DescribeConfigs on the cluster.
func (h *HandOver) seats(ctx context.Context, live *snapshot.Group) int {
	brokers, _ := h.Client.Admin.DescribeBrokerConfigs(ctx, live.Coordinator)
	for _, broker := range brokers {
		for _, c := range broker.Configs {
			if n, err := strconv.Atoi(c.MaybeValue()); err == nil && c.Key == seatsConfig[live.Protocol] {
				return min(n, math.MaxInt32)
			}
		}
	}
	return 0
}
