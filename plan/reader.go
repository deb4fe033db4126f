package plan

import (
	"maps"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/internal/work"
)

// World is everything known from outside the files.
type World struct {
	Snapshots map[addrs.ClusterName]*snapshot.Cluster
	Facts     map[addrs.ClusterName]*Facts
	// Now is the moment that `ago` counts back from and that `expires` is compared with.
	Now time.Time
	// basis says that the plan which is checked against this world was made from it.
	basis bool
}

// AsBasis returns a copy of a world that is about to be planned from, for checking that same plan.
// Groups that are later added to one of the two, or removed, do not change the other.
func (w World) AsBasis() World {
	w.Snapshots, w.basis = maps.Clone(w.Snapshots), true
	for cluster, s := range w.Snapshots {
		w.Snapshots[cluster] = new(*s)
		w.Snapshots[cluster].Groups = maps.Clone(s.Groups)
	}
	return w
}

// reader gives access to a World, and notes each thing that was asked for and is not there yet.
// Its methods then return nil or false, and whatever the caller goes on to compute is thrown away.
type reader struct {
	World
	needs snapshot.Needs
	// matched remembers the topics of each pattern, which a fleet's groups tend to share.
	matched map[clusterPattern][]string
	// recent does the same for the first recent record of each partition.
	recent      map[*snapshot.Topic][]*snapshot.Found
	suggestions int
}

type clusterPattern struct {
	cluster addrs.ClusterName
	pattern string
}

func newReader(w World) *reader {
	return &reader{World: w, needs: snapshot.Needs{}, matched: map[clusterPattern][]string{}, recent: map[*snapshot.Topic][]*snapshot.Found{}}
}

// groupsPerReader is how many groups are worth a goroutine. It does not depend on the machine, so
// that the plan does not either.
const groupsPerReader = 250

// inParallel visits n groups, and returns a reader with everything that the visits lacked.
func inParallel(w World, n int, visit func(r *reader, i int)) *reader {
	readers := make([]*reader, (n+groupsPerReader-1)/groupsPerReader)
	work.Each(readers, len(readers), func(nth int, _ *reader) {
		readers[nth] = newReader(w)
		for i := nth * groupsPerReader; i < min(n, (nth+1)*groupsPerReader); i++ {
			visit(readers[nth], i)
		}
	})
	all := newReader(w)
	for _, r := range readers {
		for cluster, lookups := range r.needs {
			all.needs.On(cluster).Add(lookups)
		}
	}
	return all
}

// maxSuggestions bounds a reader's searches for near names, each of which goes through every name.
const maxSuggestions = 20

func (r *reader) didYouMean(given string, known []string) string {
	if r.suggestions++; r.suggestions > maxSuggestions {
		return ""
	}
	return words.DidYouMean(given, known)
}

// topicsOf returns the topics that a subscription covers. The caller must not change them.
func (r *reader) topicsOf(cluster addrs.ClusterName, s desired.Subscription) []string {
	if s.Pattern == nil {
		return []string{s.Name}
	}
	key := clusterPattern{cluster, s.Pattern.String()}
	topics, known := r.matched[key]
	if !known {
		topics = lists.Filter(r.allTopics(cluster), s.Matches)
		r.matched[key] = topics
	}
	return topics
}

var nothingObserved = snapshot.NewCluster()

func (r *reader) snapshot(cluster addrs.ClusterName) *snapshot.Cluster {
	if s := r.Snapshots[cluster]; s != nil {
		return s
	}
	return nothingObserved
}

func (r *reader) group(id addrs.GroupID) *snapshot.Group {
	g := r.snapshot(id.Cluster).Groups[id.Name]
	if g == nil {
		r.needs.On(id.Cluster).Groups.Add(id.Name)
	}
	return g
}

func (r *reader) topic(cluster addrs.ClusterName, name string) *snapshot.Topic {
	t := r.snapshot(cluster).Topics[name]
	if t == nil {
		r.needs.On(cluster).Topics.Add(name)
	}
	return t
}

func (r *reader) allGroups(cluster addrs.ClusterName) []string {
	all := r.snapshot(cluster).AllGroups
	if all == nil {
		r.needs.On(cluster).AllGroups = true
	}
	return all
}

func (r *reader) allTopics(cluster addrs.ClusterName) []string {
	all := r.snapshot(cluster).AllTopics
	if all == nil {
		r.needs.On(cluster).AllTopics = true
	}
	return all
}

func (r *reader) seek(cluster addrs.ClusterName, s snapshot.Seek) (snapshot.Found, bool) {
	found, ok := r.snapshot(cluster).Seeks[s]
	if !ok {
		r.needs.On(cluster).Seeks.Add(s)
	}
	return found, ok
}

// record returns the first record from a position on, for an application that may read only committed transactions.
func (r *reader) record(cluster addrs.ClusterName, at addrs.Position, readCommitted bool) (snapshot.Found, bool) {
	read := snapshot.Read{Position: at, Committed: readCommitted}
	found, ok := r.snapshot(cluster).Records[read]
	if !ok {
		r.needs.On(cluster).Records.Add(read)
	}
	return found, ok
}

func (r *reader) unread(cluster addrs.ClusterName, from addrs.Position) (snapshot.Found, bool) {
	found, ok := r.snapshot(cluster).Unread[snapshot.Read{Position: from}]
	if !ok {
		r.needs.On(cluster).Unread.Add(snapshot.Read{Position: from})
	}
	return found, ok
}

func (r *reader) config(id addrs.GroupID) (snapshot.Config, bool) {
	c, ok := r.snapshot(id.Cluster).Configs[id.Name]
	if !ok {
		r.needs.On(id.Cluster).Configs.Add(id.Name)
	}
	return c, ok
}

// configObjection returns the broker's objection to the changes, if it has been asked and has one.
func (r *reader) configObjection(id addrs.GroupID, changes []snapshot.ConfigChange) error {
	objection, asked := r.snapshot(id.Cluster).ConfigChecks[id.Name]
	if !asked {
		r.needs.On(id.Cluster).Add(&snapshot.Lookups{ConfigChecks: map[string][]snapshot.ConfigChange{id.Name: changes}})
	}
	return objection
}
