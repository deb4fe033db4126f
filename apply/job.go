package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/member"
	"kplan/plan"
)

// sender makes one write of some sorted offsets, and returns those that were not acknowledged.
type sender func(context.Context, []kafka.Offset) kafka.Failures[addrs.Partition]

// job is the writing of one group's changes.
type job struct {
	*plan.Group
	send sender
	// commits and removals are sorted by partition.
	commits, removals []*write
	requestBytes      int

	configs, deletion plan.Verdict
	problems          []error
	// copied counts the dead letters by topic.
	copied map[string]int64
}

// write is the progress of one partition's change.
type write struct {
	*plan.Change
	verdict plan.Verdict
	// due says that it is still to be sent, and acknowledged that the coordinator has accepted it.
	due, acknowledged bool
	err               error
}

func (w *write) isDue() bool { return w.due }

func (w *write) offset() kafka.Offset {
	return kafka.Offset{Partition: w.Partition, Offset: w.After, Metadata: w.AfterMetadata}
}

// firstRequestBytes is half of what the coordinator can write at once by default.
const firstRequestBytes = 512 << 10

func newJob(g *plan.Group, send sender) *job {
	changes := g.SortedChanges()
	j := &job{Group: g, send: send, commits: make([]*write, 0, len(changes)), requestBytes: firstRequestBytes, copied: map[string]int64{}}
	if len(g.Configs) > 0 {
		j.configs = plan.NotDone
	}
	if g.Deletes() {
		j.deletion = plan.NotDone
	}
	writes := make([]write, len(changes))
	for i := range changes {
		writes[i] = write{Change: &changes[i], verdict: plan.NotDone, due: true}
		if changes[i].After == addrs.None {
			j.removals = append(j.removals, &writes[i])
		} else {
			j.commits = append(j.commits, &writes[i])
		}
	}
	return j
}

// unsent wraps the reason why a request was never made.
type unsent struct{ error }

func (u *unsent) Unwrap() error { return u.error }

// mayHaveLanded reports whether a write that failed with err may have taken effect all the same.
// The coordinator answers a write that it could not replicate in time, or lost with its partition,
// as if it had moved.
func mayHaveLanded(err error) bool {
	if _, ok := errors.AsType[*unsent](err); ok || acl.IsDenied(err) || kafka.Is(err, member.ErrNotHolding, member.ErrClosed) {
		return false
	}
	_, fromBroker := errors.AsType[*kerr.Error](err)
	return !fromBroker || kafka.Is(err, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.RequestTimedOut, kerr.UnknownServerError)
}

// answer notes the coordinator's answer to a write.
func (w *write) answer(err error) {
	w.due, w.acknowledged, w.err = false, err == nil, err
	if err == nil || mayHaveLanded(err) {
		w.verdict = plan.Unknown
	}
}

// didNotLast returns the commits of a hand-over that are worth another round, having marked them as
// not done: those that were overwritten while kplan held the partition, and those that the coordinator
// refused because it no longer did. lost holds partitions that kplan did not keep until the read-back.
// Unless they are stillHeld, a commit that was replaced may be an application's progress, and stays unknown.
func (j *job) didNotLast(lost addrs.PartitionSet, stillHeld func() bool) (again addrs.PartitionSet) {
	for _, w := range j.commits {
		dropped := kafka.Is(w.err, member.ErrNotHolding, kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress)
		switch {
		case w.verdict == plan.NotDone && dropped:
			again.Add(w.Partition)
		case lost.Has(w.Partition) && w.verdict == plan.Confirmed:
			w.verdict, w.err = plan.Unknown, member.ErrNotHolding
		case !errors.Is(w.err, errOverwritten):
		case stillHeld():
			w.verdict = plan.NotDone
			again.Add(w.Partition)
		default:
			w.err = member.ErrNotHolding
		}
	}
	return again
}

func (j *job) result() plan.Result {
	r := plan.Result{Configs: j.configs, Delete: j.deletion}
	var faulty []*write
	for _, w := range slices.Concat(j.commits, j.removals) {
		switch w.verdict {
		case plan.Confirmed:
			continue
		case plan.NotDone:
			r.Failed.Add(w.Partition)
		case plan.Unknown:
			r.Unknown.Add(w.Partition)
		}
		if w.err != nil {
			faulty = append(faulty, w)
		}
	}
	var reasons []string
	for _, alike := range lists.GroupBy(faulty, func(w *write) string { return j.explain(w.err) }) {
		affected := addrs.SetOf(alike, func(w *write) addrs.Partition { return w.Partition })
		reasons = append(reasons, fmt.Sprintf("%s: %s", affected, j.explain(alike[0].err)))
	}
	reasons = append(reasons, lists.Map(j.problems, error.Error)...)
	const mostReasons = 5
	r.Error = strings.Join(reasons[:min(len(reasons), mostReasons)], "; ")
	return r
}

func (j *job) explain(err error) string {
	switch {
	case j.Method != plan.HandOver && kafka.Is(err, kerr.UnknownMemberID, kerr.NonEmptyGroup, kerr.StaleMemberEpoch, kerr.IllegalGeneration, kerr.RebalanceInProgress):
		return "an application has joined the group, so the coordinator refused the change; plan again"
	case kafka.Is(err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID):
		return "the topic has been deleted or recreated"
	case errors.Is(err, kerr.GroupSubscribedToTopic):
		return "a member subscribes to the topic, so its commits cannot be deleted"
	}
	return err.Error()
}
