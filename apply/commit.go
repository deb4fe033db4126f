package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
)

// commitAttempts bounds how often a partition's commit is sent.
const commitAttempts = 5

// commit sends the jobs' commits and reads them back. It sends one again only after the read-back
// has shown the old commit still in place, and then the coordinator still refuses it if any
// application could have been given the partition.
func (c *cluster) commit(ctx context.Context, jobs []*job) {
	jobs = lists.Filter(jobs, func(j *job) bool { return len(j.commits) > 0 })
	for try := range work.Tries(ctx, time.Minute) {
		// Each batch is read back once its last commit is answered, while later ones are still being sent.
		batches := slices.Collect(slices.Chunk(jobs, maxInFlight))
		answered := make([]atomic.Int32, len(batches))
		work.Each(jobs, maxInFlight, func(i int, j *job) {
			c.sendDue(ctx, j)
			if n := i / maxInFlight; int(answered[n].Add(1)) == len(batches[n]) {
				c.readBack(ctx, batches[n], func(j *job) []*write { return j.commits })
			}
		})
		jobs = lists.Filter(jobs, func(j *job) bool { return slices.ContainsFunc(j.commits, (*write).isDue) })
		if len(jobs) == 0 || try+1 == commitAttempts {
			return
		}
	}
}

// maxInFlight bounds the groups being written at a time. The lease is looked at as each starts.
const maxInFlight = kafka.SpareLanes * groupsPerLane * 2

// commitOverhead is what the coordinator stores for a commit, besides the names and the metadata.
const commitOverhead = 80

// sendDue sends the job's outstanding commits, in requests that the coordinator can write at once.
func (c *cluster) sendDue(ctx context.Context, j *job) {
	for due := lists.Filter(j.commits, (*write).isDue); len(due) > 0; {
		n, size := 0, 0
		for _, w := range due {
			if size += commitOverhead + len(j.Name) + len(w.Topic) + len(w.AfterMetadata); size > j.requestBytes && n > 0 {
				break
			}
			n++
		}
		if err := c.sendOnce(ctx, j.send, due[:n]); kafka.Is(err, kerr.InvalidCommitOffsetSize, kerr.UnknownServerError) {
			// That is how the coordinator says that its message size is below the default.
			j.requestBytes = min(j.requestBytes, size) / 4
		}
		due = due[n:]
	}
}

// sendOnce makes the writes, unless the run has been interrupted or has lost its lease, and returns
// one of their errors. An interrupt does not cut the request short, as that would leave its outcome unknown.
func (c *cluster) sendOnce(ctx context.Context, send sender, writes []*write) error {
	offsets := lists.Map(writes, (*write).offset)
	var failed kafka.Failures[addrs.Partition]
	if err := c.mayWrite(ctx); err != nil {
		failed = kafka.FailAll(offsets, &unsent{err})
	} else {
		ctx, cancel := work.Cleanup(ctx)
		defer cancel()
		failed = send(ctx, offsets)
	}
	for _, w := range writes {
		w.answer(failed[w.Partition])
	}
	return failed.First()
}

var (
	errOverwritten = errors.New("the commit was accepted and then replaced. Something may be committing without joining, " +
		"such as Flink, Spark, a consumer that calls assign() or a late worker thread; stop it first")
	errTransaction = errors.New("an open transaction has a pending commit that may replace kplan's")
)

// readBack fetches the commits again, and judges the writes that are not yet confirmed.
func (c *cluster) readBack(ctx context.Context, jobs []*job, writesOf func(*job) []*write) {
	if len(jobs) == 0 {
		return
	}
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	types := make(map[string]addrs.GroupType, len(jobs))
	for _, j := range jobs {
		types[j.Name] = j.Type
	}
	// An error is also in each group's own entry.
	groups, _ := observe.Commits(ctx, c.client, types)
	work.Each(jobs, groupsPerLane, func(_ int, j *job) {
		var advanced []*write
		seen := groups[j.Name]
		for _, w := range writesOf(j) {
			if w.judge(seen) {
				advanced = append(advanced, w)
			}
		}
		if len(advanced) == 0 || j.Method != plan.Direct {
			return
		}
		// The coordinator took the commit while the group was empty. An application that has joined
		// since has started from it, and may already have moved on.
		if live, err := observe.Describe(ctx, c.client, j.Name); err == nil && live.Running() {
			for _, w := range advanced {
				w.verdict, w.err = plan.Confirmed, nil
			}
		}
	})
}

// judge compares a write with what was read back. It reports whether an acknowledged commit has
// been replaced by a later offset.
func (w *write) judge(live *snapshot.Group) (advanced bool) {
	if w.verdict == plan.Confirmed {
		return false
	}
	now := live.Commits.At(w.Partition)
	switch {
	case w.verdict == plan.NotDone:
		w.due = worthRepeating(w.err)
	case live.Err != nil:
		w.err = fmt.Errorf("the change could not be read back: %w", live.Err)
	case live.Unstable.Has(w.Partition):
		w.err = errTransaction
	case now == w.offset().Commit:
		w.verdict, w.err = plan.Confirmed, nil
	case w.acknowledged:
		w.err = errOverwritten
		return w.After != addrs.None && now.Offset > w.After
	default:
		w.due = now.Offset == w.Before && (mayHaveLanded(w.err) || worthRepeating(w.err))
	}
	return false
}

// worthRepeating reports whether a refusal is one that passes.
func worthRepeating(err error) bool {
	return kafka.CoordinatorMoved(err) || kafka.Is(err, kerr.InvalidCommitOffsetSize, kerr.StaleMemberEpoch)
}
