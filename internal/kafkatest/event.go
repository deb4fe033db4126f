package kafkatest

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// EventKind says what happened to an application.
type EventKind string

// The kinds of event.
const (
	Record   EventKind = "record"   // it processed the record at Partition and Offset
	Poisoned EventKind = "poisoned" // it met its poison record, and did not process it
	Assigned EventKind = "assigned" // it was given Partitions
	Revoked  EventKind = "revoked"  // it gave up Partitions
	Lost     EventKind = "lost"     // it found that it no longer had Partitions
	Error    EventKind = "error"    // its client raised the error in Message
	Exited   EventKind = "exited"   // it closed, or its process ended; always the last event
)

// A Partition is one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

// An Event is one thing that an application reported.
type Event struct {
	Kind       EventKind
	At         time.Time
	Partition  Partition
	Offset     int64
	Partitions []Partition
	Message    string // for Java, "ExceptionClass: text"
}

// parseEvent reads the "KIND DETAIL" that Application.java prints.
func parseEvent(line string) (Event, error) {
	kind, detail, _ := strings.Cut(line, " ")
	e := Event{Kind: EventKind(kind), At: time.Now()}
	switch e.Kind {
	case Record, Poisoned:
		_, err := fmt.Sscan(detail, &e.Partition.Topic, &e.Partition.Index, &e.Offset)
		return e, err
	case Assigned, Revoked, Lost:
		for fields := strings.Fields(detail); len(fields) >= 2; fields = fields[2:] {
			index, err := strconv.ParseInt(fields[1], 10, 32)
			if err != nil {
				return e, err
			}
			e.Partitions = append(e.Partitions, Partition{fields[0], int32(index)})
		}
		return e, nil
	case Error, Exited:
		e.Message = detail
		return e, nil
	}
	return e, fmt.Errorf("unknown kind of event %q", kind)
}
