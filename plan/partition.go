package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaxPartitions bounds the partition numbers that kplan accepts.
const MaxPartitions = 1_000_000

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

// PartitionSet is a set of partitions, by topic. The zero value is empty and ready to use.
type PartitionSet map[string]Numbers

// Has reports whether p is in the set.
func (s PartitionSet) Has(p Partition) bool {
	_, found := slices.BinarySearch(s[p.Topic], p.Number)
	return found
}

// Add puts p in the set. It is quickest in ascending order.
func (s *PartitionSet) Add(p Partition) {
	if *s == nil {
		*s = PartitionSet{}
	}
	(*s)[p.Topic] = (*s)[p.Topic].with(p.Number)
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

// AddAll puts another set's partitions in this one.
func (s *PartitionSet) AddAll(other PartitionSet) {
	for topic, numbers := range other {
		s.AddTopic(topic, numbers)
	}
}

// AddTopic puts some partitions of one topic in the set, given in any order.
func (s *PartitionSet) AddTopic(topic string, numbers []int32) {
	if len(numbers) == 0 {
		return
	}
	if *s == nil {
		*s = PartitionSet{}
	}
	have := (*s)[topic]
	for _, n := range slices.Sorted(slices.Values(numbers)) {
		have = have.with(n)
	}
	(*s)[topic] = have
}

// Union returns the partitions that are in any of the sets.
func Union(sets ...PartitionSet) PartitionSet {
	all := PartitionSet{}
	for _, set := range sets {
		all.gather(set)
	}
	return all.normalize()
}

// gather appends another set's partitions, leaving s out of order until normalize.
func (s PartitionSet) gather(other PartitionSet) {
	for topic, numbers := range other {
		if len(numbers) > 0 {
			s[topic] = append(s[topic], numbers...)
		}
	}
}

func (s PartitionSet) normalize() PartitionSet {
	for topic, numbers := range s {
		slices.Sort(numbers)
		s[topic] = slices.Compact(numbers)
	}
	return s
}

// Len counts the partitions.
func (s PartitionSet) Len() (n int) {
	for _, numbers := range s {
		n += len(numbers)
	}
	return n
}

// Topics lists the topics in order.
func (s PartitionSet) Topics() []string { return slices.Sorted(maps.Keys(s)) }

// Sorted lists the partitions in order.
func (s PartitionSet) Sorted() []Partition {
	all := make([]Partition, 0, s.Len())
	for _, topic := range s.Topics() {
		for _, n := range s[topic] {
			all = append(all, Partition{topic, n})
		}
	}
	return all
}

// Intersect returns the partitions that are in both sets.
func (s PartitionSet) Intersect(other PartitionSet) PartitionSet {
	if len(other) == 0 {
		return nil
	}
	return s.filter(other, true)
}

// Minus returns the partitions that are not in the other set. The result may be s itself.
func (s PartitionSet) Minus(other PartitionSet) PartitionSet {
	if len(other) == 0 {
		return s
	}
	return s.filter(other, false)
}

func (s PartitionSet) filter(other PartitionSet, inOther bool) (kept PartitionSet) {
	for topic, numbers := range s {
		for _, n := range numbers {
			if p := (Partition{topic, n}); other.Has(p) == inOther {
				kept.Add(p)
			}
		}
	}
	return kept
}

// String gives a form for messages, such as "orders [0,3], payments [0-5]".
func (s PartitionSet) String() string {
	var parts []string
	for _, topic := range s.Topics() {
		parts = append(parts, topic+" ["+s[topic].String()+"]")
	}
	return Some(parts)
}
