package snapshot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/words"
)

// MatchesPattern reports whether a member's broker-side pattern covers the topic.
func (g *Group) MatchesPattern(topic string) bool {
	return slices.ContainsFunc(g.Members, func(m Member) bool {
		if m.Pattern == "" {
			return false
		}
		matched, _ := regexp.MatchString("^(?:"+m.Pattern+")$", topic) // The broker uses RE2 too.
		return matched
	})
}

// DescribeMembers counts and names the members, with their partitions.
func (g *Group) DescribeMembers() string {
	names := lists.Map(g.Members, Member.Describe)
	return words.Count(len(names), "member") + " (" + words.Some(names) + ")"
}

// State is the coordinator's word for what a group is doing.
type State string

// The states that kplan tells apart. Any other means that the group is rebalancing.
const (
	Stable State = "Stable"
	Empty  State = "Empty"
	// Missing is kplan's word for a group that does not exist.
	Missing State = "Missing"
)

// Group is a group as its coordinator describes it.
type Group struct {
	Name string
	// Err says why the group could not be read. The other fields are then meaningless.
	Err   error
	State State
	Type  addrs.GroupType
	// Protocol is empty for a group that no consumer has ever joined.
	Protocol addrs.Protocol
	Assignor string
	// Epoch counts the changes of a group that the broker assigns. Classic groups do not show one.
	Epoch       int32
	Coordinator int32
	Members     []Member
	Commits     Commits
	// LeaderEpochs says that some commit carries a leader epoch.
	LeaderEpochs bool
	// Unstable holds partitions whose commit an open transaction may still replace.
	Unstable addrs.PartitionSet
	Access   acl.Access
}

// Running reports whether the group has members.
func (g *Group) Running() bool { return len(g.Members) > 0 }

// Opaque reports whether the coordinator is hiding the members' subscriptions, their partitions
// and the assignor, as it does while a classic group rebalances.
func (g *Group) Opaque() bool { return g.Running() && g.Protocol == addrs.Classic && g.State != Stable }

// Subscribed returns the topics that the applications subscribe to or hold partitions of.
func (g *Group) Subscribed() sets.Set[string] {
	topics := sets.Set[string]{}
	for _, m := range g.Members {
		if !m.IsKplan() {
			topics.Add(m.Topics...)
			topics.Add(m.Assigned.Topics()...)
		}
	}
	delete(topics, "") // An assignment may give a topic's id alone.
	return topics
}

// Held returns the partitions that the applications have been given or have yet to let go of.
func (g *Group) Held() addrs.PartitionSet {
	var held []addrs.PartitionSet
	for _, m := range g.Members {
		if !m.IsKplan() {
			held = append(held, m.Assigned, m.Owned)
		}
	}
	return addrs.Union(held...)
}

// The names of kplan's members open with one of these. They sort before and after every letter and
// digit, which decides their place in line for partitions.
const (
	FirstPrefix = "!kplan-"
	LastPrefix  = "~kplan-"
)

// IsKplanName reports whether a member id or an instance id is one of kplan's.
func IsKplanName(name string) bool {
	return strings.HasPrefix(name, FirstPrefix) || strings.HasPrefix(name, LastPrefix)
}

// Member is one member of a group.
type Member struct {
	ID, InstanceID, ClientID, Host string
	Topics                         []string
	// Pattern is a subscription that the broker resolves.
	Pattern string
	// Assigned is what the group has given the member. Owned is what a classic member said it
	// still had when it last joined.
	Assigned, Owned addrs.PartitionSet
	// Metadata is what a classic member joined with, as it wrote it, and UserData the part of that
	// which is for its assignor.
	Metadata, UserData []byte
}

// IsKplan reports whether the member belongs to a run of kplan, not to an application.
func (m Member) IsKplan() bool { return IsKplanName(m.ID) || IsKplanName(m.InstanceID) }

// ShortID is the end of the member's id. The coordinator makes that part random.
func (m Member) ShortID() string { return m.ID[max(0, len(m.ID)-8):] }

// String names the member as an operator would look for it, such as "app on 10.0.0.7 (id ...3f9a1c2e)".
func (m Member) String() string {
	name := m.ClientID
	if m.InstanceID != "" {
		name = "instance " + m.InstanceID
	}
	return fmt.Sprintf("%s on %s (id ...%s)", name, strings.TrimPrefix(m.Host, "/"), m.ShortID())
}

// Describe is String with the member's partitions, if it is known to have any.
func (m Member) Describe() string {
	if len(m.Assigned) == 0 {
		return m.String()
	}
	return m.String() + " with " + m.Assigned.String()
}
