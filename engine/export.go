package engine

import (
	"cmp"
	"context"
	"slices"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/offsetfile"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// Exported is the result of Export.
type Exported struct {
	Commits []offsetfile.Commit
	// Single says that one group was asked for by name, so that the rows need not name it.
	Single   bool
	Warnings diag.Diagnostics
}

// Export returns the commits of the chosen groups on the topics, or on all.
func Export(ctx context.Context, ws Workspace, patterns []addrs.Pattern, topics []string) (*Exported, error) {
	c, err := choose(ctx, ws, patterns, wholeList)
	if err != nil {
		return nil, err
	}
	asked := topics
	if len(asked) == 0 {
		asked = []string{acl.AnyTopic}
	}
	groups, err := c.read(ctx, snapshot.Lookups{Topics: sets.Of(asked...)})
	if err = cmp.Or(err, allReadable(groups)); err != nil {
		return nil, err
	}
	snapshot := c.snapshot()
	for _, topic := range topics {
		if err := snapshot.Topics[topic].Err; acl.IsDenied(err) {
			return nil, err
		}
	}
	out := &Exported{Single: len(c.names) == 1 && len(c.literal) == 1}
	var empty []string
	var found sets.Set[string]
	for _, g := range groups {
		before := len(out.Commits)
		for _, p := range g.Commits.Partitions().Sorted() {
			if len(topics) == 0 || slices.Contains(topics, p.Topic) {
				found.Add(p.Topic)
				commit := g.Commits.At(p)
				out.Commits = append(out.Commits, offsetfile.Commit{Group: g.Name, Partition: p, Offset: commit.Offset, Metadata: commit.Metadata})
			}
		}
		if len(out.Commits) == before {
			empty = append(empty, g.Name)
		}
	}
	c.leaveOut(empty, "has no commit to export")
	out.Warnings = slices.Concat(ws.Folder.Warnings, c.warnings)
	if unused := slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return found[topic] }); len(unused) > 0 {
		out.Warnings = append(out.Warnings, diag.Warningf(diag.Pos{}, "A topic is left out", "None of the groups has a commit on %s.", words.Some(unused)))
	}
	if len(topics) == 0 && snapshot.HidesTopics() {
		out.Warnings = append(out.Warnings, diag.Warningf(diag.Pos{}, "Commits may be hidden", "%s Name the topics to be sure.", acl.HiddenCommits))
	}
	if len(out.Commits) == 0 {
		return nil, append(out.Warnings, diag.Errorf(diag.Pos{}, "Nothing to export", "There is no commit to export."))
	}
	return out, nil
}
