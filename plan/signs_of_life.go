package plan

import (
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// lifeSpan is how new a record must be for a commit past it to be a sign of life.
const lifeSpan = 15 * time.Minute

// recentRecords is the search for a partition's first record of the last lifeSpan.
func recentRecords(p addrs.Partition, now time.Time) snapshot.Seek {
	return snapshot.Seek{Partition: p, Millis: max(0, now.Add(-lifeSpan).UnixMilli()), Probe: true}
}

// checkSignsOfLife refuses to change the commits of a group that nobody has ever joined, if they
// are being written all the same. Whatever writes them would ignore the change, and overwrite it.
func (p *groupPlanner) checkSignsOfLife() {
	neverJoined := p.live.Type == addrs.ConsumerGroup && p.live.Protocol == "" && !p.live.Running()
	// A start gives a commit only to partitions that nothing is committing.
	changes := slices.ContainsFunc(p.out.Moves, func(m Move) bool { return m.Cause != CauseStart && len(m.Changes) > 0 })
	if !neverJoined || !changes || p.in.AssumeStopped {
		return
	}
	p.out.Listen = p.live.LeaderEpochs
	recent := p.recentCommits()
	own := p.facts.writers(recent, p.live)
	var signs addrs.PartitionSet
	for _, partition := range recent.Sorted() {
		if own[partition] == nil {
			signs.Add(partition)
		}
	}
	if len(signs) > 0 {
		p.fail(p.want.Pos, "The group shows signs of life",
			"It has never had a member, yet its commits on %s lie among the records of the last %s. Something is committing without joining, such as Flink, Spark, "+
				"MirrorMaker or a consumer that calls assign(), and would ignore and overwrite the change. Stop it, then pass -assume-stopped.",
			signs, words.Count(int(lifeSpan.Minutes()), "minute"))
	}
}

// recentCommits returns the partitions whose commit lies past a record of the last lifeSpan.
func (p *groupPlanner) recentCommits() (recent addrs.PartitionSet) {
	var unsearched addrs.PartitionSet
	for _, topic := range p.committed.Topics() {
		t := p.topic(p.id.Cluster, topic)
		if t == nil {
			// The search can travel with the topic's look-up.
			p.needs.On(p.id.Cluster).Seeks.Add(recentRecords(addrs.Partition{Topic: topic, Number: snapshot.EveryPartition}, p.Now))
			continue
		}
		for _, n := range p.committed[topic] {
			partition, log := addrs.Partition{Topic: topic, Number: n}, t.Log(n)
			commit := p.live.Commits.At(partition).Offset
			if t.Missing || log.Err == nil && (commit <= log.Start || commit > log.End) {
				continue
			}
			switch first, ok := p.firstRecent(p.id.Cluster, t, partition); {
			case first.Err != nil:
				unsearched.Add(partition)
			case ok && first.Offset != addrs.None && first.Offset < commit:
				recent.Add(partition)
			}
		}
	}
	if len(unsearched) > 0 {
		p.warn(p.want.Pos, "Signs of life may be missed", "%s could not be searched, so kplan cannot tell whether something commits there without joining.", unsearched)
	}
	return recent
}

// firstRecent returns a partition's first record of the last lifeSpan.
func (r *reader) firstRecent(cluster addrs.ClusterName, t *snapshot.Topic, p addrs.Partition) (snapshot.Found, bool) {
	if err := t.Log(p.Number).Err; err != nil {
		return snapshot.Found{Err: err}, true
	}
	if r.recent[t] == nil {
		r.recent[t] = make([]*snapshot.Found, len(t.Logs))
	}
	kept := &r.recent[t][p.Number]
	if *kept == nil {
		found, ok := r.seek(cluster, recentRecords(p, r.Now))
		if !ok {
			return found, false
		}
		*kept = new(found)
	}
	return **kept, true
}
