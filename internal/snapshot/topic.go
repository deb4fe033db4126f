package snapshot

import (
	"errors"
	"fmt"
	"time"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/words"
)

var errNoTopic = errors.New("the topic does not exist")

// Stands returns where an application reads on from a commit. With none, or with one outside the
// log, that is taken to be the log start, which leaves no record uncounted.
func (l Log) Stands(commit int64) int64 {
	if l.Contains(commit) {
		return commit
	}
	return l.Start
}

// Lag counts the offsets that remain to be read from a commit, which may be None.
func (l Log) Lag(commit int64) int64 { return l.End - l.Stands(commit) }

// Strays reports whether a commit is known to lie outside the log.
func (l Log) Strays(offset int64) bool {
	return l.Err == nil && offset != addrs.None && !l.Contains(offset)
}

// Topic is a topic with the bounds of its logs, indexed by partition.
type Topic struct {
	// Err says why the topic could not be read. A topic that does not exist is Missing instead.
	Err     error
	Missing bool
	ID      addrs.TopicID
	Access  acl.Access
	Logs    []Log
}

// Log is the range of offsets in one partition. End is the offset that the next record will get.
type Log struct {
	Start, End int64
	// Err says why the bounds are unknown, for instance that the partition has no leader.
	Err error
}

// Contains reports whether a consumer can start at offset.
func (l Log) Contains(offset int64) bool { return l.Start <= offset && offset <= l.End }

// Log returns the bounds of one partition, or the reason why there are none.
func (t *Topic) Log(number int32) Log {
	switch {
	case t.Err != nil:
		return Log{Err: t.Err}
	case t.Missing:
		return Log{Err: errNoTopic}
	case int(number) >= len(t.Logs):
		return Log{Err: fmt.Errorf("the topic has only %s", words.Count(len(t.Logs), "partition"))}
	}
	return t.Logs[number]
}

// Partitions returns those with the sorted numbers, or all that the topic has if that is nil.
func (t *Topic) Partitions(name string, numbers []int32) addrs.PartitionSet {
	if numbers == nil {
		numbers = make([]int32, len(t.Logs))
		for n := range numbers {
			numbers[n] = int32(n)
		}
	}
	return addrs.PartitionSet{name: numbers}
}

// Seek asks for the first offset at or after a time.
type Seek struct {
	addrs.Partition
	// Millis is the time since 1970, or LogEnd.
	Millis int64
	// Committed hides open transactions, as read_committed does.
	Committed bool
	// Probe says that finding no record will not be taken for the end of the log, so that the search
	// need not wait until the end has been read.
	Probe bool
}

const (
	// LogEnd is the Millis of a Seek for the end of the log.
	LogEnd int64 = -1
	// EveryPartition is the partition number of a Seek that is meant for the whole topic.
	EveryPartition int32 = -1
)

// Read asks for the first record at or after a position.
type Read struct {
	addrs.Position
	// Committed hides open and aborted transactions, as read_committed does.
	Committed bool
}

// Found is the record that a look-up found. Its offset is None if there is no such record.
type Found struct {
	Offset int64
	Time   time.Time
	Err    error
}
