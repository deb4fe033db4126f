package plan

import (
	"fmt"
	"math"
	"time"
)

// mover turns one move's target into changes, partition by partition and in order. It reports
// each kind of trouble once, with all the partitions that have it.
type mover struct {
	*report
	*reader
	*Move
	live      *LiveGroup
	committed bool

	// covered holds the partitions that the move speaks for, whether they change or not.
	covered  PartitionSet
	troubles []*trouble
}

// trouble is a finding that may recur on many partitions. Its text describes the first.
type trouble struct {
	severity      Severity
	summary, text string
	others        PartitionSet
}

func (p *groupPlanner) mover(m *Move) *mover {
	return &mover{report: &p.report, reader: p.reader, Move: m, live: p.live, committed: p.want.readsCommitted()}
}

func (mv *mover) note(severity Severity, p Partition, summary, text string, args ...any) {
	for _, t := range mv.troubles {
		if t.summary == summary {
			t.others.Add(p)
			return
		}
	}
	mv.troubles = append(mv.troubles, &trouble{severity: severity, summary: summary, text: fmt.Sprintf(text, args...)})
}

// finish reports the troubles.
func (mv *mover) finish() {
	for _, t := range mv.troubles {
		text := mv.Label() + ": " + t.text
		if len(t.others) > 0 {
			text += " Likewise " + t.others.String() + "."
		}
		if t.severity == Error {
			mv.fail(mv.pos, t.summary, "%s", text)
		} else {
			mv.warn(mv.pos, t.summary, "%s", text)
		}
	}
	mv.troubles = nil
}

// log returns the bounds of a partition that is to be moved, or says why there are none.
func (mv *mover) log(p Partition) (Log, bool) {
	t := mv.topic(mv.id.Cluster, p.Topic)
	if t == nil {
		return Log{}, false
	}
	log := t.Log(p.Number)
	if log.Err != nil {
		mv.unreadable(p, log.Err)
	}
	return log, log.Err == nil
}

func (mv *mover) unreadable(p Partition, err error) {
	mv.note(Error, p, "Cannot read the partition", "%s: %v.", p, err)
}

// strays reports whether a commit is known to lie outside the log.
func (l Log) strays(offset int64) bool { return l.Err == nil && offset != None && !l.Contains(offset) }

// toTarget plans one partition of any target that needs no file or source group.
func (mv *mover) toTarget(p Partition, t Target) {
	log, ok := mv.log(p)
	if !ok {
		return
	}
	if millis, seeking := t.seekMillis(mv.Now, mv.committed); seeking {
		mv.toTime(p, log, millis)
		return
	}
	commit := mv.live.Commits.At(p).Offset
	switch t.Kind {
	case Earliest:
		mv.change(p, log, Commit{Offset: log.Start})
	case Latest:
		mv.change(p, log, Commit{Offset: log.End})
	case Nearest:
		mv.toNearest(p, log, commit)
	case AtOffset:
		mv.toOffset(p, Commit{Offset: t.Offset})
	case PerPartition:
		mv.toOffset(p, Commit{Offset: t.Offsets[p.Number]})
	case Shift:
		mv.shift(p, commit)
	case Past:
		mv.stepOver(p, log, commit, t.Offset)
	case AtTime, Ago, SameAs, FromFile:
	}
}

func (mv *mover) toTime(p Partition, log Log, millis int64) {
	found, ok := mv.seek(mv.id.Cluster, Seek{p, millis, mv.committed})
	if ok && found.Err == nil && found.Offset == None && millis != LogEnd {
		mv.note(Warning, p, "The time is after the last record", "%s has no record at or after %s, so the target is the end of its log.",
			p, FormatTime(time.UnixMilli(millis)))
		// The end is the one read before the search: a record written since must not be skipped.
		found.Offset = log.End
		if mv.committed {
			found, ok = mv.seek(mv.id.Cluster, Seek{p, LogEnd, true})
			found.Offset = min(found.Offset, log.End)
		}
	}
	switch {
	case !ok:
	case found.Err != nil:
		mv.unreadable(p, found.Err)
	default:
		mv.change(p, log, Commit{Offset: found.Offset})
	}
}

func (mv *mover) toNearest(p Partition, log Log, commit int64) {
	switch {
	case commit > log.End:
		mv.note(Error, p, "The commit is past the end",
			"%s is committed at %s, but its log ends at %s; the topic may have been recreated or truncated. Give it an explicit target.",
			p, Number(commit), Number(log.End))
	case commit != None && commit < log.Start:
		mv.note(Warning, p, "Records were lost to retention", "%s lost %s before the group read them; they count as skipped.",
			p, Count(log.Start-commit, "offset"))
		mv.change(p, log, Commit{Offset: log.Start})
	}
}

func (mv *mover) shift(p Partition, commit int64) {
	if commit == None {
		mv.note(Error, p, "No commit to shift from", "%s has no commit. Leave it out, or give it an absolute target.", p)
		return
	}
	mv.toOffset(p, Commit{Offset: commit + min(mv.Distance, math.MaxInt64-commit)})
}

func (mv *mover) stepOver(p Partition, log Log, commit, record int64) {
	from, at := commit, "the commit is at "+Number(commit)
	if commit == None {
		from, at = log.Start, "there is no commit and the log starts at "+Number(log.Start)
	}
	switch {
	case record < log.Start || record >= log.End:
		mv.note(Error, p, "No such record", "%s has no offset %s; its log runs from %s to before %s.", p, Number(record), Number(log.Start), Number(log.End))
		return
	case from > record:
		mv.note(Error, p, "Already past the record", "on %s %s, so there is nothing to step over at %s.", p, at, Number(record))
		return
	case from < record:
		// Compaction and transaction markers leave gaps, across which the record is still the next.
		next, ok := mv.record(mv.id.Cluster, Position{p, from})
		if !ok {
			return
		}
		if next.Err != nil || next.Offset != record {
			mv.note(Error, p, "The commit is not at the record",
				"on %s %s, so stepping over %s would also skip %s (%s to %s). If the application has handled those, reset to %d instead.",
				p, at, Number(record), Count(record-from, "other offset"), Number(from), Number(record-1), record+1)
			return
		}
	}
	mv.change(p, log, Commit{Offset: record + 1})
}

// epochSeconds is the year 2001 in seconds. An offset as large, and out of range, is probably a time.
const epochSeconds = 1_000_000_000

// toOffset plans a move to an offset that may lie outside the log.
func (mv *mover) toOffset(p Partition, to Commit) {
	log, ok := mv.log(p)
	if !ok {
		return
	}
	if !log.Contains(to.Offset) {
		outside := fmt.Sprintf("offset %s is outside the log of %s, which runs from %s to %s.", Number(to.Offset), p, Number(log.Start), Number(log.End))
		if to.Offset >= epochSeconds && to.Offset/2 > log.End && mv.Kind == AtOffset {
			outside += ` A number is an offset: did you mean a time? Write it like "2027-01-02T14:05:00Z".`
		}
		if !mv.Clamp {
			mv.note(Error, p, "Offset out of range", "%s To use the nearer end, set clamp = true (or pass -clamp).", outside)
			return
		}
		mv.note(Warning, p, "Offset clamped", "%s The nearer end is used.", outside)
		to = Commit{Offset: min(max(to.Offset, log.Start), log.End)}
	}
	mv.change(p, log, to)
}

// change adds a partition's change, unless there is nothing to do.
func (mv *mover) change(p Partition, log Log, to Commit) {
	mv.covered.Add(p)
	now := mv.live.Commits.At(p)
	// A running consumer is ahead of its commit, so it must be moved even when that is on target;
	// except to the end of the log, where being ahead is the point.
	inPlace := now.Offset == to.Offset && (!mv.live.Running() || mv.Kind == Latest)
	if inPlace && (mv.Cause != CauseUndo || now.Metadata == to.Metadata) {
		return
	}
	mv.Changes = append(mv.Changes, Change{
		Partition: p, Before: now.Offset, BeforeMetadata: now.Metadata, After: to.Offset, AfterMetadata: to.Metadata,
		Stray: log.strays(now.Offset), StrayAfter: mv.Cause == CauseUndo && log.strays(to.Offset),
	})
}

// remove adds the deletion of a partition's commit, if it has one.
func (mv *mover) remove(p Partition) {
	now, ok := mv.live.Commits[p]
	if !ok {
		return
	}
	c := Change{Partition: p, Before: now.Offset, BeforeMetadata: now.Metadata, After: None}
	if t := mv.topic(mv.id.Cluster, p.Topic); t != nil {
		c.Stray = t.Log(p.Number).strays(c.Before)
	}
	mv.Changes = append(mv.Changes, c)
}
