package plan

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

// Config is a folder's files, fully evaluated.
type Config struct {
	Clusters map[ClusterName]Cluster
	// States holds the state blocks by label. The one without a label, if it names a topic, also
	// serves every cluster that has none of its own.
	States map[ClusterName]State
	Limits Limits
	// Groups is sorted by cluster, then name.
	Groups []*Desired
}

// Limits bounds the offsets that one apply may skip or replay in one group. Nil is no bound.
type Limits struct {
	MaxSkip   *int64 `json:"max_skip,omitempty"`
	MaxReplay *int64 `json:"max_replay,omitempty"`
}

// GroupID identifies a group among several clusters.
type GroupID struct {
	Cluster ClusterName `json:"cluster,omitempty"`
	Name    string      `json:"name"`
}

// Address is how users name the group: "billing", or "old:billing" on the cluster "old".
func (id GroupID) Address() string {
	if id.Cluster == DefaultCluster {
		return id.Name
	}
	return string(id.Cluster) + ":" + id.Name
}

// AddressOf is how users name one of the group's resets, such as "billing/INC-4211".
func (id GroupID) AddressOf(name string) string { return id.Address() + "/" + name }

// Compare orders groups by cluster, then name.
func (id GroupID) Compare(other GroupID) int {
	return cmp.Or(cmp.Compare(id.Cluster, other.Cluster), cmp.Compare(id.Name, other.Name))
}

// GroupType is the kind of group.
type GroupType string

// The types that kplan manages. A live group may have another, such as "connect".
const (
	ConsumerGroup GroupType = "consumer"
	ShareGroup    GroupType = "share"
	StreamsGroup  GroupType = "streams"
)

// Protocol is the way a consumer group rebalances.
type Protocol string

// The protocols.
const (
	Classic Protocol = "classic"
	KIP848  Protocol = "consumer"
)

// WhenRunning says what apply does about a group that has members.
type WhenRunning string

// The choices. The empty value means Join.
const (
	Join WhenRunning = "join"
	Wait WhenRunning = "wait"
	Fail WhenRunning = "fail"
)

// Desired is a group block, merged with the blocks that only add resets to it.
type Desired struct {
	GroupID
	// Type is never empty in a group from a file. Empty accepts any type that kplan manages.
	Type GroupType
	// Protocol and Assignor are expectations; empty expects nothing.
	Protocol    Protocol
	Assignor    string
	WhenRunning WhenRunning
	Prune       bool
	Delete      bool
	// Config is the whole truth about the broker-side configs. Nil leaves them unread.
	Config map[string]string
	// Limits holds only the fields that this group overrides.
	Limits        Limits
	Client        *Client
	Subscriptions []Subscription
	Resets        []Reset
	// Undo is set only by the undo command.
	Undo *Undo

	Pos, ConfigPos Pos
}

func (g *Desired) readsCommitted() bool { return g.Client != nil && g.Client.ReadCommitted }

// onlyRecords reports whether the group is in the files only for the record of past runs.
func (g *Desired) onlyRecords() bool {
	standing := len(g.Subscriptions) > 0 || g.Config != nil || g.Delete || g.Client != nil || g.Protocol != "" || g.Assignor != ""
	return !standing && len(g.Resets) > 0 && !slices.ContainsFunc(g.Resets, func(r Reset) bool { return r.Applied == "" })
}

// covers reports whether any subscription covers the topic.
func (g *Desired) covers(topic string) bool {
	return slices.ContainsFunc(g.Subscriptions, func(s Subscription) bool { return s.matches(topic) })
}

// Library is a family of Kafka clients that share their property names.
type Library string

// The libraries whose settings kplan can check.
const (
	Java       Library = "java"
	Librdkafka Library = "librdkafka"
)

// Client holds the application's own settings.
type Client struct {
	Library    Library
	Properties map[string]Property
	Pos        Pos

	// The fields below say what the properties, or the library's defaults, mean for a plan.

	// ReadCommitted is set when the application reads only as far as the last stable offset.
	ReadCommitted bool
	// StartsAtEnd is set when the application starts a partition that has no commit at its end.
	StartsAtEnd bool
	// Assignors are the classic assignors that the properties list, by their names on the wire
	// ("range", "cooperative-sticky"). It is nil when they list none, or one of unknown name.
	Assignors []string
}

// Property is the value of one client setting, as the application would read it.
type Property struct {
	Value string
	Pos   Pos
}

// Subscription is a topic, or a pattern of topics, that the application is expected to read.
type Subscription struct {
	// Name is the topic, unless Pattern is set.
	Name string
	// Pattern is anchored, so that it matches whole names.
	Pattern *regexp.Regexp
	// Start is nil, or a target of kind Earliest, Latest, AtTime or Ago.
	Start  *Target
	MaxLag *int64
	Pos    Pos
}

func (s Subscription) matches(topic string) bool {
	if s.Pattern != nil {
		return s.Pattern.MatchString(topic)
	}
	return s.Name == topic
}

// Reset is a one-off move.
type Reset struct {
	// Name is empty only for a reset from the command line, which then may run again.
	Name string
	// Topics, when empty, means every subscription or, in a group without any, every topic that
	// has a commit. A file or a source group then supplies its own topics.
	Topics []string
	// Partitions is sorted. Nil means all.
	Partitions []int32
	To         Target
	// SourceTopic is the topic's name in the source group of a SameAs target, if it differs.
	SourceTopic   string
	Reason        string
	Clamp, Create bool
	// Expires is zero for a reset that does not.
	Expires time.Time
	// Applied is the run that this block is a record of. Such a reset never runs.
	Applied RunID
	// Limits holds only the fields that this reset overrides.
	Limits Limits

	// Pos is the block's header, and ToPos its target.
	Pos, ToPos Pos
}
