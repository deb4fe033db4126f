// Package snapshot is what has been observed of a cluster, and the look-ups that add to it.
// Cluster is the whole.
package snapshot

import (
	"kplan/internal/acl"
)

// HidesTopics reports whether the snapshot, in which AnyTopic has been looked up, may lack commits:
// a broker leaves out those on topics that the account may not Describe, without a word.
func (s *Cluster) HidesTopics() bool { return acl.IsDenied(s.Topics[acl.AnyTopic].Err) }

// Cluster is what has been observed of one cluster. A key that is absent has not been looked up;
// a look-up that failed leaves its error in place of the answer.
type Cluster struct {
	ClusterID string
	Groups    map[string]*Group
	Topics    map[string]*Topic
	// AllGroups and AllTopics are nil until listed, and hold only what the account may see.
	AllGroups, AllTopics []string
	// Unlisted says, for each broker or coordinator that failed, why AllGroups may lack groups. It is
	// empty unless the look-up said that some will do.
	Unlisted []error
	// ListUnchecked is the denial that kept kplan from seeing whether a coordinator is offline, or nil.
	ListUnchecked error

	Seeks   map[Seek]Found
	Records map[Read]Found
	// Unread holds the oldest record from each position to the end of its log or, where there is
	// none, the newest record before it.
	Unread  map[Read]Found
	Configs map[string]Config
	// ConfigChecks holds the broker's objection to each group's config changes, or nil.
	ConfigChecks map[string]error
}

// NewCluster returns a snapshot in which nothing has been looked up.
func NewCluster() *Cluster {
	return &Cluster{
		Groups:       map[string]*Group{},
		Topics:       map[string]*Topic{},
		Seeks:        map[Seek]Found{},
		Records:      map[Read]Found{},
		Unread:       map[Read]Found{},
		Configs:      map[string]Config{},
		ConfigChecks: map[string]error{},
	}
}
