package handover

import (
	"kplan/internal/addrs"
	"kplan/plan"
)

// staleWithin tells a commit that was waiting for the rebalance to end from the one that any
// application makes when the next rebalance begins, which is a hold later.
const staleWithin = classicHold / 2

// justPast reports whether a rewind's commits have all been past the old offset, and by little. The old
// offset itself counts only if it came at once: a replay ends there too if that record stops the application.
func (m *watched) justPast() bool {
	past := m.latest > m.Before || m.backAtOldOffset() && m.took <= staleWithin
	return m.finding == plan.Unconfirmed && past && m.latest-m.Before < (m.Before-m.After)/4
}

// backAtOldOffset is what a batch leaves if two members have read it, and the second commits it late.
func (m *watched) backAtOldOffset() bool {
	return m.finding == plan.Unconfirmed && m.latest == m.Before && m.lags()
}

// leapt returns the rewinds whose commits are unlikely to come from a replay, which would not get twice
// as far as any other partition has, and then slow down just past the old offset with records to read.
func (w *watch) leapt() (partitions addrs.PartitionSet) {
	var furthest int64
	for _, m := range w.partitions {
		if m.finding != "" && !m.justPast() && !m.backAtOldOffset() {
			furthest = max(furthest, m.latest-m.After)
		}
	}
	for p, m := range w.partitions {
		if m.justPast() && m.latest-m.After > 2*furthest && m.lags() {
			partitions.Add(p)
		}
	}
	return partitions
}

// lags allows for a transaction's marker at the end of the log, which most clients stop before.
func (m *watched) lags() bool { return m.latest < m.End-1 }

// stale returns, and forgets, the partitions whose commit is left over from before the move. It is
// for the end of a later round's hold: the rebalance that follows will make the applications start
// from the commits again. Some applications commit a batch that outlasts the hold when it ends.
func (w *watch) stale() (partitions addrs.PartitionSet) {
	leapt := w.leapt()
	for p, m := range w.partitions {
		// An application that had replayed that much at once would not have stopped short of the end.
		atOnce := m.finding == plan.Unconfirmed && m.latest == m.first && m.took <= staleWithin && m.lags()
		oldBatch := (atOnce || leapt.Has(p)) && !w.doubted[p]
		if oldBatch {
			w.doubted.Add(p)
		}
		if oldBatch || m.finding == plan.Ignored && m.latest < m.After {
			partitions.Add(p)
			delete(w.partitions, p)
		} else if m.finding == plan.Ignored {
			m.finding = ""
		}
	}
	return partitions
}
