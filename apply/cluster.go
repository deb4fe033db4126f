package apply

import (
	"cmp"
	"context"
	"sync"

	"kplan/internal/addrs"
	"kplan/internal/deadletter"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/work"
	"kplan/plan"
	"kplan/state"
)

// cluster is the run on one cluster.
type cluster struct {
	name   addrs.ClusterName
	run    addrs.RunID
	client *kafka.Client
	ledger *state.Run
	topics map[string]addrs.TopicID
	// deadLetters holds the dead-letter topics by name.
	deadLetters map[string]*deadletter.Topic

	mu sync.Mutex
	// unrecorded holds the results that the ledger does not have yet.
	unrecorded map[string]plan.Result
}

// own returns the groups that are on this cluster.
func (c *cluster) own(groups []*plan.Group) []*plan.Group {
	return lists.Filter(groups, func(g *plan.Group) bool { return g.Cluster == c.name })
}

// mayWrite returns an error if no further write may start.
func (c *cluster) mayWrite(ctx context.Context) error {
	return cmp.Or(context.Cause(ctx), c.ledger.Err())
}

// settle keeps a group's result for the ledger, and returns it as the report has it.
func (c *cluster) settle(g *plan.Group, result plan.Result) *plan.Applied {
	c.mu.Lock()
	c.unrecorded[g.Name] = result
	c.mu.Unlock()
	return outcomeOf(g, result)
}

func outcomeOf(g *plan.Group, result plan.Result) *plan.Applied {
	entry := plan.Entry{Intent: g.Intent(""), Result: &result}
	return &plan.Applied{Group: g, Outcome: entry.Outcome(), Result: result}
}

// record writes the groups' results now. If it cannot, the end of the run tries again, and reports that.
func (c *cluster) record(ctx context.Context, applied ...*plan.Applied) {
	results := map[string]plan.Result{}
	for _, a := range applied {
		results[a.Name] = a.Result
	}
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	if c.ledger.Record(ctx, results) == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		for name := range results {
			delete(c.unrecorded, name)
		}
	}
}

// untouched is the result for a group that the run gave up on before it did anything.
func untouched(g *plan.Group, why string) plan.Result {
	result := g.Intent("").Uniform(plan.NotDone)
	result.Error, result.Void = why, true
	return result
}

const lockLost = "The lock was lost meanwhile, so another run may have changed the group too."
