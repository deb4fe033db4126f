package plan

import (
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
)

// Resolve returns where the group's first reset points on each partition, without planning a move.
// A reset without a target points at the commits, and at the log start where there is none. Needs
// works as in Compute.
func Resolve(want *desired.Group, w World) ([]addrs.Position, snapshot.Needs, diag.Diagnostics) {
	r := newReader(w)
	live := &snapshot.Group{State: snapshot.Empty}
	if want.Name != "" {
		live = r.group(want.GroupID)
	}
	if live == nil {
		return nil, r.needs, nil
	}
	s := newSubject(want, live, r)
	positions := s.positions(&want.Resets[0])
	return positions, r.needs, s.errors
}

func (s *subject) positions(r *desired.Reset) (positions []addrs.Position) {
	if s.live.Err != nil {
		s.fail(diag.Pos{}, "Cannot read the group", "%v.", s.live.Err)
		return nil
	}
	if !s.exists(r) {
		return nil
	}
	if r.To.Kind == "" {
		for p := range s.chosenPartitions(r, s.topicsFor(r)).All {
			offset := s.live.Commits.At(p).Offset
			if offset == addrs.None {
				offset = s.topic(s.id.Cluster, p.Topic).Log(p.Number).Start
			}
			positions = append(positions, addrs.Position{Partition: p, Offset: offset})
		}
		return positions
	}
	mv := s.mover(&Move{Cause: CauseReset})
	s.resolve(r, s.topicsFor(r), mv, desired.Wait)
	moved := map[addrs.Partition]int64{}
	for _, c := range mv.Changes {
		moved[c.Partition] = c.After
	}
	for _, p := range mv.covered.Sorted() {
		offset, changes := moved[p]
		if !changes {
			offset = s.live.Commits.At(p).Offset
		}
		positions = append(positions, addrs.Position{Partition: p, Offset: offset})
	}
	return positions
}
