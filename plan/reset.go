package plan

import (
	"maps"
	"slices"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/internal/words"
)

// reset plans one pending reset.
func (p *groupPlanner) reset(r *desired.Reset, m Move) {
	if !p.exists(r) {
		return
	}
	if r.ToPos.File != "" {
		m.pos = r.ToPos
	}
	m.DeadLetter = r.DeadLetter
	mv := p.mover(&m)
	mv.startOf = p.startOf
	topics := p.topicsFor(r)
	if len(r.Topics) == 0 && r.To.Kind != target.SameAs && r.To.Kind != target.FromFile {
		topics = p.withoutInternalTopics(&m, topics)
	}
	p.resolve(r, topics, mv, p.out.WhenRunning)
	p.take(mv.covered, &m)
	if m.Source != nil {
		p.copied.AddAll(mv.covered)
	}
	p.checkDeadLetter(&m, mv.covered)
	if len(m.Changes) > 0 || m.Once() {
		p.out.Moves = append(p.out.Moves, m)
	}
}

// exists reports whether the group exists, or the reset may create it.
func (s *subject) exists(r *desired.Reset) bool {
	if s.live.State == snapshot.Missing && !r.Create {
		s.fail(r.Pos, "No such group", "The cluster has no group of this name.%s To create it, %s.",
			s.didYouMean(s.id.Name, s.allGroups(s.id.Cluster)), s.remedy("set create = true", "pass -create"))
		return false
	}
	return true
}

// resolve has the mover work out a reset's changes on the topics, leaving out the partitions that
// an earlier run has moved.
func (s *subject) resolve(r *desired.Reset, topics []string, mv *mover, whenRunning desired.WhenRunning) {
	mv.aim(r.To, s.Now)
	switch r.To.Kind {
	case target.SameAs:
		mv.Source = &Source{Group: r.To.Source, Topic: r.SourceTopic, Topics: topics, Partitions: r.Partitions}
		mv.copySource(whenRunning)
	case target.FromFile:
		mv.fromFile(r, topics)
	case target.Earliest, target.Latest, target.Nearest, target.AtOffset, target.PerPartition, target.AtTime, target.Ago, target.Shift, target.Past:
		chosen := s.chosenPartitions(r, topics)
		if r.To.Kind.OneRecord() && chosen.Len() > 1 {
			s.fail(mv.pos, "Too many partitions", "%s steps over one record, but the reset covers %s. Name one topic and one partition.",
				s.remedy("past()", "-past"), words.Count(chosen.Len(), "partition"))
			return
		}
		mv.Changes = make([]Change, 0, chosen.Len())
		for partition := range chosen.All {
			if !mv.Moved.Has(partition) {
				mv.toTarget(partition, r.To)
			}
		}
	}
	mv.finish()
}

// take reserves partitions for a reset.
func (p *groupPlanner) take(partitions addrs.PartitionSet, m *Move) {
	if both := partitions.Intersect(p.moved); len(both) > 0 {
		p.fail(m.pos, "Two resets on one partition",
			"%s and another pending reset both move %s. Remove one, or run them in turn with -target.", m.Label(), both)
	}
	p.moved.AddAll(partitions)
	for _, topic := range partitions.Topics() {
		switch {
		case len(p.want.Subscriptions) == 0 || p.want.Covers(topic):
		case p.want.Prune:
			p.fail(m.pos, "The reset would be pruned", "No subscription covers %q, so prune would delete what %s commits. Add a subscription for it.", topic, m.Label())
		default:
			p.warn(m.pos, "Reset outside the subscriptions", "%s moves %q, which no subscription covers.", m.Label(), topic)
		}
	}
}

// topicsFor returns the topics that the reset names, or else that the group subscribes to. Failing
// those, they are the ones that it has commits on or that its members read; but a file or a source
// group supplies its own, and then the result is nil.
func (s *subject) topicsFor(r *desired.Reset) []string {
	topics := sets.Of(r.Topics...)
	switch {
	case len(r.Topics) > 0:
	case len(s.want.Subscriptions) > 0:
		for _, subscription := range s.want.Subscriptions {
			topics.Add(s.topicsOf(s.id.Cluster, subscription)...)
		}
	case r.To.Kind == target.SameAs, r.To.Kind == target.FromFile:
		return nil
	case r.To.Kind.Basis() == target.OwnCommit && len(s.committed) > 0:
		topics.Add(s.committed.Topics()...)
	default:
		topics.Add(s.committed.Topics()...)
		for topic := range s.live.Subscribed() {
			// A member may be waiting for a topic to be created.
			if t := s.topic(s.id.Cluster, topic); t == nil || !t.Missing {
				topics.Add(topic)
			}
		}
	}
	return append([]string{}, sets.SortedKeys(topics)...)
}

// internalSuffixes end the names of the topics that Kafka Streams makes for an application. They
// open with the application's id, which is its group's name.
var internalSuffixes = []string{"-repartition", "-changelog", "-subscription-registration-topic", "-subscription-response-topic"}

func (s *subject) isInternal(topic string) bool {
	return strings.HasPrefix(topic, s.id.Name+"-") && slices.ContainsFunc(internalSuffixes, func(suffix string) bool { return strings.HasSuffix(topic, suffix) })
}

// withoutInternalTopics leaves out, and names, a Streams application's own topics. Replayed input
// is written to them again, so that rewinding them too would count it twice.
func (s *subject) withoutInternalTopics(m *Move, topics []string) []string {
	internal, kept := lists.Split(topics, s.isInternal)
	if len(internal) > 0 {
		s.warn(m.pos, "Internal topics are left alone", "%s leaves out %s, which Kafka Streams fills from the input. To move such a topic, name it with %s.",
			m.Label(), words.Some(internal), s.remedy("`topic`", "-topic"))
	}
	return kept
}

func (s *subject) chosenPartitions(r *desired.Reset, topics []string) (chosen addrs.PartitionSet) {
	if len(topics) == 0 {
		why := "the group has no subscription, commit or member that supplies one"
		if s.live.Opaque() {
			why = "the group has no commit, and does not show its members' topics while it rebalances"
		}
		s.fail(r.Pos, "Nothing to reset", "No topic is named, and %s. Name it with %s.%s", why, s.remedy("`topic`", "-topic"), s.unlessHidden(s.id.Cluster))
	}
	numbers := r.Partitions
	if r.To.Kind == target.PerPartition {
		numbers = slices.Sorted(maps.Keys(r.To.Offsets))
	}
	for _, topic := range topics {
		if t := s.existingTopic(s.reader, r.Pos, topic); t != nil {
			chosen.AddAll(t.Partitions(topic, numbers))
		}
	}
	return chosen
}

// existingTopic returns nil, having said why, unless the topic exists and could be read.
func (r *report) existingTopic(w *reader, pos diag.Pos, name string) *snapshot.Topic {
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

// selects reports whether a partition is among the sorted topics and numbers. Nil means all.
func selects(topics []string, numbers []int32, p addrs.Partition) bool {
	_, hasTopic := slices.BinarySearch(topics, p.Topic)
	_, hasNumber := slices.BinarySearch(numbers, p.Number)
	return (topics == nil || hasTopic) && (numbers == nil || hasNumber)
}
