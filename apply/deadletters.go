package apply

import (
	"context"
	"fmt"

	"kplan/internal/addrs"
	"kplan/internal/deadletter"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/words"
	"kplan/plan"
)

// openDeadLetters checks the dead-letter topics before any group is disturbed.
func (c *cluster) openDeadLetters(ctx context.Context, groups []*plan.Group) (err error) {
	c.deadLetters = map[string]*deadletter.Topic{}
	for _, g := range groups {
		for _, m := range g.Moves {
			if m.DeadLetter == "" || m.Assumed || c.deadLetters[m.DeadLetter] != nil {
				continue
			}
			if c.deadLetters[m.DeadLetter], err = deadletter.Open(ctx, c.client, m.DeadLetter); err != nil {
				return err
			}
		}
	}
	return nil
}

// copySkipped copies the records that the group's moves skip, and counts them by dead-letter topic.
// The moves may go ahead only if there is no error.
func (c *cluster) copySkipped(ctx context.Context, g *plan.Group, copied map[string]int64) error {
	for _, m := range g.Moves {
		if m.DeadLetter == "" || m.Assumed {
			continue
		}
		skip := deadletter.Skip{Group: g.Name, Run: c.run, Committed: g.ReadCommitted, Ranges: map[addrs.Partition]deadletter.Range{}}
		for _, change := range m.Changes {
			if change.Skip() > 0 {
				skip.Ranges[change.Partition] = deadletter.Range{From: change.From(), To: change.From() + change.Skip()}
			}
		}
		n, err := c.deadLetters[m.DeadLetter].Copy(ctx, skip)
		if err != nil {
			return err
		}
		copied[m.DeadLetter] += n
	}
	return nil
}

func copiedNotes(copied map[string]int64) []string {
	return lists.Map(sets.SortedKeys(copied), func(topic string) string {
		return fmt.Sprintf("Copied %s to %s.", words.Count(copied[topic], "record"), topic)
	})
}
