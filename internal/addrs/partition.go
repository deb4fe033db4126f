package addrs

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kplan/internal/words"
)

// MaxPartitions bounds the partition numbers that kplan accepts.
const MaxPartitions = 1_000_000

// MaxTopicLength is Kafka's limit on a topic's name.
const MaxTopicLength = 249

// IsTopicName reports whether Kafka allows a topic to have the name.
func IsTopicName(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= MaxTopicLength && words.Plain(name, "._-")
}

// Partition is one partition of one topic.
type Partition struct {
	Topic  string `json:"topic"`
	Number int32  `json:"partition"`
}

// String gives Kafka's own spelling, such as "orders-3".
func (p Partition) String() string { return p.Topic + "-" + strconv.Itoa(int(p.Number)) }

// Compare orders partitions by topic, then number.
func (p Partition) Compare(q Partition) int {
	return cmp.Or(strings.Compare(p.Topic, q.Topic), cmp.Compare(p.Number, q.Number))
}

// Numbers is a sorted list of partition numbers without repeats. Its text form is "0,3,5-7".
type Numbers []int32

// ParseNumbers reads a list such as "0,3,5-7".
func ParseNumbers(text string) (Numbers, error) {
	var all Numbers
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 31)
		last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 31)
		if err1 != nil || err2 != nil || first > last {
			return nil, fmt.Errorf("%q is not a partition or a range; write a list like 0,3,5-7", item)
		}
		if last >= MaxPartitions || len(all) >= MaxPartitions {
			return nil, fmt.Errorf("%q goes past the limit of %d partitions", item, MaxPartitions)
		}
		all = slices.Grow(all, int(last-first+1))
		for n := first; n <= last; n++ {
			all = append(all, int32(n))
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (ns Numbers) String() string {
	var b []byte
	for i := 0; i < len(ns); i++ {
		if i > 0 {
			b = append(b, ',')
		}
		first := i
		for i+1 < len(ns) && ns[i+1] == ns[i]+1 {
			i++
		}
		b = strconv.AppendInt(b, int64(ns[first]), 10)
		if i > first {
			b = strconv.AppendInt(append(b, '-'), int64(ns[i]), 10)
		}
	}
	return string(b)
}

// MarshalText writes the form that ParseNumbers reads.
func (ns Numbers) MarshalText() ([]byte, error) { return []byte(ns.String()), nil }

// UnmarshalText is ParseNumbers.
func (ns *Numbers) UnmarshalText(text []byte) (err error) {
	*ns, err = ParseNumbers(string(text))
	return err
}

func (ns Numbers) with(n int32) Numbers {
	if len(ns) == 0 || ns[len(ns)-1] < n {
		return append(ns, n)
	}
	if i, found := slices.BinarySearch(ns, n); !found {
		return slices.Insert(ns, i, n)
	}
	return ns
}

// None stands for the offset of a commit or a record that does not exist.
const None int64 = -1

// TopicID tells a topic from an earlier one of the same name. It is zero on brokers without ids.
type TopicID [16]byte

// MarshalText gives Kafka's own spelling.
func (id TopicID) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, id[:]), nil
}

// UnmarshalText reads what MarshalText wrote.
func (id *TopicID) UnmarshalText(text []byte) error {
	raw, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(raw) != len(id) {
		return fmt.Errorf("%q is not a topic id", text)
	}
	copy(id[:], raw)
	return nil
}

// Position is a place in a partition's log.
type Position struct {
	Partition
	Offset int64
}
