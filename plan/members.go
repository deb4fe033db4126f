package plan

import (
	"fmt"
	"slices"
	"time"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// checkMembers looks at the members of a running group: which hold the records that are skipped,
// which look stuck, and whether one may still be holding a record that was stepped over before.
func (r *report) checkMembers(g *Group, live *snapshot.Group, facts GroupFacts, w *reader) {
	g.Stuck, g.Holders = nil, nil
	if !live.Running() {
		return
	}
	skipped := g.Where(func(_ *Move, c *Change) bool { return c.Skip() > 0 })
	stepped := g.Where(func(m *Move, _ *Change) bool { return m.Kind.OneRecord() })
	for _, m := range live.Members {
		// While the coordinator hides who has what, it may be any of them.
		if !m.IsKplan() && len(skipped) > 0 && (live.Opaque() || len(skipped.Intersect(m.Assigned)) > 0) {
			g.Holders = append(g.Holders, m.ShortID())
		}
	}
	if g.Method == HandOver {
		r.refuseSecondStep(g, live, facts.writers(stepped, live))
		r.nameStuck(g, live, stepped, w)
	}
}

// refuseSecondStep refuses to step on from where kplan's last skip left the commit, while a member
// that had the partition then is still there. If it is retrying the earlier record in memory, the
// record at the commit is a healthy one.
func (r *report) refuseSecondStep(g *Group, live *snapshot.Group, writers map[addrs.Partition]*Entry) {
	for m, c := range g.Changes {
		last := writers[c.Partition]
		if last == nil || !last.Left.Skipped.Has(c.Partition) {
			continue
		}
		if i := slices.IndexFunc(live.Members, func(m snapshot.Member) bool { return slices.Contains(last.Left.Holders, m.ShortID()) }); i >= 0 {
			r.fail(m.pos, "The member may hold the earlier record",
				"Run %s left %s at %s, and nothing has been committed there since. The member %s has run all that time and may still be holding the record that was skipped, "+
					"in which case this one is healthy. Restart that member. If this record is bad too, %s.",
				last.Run, c.Partition, words.Number(c.Before), live.Members[i], r.remedy(fmt.Sprint("set to = ", c.After), fmt.Sprint("pass -to ", c.After)))
		}
	}
}

const (
	// stuckAge is how old a member's next record must be for the member to look stuck.
	stuckAge = time.Minute
	// maxStuckLookups bounds the records fetched to judge one group's members.
	maxStuckLookups = 256
)

// nameStuck notes the members that have a record to be stepped over, or an old one still to read.
func (r *report) nameStuck(g *Group, live *snapshot.Group, stepped addrs.PartitionSet, w *reader) {
	var names []string
	for _, m := range live.Members {
		if m.IsKplan() {
			continue
		}
		share := max(1, maxStuckLookups/len(live.Members))
		if len(stepped.Intersect(m.Assigned)) > 0 || w.hasOldRecord(g, live, m.Assigned, share) {
			g.Stuck, names = append(g.Stuck, m.ID), append(names, m.Describe())
		}
	}
	if len(names) == 0 {
		return
	}
	cost := "the whole group stops reading"
	if live.Protocol == addrs.KIP848 {
		cost = "its partitions cannot be taken"
	}
	r.warn(diag.Pos{}, "A member looks stuck",
		"%s. If it is only slow or retrying, the move costs the usual pause. If it is hung, %s from when kplan joins until its max.poll.interval.ms "+
			"has passed (5 minutes by default). With -evict, kplan removes it after 10 s.", words.Some(names), cost)
}

// hasOldRecord reports whether any of the first few partitions with lag has an old record next.
func (r *reader) hasOldRecord(g *Group, live *snapshot.Group, partitions addrs.PartitionSet, few int) (old bool) {
	for _, p := range partitions.Sorted() {
		t, commit := r.topic(g.Cluster, p.Topic), live.Commits.At(p).Offset
		if t == nil || t.Access.Lacks(acl.Read) {
			continue
		}
		if log := t.Log(p.Number); few == 0 || log.Err != nil || !log.Contains(commit) || commit == log.End {
			continue
		}
		few--
		next, _ := r.record(g.Cluster, addrs.Position{Partition: p, Offset: commit}, g.ReadCommitted)
		old = old || !next.Time.IsZero() && r.Now.Sub(next.Time) > stuckAge
	}
	return old
}
