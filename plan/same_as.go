package plan

import (
	"cmp"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/internal/words"
)

// Source is the group that a SameAs target copies.
type Source struct {
	Group addrs.GroupID `json:"group"`
	// Topic is the source's name for the one topic in Topics, if it has another.
	Topic string `json:"topic,omitempty"`
	// Topics and Partitions restrict the copy. Nil means whatever the source has.
	Topics     []string `json:"topics"`
	Partitions []int32  `json:"partitions,omitempty"`
	// Running says that the source had not stopped yet, so that the targets are provisional.
	Running bool             `json:"running,omitempty"`
	Commits snapshot.Digests `json:"commits,omitempty"`
}

// copySource plans the move to the commits of its source.
func (mv *mover) copySource(whenRunning desired.WhenRunning) {
	s := mv.Source
	source := mv.group(s.Group)
	switch {
	case source == nil:
		return
	case source.Err != nil:
		mv.fail(mv.pos, "Cannot read the source group", "%s: %v.", s.Group.Address(), source.Err)
		return
	case source.State == snapshot.Missing:
		mv.fail(mv.pos, "No such source group", "There is no group %q to copy.%s", s.Group.Address(), mv.didYouMean(s.Group.Name, mv.allGroups(s.Group.Cluster)))
		return
	case source.Running() && whenRunning != desired.Wait:
		mv.fail(mv.pos, "The source group is running",
			"%s has %s, so its commits are still moving. Stop it first, or %s.",
			s.Group.Address(), words.Count(len(source.Members), "member"), mv.remedy(`set when_running = "wait"`, "pass -when-running wait"))
		return
	case len(source.Unstable) > 0:
		mv.fail(mv.pos, "A transaction is open", "The source group %s has pending commits for %s. Try again when the transaction has ended.", s.Group.Address(), source.Unstable)
		return
	}
	s.Running, s.Commits = source.Running(), source.Commits.Digests()

	committed := source.Commits.Partitions()
	topics := s.Topics
	if topics == nil {
		topics = committed.Topics()
	}
	if !mv.seesSource(topics, committed) {
		return
	}
	for _, topic := range topics {
		t := mv.existingTopic(mv.reader, mv.pos, topic)
		if t == nil {
			continue
		}
		from := cmp.Or(s.Topic, topic)
		if s.Group.Cluster != mv.id.Cluster || from != topic {
			mv.translate(source, from, topic, t)
			continue
		}
		for p := range t.Partitions(topic, s.Partitions).All {
			if commit := source.Commits.At(p); commit.Offset != addrs.None {
				mv.toOffset(p, commit)
			} else {
				mv.nothingToCopy(p)
			}
		}
	}
}

// seesSource reports whether the source has commits to copy, and none that an ACL is known to hide.
func (mv *mover) seesSource(topics []string, committed addrs.PartitionSet) bool {
	s, some := mv.Source, false
	for _, topic := range topics {
		from := cmp.Or(s.Topic, topic)
		if len(committed[from]) > 0 {
			some = true
		} else if t := mv.topic(s.Group.Cluster, from); t != nil && t.Err != nil {
			mv.fail(mv.pos, "Cannot read the source topic", "%s: %v.", s.Group.Address(), t.Err)
			return false
		}
	}
	hidden := ""
	if s.Topics == nil {
		hidden = mv.unlessHidden(s.Group.Cluster)
	}
	if !some {
		mv.fail(mv.pos, "Nothing to copy", "%s has no commit on %s.%s", s.Group.Address(), cmp.Or(s.Topic, words.Some(topics), "any topic"), hidden)
	} else if hidden != "" {
		mv.warn(mv.pos, "The source may have hidden commits", "Only those on %s are copied.%s Name the topics to be sure.", words.Some(topics), hidden)
	}
	return some
}

func (mv *mover) nothingToCopy(p addrs.Partition) {
	mv.note(diag.Warning, p, "The source has no commit", "%s has no commit to copy for %s, which is left as it is.", mv.Source.Group.Address(), p)
}

// translate plans a move by record time, as offsets mean nothing in another log. Each partition
// goes to the first record that is as new as the oldest one that the source has not read.
func (mv *mover) translate(source *snapshot.Group, from, topic string, t *snapshot.Topic) {
	cluster := mv.Source.Group.Cluster
	original := mv.topic(cluster, from)
	if original == nil {
		return
	}
	if original.Err != nil || original.Missing {
		mv.fail(mv.pos, "Cannot read the source topic", "%s: %v.", from, original.Log(0).Err)
		return
	}
	if len(source.Commits[from]) == 0 {
		for p := range t.Partitions(topic, mv.Source.Partitions).All {
			mv.nothingToCopy(p)
		}
		return
	}
	// With another number of partitions, any record may be anywhere.
	aligned := len(original.Logs) == len(t.Logs)
	since := make([]time.Time, len(original.Logs))
	// The age of unread records that retention has taken from the source is unknown, and the copy may still have them.
	lost, complete := false, true
	for n, log := range original.Logs {
		p := addrs.Partition{Topic: from, Number: int32(n)}
		if aligned && !selects(nil, mv.Source.Partitions, p) {
			continue
		}
		commit := source.Commits.At(p).Offset
		found, ok := snapshot.Found{Err: log.Err}, true
		switch {
		case log.Err != nil:
		case commit != addrs.None && commit < log.Start:
			lost = true
			mv.note(diag.Warning, p, "The source is behind retention", "the records at its commit on %s are gone, so the copy is read from its start.", p)
		default:
			found, ok = mv.unread(cluster, addrs.Position{Partition: p, Offset: max(commit, log.Start)})
		}
		if found.Err != nil {
			mv.note(diag.Error, p, "Cannot read the source topic", "%s of %s: %v.", p, mv.Source.Group.Address(), found.Err)
		}
		complete = complete && ok && found.Err == nil
		since[n] = found.Time
	}
	if !complete {
		return
	}
	overall := oldest(since)
	for p := range t.Partitions(topic, mv.Source.Partitions).All {
		log, ok := mv.log(p)
		if !ok {
			continue
		}
		at := overall
		if aligned {
			at = since[p.Number]
		}
		if at.IsZero() || !aligned && lost {
			mv.change(p, log, snapshot.Commit{Offset: log.Start})
		} else {
			mv.toTarget(p, target.Target{Kind: target.AtTime, Time: at})
		}
	}
	mv.warn(mv.pos, "The translation is approximate",
		"%s: offsets of %q are translated by record time, erring towards reading records twice. The copy must keep the records' timestamps.", mv.Label(), topic)
}

// oldest returns the earliest time that is known, or the zero time.
func oldest(times []time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
