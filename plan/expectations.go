package plan

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// expectations compares what the applications decide with what the files say they should.
func (p *groupPlanner) expectations() {
	want, live := p.want, p.live
	if live.State == snapshot.Missing && len(want.Subscriptions) > 0 && len(p.out.Moves) == 0 && !p.wasDeleted() {
		p.drift(want.Pos, "The group does not exist", "It has never run, or its offsets have expired.%s", p.didYouMean(p.id.Name, p.allGroups(p.id.Cluster)))
	}
	visible := live.Running() && !live.Opaque()
	switch {
	case want.Protocol == "":
	case !live.Running():
		p.cannotVerify("protocol")
	case want.Protocol != live.Protocol:
		p.drift(want.Pos, "Unexpected protocol", "The group uses the %s protocol, not %s.", live.Protocol, want.Protocol)
	}
	switch {
	case want.Assignor == "":
	case !visible:
		p.cannotVerify("assignor")
	case want.Assignor != live.Assignor:
		p.drift(want.Pos, "Unexpected assignor", "The group uses the assignor %q, not %q.", live.Assignor, want.Assignor)
	}
	if c := want.Client; c != nil && c.Assignors != nil && visible && live.Protocol == addrs.Classic && !slices.Contains(c.Assignors, live.Assignor) {
		p.drift(c.Pos, "New members may be unable to join",
			"The running group uses %q, which the declared assignors (%s) leave out. A member cannot join unless every other shares one of its assignors: roll out a list with both first.",
			live.Assignor, words.Some(c.Assignors))
	}
	if len(want.Subscriptions) == 0 {
		return
	}
	if visible {
		p.compareSubscriptions()
	} else {
		p.cannotVerify("subscriptions")
	}
	held := live.Held()
	for _, s := range want.Subscriptions {
		topics := p.topicsOf(p.id.Cluster, s)
		if len(topics) == 0 {
			p.warn(s.Pos, "The pattern matches no topic", "The subscription %q covers none of the topics that the account may see, so nothing is started, reset or checked for it.", s.Name)
		}
		for _, topic := range topics {
			p.inspectTopic(s, topic, held)
		}
	}
}

func (p *groupPlanner) cannotVerify(what string) {
	why := "the group is idle"
	if p.live.Running() {
		why = "the group is rebalancing"
	}
	p.unverified = append(p.unverified, Unverified{p.id.Address(), what, why})
}

func (p *groupPlanner) compareSubscriptions() {
	subscribed := p.live.Subscribed()
	undeclared := lists.Filter(sets.SortedKeys(subscribed), func(topic string) bool { return !p.want.Covers(topic) && !p.isInternal(topic) })
	if len(undeclared) > 0 {
		p.drift(p.want.Pos, "Undeclared subscription", "The members subscribe to %s, which the files do not declare. Add a subscription, or change the application.", words.Some(undeclared))
	}
	for _, s := range p.want.Subscriptions {
		unread := slices.DeleteFunc(slices.Clone(p.topicsOf(p.id.Cluster, s)), func(topic string) bool { return subscribed[topic] || p.live.MatchesPattern(topic) })
		if len(unread) > 0 {
			p.drift(s.Pos, "Subscription not in use", "No member subscribes to %s.", words.Some(unread))
		}
	}
}

// inspectTopic reports what is amiss with the commits on one subscribed topic.
func (p *groupPlanner) inspectTopic(s desired.Subscription, topic string, held addrs.PartitionSet) {
	t := p.topic(p.id.Cluster, topic)
	switch {
	case t == nil:
		return
	case t.Err != nil:
		p.fail(s.Pos, "Cannot read the topic", "%v.", t.Err)
		return
	case t.Missing:
		p.drift(s.Pos, "No such topic", "The cluster has no topic %q.%s", topic, p.didYouMean(topic, p.allTopics(p.id.Cluster)))
		return
	}
	var behind, ahead, uncommitted, unreadable addrs.PartitionSet
	for n, log := range t.Logs {
		partition := addrs.Partition{Topic: topic, Number: int32(n)}
		commit := p.live.Commits.At(partition).Offset
		switch {
		case p.moved.Has(partition):
		case log.Err != nil:
			unreadable.Add(partition)
		case commit == addrs.None:
			uncommitted.Add(partition)
		case commit < log.Start:
			behind.Add(partition)
		case commit > log.End:
			ahead.Add(partition)
		}
	}
	if len(unreadable) > 0 {
		p.unverified = append(p.unverified, Unverified{p.id.Address(), "commits on " + unreadable.String(), "the partitions have no leader"})
	}
	if len(behind) > 0 {
		p.drift(s.Pos, "Commits are behind retention", "The records at the commits of %s are gone. A reset to \"nearest\" resumes at the oldest that remain.", behind)
	}
	if len(ahead) > 0 {
		p.drift(s.Pos, "Commits are past the end", "The commits of %s lie beyond their logs; the topic may have been recreated. Reset them to an explicit target.", ahead)
	}
	p.checkLag(s, topic, t)
	if len(uncommitted) > 0 && p.live.State != snapshot.Missing {
		p.noteUncommitted(s, uncommitted, held)
	}
}

func (p *groupPlanner) noteUncommitted(s desired.Subscription, uncommitted, held addrs.PartitionSet) {
	const summary, remedy = "Partitions without a commit", `Set start = "earliest" on the subscription to read them from the beginning.`
	switch c := p.want.Client; {
	case len(uncommitted.Minus(held)) == 0 || p.live.Opaque():
		p.warn(s.Pos, summary, "%s has no commit yet; the running members are reading from where auto.offset.reset put them.", uncommitted)
	case c == nil:
		p.warn(s.Pos, summary, "%s has no commit. Unless auto.offset.reset says otherwise, the application will start at the end and miss what is there. %s", uncommitted, remedy)
	case c.StartsAtEnd:
		p.drift(s.Pos, summary, "%s has no commit, so the application will start at the end and miss what is there. %s", uncommitted, remedy)
	default:
		p.warn(s.Pos, summary, "%s has no commit, so auto.offset.reset decides where the application starts.", uncommitted)
	}
}
