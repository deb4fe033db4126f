package plan

import (
	"maps"
	"slices"
	"time"
)

// reset plans one pending reset, leaving out the partitions that an earlier run has moved.
func (p *groupPlanner) reset(r *Reset, m Move, alreadyMoved PartitionSet) {
	if p.live.State == Missing && !r.Create {
		p.fail(r.Pos, "No such group", "The cluster has no group of this name.%s To create it, set create = true (or pass -create).",
			p.didYouMean(p.id.Name, p.allGroups(p.id.Cluster)))
		return
	}
	if r.ToPos.File != "" {
		m.pos = r.ToPos
	}
	m.aim(r.To, p.Now)
	mv := p.mover(&m)
	switch r.To.Kind {
	case SameAs:
		m.Source = &Source{Group: r.To.Source, Topic: r.SourceTopic, Topics: p.namedTopics(r), Partitions: r.Partitions}
		mv.copySource(p.out.WhenRunning)
	case FromFile:
		p.fromFile(r, mv)
	default:
		chosen := p.chosenPartitions(r)
		if r.To.Kind == Past && len(chosen) > 1 {
			p.fail(m.pos, "Too many partitions", "past() steps over one record, but the reset covers %s. Name one topic and one partition.", Count(len(chosen), "partition"))
			return
		}
		m.Changes = make([]Change, 0, len(chosen))
		for _, partition := range chosen {
			if !alreadyMoved.Has(partition) {
				mv.toTarget(partition, r.To)
			}
		}
	}
	mv.finish()
	m.Changes = slices.DeleteFunc(m.Changes, func(c Change) bool { return alreadyMoved.Has(c.Partition) })
	p.take(mv.covered, &m)
	if len(m.Changes) > 0 || m.Once() {
		p.out.Moves = append(p.out.Moves, m)
	}
}

// aim notes the target in the move.
func (m *Move) aim(t Target, now time.Time) {
	m.Kind, m.To = t.Kind, t.String()
	switch t.Kind {
	case Ago:
		m.To = FormatTime(now.Add(-t.Duration).Truncate(time.Second)) + " (" + m.To + ")"
	case Shift:
		m.Distance = t.Offset
	default:
	}
}

// take reserves partitions for a reset.
func (p *groupPlanner) take(partitions PartitionSet, m *Move) {
	if both := partitions.Intersect(p.moved); len(both) > 0 {
		p.fail(m.pos, "Two resets on one partition",
			"%s and another pending reset both move %s. Remove one, or run them in turn with -target.", m.Label(), both)
	}
	p.moved.AddAll(partitions)
	for _, topic := range partitions.Topics() {
		switch {
		case len(p.want.Subscriptions) == 0 || p.want.covers(topic):
		case p.want.Prune:
			p.fail(m.pos, "The reset would be pruned", "No subscription covers %q, so prune would delete what %s commits. Add a subscription for it.", topic, m.Label())
		default:
			p.warn(m.pos, "Reset outside the subscriptions", "%s moves %q, which no subscription covers.", m.Label(), topic)
		}
	}
}

// namedTopics returns the topics that the reset names or the group subscribes to. It is nil when
// neither says anything, and then the commits, file or source decide.
func (p *groupPlanner) namedTopics(r *Reset) []string {
	if len(r.Topics) > 0 {
		return SortedKeys(SetOf(r.Topics...))
	}
	if len(p.want.Subscriptions) == 0 {
		return nil
	}
	topics := Set[string]{}
	for _, s := range p.want.Subscriptions {
		topics.Add(p.topicsOf(p.id.Cluster, s)...)
	}
	return append([]string{}, SortedKeys(topics)...)
}

func (p *groupPlanner) chosenPartitions(r *Reset) (chosen []Partition) {
	topics := p.namedTopics(r)
	if topics == nil {
		topics = p.committed.Topics()
	}
	if len(topics) == 0 {
		p.fail(r.Pos, "Nothing to reset", "The reset names no topic, and the group has no subscription or commit that supplies one. Name the topic.%s",
			p.unlessHidden(p.id.Cluster))
	}
	numbers := r.Partitions
	if r.To.Kind == PerPartition {
		numbers = slices.Sorted(maps.Keys(r.To.Offsets))
	}
	for _, topic := range topics {
		if t := p.existingTopic(p.reader, r.Pos, topic); t != nil {
			chosen = append(chosen, t.partitions(topic, numbers)...)
		}
	}
	return chosen
}

// existingTopic returns nil, having said why, unless the topic exists and could be read.
func (r *report) existingTopic(w *reader, pos Pos, name string) *LiveTopic {
	switch t := w.topic(r.id.Cluster, name); {
	case t == nil:
	case t.Err != nil:
		r.fail(pos, "Cannot read the topic", "%v.", t.Err)
	case t.Missing:
		r.fail(pos, "No such topic", "The cluster has no topic %q.%s", name, w.didYouMean(name, w.allTopics(r.id.Cluster)))
	default:
		return t
	}
	return nil
}

func (p *groupPlanner) fromFile(r *Reset, mv *mover) {
	rows := r.To.RowsFor(p.id.Name)
	if len(rows) == 0 {
		groups := SortedKeys(r.To.Rows.ByGroup)
		p.fail(mv.pos, "No rows for the group", "%s has rows only for %s.%s", r.To.File, Some(groups), p.didYouMean(p.id.Name, groups))
		return
	}
	topics := p.namedTopics(r)
	var left PartitionSet
	for _, row := range sortedRows(rows) {
		if selects(topics, r.Partitions, row.Partition) {
			mv.toOffset(row.Partition, Commit{Offset: row.Offset})
		} else {
			left.Add(row.Partition)
		}
	}
	switch {
	case left.Len() == len(rows):
		p.fail(mv.pos, "Nothing to reset", "%s has rows only for %s, which the reset does not cover.", r.To.File, left)
	case len(left) > 0 && len(r.Topics) == 0 && r.Partitions == nil:
		p.warn(mv.pos, "Rows left out", "%s has rows for %s, which no subscription covers. They are not applied.", r.To.File, left)
	}
}

// selects reports whether a partition is among the sorted topics and numbers. Nil means all.
func selects(topics []string, numbers []int32, p Partition) bool {
	_, hasTopic := slices.BinarySearch(topics, p.Topic)
	_, hasNumber := slices.BinarySearch(numbers, p.Number)
	return (topics == nil || hasTopic) && (numbers == nil || hasNumber)
}

// Resolve returns where the group's first reset points on each partition, without planning a move.
// A reset without a target points at the commits. Needs works as in Compute.
func Resolve(want *Desired, w World) ([]Position, Needs, Diagnostics) {
	r := newReader(w)
	live := &LiveGroup{State: Empty}
	if want.Name != "" {
		if live = r.group(want.GroupID); live == nil {
			return nil, r.needs, nil
		}
	}
	p := &groupPlanner{
		report: report{id: want.GroupID}, reader: r, want: want, live: live,
		committed: live.Commits.Partitions(), out: &Group{WhenRunning: Wait},
	}
	at := maps.Clone(live.Commits)
	switch reset := &want.Resets[0]; {
	case live.Err != nil:
		p.fail(Pos{}, "Cannot read the group", "%v.", live.Err)
	case reset.To.Kind == "" && live.State != Missing:
		for _, partition := range p.chosenPartitions(reset) {
			p.moved.Add(partition)
		}
	default:
		p.reset(reset, Move{Cause: CauseReset}, nil)
	}
	if at == nil {
		at = Commits{}
	}
	for _, c := range p.out.Changes {
		at[c.Partition] = Commit{Offset: c.After}
	}
	var positions []Position
	for _, partition := range p.moved.Sorted() {
		positions = append(positions, Position{partition, at.At(partition).Offset})
	}
	return positions, r.needs, p.errors
}
