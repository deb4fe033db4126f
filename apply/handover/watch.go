package handover

import (
	"cmp"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/plan"
)

// watch follows the commits of the moved partitions. It is pure: looks go in, and findings come out.
type watch struct {
	partitions map[addrs.Partition]*watched
	// doubted holds the partitions whose replay has been taken for a stale commit, which happens once.
	doubted sets.Set[addrs.Partition]
	// lastLook is when the last look began, or when kplan last knew that it held the group.
	lastLook time.Time
	// commits are those of the last look.
	commits snapshot.Commits
	// final says that nothing will be taken again, so that every commit counts as an application's.
	final bool
}

// watched is one moved partition.
type watched struct {
	Moved
	// returned is when an application was first seen to have it, or could have had it unseen.
	returned time.Time
	// first is the first commit since then, and took how long that was in coming. latest is the last.
	first, latest int64
	took          time.Duration
	// finding is empty until a commit has been seen.
	finding plan.Application
}

func newWatch() watch { return watch{partitions: map[addrs.Partition]*watched{}} }

func (w *watch) add(moved []Moved, now time.Time) {
	w.lastLook = now
	for _, m := range moved {
		w.partitions[m.Partition] = &watched{Moved: m}
	}
}

// blindFor is a gap between looks in which a whole generation could have come and gone.
const blindFor = 1500 * time.Millisecond

// see takes in a look that lasted from began to ended. It returns, and forgets, the partitions whose
// commit has changed although no application has had them since the move.
func (w *watch) see(live *snapshot.Group, began, ended time.Time) (overwritten addrs.PartitionSet) {
	held, missed := live.Held(), live.Opaque() && ended.Sub(w.lastLook) > blindFor
	// A stable group without kplan has given out all that it reads, whatever the description lists.
	reads, settled := readBy(live), live.State == snapshot.Stable && !slices.ContainsFunc(live.Members, snapshot.Member.IsKplan)
	w.lastLook, w.commits = began, live.Commits
	for p, m := range w.partitions {
		if m.returned.IsZero() && (missed || held.Has(p) || settled && reads(p.Topic)) {
			m.returned = began
		}
		switch now := live.Commits.At(p).Offset; {
		case now == m.After, now == addrs.None:
		case m.returned.IsZero() && !w.final:
			overwritten.Add(p)
			delete(w.partitions, p)
		default:
			m.committed(now, ended)
		}
	}
	return overwritten
}

func (m *watched) committed(offset int64, now time.Time) {
	if m.finding == "" {
		m.first, m.took, m.finding = offset, now.Sub(cmp.Or(m.returned, now)), plan.Unconfirmed
	}
	switch m.latest = offset; {
	case m.StrayAfter, m.finding == plan.Ignored:
	case offset < m.After:
		m.first, m.finding = offset, plan.Ignored
	case !m.Rewinds(), offset < m.Before:
		m.finding = plan.Resumed
	}
}

// handedBack reports whether the applications have every moved partition that they read.
func (w *watch) handedBack(live *snapshot.Group) bool {
	reads := readBy(live)
	for p, m := range w.partitions {
		if m.returned.IsZero() && reads(p.Topic) {
			return false
		}
	}
	return !live.Opaque()
}

// findings sorts the partitions by what they have shown. Under "" are those that have shown nothing,
// though an application has them and records to read.
func (w *watch) findings() map[plan.Application]addrs.PartitionSet {
	all, leapt := map[plan.Application]addrs.PartitionSet{}, w.leapt()
	for p, m := range w.partitions {
		finding := m.finding
		if leapt.Has(p) {
			finding = plan.Ignored
		}
		if finding != "" || m.End > m.After && !m.returned.IsZero() {
			set := all[finding]
			set.Add(p)
			all[finding] = set
		}
	}
	return all
}

func (w *watch) notResumed() (partitions addrs.PartitionSet) {
	for p, m := range w.partitions {
		if m.finding != plan.Resumed {
			partitions.Add(p)
		}
	}
	return partitions
}

// decided reports whether further looks would show no more. A skip to the end of a log leaves nothing
// to read, yet an application that ignores it will commit behind it.
func (w *watch) decided() bool {
	found := w.findings()
	if ignored := found[plan.Ignored]; len(ignored) > 0 {
		// A single leap may be a batch from before the move, which the next commit replaces.
		return slices.ContainsFunc(ignored.Sorted(), func(p addrs.Partition) bool {
			m := w.partitions[p]
			return m.finding == plan.Ignored || m.latest != m.first
		})
	}
	if len(found) > 0 {
		return len(found[""]) == 0
	}
	for _, m := range w.partitions {
		if m.Skip() > 0 && !m.returned.IsZero() {
			return false
		}
	}
	return true
}
