package snapshot

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"

	"kplan/internal/addrs"
	"kplan/internal/lists"
)

// Commit is a group's committed offset for one partition; for a share group, its start offset.
type Commit struct {
	Offset   int64
	Metadata string
}

// Commits holds a group's commits, by topic. A topic is there only if it has some.
type Commits map[string]topicCommits

// topicCommits is sorted by partition.
type topicCommits []numberedCommit

type numberedCommit struct {
	number int32
	Commit
}

// find returns where a partition's commit is, or belongs.
func (t topicCommits) find(number int32) (int, bool) {
	// Most groups have a commit on every partition.
	if n := int(number); n >= 0 && n < len(t) && t[n].number == number {
		return n, true
	}
	return slices.BinarySearchFunc(t, number, func(c numberedCommit, number int32) int { return cmp.Compare(c.number, number) })
}

// At returns the commit of p, whose offset is None if there is none.
func (cs Commits) At(p addrs.Partition) Commit {
	t := cs[p.Topic]
	if i, found := t.find(p.Number); found {
		return t[i].Commit
	}
	return Commit{Offset: addrs.None}
}

// Set replaces the commit of p. An offset of None removes it.
func (cs Commits) Set(p addrs.Partition, c Commit) {
	t := cs[p.Topic]
	switch i, found := t.find(p.Number); {
	case found && c.Offset != addrs.None:
		t[i].Commit = c
	case c.Offset != addrs.None:
		cs[p.Topic] = slices.Insert(t, i, numberedCommit{p.Number, c})
	case found && len(t) == 1:
		delete(cs, p.Topic)
	case found:
		cs[p.Topic] = slices.Delete(t, i, i+1)
	}
}

// AddTopic adds n commits of one topic, which come in any order. It leaves out those of None.
func (cs Commits) AddTopic(topic string, n int, nth func(int) (number int32, c Commit)) {
	t := slices.Grow(cs[topic], n)
	for i := range n {
		if number, c := nth(i); c.Offset != addrs.None {
			t = append(t, numberedCommit{number, c})
		}
	}
	slices.SortFunc(t, func(a, b numberedCommit) int { return cmp.Compare(a.number, b.number) })
	if len(t) > 0 {
		cs[topic] = t
	}
}

// All iterates over the commits.
func (cs Commits) All(yield func(addrs.Partition, Commit) bool) {
	for topic, t := range cs {
		for _, c := range t {
			if !yield(addrs.Partition{Topic: topic, Number: c.number}, c.Commit) {
				return
			}
		}
	}
}

// Partitions lists what has a commit.
func (cs Commits) Partitions() addrs.PartitionSet {
	set := make(addrs.PartitionSet, len(cs))
	for topic, t := range cs {
		set[topic] = lists.Map(t, func(c numberedCommit) int32 { return c.number })
	}
	return set
}

// Digests sums up a group's offsets, topic by topic, so that a plan can tell whether any has moved.
type Digests map[string]string

func (cs Commits) Digests() Digests {
	digests := make(Digests, len(cs))
	hash := fnv.New64a()
	var text []byte
	for topic, t := range cs {
		var sum uint64
		for _, c := range t {
			text = strconv.AppendInt(append(strconv.AppendInt(text[:0], c.Offset, 10), '@'), int64(c.number), 10)
			hash.Reset()
			hash.Write(text)
			// Folding and squaring keeps two small changes from cancelling out in the sum.
			h := hash.Sum64()
			h ^= h >> 32
			sum += h * (h | 1)
		}
		digests[topic] = strconv.FormatUint(sum, 36)
	}
	return digests
}
