package snapshot

import (
	"maps"

	"kplan/internal/addrs"
	"kplan/internal/sets"
)

// Lookups lists what to add to a Snapshot; each field asks for the Snapshot field of that name.
type Lookups struct {
	Groups, Topics, Configs sets.Set[string]
	AllGroups, AllTopics    bool
	Seeks                   sets.Set[Seek]
	Records, Unread         sets.Set[Read]
	ConfigChecks            map[string][]ConfigChange
	// SomeWillDo takes an incomplete list of groups for AllGroups, which is otherwise an error.
	SomeWillDo bool
}

func (l *Lookups) Add(more *Lookups) {
	l.Groups, l.Topics, l.Configs = merged(l.Groups, more.Groups), merged(l.Topics, more.Topics), merged(l.Configs, more.Configs)
	l.AllGroups, l.AllTopics = l.AllGroups || more.AllGroups, l.AllTopics || more.AllTopics
	l.Seeks, l.Records, l.Unread = merged(l.Seeks, more.Seeks), merged(l.Records, more.Records), merged(l.Unread, more.Unread)
	l.ConfigChecks, l.SomeWillDo = merged(l.ConfigChecks, more.ConfigChecks), l.SomeWillDo || more.SomeWillDo
}

// merged returns a map with the entries of both, reusing one of them.
func merged[K comparable, V any, M ~map[K]V](a, b M) M {
	if a == nil {
		return b
	}
	maps.Copy(a, b)
	return a
}

// Needs holds the look-ups for each cluster. It is empty when nothing more is needed.
type Needs map[addrs.ClusterName]*Lookups

// On returns the look-ups for a cluster, adding them if there were none.
func (n Needs) On(cluster addrs.ClusterName) *Lookups {
	if n[cluster] == nil {
		n[cluster] = &Lookups{}
	}
	return n[cluster]
}
