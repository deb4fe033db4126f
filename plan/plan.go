package plan

import (
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/snapshot"
	"kplan/internal/target"
)

// Plan is what an apply would do. Its JSON form is the body of a saved plan, so the field names
// are a promise.
type Plan struct {
	Created time.Time `json:"created"`
	// Clusters holds every cluster that the plan reads or changes.
	Clusters map[addrs.ClusterName]*Pin `json:"clusters"`
	// Groups holds the groups with something to change or to record, by cluster and name.
	Groups   []*Group         `json:"groups"`
	Warnings diag.Diagnostics `json:"warnings,omitempty"`
	// Unverified lists the expectations that the coordinator gives no way to check just now.
	Unverified []Unverified `json:"unverified,omitempty"`
	// Reached names the clusters that the plan was made against, also those with nothing to change.
	Reached []Reached `json:"reached,omitempty"`
	// Undoes is the run that this plan takes back.
	Undoes addrs.RunID `json:"undoes,omitempty"`

	// outdated says why a plan of an earlier format can be shown, but not applied.
	outdated string
}

// Reached tells a reader which cluster a plan is for.
type Reached struct {
	Label   addrs.ClusterName `json:"label"`
	Address string            `json:"address"`
	ID      string            `json:"id"`
}

// Pin identifies the cluster, ledger and topics that a plan was made for.
type Pin struct {
	ID     string                   `json:"id"`
	Ledger LedgerIdentity           `json:"ledger"`
	Topics map[string]addrs.TopicID `json:"topics,omitempty"`
}

// Unverified is an expectation that could not be checked, and why.
type Unverified struct {
	Address string `json:"address"`
	What    string `json:"what"`
	Why     string `json:"why"`
}

// Method is how a group's offsets are written.
type Method string

// The methods.
const (
	// NoCommit is the method of a group that has changes, but no offset to write.
	NoCommit Method = "none"
	Direct   Method = "direct"
	HandOver Method = "join"
	// AfterWait is a direct commit once the group has stopped.
	AfterWait Method = "wait"
)

// Group is the plan for one group.
type Group struct {
	addrs.GroupID
	Type     addrs.GroupType `json:"type"`
	State    snapshot.State  `json:"state"`
	Protocol addrs.Protocol  `json:"protocol,omitempty"`
	Assignor string          `json:"assignor,omitempty"`
	Members  int             `json:"members,omitempty"`

	Method      Method              `json:"method"`
	WhenRunning desired.WhenRunning `json:"when_running"`
	Limits      desired.Limits      `json:"limits,omitzero"`
	// Overrides lists the limits that the group or one of its moves replaces.
	Overrides []Override `json:"overrides,omitempty"`

	Reading
	// FromFlags says that a command line asked for the changes, not a file.
	FromFlags bool `json:"from_flags,omitempty"`
	// Listen asks the applier to watch the commits before it changes anything, as something may be
	// writing them without joining.
	Listen bool `json:"listen,omitempty"`
	// Stuck holds the ids of the members that look stuck, and Holders the short ids of those that have
	// the partitions on which records are skipped.
	Stuck   []string `json:"stuck,omitempty"`
	Holders []string `json:"holders,omitempty"`

	// Adopted and Owner are what the ledger said of the group. Adoption is what it is to be told.
	Adopted  bool      `json:"adopted,omitempty"`
	Owner    string    `json:"owner,omitempty"`
	Adoption *Adoption `json:"adoption,omitempty"`

	Moves   []Move                  `json:"moves,omitempty"`
	Configs []snapshot.ConfigChange `json:"configs,omitempty"`

	// Seen holds partitions under a `start` that the ledger does not yet know to have had a commit.
	Seen addrs.PartitionSet `json:"seen,omitempty"`
	// Recovered is the verdict on a run that left no result.
	Recovered *Recovery `json:"recovered,omitempty"`

	// Revision and Commits are what the plan was made from; Recheck compares them.
	Revision Revision         `json:"revision,omitzero"`
	Commits  snapshot.Digests `json:"commits,omitempty"`
}

// Cause is the kind of statement behind a move.
type Cause string

// The causes.
const (
	CauseReset  Cause = "reset"
	CauseStart  Cause = "start"
	CausePrune  Cause = "prune"
	CauseDelete Cause = "delete"
	CauseUndo   Cause = "undo"
	// CauseDeleteCommits is the deletion of a group's commits on the topics that a command names.
	CauseDeleteCommits Cause = "delete commits"
	// CauseTakeOver gives the group to the owner in the move's To. It changes no offset.
	CauseTakeOver Cause = "take-over"
)

// Move is one statement's effect on a group's offsets.
type Move struct {
	Cause Cause `json:"cause"`
	// Name is the name of a reset or of a start's subscription, or the run that is being undone.
	Name   string `json:"name,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Fingerprint identifies a named reset's topics, partitions and target.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Assumed is set when the move is only to be recorded as done. Replace is set when it has run
	// before and is to run again.
	Assumed bool `json:"assumed,omitempty"`
	Replace bool `json:"replace,omitempty"`
	// Repeatable is set on a deletion by a command, which does not stand for one in a file.
	Repeatable bool `json:"repeatable,omitempty"`
	// Blind is set on a deletion by an account from which some of the commits may have been hidden.
	Blind bool `json:"blind,omitempty"`

	Kind target.Kind `json:"kind,omitempty"`
	// To describes the target to people.
	To string `json:"to,omitempty"`
	// Distance is the argument of a Shift.
	Distance int64          `json:"distance,omitempty"`
	Source   *Source        `json:"source,omitempty"`
	Clamp    bool           `json:"clamp,omitempty"`
	Expires  time.Time      `json:"expires,omitzero"`
	Limits   desired.Limits `json:"limits,omitzero"`
	// DeadLetter is the topic that must hold a copy of every skipped record before the commit moves.
	DeadLetter string `json:"dead_letter,omitempty"`
	// Moved holds the partitions that an earlier run of the reset has moved, and that are left alone.
	Moved addrs.PartitionSet `json:"moved,omitempty"`

	// Changes is sorted by partition.
	Changes []Change `json:"changes,omitempty"`

	pos diag.Pos
}

// Label names the move, such as "reset INC-4211" or "prune".
func (m *Move) Label() string {
	if m.Name == "" || m.Cause == CauseStart {
		return string(m.Cause)
	}
	return string(m.Cause) + " " + m.Name
}

// Once reports whether the ledger must remember that the move has run.
func (m *Move) Once() bool { return m.Cause == CauseDelete || m.Cause == CauseReset && m.Name != "" }

// Partitions returns the partitions that the move changes.
func (m *Move) Partitions() addrs.PartitionSet {
	set := addrs.PartitionSet{}
	for _, changes := range ByTopic(m.Changes) {
		numbers := make(addrs.Numbers, len(changes))
		for i := range changes {
			numbers[i] = changes[i].Number
		}
		set[changes[0].Topic] = numbers
	}
	return set
}

// Running reports whether the group had members when it was planned.
func (g *Group) Running() bool { return g.Members > 0 }

// Creates reports whether the plan brings the group into being.
func (g *Group) Creates() bool { return g.State == snapshot.Missing && g.commits() }

// Deletes reports whether the plan deletes the group.
func (g *Group) Deletes() bool {
	return g.State != snapshot.Missing && slices.ContainsFunc(g.Moves, func(m Move) bool { return m.Cause == CauseDelete && !m.Assumed })
}

// HasChanges reports whether there is anything for a person to approve. A pending reset counts
// even if it moves nothing: it will be recorded as done. Noting that a group to be deleted is
// already gone does not count.
func (g *Group) HasChanges() bool {
	return len(g.Configs) > 0 || slices.ContainsFunc(g.Moves, func(m Move) bool {
		return m.Cause != CauseDelete || m.Assumed || g.State != snapshot.Missing
	})
}

// Acts reports whether the plan has a move or a config change, so that it needs an intent.
func (g *Group) Acts() bool { return len(g.Moves) > 0 || len(g.Configs) > 0 }

// Causes names the moves, and "config" if there are config changes.
func (g *Group) Causes() (causes []string) {
	for i := range g.Moves {
		causes = append(causes, g.Moves[i].Label())
	}
	if len(g.Configs) > 0 {
		causes = append(causes, "config")
	}
	return slices.Compact(causes)
}

// AddressOfMove is the address that -replace and -assume-done take for the move.
func (g *Group) AddressOfMove(m *Move) string {
	if m.Cause == CauseReset {
		return g.AddressOf(m.Name)
	}
	return g.Address()
}

// Changes iterates over every change with its move. The caller must not change them.
func (g *Group) Changes(yield func(*Move, *Change) bool) {
	for i := range g.Moves {
		for j := range g.Moves[i].Changes {
			if !yield(&g.Moves[i], &g.Moves[i].Changes[j]) {
				return
			}
		}
	}
}

// Where returns the partitions of the changes that meet a condition.
func (g *Group) Where(meets func(*Move, *Change) bool) addrs.PartitionSet {
	set := addrs.PartitionSet{}
	for m, c := range g.Changes {
		if meets(m, c) {
			set[c.Topic] = append(set[c.Topic], c.Number)
		}
	}
	return set.Normalize()
}

// SortedChanges returns the changes of all the moves, by partition. The caller must not change them.
func (g *Group) SortedChanges() (all []Change) {
	if len(g.Moves) == 1 {
		return g.Moves[0].Changes
	}
	for _, m := range g.Moves {
		all = append(all, m.Changes...)
	}
	slices.SortFunc(all, func(a, b Change) int { return a.Compare(b.Partition) })
	return all
}

// Targets returns the partitions that get a new commit.
func (g *Group) Targets() addrs.PartitionSet {
	return g.Where(func(_ *Move, c *Change) bool { return c.After != addrs.None })
}

// Topics lists the topics on which a commit is written or deleted, in order.
func (g *Group) Topics() (topics []string) {
	for _, m := range g.Moves {
		for _, changes := range ByTopic(m.Changes) {
			topics = append(topics, changes[0].Topic)
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func (g *Group) commits() bool {
	for _, c := range g.Changes {
		if c.After != addrs.None {
			return true
		}
	}
	return false
}

// Changed returns the groups that have changes.
func (p *Plan) Changed() []*Group {
	return lists.Filter(p.Groups, (*Group).HasChanges)
}
