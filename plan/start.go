package plan

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/target"
)

// starts gives a first commit to the partitions that have none.
func (p *groupPlanner) starts() {
	for _, s := range p.want.Subscriptions {
		if s.Start != nil {
			p.start(s)
		}
	}
}

func (p *groupPlanner) start(s desired.Subscription) {
	first := p.startMover(s, *s.Start)
	added := p.startMover(s, beginning)
	added.To = "earliest, as the group already reads the topic"
	held := p.live.Held()
	var vanished, hidden addrs.PartitionSet
	for partition := range p.partitionsOf(s).All {
		switch {
		case p.committed.Has(partition):
			if !p.started.Has(partition) {
				p.out.Seen.Add(partition)
			}
		case p.moved.Has(partition), held.Has(partition):
		case p.live.Opaque():
			hidden.Add(partition)
		case p.hasVanished(partition):
			vanished.Add(partition)
		case p.isNewTopic(partition.Topic):
			first.toTarget(partition, *s.Start)
		default:
			added.toTarget(partition, beginning)
		}
	}
	for _, mv := range []*mover{first, added} {
		mv.finish()
		p.moved.AddAll(mv.covered)
		if len(mv.Changes) > 0 {
			p.out.Moves = append(p.out.Moves, *mv.Move)
		}
	}
	if len(hidden) > 0 {
		p.warn(s.Pos, "The start must wait", "%s has no commit, and kplan cannot see whether a member reads it while the group rebalances. Plan again when it is stable.", hidden)
	}
	if len(vanished) > 0 {
		p.drift(s.Pos, "Commits have vanished",
			"%s had commits and now has none: they expired or were deleted. `start` would skip or repeat records, so it does not run. "+
				"Restore them with a reset, or use -replace %q to start afresh.", vanished, p.id.Address())
	}
	p.moved.AddAll(vanished)
}

// beginning is the start of a partition that is added to a topic which the group reads. All of its
// records are newer than the group.
var beginning = target.Target{Kind: target.Earliest}

func (p *groupPlanner) startMover(s desired.Subscription, to target.Target) *mover {
	mv := p.mover(&Move{Cause: CauseStart, Name: s.Name, pos: s.Pos})
	mv.aim(to, p.Now)
	return mv
}

// isNewTopic reports whether the group has never had a commit on the topic, or is to start afresh.
// One that takes over from another group has that group's past.
func (p *groupPlanner) isNewTopic(topic string) bool {
	return len(p.committed[topic])+len(p.copied[topic]) == 0 && (len(p.started[topic]) == 0 || p.in.Replace[p.id.Address()])
}

func (p *groupPlanner) hasVanished(partition addrs.Partition) bool {
	return p.started.Has(partition) && !p.in.Replace[p.id.Address()]
}

// startOf returns where a subscription's start would put a partition that has no commit, or nil.
func (p *groupPlanner) startOf(partition addrs.Partition) *target.Target {
	i := slices.IndexFunc(p.want.Subscriptions, func(s desired.Subscription) bool { return s.Start != nil && s.Matches(partition.Topic) })
	switch {
	case i < 0, p.hasVanished(partition):
		return nil
	case !p.isNewTopic(partition.Topic):
		return &beginning
	case p.live.Opaque(), p.live.Subscribed()[partition.Topic]:
		// The members have started already, wherever auto.offset.reset put them.
		return nil
	}
	return p.want.Subscriptions[i].Start
}

// partitionsOf lists the existing partitions that a subscription covers.
func (p *groupPlanner) partitionsOf(s desired.Subscription) (all addrs.PartitionSet) {
	for _, topic := range p.topicsOf(p.id.Cluster, s) {
		if t := p.topic(p.id.Cluster, topic); t != nil {
			all.AddAll(t.Partitions(topic, nil))
		}
	}
	return all
}
