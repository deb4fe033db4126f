package plan

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/target"
)

func TestMain(m *testing.M) {
	// The properties are seeded unless -rapid.seed says otherwise.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// model is a cluster and its ledger in memory. The record at offset N is N minutes after epoch.
type model struct {
	// undo, if set, makes the next plan an undo.
	undo map[addrs.GroupID]*Undo
	// in holds the rest of the next plan's input.
	in     Input
	topics map[string]*snapshot.Topic
	groups map[string]*snapshot.Group
	facts  *Facts
	now    time.Time
	runs   int
	// stable, if set, is every log's last stable offset.
	stable int64
}

func newModel() *model {
	return &model{
		topics: map[string]*snapshot.Topic{}, groups: map[string]*snapshot.Group{}, now: epoch.Add(200 * time.Minute),
		facts: &Facts{Ledger: LedgerIdentity{Place: "memory", ID: "1", Initialized: true}, Groups: map[string]GroupFacts{}},
	}
}

// simpleModel has the topic "t", with logs from 0 to 100, and the idle group "g" at the offsets.
func simpleModel(offsets ...int64) *model {
	m := newModel()
	m.topics["t"] = &snapshot.Topic{ID: addrs.TopicID{1}, Logs: slices.Repeat([]snapshot.Log{{End: 100}}, len(offsets))}
	m.setCommits(offsets...)
	return m
}

func (m *model) setCommits(offsets ...int64) {
	g := m.group("g")
	for n, offset := range offsets {
		g.Commits.Set(addrs.Partition{Topic: "t", Number: int32(n)}, snapshot.Commit{Offset: offset})
	}
}

func (m *model) group(name string) *snapshot.Group {
	if m.groups[name] == nil {
		m.groups[name] = &snapshot.Group{Name: name, State: snapshot.Empty, Type: addrs.ConsumerGroup, Commits: snapshot.Commits{}}
	}
	return m.groups[name]
}

// start gives the group one member that holds every partition of the topics.
func (m *model) start(name, assignor string, topics ...string) {
	g, member := m.group(name), snapshot.Member{ID: "app", Topics: topics}
	for _, topic := range topics {
		for p := range m.topics[topic].Partitions(topic, nil).All {
			member.Assigned.Add(p)
		}
	}
	g.State, g.Protocol, g.Assignor, g.Members = snapshot.Stable, addrs.Classic, assignor, []snapshot.Member{member}
}

// settle answers a computation's look-ups, as the observer does, and only those.
func (m *model) settle(step func(World) snapshot.Needs) {
	s := snapshot.NewCluster()
	s.ClusterID = "cluster"
	w := World{Snapshots: map[addrs.ClusterName]*snapshot.Cluster{"": s}, Facts: map[addrs.ClusterName]*Facts{"": m.facts}, Now: m.now}
	for needs := step(w); len(needs) > 0; needs = step(w) {
		l := needs[""]
		for name := range l.Groups {
			if s.Groups[name] = m.groups[name]; m.groups[name] == nil {
				s.Groups[name] = &snapshot.Group{Name: name, State: snapshot.Missing}
			}
		}
		for name := range l.Topics {
			if s.Topics[name] = m.topics[name]; m.topics[name] == nil {
				s.Topics[name] = &snapshot.Topic{Missing: true}
			}
		}
		if l.AllGroups {
			s.AllGroups = append([]string{}, sets.SortedKeys(m.groups)...)
		}
		if l.AllTopics {
			s.AllTopics = append([]string{}, sets.SortedKeys(m.topics)...)
		}
		for seek := range l.Seeks {
			partitions := []addrs.Partition{seek.Partition}
			if seek.Number == snapshot.EveryPartition {
				partitions = s.Topics[seek.Topic].Partitions(seek.Topic, nil).Sorted()
			}
			for _, seek.Partition = range partitions {
				s.Seeks[seek] = m.first(seek.Partition, (seek.Millis-epoch.UnixMilli()+59_999)/60_000)
				if m.stable > 0 && seek.Committed && (seek.Millis == snapshot.LogEnd || s.Seeks[seek].Offset >= m.stable) {
					s.Seeks[seek] = snapshot.Found{Offset: map[bool]int64{true: m.stable, false: addrs.None}[seek.Millis == snapshot.LogEnd]}
				}
			}
		}
		for at := range l.Records {
			s.Records[at] = m.first(at.Partition, at.Offset)
		}
		for at := range l.Unread {
			s.Unread[at] = m.first(at.Partition, at.Offset)
		}
	}
}

func (m *model) first(p addrs.Partition, from int64) snapshot.Found {
	log := m.topics[p.Topic].Log(p.Number)
	if offset := max(from, log.Start); offset < log.End {
		return snapshot.Found{Offset: offset, Time: epoch.Add(time.Duration(offset) * time.Minute)}
	}
	return snapshot.Found{Offset: addrs.None}
}

func (m *model) plan(groups ...*desired.Group) (p *Plan, errs diag.Diagnostics) {
	m.settle(func(w World) (needs snapshot.Needs) {
		in := m.in
		in.Groups, in.Undo = groups, m.undo
		p, needs, errs = Compute(in, w)
		return needs
	})
	return p, errs
}

func (m *model) recheck(p *Plan) (groups []*Group, errs diag.Diagnostics) {
	m.settle(func(w World) (needs snapshot.Needs) {
		groups, needs, errs = Recheck(p, w, false)
		return needs
	})
	return groups, errs
}

// intend records the groups' intents, and returns the entries.
func (m *model) intend(p *Plan) map[string]*Entry {
	m.runs++
	entries := map[string]*Entry{}
	for _, g := range p.Groups {
		f := m.facts.Groups[g.Name]
		if f.Seen = addrs.Union(f.Seen, g.Seen); g.Recovered != nil {
			f.Entries[len(f.Entries)-1].Result = &g.Recovered.Result
		}
		if g.Acts() {
			detail := &Detail{Type: g.Type, Topics: p.Clusters[""].Topics, Moves: g.Moves}
			entries[g.Name] = &Entry{Run: addrs.RunID(fmt.Sprint("run-", m.runs)), Intent: g.Intent(p.Undoes), Left: g.Left(), Detail: detail}
			f.Entries = append(f.Entries, entries[g.Name])
		}
		m.facts.Groups[g.Name] = f
	}
	return entries
}

func (m *model) write(g *Group) {
	for _, c := range g.Changes {
		m.group(g.Name).Commits.Set(c.Partition, snapshot.Commit{Offset: c.After, Metadata: c.AfterMetadata})
	}
	if g.Deletes() {
		delete(m.groups, g.Name)
	}
}

func (m *model) apply(p *Plan) map[string]*Entry {
	entries := m.intend(p)
	for _, g := range p.Groups {
		if m.write(g); g.Acts() {
			entries[g.Name].Result = new(entries[g.Name].Uniform(Confirmed))
		}
	}
	return entries
}

// consume moves some commits forward.
func (m *model) consume(t *rapid.T) {
	for _, name := range sets.SortedKeys(m.groups) {
		commits := m.groups[name].Commits
		for _, p := range commits.Partitions().Sorted() {
			c := commits.At(p)
			c.Offset = rapid.Int64Range(c.Offset, max(c.Offset, m.topics[p.Topic].Log(p.Number).End)).Draw(t, "progress")
			commits.Set(p, c)
		}
	}
}

func (m *model) commits() map[string]map[addrs.Partition]snapshot.Commit {
	all := map[string]map[addrs.Partition]snapshot.Commit{}
	for name, g := range m.groups {
		if len(g.Commits) > 0 {
			all[name] = maps.Collect(g.Commits.All)
		}
	}
	return all
}

// drawCase draws a cluster, and groups with every kind of statement about offsets.
func drawCase(t *rapid.T) (*model, []*desired.Group) {
	m, topics := newModel(), []string{"a", "b", "c"}
	for i, name := range topics {
		m.topics[name] = &snapshot.Topic{ID: addrs.TopicID{byte(i + 1)}}
		for range rapid.IntRange(1, 3).Draw(t, "partitions") {
			start := rapid.Int64Range(0, 30).Draw(t, "start")
			m.topics[name].Logs = append(m.topics[name].Logs, snapshot.Log{Start: start, End: start + rapid.Int64Range(0, 100).Draw(t, "records")})
		}
	}
	var groups []*desired.Group
	for _, name := range []string{"source", "x", "y", "z"} {
		complete := name == "source" || rapid.Bool().Draw(t, "complete")
		for _, topic := range topics {
			for n, log := range m.topics[topic].Logs {
				if complete || rapid.Bool().Draw(t, "committed") {
					m.group(name).Commits.Set(addrs.Partition{Topic: topic, Number: int32(n)}, snapshot.Commit{
						Offset: rapid.Int64Range(0, log.End).Draw(t, "commit"), Metadata: rapid.SampledFrom([]string{"", "", "m\"<\n"}).Draw(t, "metadata"),
					})
				}
			}
		}
		if name != "source" {
			groups = append(groups, drawDesired(t, name, complete))
		}
	}
	return m, groups
}

func drawDesired(t *rapid.T, name string, complete bool) *desired.Group {
	g := &desired.Group{Name: name, Type: addrs.ConsumerGroup}
	if g.Delete = rapid.IntRange(0, 9).Draw(t, "delete") == 9; g.Delete {
		return g
	}
	g.Prune = rapid.Bool().Draw(t, "prune")
	for _, topic := range []string{"a", "b"} {
		n := rapid.Int64Range(0, 140).Draw(t, "n")
		targets := []target.Target{
			{Kind: target.Earliest}, {Kind: target.Latest}, {Kind: target.AtTime, Time: epoch.Add(time.Duration(n) * time.Minute)}, {Kind: target.Ago, Duration: time.Duration(n+60) * time.Minute},
			{Kind: target.Nearest}, {Kind: target.AtOffset, Offset: n}, {Kind: target.PerPartition, Offsets: map[int32]int64{0: n}}, {Kind: target.SameAs, Source: addrs.GroupID{Name: "source"}},
			{Kind: target.FromFile, Rows: &target.Rows{ByGroup: map[string][]target.Row{"": {{Topic: topic, Number: 0, Offset: n}}}}},
		}
		if complete {
			targets = append(targets, target.Target{Kind: target.Shift, Offset: n - 70})
		}
		s := desired.Subscription{Name: topic}
		if rapid.Bool().Draw(t, "start") {
			s.Start = &targets[rapid.IntRange(0, 3).Draw(t, "start at")]
		}
		if g.Subscriptions = append(g.Subscriptions, s); rapid.Bool().Draw(t, "reset") {
			to := targets[rapid.IntRange(0, len(targets)-1).Draw(t, "to")]
			g.Resets = append(g.Resets, desired.Reset{Name: "r-" + topic, Topics: []string{topic}, To: to, Clamp: true, Create: true})
		}
	}
	return g
}
