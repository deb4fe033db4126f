package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/member"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
)

// groupsPerLane is how many groups' commits share a connection before another is opened. A broker
// finishes one commit, replication included, before it reads the next from the same connection.
const groupsPerLane = 8

// writeDirectly makes every change that needs no hand-over, all groups at once. It returns the groups
// that it has dealt with. With more to come, their results are recorded now.
func (r *run) writeDirectly(ctx context.Context, groups []*plan.Group, more bool) (all []*plan.Applied, err error) {
	defer r.Progress.During("writing the changes and reading them back")()
	var mu sync.Mutex
	err = r.eachCluster(func(c *cluster) error {
		applied, err := c.writeDirectly(ctx, c.own(groups))
		if more {
			c.record(ctx, applied...)
		}
		mu.Lock()
		defer mu.Unlock()
		all = append(all, applied...)
		return err
	})
	return all, err
}

// writeDirectly returns an error only if the intents could not be recorded, and then has changed nothing.
func (c *cluster) writeDirectly(ctx context.Context, groups []*plan.Group) (applied []*plan.Applied, err error) {
	if err := c.mayWrite(ctx); err != nil {
		return nil, err
	}
	acting := lists.Filter(groups, (*plan.Group).Acts)
	jobs, copyErrs := make([]*job, len(acting)), make([]error, len(acting))
	work.Each(acting, groupsPerLane, func(i int, g *plan.Group) {
		jobs[i] = newJob(g, c.outsider(g, i))
		copyErrs[i] = c.copySkipped(ctx, g, jobs[i].copied)
	})
	if err := cmp.Or(copyErrs...); err != nil {
		return nil, err
	}
	// From here on the outcome must be learnt and recorded, whatever happens to ctx.
	recording, cancel := work.Cleanup(ctx)
	defer cancel()
	if err := c.ledger.Intend(recording, groups, c.topics); err != nil {
		return lists.Map(acting, func(g *plan.Group) *plan.Applied {
			return c.settle(g, untouched(g, "the intent could not be recorded"))
		}), err
	}
	c.commit(ctx, jobs)
	c.changeTheRest(ctx, jobs)
	lease := c.ledger.Err()
	applied = make([]*plan.Applied, len(jobs))
	work.Each(jobs, groupsPerLane, func(i int, j *job) {
		a := c.settle(j.Group, j.result())
		if a.Notes = copiedNotes(j.copied); lease != nil && a.Outcome.Changed() {
			a.Outcome, a.Notes = plan.Uncertain, append(a.Notes, lockLost)
		}
		applied[i] = a
	})
	c.renewRetention(ctx, applied)
	return applied, nil
}

// renewRetention makes new commits last a full retention period. In a classic group that consumers
// have joined, that counts from when the last one left, so they could otherwise expire within minutes.
func (c *cluster) renewRetention(ctx context.Context, applied []*plan.Applied) {
	due := lists.Filter(applied, func(a *plan.Applied) bool {
		return a.Protocol == addrs.Classic && a.Type == addrs.ConsumerGroup && !a.Running() && a.Outcome.Changed() && len(a.Targets()) > 0
	})
	lanes := slices.Collect(slices.Chunk(due, max(1, (len(due)+kafka.SpareLanes-1)/kafka.SpareLanes)))
	work.Each(lanes, len(lanes), func(i int, lane []*plan.Applied) {
		for _, a := range lane {
			err := context.Cause(ctx)
			if err == nil {
				err = member.Visit(ctx, c.client, a.Name, snapshot.FirstPrefix+string(c.run), kafka.LaneFor(i, 1))
			}
			// An application with an assignor of its own has started, which does as well.
			if err != nil && !errors.Is(err, kerr.InconsistentGroupProtocol) {
				a.Notes = append(a.Notes, fmt.Sprintf("Its commits expire counting from when it stopped, as kplan could not restart that clock (%v). Start it soon.", err))
			}
		}
	})
}

// outsider returns the sender for the nth idle group.
func (c *cluster) outsider(g *plan.Group, nth int) sender {
	if g.Type == addrs.ShareGroup {
		return c.shareSender(g)
	}
	lane := kafka.LaneFor(nth, groupsPerLane)
	var lost kafka.Broker
	return func(ctx context.Context, offsets []kafka.Offset) kafka.Failures[addrs.Partition] {
		coordinator, err := c.client.Coordinator(ctx, g.Name, lost)
		if err = cmp.Or(err, c.ledger.Err()); err != nil {
			return kafka.FailAll(offsets, &unsent{err})
		}
		failed := kafka.Commit{Group: g.Name, Offsets: offsets, Topics: c.topics}.Send(ctx, c.client.Line(coordinator.Address, lane), kafka.Outsider)
		if kafka.CoordinatorMoved(failed.First()) {
			lost = coordinator
		}
		return failed
	}
}
