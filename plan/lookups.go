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

// reader gives access to a World, and notes each thing that was asked for and is not there yet.
// Its methods then return nil or false, and whatever the caller goes on to compute is thrown away.
type reader struct {
	World
	needs Needs
}

func newReader(w World) *reader { return &reader{w, Needs{}} }

var nothingObserved = NewSnapshot()

func (r *reader) snapshot(cluster ClusterName) *Snapshot {
	if s := r.Snapshots[cluster]; s != nil {
		return s
	}
	return nothingObserved
}

func (r *reader) group(id GroupID) *LiveGroup {
	g := r.snapshot(id.Cluster).Groups[id.Name]
	if g == nil {
		r.needs.On(id.Cluster).Groups.Add(id.Name)
	}
	return g
}

func (r *reader) topic(cluster ClusterName, name string) *LiveTopic {
	t := r.snapshot(cluster).Topics[name]
	if t == nil {
		r.needs.On(cluster).Topics.Add(name)
	}
	return t
}

func (r *reader) allGroups(cluster ClusterName) []string {
	all := r.snapshot(cluster).AllGroups
	if all == nil {
		r.needs.On(cluster).AllGroups = true
	}
	return all
}

func (r *reader) allTopics(cluster ClusterName) []string {
	all := r.snapshot(cluster).AllTopics
	if all == nil {
		r.needs.On(cluster).AllTopics = true
	}
	return all
}

func (r *reader) seek(cluster ClusterName, s Seek) (Found, bool) {
	found, ok := r.snapshot(cluster).Seeks[s]
	if !ok {
		r.needs.On(cluster).Seeks.Add(s)
	}
	return found, ok
}

func (r *reader) record(cluster ClusterName, at Position) (Found, bool) {
	found, ok := r.snapshot(cluster).Records[at]
	if !ok {
		r.needs.On(cluster).Records.Add(at)
	}
	return found, ok
}

func (r *reader) unread(cluster ClusterName, from Position) (Found, bool) {
	found, ok := r.snapshot(cluster).Unread[from]
	if !ok {
		r.needs.On(cluster).Unread.Add(from)
	}
	return found, ok
}

func (r *reader) config(id GroupID) (LiveConfig, bool) {
	c, ok := r.snapshot(id.Cluster).Configs[id.Name]
	if !ok {
		r.needs.On(id.Cluster).Configs.Add(id.Name)
	}
	return c, ok
}

// configObjection returns the broker's objection to the changes, if it has been asked and has one.
func (r *reader) configObjection(id GroupID, changes []ConfigChange) error {
	objection, asked := r.snapshot(id.Cluster).ConfigChecks[id.Name]
	if !asked {
		l := r.needs.On(id.Cluster)
		if l.ConfigChecks == nil {
			l.ConfigChecks = map[string][]ConfigChange{}
		}
		l.ConfigChecks[id.Name] = changes
	}
	return objection
}
