package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
)

// changeTheRest makes the jobs' changes other than commits, and reads them back.
func (c *cluster) changeTheRest(ctx context.Context, jobs []*job) {
	c.changeConfigs(ctx, lists.Filter(jobs, func(j *job) bool { return len(j.Configs) > 0 }))
	c.removeCommits(ctx, lists.Filter(jobs, func(j *job) bool { return len(j.removals) > 0 && !j.Deletes() }))
	c.deleteGroups(ctx, lists.Filter(jobs, (*job).Deletes))
}

func (c *cluster) removeCommits(ctx context.Context, jobs []*job) {
	work.Each(jobs, maxInFlight, func(_ int, j *job) {
		remove := c.offsetRemover(j.Group)
		if j.Type == addrs.ShareGroup {
			remove = c.shareRemover(j.Group)
		}
		_ = c.sendOnce(ctx, remove, j.removals) // Each write has its own error.
	})
	c.readBack(ctx, jobs, func(j *job) []*write { return j.removals })
}

func (c *cluster) offsetRemover(g *plan.Group) sender {
	return func(ctx context.Context, offsets []kafka.Offset) kafka.Failures[addrs.Partition] {
		replies, err := c.client.Admin.DeleteOffsets(ctx, g.Name, adminOffsets(offsets).TopicsSet())
		return failuresOf(g, acl.Delete, offsets, err, replies.Lookup)
	}
}

func adminOffsets(offsets []kafka.Offset) (all kadm.Offsets) {
	for _, o := range offsets {
		all.AddOffset(o.Topic, o.Number, o.Offset, -1)
	}
	return all
}

// failuresOf checks every partition's answer to a call through kadm, whose own error says nothing of them.
func failuresOf(g *plan.Group, op acl.Operation, offsets []kafka.Offset, callErr error, reply func(string, int32) (error, bool)) kafka.Failures[addrs.Partition] {
	failed := kafka.Failures[addrs.Partition]{}
	for _, o := range offsets {
		err, answered := reply(o.Topic, o.Number)
		if !answered {
			err = kafka.ErrNoReply
		}
		failed.Set(o.Partition, kafka.Need{Group: g.Name, OnGroup: op, Topic: o.Topic, OnTopic: acl.Read}.Explain(cmp.Or(callErr, err)))
	}
	return failed
}

func (c *cluster) deleteGroups(ctx context.Context, jobs []*job) {
	if len(jobs) == 0 || !c.allowed(ctx, jobs) {
		return
	}
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	names := lists.Map(jobs, func(j *job) string { return j.Name })
	replies, callErr := c.client.Admin.DeleteGroups(ctx, names...)
	// An error is also in each group's own entry.
	groups, _ := observe.Groups(ctx, c.client, names, true)
	for _, j := range jobs {
		reply, answered := replies[j.Name]
		err := reply.Err
		if !answered {
			err = errors.Join(kafka.ErrNoReply, callErr)
		}
		err = kafka.Need{Group: j.Name, OnGroup: acl.Delete}.Explain(err)
		switch live := groups[j.Name]; {
		case live.Err == nil && live.State == snapshot.Missing:
			j.deletion = plan.Confirmed
		case err != nil && !mayHaveLanded(err) && !errors.Is(err, kerr.GroupIDNotFound):
			j.problems = append(j.problems, fmt.Errorf("deleting the group: %s", j.explain(err)))
		default:
			j.deletion = plan.Unknown
			j.problems = append(j.problems, errors.Join(errors.New("the group was not seen to be gone"), err, live.Err))
		}
		for _, w := range j.removals {
			w.verdict = j.deletion
		}
	}
}

// allowed reports whether a write may start, and if not tells the jobs why.
func (c *cluster) allowed(ctx context.Context, jobs []*job) bool {
	err := c.mayWrite(ctx)
	for i := 0; err != nil && i < len(jobs); i++ {
		jobs[i].problems = append(jobs[i].problems, err)
	}
	return err == nil
}
