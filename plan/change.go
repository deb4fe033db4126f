package plan

import (
	"time"

	"kplan/internal/addrs"
)

// Change is one partition's commit before and after. None on either side means no commit.
type Change struct {
	addrs.Partition
	Before         int64  `json:"before"`
	After          int64  `json:"after"`
	BeforeMetadata string `json:"before_metadata,omitempty"`
	AfterMetadata  string `json:"after_metadata,omitempty"`
	// Stray says that Before lies outside the log. StrayAfter says so of After, which only an undo
	// that puts such a commit back may ask for.
	Stray      bool `json:"stray,omitempty"`
	StrayAfter bool `json:"stray_after,omitempty"`
	// Count is set where the application does not read on from Before or After itself.
	Count *Count `json:"count,omitempty"`
	// Span is the record time between the two offsets, where it is known.
	Span time.Duration `json:"span,omitempty"`
}

// Count is what a change means to the application. Its JSON form is part of the ledger's format.
type Count struct {
	// From is where the application would read on without the change, and To where it will with it.
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Behind counts the offsets that a `start` leaves unread, and Ahead those that it leaves to read.
	Behind int64 `json:"behind,omitempty"`
	Ahead  int64 `json:"ahead,omitempty"`
}

// From returns where the application would read on without the change. A skip covers the offsets
// from there up to After.
func (c *Change) From() int64 {
	if c.Count != nil {
		return c.Count.From
	}
	return c.Before
}

// Replay counts the offsets that will be read again.
func (c *Change) Replay() int64 { return max(0, -c.distance()) }

// Skip counts the offsets that will never be read.
func (c *Change) Skip() int64 { return max(0, c.distance()) }

func (c *Change) distance() int64 {
	switch {
	case c.Count != nil:
		return c.Count.To - c.Count.From
	case c.Before == addrs.None || c.After == addrs.None:
		return 0
	}
	return c.After - c.Before
}

// Rewinds reports whether a commit is replaced by a lower one, whatever that means to the application.
func (c *Change) Rewinds() bool { return c.After != addrs.None && c.After < c.Before }

// DropsMetadata reports whether a commit is replaced by one without the application's metadata.
func (c *Change) DropsMetadata() bool {
	return c.After != addrs.None && c.BeforeMetadata != "" && c.AfterMetadata != c.BeforeMetadata
}

// ByTopic cuts sorted changes into one slice per topic.
func ByTopic(changes []Change) (topics [][]Change) {
	first := 0
	for i := range changes {
		if i+1 == len(changes) || changes[i+1].Topic != changes[i].Topic {
			topics, first = append(topics, changes[first:i+1]), i+1
		}
	}
	return topics
}

// Summary totals a plan, or a part of one.
type Summary struct {
	Groups     int   `json:"groups"`
	Partitions int   `json:"partitions"`
	Replay     int64 `json:"replay"`
	Skip       int64 `json:"skip"`
	// Behind and Ahead total what a `start` leaves on either side. No limit counts them.
	Behind int64 `json:"left_behind,omitempty"`
	Ahead  int64 `json:"left_ahead,omitempty"`
	// Removed counts the partitions whose commit is deleted.
	Removed int `json:"removed_commits"`
	Configs int `json:"configs"`
	Created int `json:"created_groups"`
	Deleted int `json:"deleted_groups"`
	// Span is the longest span of any partition.
	Span time.Duration `json:"-"`
}

// Add counts one change.
func (s *Summary) Add(c *Change) {
	s.Partitions++
	s.Replay += c.Replay()
	s.Skip += c.Skip()
	if c.Count != nil {
		s.Behind += c.Count.Behind
		s.Ahead += c.Count.Ahead
	}
	s.Span = max(s.Span, c.Span)
	if c.After == addrs.None {
		s.Removed++
	}
}

// Summarize totals the groups.
func Summarize(groups ...*Group) (s Summary) {
	for _, g := range groups {
		s.Groups++
		s.Configs += len(g.Configs)
		if g.Creates() {
			s.Created++
		}
		if g.Deletes() {
			s.Deleted++
		}
		for _, c := range g.Changes {
			s.Add(c)
		}
	}
	return s
}
