package addrs

import (
	"maps"
	"slices"
	"strings"

	"kplan/internal/words"
)

// PartitionSet is a set of partitions, by topic. The zero value is empty and ready to use.
type PartitionSet map[string]Numbers

// SetOf returns the partitions of some items.
func SetOf[T any](items []T, partition func(T) Partition) (s PartitionSet) {
	for _, item := range items {
		s.Add(partition(item))
	}
	return s
}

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
	if !slices.IsSorted(numbers) {
		numbers = slices.Sorted(slices.Values(numbers))
	}
	have := slices.Grow((*s)[topic], len(numbers))
	for _, n := range numbers {
		have = have.with(n)
	}
	(*s)[topic] = have
}

// Union returns the partitions that are in any of the sets.
func Union(sets ...PartitionSet) PartitionSet {
	all := PartitionSet{}
	for _, set := range sets {
		for topic, numbers := range set {
			if len(numbers) > 0 {
				all[topic] = append(all[topic], numbers...)
			}
		}
	}
	return all.Normalize()
}

// Normalize puts in order a set whose lists were appended to directly, and returns it.
func (s PartitionSet) Normalize() PartitionSet {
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

// All iterates over the partitions in order.
func (s PartitionSet) All(yield func(Partition) bool) {
	for _, topic := range s.Topics() {
		for _, n := range s[topic] {
			if !yield(Partition{topic, n}) {
				return
			}
		}
	}
}

// Sorted lists the partitions in order. It is never nil.
func (s PartitionSet) Sorted() []Partition {
	return slices.AppendSeq(make([]Partition, 0, s.Len()), s.All)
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
		const most = 12
		ranges := strings.Split(s[topic].String(), ",")
		if len(ranges) > most {
			ranges = append(ranges[:most-1], "... "+words.Number(len(s[topic]))+" in all")
		}
		parts = append(parts, topic+" ["+strings.Join(ranges, ",")+"]")
	}
	return words.Some(parts)
}
