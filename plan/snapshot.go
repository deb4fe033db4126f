package plan

import (
	"encoding/base64"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Snapshot is what has been observed of one cluster. A key that is absent has not been looked up;
// a look-up that failed leaves its error in place of the answer.
type Snapshot struct {
	ClusterID string
	Groups    map[string]*LiveGroup
	Topics    map[string]*LiveTopic
	// AllGroups and AllTopics are nil until listed, and hold only what the account may see.
	AllGroups, AllTopics []string

	Seeks map[Seek]Found
	// Records holds the first record at or after each position.
	Records map[Position]Found
	// Unread holds the oldest record from each position to the end of its log or, where there is
	// none, the newest record before it.
	Unread  map[Position]Found
	Configs map[string]LiveConfig
	// ConfigChecks holds the broker's objection to each group's config changes, or nil.
	ConfigChecks map[string]error
}

// NewSnapshot returns a snapshot in which nothing has been looked up.
func NewSnapshot() *Snapshot {
	return &Snapshot{
		Groups:       map[string]*LiveGroup{},
		Topics:       map[string]*LiveTopic{},
		Seeks:        map[Seek]Found{},
		Records:      map[Position]Found{},
		Unread:       map[Position]Found{},
		Configs:      map[string]LiveConfig{},
		ConfigChecks: map[string]error{},
	}
}

// None stands for the offset of a commit or a record that does not exist.
const None int64 = -1

// Commit is a group's committed offset for one partition; for a share group, its start offset.
type Commit struct {
	Offset   int64
	Metadata string
}

// Commits holds a group's commits.
type Commits map[Partition]Commit

// At returns the commit of p, whose offset is None if there is none.
func (cs Commits) At(p Partition) Commit {
	if c, ok := cs[p]; ok {
		return c
	}
	return Commit{Offset: None}
}

// Partitions lists what has a commit.
func (cs Commits) Partitions() PartitionSet {
	set := PartitionSet{}
	for p := range cs {
		set[p.Topic] = append(set[p.Topic], p.Number)
	}
	return set.normalize()
}

// Digests sums up a group's offsets, topic by topic, so that a plan can tell whether any has moved.
type Digests map[string]string

func (cs Commits) digests() Digests {
	sums := map[string]uint64{}
	hash := fnv.New64a()
	var text []byte
	for p, c := range cs {
		text = strconv.AppendInt(append(strconv.AppendInt(text[:0], c.Offset, 10), '@'), int64(p.Number), 10)
		hash.Reset()
		hash.Write(text)
		// Folding and squaring keeps two small changes from cancelling out in the sum.
		h := hash.Sum64()
		h ^= h >> 32
		sums[p.Topic] += h * (h | 1)
	}
	digests := make(Digests, len(sums))
	for topic, sum := range sums {
		digests[topic] = strconv.FormatUint(sum, 36)
	}
	return digests
}

// GroupState is the coordinator's word for what a group is doing.
type GroupState string

// The states that kplan tells apart. Any other means that the group is rebalancing.
const (
	Stable GroupState = "Stable"
	Empty  GroupState = "Empty"
	// Missing is kplan's word for a group that does not exist.
	Missing GroupState = "Missing"
)

// LiveGroup is a group as its coordinator describes it.
type LiveGroup struct {
	Name string
	// Err says why the group could not be read. The other fields are then meaningless.
	Err   error
	State GroupState
	Type  GroupType
	// Protocol is empty for a group that no consumer has ever joined.
	Protocol Protocol
	Assignor string
	// Epoch counts the changes of a group that the broker assigns. Classic groups do not show one.
	Epoch       int32
	Coordinator int32
	Members     []Member
	Commits     Commits
	// Unstable holds partitions whose commit an open transaction may still replace.
	Unstable PartitionSet
	Access   Access
}

// Running reports whether the group has members.
func (g *LiveGroup) Running() bool { return len(g.Members) > 0 }

// Opaque reports whether the coordinator is hiding the members' subscriptions, their partitions
// and the assignor, as it does while a classic group rebalances.
func (g *LiveGroup) Opaque() bool { return g.Running() && g.Protocol == Classic && g.State != Stable }

// Subscribed returns the topics that the applications subscribe to or hold partitions of.
func (g *LiveGroup) Subscribed() Set[string] {
	topics := Set[string]{}
	for _, m := range g.Members {
		if !m.IsKplan() {
			topics.Add(m.Topics...)
			topics.Add(m.Assigned.Topics()...)
		}
	}
	return topics
}

// Held returns the partitions that the applications have been given or have yet to let go of.
func (g *LiveGroup) Held() PartitionSet {
	held := PartitionSet{}
	for _, m := range g.Members {
		if !m.IsKplan() {
			held.gather(m.Assigned)
			held.gather(m.Owned)
		}
	}
	return held.normalize()
}

// InstancePrefix opens the instance id of each of kplan's members. It sorts before every letter
// and digit, which is what puts them first in line for partitions.
const InstancePrefix = "!kplan-"

// Member is one member of a group.
type Member struct {
	ID, InstanceID, ClientID, Host string
	Topics                         []string
	// Pattern is a subscription that the broker resolves.
	Pattern string
	// Assigned is what the group has given the member. Owned is what a classic member said it
	// still had when it last joined.
	Assigned, Owned PartitionSet
	// UserDataSize is the length of the data that a classic member sends to its assignor.
	UserDataSize int
}

// IsKplan reports whether the member belongs to a run of kplan, not to an application.
func (m Member) IsKplan() bool { return strings.HasPrefix(m.InstanceID, InstancePrefix) }

// String names the member as an operator would look for it.
func (m Member) String() string {
	host := strings.TrimPrefix(m.Host, "/")
	if m.InstanceID != "" {
		return fmt.Sprintf("instance %s on %s", m.InstanceID, host)
	}
	return fmt.Sprintf("%s on %s", m.ClientID, host)
}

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

// LiveTopic is a topic with the bounds of its logs, indexed by partition.
type LiveTopic struct {
	// Err says why the topic could not be read. A topic that does not exist is Missing instead.
	Err     error
	Missing bool
	ID      TopicID
	Access  Access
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
func (t *LiveTopic) Log(number int32) Log {
	switch {
	case t.Err != nil:
		return Log{Err: t.Err}
	case t.Missing:
		return Log{Err: errNoTopic}
	case int(number) >= len(t.Logs):
		return Log{Err: fmt.Errorf("the topic has only %s", Count(len(t.Logs), "partition"))}
	}
	return t.Logs[number]
}

// partitions lists the partitions with the given numbers, or all that the topic has if that is nil.
func (t *LiveTopic) partitions(name string, numbers []int32) (all []Partition) {
	for _, n := range numbers {
		all = append(all, Partition{name, n})
	}
	for n := 0; numbers == nil && n < len(t.Logs); n++ {
		all = append(all, Partition{name, int32(n)})
	}
	return all
}

// Position is a place in a partition's log.
type Position struct {
	Partition
	Offset int64
}

// Seek asks for the first offset at or after a time.
type Seek struct {
	Partition
	// Millis is the time since 1970, or LogEnd.
	Millis int64
	// Committed hides open transactions, as read_committed does.
	Committed bool
}

const (
	// LogEnd is the Millis of a Seek for the end of the log.
	LogEnd int64 = -1
	// EveryPartition is the partition number of a Seek that is meant for the whole topic.
	EveryPartition int32 = -1
)

// Found is the record that a look-up found. Its offset is None if there is no such record.
type Found struct {
	Offset int64
	Time   time.Time
	Err    error
}

// LiveConfig holds the configs that have been set on a group, without the broker's defaults.
type LiveConfig struct {
	Values map[string]string
	Err    error
}

// Shows reports whether the changes have taken effect.
func (c LiveConfig) Shows(changes []ConfigChange) bool {
	return c.Err == nil && !slices.ContainsFunc(changes, func(change ConfigChange) bool {
		return !sameValue(change.After, valueOf(c.Values, change.Name))
	})
}
