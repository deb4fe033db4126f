package plan

import (
	"kplan/internal/lists"
	"kplan/internal/words"
)

// prune deletes, or reports, the commits on topics that no subscription covers.
func (p *groupPlanner) prune() {
	if len(p.want.Subscriptions) == 0 {
		return
	}
	subscribed := p.live.Subscribed()
	// A topic that the members do read is reported as an undeclared subscription.
	leftOver := lists.Filter(p.committed.Topics(), func(topic string) bool { return !p.want.Covers(topic) && !subscribed[topic] && !p.isInternal(topic) })
	switch {
	case len(leftOver) == 0:
	case p.live.Opaque():
		p.cannotVerify("commits outside the subscriptions")
	case !p.want.Prune:
		p.drift(p.want.Pos, "Commits outside the subscriptions",
			"The group has commits on %s, which no subscription covers; they show as growing lag. Add a subscription, or set prune = true to delete them.", words.Some(leftOver))
	case p.subscriptionsExist(leftOver):
		p.removeCommits(Move{Cause: CausePrune, pos: p.want.Pos}, leftOver)
	}
}

// subscriptionsExist refuses to prune beside a subscription that covers no topic. It may be a
// misspelling of the very topic whose commits would go.
func (p *groupPlanner) subscriptionsExist(leftOver []string) bool {
	const summary, remedy = "Cannot prune", "Correct or remove the subscription, or leave out prune until the topic exists."
	before := len(p.errors)
	for _, s := range p.want.Subscriptions {
		if s.Pattern != nil {
			if len(p.topicsOf(p.id.Cluster, s)) == 0 {
				p.fail(s.Pos, summary, "The pattern of the subscription %q matches no topic, and prune would delete the commits on %s. %s", s.Name, words.Some(leftOver), remedy)
			}
		} else if t := p.topic(p.id.Cluster, s.Name); t != nil && t.Missing {
			p.fail(s.Pos, summary, "The cluster has no topic %q, and prune would delete the commits on %s.%s %s", s.Name, words.Some(leftOver), p.didYouMean(s.Name, leftOver), remedy)
		}
	}
	return len(p.errors) == before
}
