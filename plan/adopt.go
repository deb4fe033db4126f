package plan

import (
	"cmp"
	"fmt"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// Adoption tells the ledger that a folder manages a group. Its JSON form is part of the ledger's format.
type Adoption struct {
	Owner string `json:"owner,omitempty"`
	// TakeOver replaces the owner. Without it, the first owner that was recorded stays.
	TakeOver bool `json:"take_over,omitempty"`
}

// ownerOf returns the owner that a folder has on a cluster.
func ownerOf(folder *desired.Config, cluster addrs.ClusterName) string {
	return cmp.Or(folder.States[cluster].Owner, folder.States[addrs.DefaultCluster].Owner)
}

func (f GroupFacts) ownedByAnother(owner string) bool { return f.Owner != "" && f.Owner != owner }

// adoptionBy returns what a folder that may change the group has to tell the ledger, or nil.
func (f GroupFacts) adoptionBy(owner string) *Adoption {
	if f.Adopted && f.Owner == owner {
		return nil
	}
	return &Adoption{Owner: owner}
}

// whole returns the group as the folder declares it, before -target and -exclude narrowed it.
func (p *groupPlanner) whole() *desired.Group {
	return cmp.Or(p.in.Folder.Group(p.id), p.want)
}

// adopt tells the ledger that the folder manages the group, or refuses to change another owner's.
func (p *groupPlanner) adopt(takeOver bool) {
	g, owner := p.out, ownerOf(p.in.Folder, p.id.Cluster)
	// Adoption arms every one-off move in the files, so none may be hidden from this plan.
	narrowed := len(p.whole().Resets) != len(p.want.Resets) || p.whole().Delete != p.want.Delete
	switch foreign := p.facts.ownedByAnother(owner); {
	case foreign && takeOver:
		g.Adoption = &Adoption{Owner: owner, TakeOver: true}
		g.Moves = slices.Insert(g.Moves, 0, Move{Cause: CauseTakeOver, To: cmp.Or(owner, "no owner")})
	case foreign && g.HasChanges():
		p.fail(p.want.Pos, summaryOwner, "%s It may not change the group (%s). %s", describeOwners(p.facts.Owner, owner), words.Some(g.Causes()), takeOverRemedy(p.id))
	case foreign:
		p.warn(p.want.Pos, summaryOwner, "%s Any change to the group will be refused. %s", describeOwners(p.facts.Owner, owner), takeOverRemedy(p.id))
		g.Moves, g.Seen, g.Recovered = nil, nil, nil
	case p.facts.Adopted || !narrowed || g.State == snapshot.Missing:
		g.Adoption = p.facts.adoptionBy(owner)
	}
}

const summaryOwner = "The group has another owner"

func describeOwners(recorded, own string) string {
	if own == "" {
		return fmt.Sprintf("It belongs to %q, and this folder's state block names no owner.", recorded)
	}
	return fmt.Sprintf("It belongs to %q, and this folder to %q.", recorded, own)
}

func takeOverRemedy(id addrs.GroupID) string {
	return fmt.Sprintf("Remove it from this folder or, if it has been handed over, apply with -take-over %q.", id.Address())
}

// chooseTakeOvers returns the addresses that -take-over means.
func chooseTakeOvers(patterns []addrs.Pattern, groups []*desired.Group) (chosen sets.Set[string], errs diag.Diagnostics) {
	addresses := lists.Map(groups, (*desired.Group).Address)
	chosen, unmatched := addrs.SelectAll(patterns, addresses)
	for _, p := range unmatched {
		errs = append(errs, diag.Errorf(diag.Pos{}, "Unknown address", "-take-over %q matches no group in this plan.%s", p, words.DidYouMean(p, addresses)))
	}
	return chosen, errs
}

// NeedsInit lists the one-off moves on groups that exist and that the ledger has not adopted. They
// may have run before, under another ledger, so they must not run unattended.
func (p *Plan) NeedsInit() (addresses []string) {
	for _, g := range p.Groups {
		for _, m := range g.Moves {
			if m.Once() && !m.Assumed && !g.Adopted && g.State != snapshot.Missing {
				addresses = append(addresses, g.AddressOfMove(&m))
			}
		}
	}
	return addresses
}
