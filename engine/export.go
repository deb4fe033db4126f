package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kplan/internal/offsetfile"
	"kplan/plan"
)

// Export returns the commits of the chosen groups on the topics, or on all. It also reports whether
// one group was asked for by name, in which case the rows need not name it.
func (e *Engine) Export(ctx context.Context, patterns []plan.Pattern, topics []string) (commits []offsetfile.Commit, single bool, err error) {
	var w plan.World
	c, err := e.choose(ctx, &w, patterns)
	if err != nil {
		return nil, false, err
	}
	groups, err := e.readChosen(ctx, &w, c, plan.Lookups{})
	if err = cmp.Or(err, allReadable(groups)); err != nil {
		return nil, false, err
	}
	for _, g := range groups {
		for _, p := range g.Commits.Partitions().Sorted() {
			if len(topics) == 0 || slices.Contains(topics, p.Topic) {
				commits = append(commits, offsetfile.Commit{Group: g.Name, Partition: p, Offset: g.Commits[p].Offset, Metadata: g.Commits[p].Metadata})
			}
		}
	}
	if len(commits) == 0 {
		return nil, false, errors.New("there is no commit to export")
	}
	return commits, len(c.names) == 1 && len(c.literal) == 1, nil
}
