// Package desired is what the files declare, fully evaluated. Config is a whole folder.
package desired

import (
	"cmp"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/sets"
)

// State says where a ledger lives. At most one field is set; with neither, it is the default topic.
type State struct {
	Topic, File string
	// Owner names who the folder belongs to. It may be empty.
	Owner string
	Pos   diag.Pos
}

// Config is a folder's files, fully evaluated.
type Config struct {
	Clusters map[addrs.ClusterName]Cluster
	// States holds the state blocks by label. The one without a label, if it names a topic, also
	// serves every cluster that has none of its own.
	States map[addrs.ClusterName]State
	Limits Limits
	// Groups is sorted by cluster, then name.
	Groups []*Group
	// Broken holds the groups that have an error, and so are left out of Groups. It is nil unless
	// every error lies within these groups, so that the rest of the Config is whole.
	Broken sets.Set[addrs.GroupID]
}

// Group returns the group with the id, or nil. A nil Config has none.
func (c *Config) Group(id addrs.GroupID) *Group {
	if c == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(c.Groups, id, (*Group).Compare); found {
		return c.Groups[i]
	}
	return nil
}

// Limits bounds the offsets that one apply may skip or replay in one group. Nil is no bound.
type Limits struct {
	MaxSkip   *int64 `json:"max_skip,omitempty"`
	MaxReplay *int64 `json:"max_replay,omitempty"`
}

// Over returns l, with the fields that it leaves open taken from base.
func (l Limits) Over(base Limits) Limits {
	return Limits{MaxSkip: cmp.Or(l.MaxSkip, base.MaxSkip), MaxReplay: cmp.Or(l.MaxReplay, base.MaxReplay)}
}
