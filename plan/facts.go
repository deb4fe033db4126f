package plan

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/lists"
)

// LedgerIdentity tells one ledger from another.
type LedgerIdentity struct {
	// Place is where the ledger lives, such as `topic "_kplan_state"`.
	Place string `json:"place"`
	// ID is empty until the ledger has been created.
	ID string `json:"id,omitempty"`
	// Initialized is set by `init`, or by an apply approved at the prompt.
	Initialized bool `json:"initialized,omitempty"`
}

// Facts is what one cluster's ledger knows about some groups.
type Facts struct {
	Ledger LedgerIdentity
	Groups map[string]GroupFacts
}

// GroupFacts is what the ledger knows about one group.
type GroupFacts struct {
	// Entries holds a run each, oldest first.
	Entries []*Entry
	// Seen holds the partitions that an apply found committed.
	Seen addrs.PartitionSet
	// Adopted says that a folder has been known to manage the group, so that every one-off move of
	// its files that has run is among the entries. Owner is that folder's, and may be empty.
	Adopted bool
	Owner   string
	// Claimed says that a run, alive or not, has a claim on the group's lock.
	Claimed bool
}

// Revision marks a point in a group's history.
type Revision struct {
	// Run is the last effective run.
	Run addrs.RunID `json:"run,omitempty"`
	// Open says that its outcome had not been judged.
	Open bool `json:"open,omitempty"`
}

// Revision returns the present point in the group's history.
func (f GroupFacts) Revision() Revision {
	if e := f.lastEffective(); e != nil {
		return Revision{e.Run, e.Open()}
	}
	return Revision{}
}

func (f GroupFacts) lastEffective() *Entry {
	for _, e := range slices.Backward(f.Entries) {
		if e.Effective() {
			return e
		}
	}
	return nil
}

// started returns the partitions that are known to have had a commit.
func (f GroupFacts) started() addrs.PartitionSet {
	return addrs.Union(append(lists.Map(f.Entries, (*Entry).Touched), f.Seen)...)
}
