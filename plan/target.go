package plan

import (
	"fmt"
	"time"
)

// TargetKind is a way of saying where a reset goes.
type TargetKind string

// The kinds of target.
const (
	Earliest     TargetKind = "earliest"
	Latest       TargetKind = "latest"
	Nearest      TargetKind = "nearest"
	AtOffset     TargetKind = "offset"
	PerPartition TargetKind = "per_partition"
	AtTime       TargetKind = "time"
	Ago          TargetKind = "ago"
	Shift        TargetKind = "shift"
	Past         TargetKind = "past"
	SameAs       TargetKind = "same_as"
	FromFile     TargetKind = "offsets_file"
)

// Target is where a reset or a start goes. Kind says which other fields count.
type Target struct {
	Kind TargetKind
	// Offset is the offset of AtOffset, the distance of Shift, or the record that Past steps over.
	Offset int64
	// Offsets belongs to PerPartition.
	Offsets map[int32]int64
	// Time belongs to AtTime.
	Time time.Time
	// Duration belongs to Ago, and is positive.
	Duration time.Duration
	// Source belongs to SameAs. Its cluster is the reset's own unless the target names another.
	Source GroupID
	// File, as the user wrote it, and Rows belong to FromFile. Rows holds every group's rows, and
	// may be shared between resets.
	File string
	Rows *OffsetRows
}

// OffsetRows is the content of an offsets file, by group. Rows that name no group are under "".
// No partition appears twice under one group.
type OffsetRows struct {
	ByGroup map[string][]OffsetRow
}

// OffsetRow is one commit in an offsets file.
type OffsetRow struct {
	Partition
	Offset int64
	Line   int
}

// String describes the target as a plan shows it, after the word "to".
func (t Target) String() string {
	switch t.Kind {
	case AtOffset:
		return fmt.Sprint("offset ", t.Offset)
	case PerPartition:
		return "the listed offsets"
	case AtTime:
		return FormatTime(t.Time)
	case Ago:
		return FormatDuration(t.Duration) + " ago"
	case Shift:
		return fmt.Sprintf("shift(%d)", t.Offset)
	case Past:
		return fmt.Sprintf("past(%d)", t.Offset)
	case SameAs:
		return fmt.Sprintf("the same as %s", t.Source.Address())
	case FromFile:
		return "the offsets in " + t.File
	default:
		return string(t.Kind)
	}
}

// seekMillis returns the time that the broker must be asked for, if the target needs a Seek.
func (t Target) seekMillis(now time.Time, committed bool) (millis int64, seeking bool) {
	switch t.Kind {
	case AtTime:
		return t.Time.UnixMilli(), true
	case Ago:
		return max(0, now.Add(-t.Duration).UnixMilli()), true
	case Latest:
		return LogEnd, committed
	default:
		return 0, false
	}
}

// RowsFor returns the rows of a FromFile target that are meant for a group.
func (t Target) RowsFor(group string) []OffsetRow {
	if rows, ok := t.Rows.ByGroup[group]; ok {
		return rows
	}
	return t.Rows.ByGroup[""]
}
