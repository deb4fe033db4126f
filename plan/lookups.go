package plan

import (
	"maps"
	"slices"
	"time"
)

// Set is an unordered collection. The zero value is empty and ready to use.
type Set[T comparable] map[T]bool

// Add puts items in the set.
func (s *Set[T]) Add(items ...T) {
	if *s == nil {
		*s = make(Set[T], len(items))
	}
	for _, item := range items {
		(*s)[item] = true
	}
}

// SetOf returns the set of the given items.
func SetOf[T comparable](items ...T) (s Set[T]) {
	s.Add(items...)
	return s
}

// SortedKeys lists a map's keys, or a set's names, in order.
func SortedKeys[K ~string, V any, M ~map[K]V](m M) []K { return slices.Sorted(maps.Keys(m)) }

// Lookups lists what to add to a Snapshot; each field asks for the Snapshot field of that name.
type Lookups struct {
	Groups, Topics, Configs Set[string]
	AllGroups, AllTopics    bool
	Seeks                   Set[Seek]
	Records, Unread         Set[Position]
	ConfigChecks            map[string][]ConfigChange
}

func (l *Lookups) add(more *Lookups) {
	l.Groups, l.Topics, l.Configs = merged(l.Groups, more.Groups), merged(l.Topics, more.Topics), merged(l.Configs, more.Configs)
	l.AllGroups, l.AllTopics = l.AllGroups || more.AllGroups, l.AllTopics || more.AllTopics
	l.Seeks, l.Records, l.Unread = merged(l.Seeks, more.Seeks), merged(l.Records, more.Records), merged(l.Unread, more.Unread)
	l.ConfigChecks = merged(l.ConfigChecks, more.ConfigChecks)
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
type Needs map[ClusterName]*Lookups

// On returns the look-ups for a cluster, adding them if there were none.
func (n Needs) On(cluster ClusterName) *Lookups {
	if n[cluster] == nil {
		n[cluster] = &Lookups{}
	}
	return n[cluster]
}

// World is everything known from outside the files.
type World struct {
	Snapshots map[ClusterName]*Snapshot
	Facts     map[ClusterName]*Facts
	// Now is the moment that `ago` counts back from and that `expires` is compared with.
	Now time.Time
}

// speculativeSeeks is how many searches by time are worth making before the ledger has said which
// resets are pending. They save a round trip, but can be slow on tiered storage.
const speculativeSeeks = 4

// FirstLookups returns what a plan of these groups will probably need. Fetching it beside the
// ledger's facts lets most plans finish without a second look. What the world has is left out.
func FirstLookups(groups []*Desired, w World) Needs {
	needs := Needs{}
	seeks := map[ClusterName]Set[Seek]{}
	for _, g := range groups {
		l := needs.On(g.Cluster)
		l.Groups.Add(g.Name)
		if g.Config != nil {
			l.Configs.Add(g.Name)
		}
		var subscribed []string
		for _, s := range g.Subscriptions {
			if s.Pattern != nil {
				l.AllTopics = true
			} else {
				subscribed = append(subscribed, s.Name)
			}
		}
		l.Topics.Add(subscribed...)
		if g.Undo != nil {
			l.Topics.Add(g.Undo.Entry.Partitions.Topics()...)
		}
		for _, r := range g.Resets {
			if r.Applied != "" {
				continue
			}
			l.Topics.Add(r.Topics...)
			millis, seeking := r.To.seekMillis(w.Now, g.readsCommitted())
			if !seeking {
				continue
			}
			topics := r.Topics
			if len(topics) == 0 {
				topics = subscribed
			}
			wanted := seeks[g.Cluster]
			for _, topic := range topics {
				wanted.Add(Seek{Partition{topic, EveryPartition}, millis, g.readsCommitted()})
			}
			seeks[g.Cluster] = wanted
		}
	}
	for cluster, wanted := range seeks {
		if len(wanted) <= speculativeSeeks {
			needs[cluster].Seeks = wanted
		}
	}
	for cluster, s := range w.Snapshots {
		maps.DeleteFunc(needs.On(cluster).Groups, func(name string, _ bool) bool { return s.Groups[name] != nil })
		maps.DeleteFunc(needs.On(cluster).Topics, func(name string, _ bool) bool { return s.Topics[name] != nil })
	}
	return needs
}
