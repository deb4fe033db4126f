package plan

import (
	"errors"
	"fmt"
)

// Operation is what an ACL permits, spelt as kafka-acls spells it.
type Operation string

// The operations that kplan may need.
const (
	OpRead            Operation = "Read"
	OpWrite           Operation = "Write"
	OpCreate          Operation = "Create"
	OpDelete          Operation = "Delete"
	OpDescribe        Operation = "Describe"
	OpDescribeConfigs Operation = "DescribeConfigs"
	OpAlterConfigs    Operation = "AlterConfigs"
)

// Access is the bit field in which a broker reports what the account may do with a resource. It
// is not positive when the broker reports nothing.
type Access int32

var accessBits = map[Operation]Access{OpRead: 1 << 3, OpWrite: 1 << 4, OpDelete: 1 << 6}

// Lacks reports whether the broker has said that it would deny a Read, Write or Delete.
func (a Access) Lacks(op Operation) bool { return a > 0 && a&accessBits[op] == 0 }

// Denied is the broker's refusal for want of an ACL.
type Denied struct {
	Operation Operation
	// Resource is "group" or "topic".
	Resource, Name string
}

// GroupDenied says that the account lacks op on a group.
func GroupDenied(op Operation, group string) error { return &Denied{op, "group", group} }

// TopicDenied says that the account lacks op on a topic.
func TopicDenied(op Operation, topic string) error { return &Denied{op, "topic", topic} }

func (d *Denied) Error() string {
	return fmt.Sprintf("access denied: the account lacks %s on %s %q", d.Operation, d.Resource, d.Name)
}

// IsDenied reports whether err is, or wraps, a Denied.
func IsDenied(err error) bool {
	var denied *Denied
	return errors.As(err, &denied)
}

var errNoTopic = errors.New("the topic does not exist")

// AnyTopic is the name under which an ACL covers every topic. No topic can have it, so a broker
// calls it invalid if the account may Describe every topic, and otherwise denies it.
const AnyTopic = "*"

// HidesTopics reports whether the snapshot, in which AnyTopic has been looked up, may lack commits:
// a broker leaves out those on topics that the account may not Describe, without a word.
func (s *Snapshot) HidesTopics() bool { return IsDenied(s.Topics[AnyTopic].Err) }

// HiddenCommits says why a group may have more commits than kplan can see.
const HiddenCommits = `The account lacks Describe on topic "*", and Kafka hides the commits on topics that it may not Describe.`

func (r *reader) hidesTopics(cluster ClusterName) bool {
	return r.topic(cluster, AnyTopic) != nil && r.snapshot(cluster).HidesTopics()
}

// unlessHidden returns a sentence to follow one that says that a group has no commit, or "".
func (r *reader) unlessHidden(cluster ClusterName) string {
	if r.hidesTopics(cluster) {
		return " " + HiddenCommits
	}
	return ""
}

// nameDeniedTopics reports the group's topics that the account may not Describe. A broker refuses
// to describe a KIP-848 group that reads such a topic, and does not say which.
func (p *groupPlanner) nameDeniedTopics() {
	var topics Set[string]
	for _, s := range p.want.Subscriptions {
		topics.Add(p.topicsOf(p.id.Cluster, s)...)
	}
	for _, r := range p.want.Resets {
		topics.Add(r.Topics...)
	}
	for _, topic := range SortedKeys(topics) {
		if t := p.topic(p.id.Cluster, topic); t != nil && IsDenied(t.Err) {
			p.fail(p.want.Pos, "Cannot read the topic", "%v.", t.Err)
		}
	}
}
