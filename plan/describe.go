package plan

import "regexp"

// Describe returns the declaration of which a live group is exactly what is expected.
func Describe(id GroupID, live *LiveGroup) *Desired {
	g := &Desired{GroupID: id, Type: live.Type}
	topics := SetOf(live.Commits.Partitions().Topics()...)
	if live.Running() && live.Type == ConsumerGroup {
		g.Protocol = live.Protocol
	}
	// kplan's own members vote for another assignor while they are there.
	visited := false
	var patterns Set[string]
	for _, m := range live.Members {
		if visited = visited || m.IsKplan(); m.Pattern != "" {
			patterns.Add(m.Pattern)
		}
	}
	if live.Running() && !live.Opaque() && !visited {
		if topics = live.Subscribed(); live.Type == ConsumerGroup {
			g.Assignor = live.Assignor
		}
	}
	for _, pattern := range SortedKeys(patterns) {
		if whole, err := regexp.Compile("^(?:" + pattern + ")$"); err == nil {
			g.Subscriptions = append(g.Subscriptions, Subscription{Name: pattern, Pattern: whole})
		}
	}
	byPattern := *g
	for _, topic := range SortedKeys(topics) {
		if !byPattern.covers(topic) {
			g.Subscriptions = append(g.Subscriptions, Subscription{Name: topic})
		}
	}
	return g
}
