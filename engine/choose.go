package engine

import (
	"context"
	"fmt"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// chosen is the live groups that a command line names, with the survey of their cluster.
type chosen struct {
	*survey
	names []string
	// literal holds the names that were given as such, which must be dealt with or refused. One that
	// a glob matched may be passed over.
	literal sets.Set[string]
}

// choose resolves names and globs on the cluster that they name; none at all means every group. It lists
// the cluster's groups only if there is a glob.
func choose(ctx context.Context, ws Workspace, addresses []addrs.Pattern, list listing) (c chosen, err error) {
	cluster, patterns, err := ws.Folder.locate(addresses...)
	if err != nil {
		return c, err
	}
	c.survey = newSurvey(ws.Clusters, cluster)
	c.listing = list
	var all []string
	if len(patterns) == 0 || slices.ContainsFunc(patterns, addrs.Pattern.IsGlob) {
		if all, err = c.allGroups(ctx); err != nil {
			return c, err
		}
	}
	if len(patterns) == 0 {
		c.names = all
		return c, nil
	}
	var names sets.Set[string]
	for _, p := range patterns {
		matched := p.Select(all)
		switch {
		case !p.IsGlob() || len(matched) == 1 && matched[0] == string(p):
			names.Add(string(p))
			c.literal.Add(string(p))
		case len(matched) == 0:
			return c, fmt.Errorf("%q matches none of the %s that the account may see", p, words.Count(len(all), "group"))
		default:
			names.Add(matched...)
		}
	}
	c.names = sets.SortedKeys(names)
	return c, nil
}

// read reads the chosen groups, in order, with any further look-ups. A group given by name
// must exist and be one that kplan can work with; others that do not are named in the warnings.
func (c chosen) read(ctx context.Context, also snapshot.Lookups) ([]*snapshot.Group, error) {
	also.Groups = sets.Of(c.names...)
	if err := c.fill(ctx, also); err != nil {
		return nil, err
	}
	var groups []*snapshot.Group
	var vanished, foreign []string
	for _, name := range c.names {
		switch live := c.snapshot().Groups[name]; {
		case live.Err != nil && c.literal[name]:
			return nil, fmt.Errorf("cannot read the group %q: %w", name, live.Err)
		case live.Err != nil, live.State != snapshot.Missing && live.Type.Managed():
			groups = append(groups, live)
		case !c.literal[name] && live.State == snapshot.Missing:
			vanished = append(vanished, name)
		case !c.literal[name]:
			foreign = append(foreign, name)
		case live.State == snapshot.Missing:
			all, _ := c.allGroups(ctx) // Without the list there is only no suggestion.
			return nil, fmt.Errorf("the cluster has no group %q.%s", name, words.DidYouMean(name, all))
		default:
			return nil, fmt.Errorf("%q is a %q group, which has no offsets", name, live.Type)
		}
	}
	c.leaveOut(vanished, "was deleted just now")
	c.leaveOut(foreign, "has no offsets, such as Connect's workers,")
	return groups, nil
}

// allReadable returns an error for the first group that could not be read.
func allReadable(groups []*snapshot.Group) error {
	for _, live := range groups {
		if live.Err != nil {
			return fmt.Errorf("cannot read the group %q: %w", live.Name, live.Err)
		}
	}
	return nil
}

// share is the topics with which a group takes part in a command. None means all.
type share struct {
	group  string
	topics []string
}

// onTopics gives a group that only a glob has chosen those of the topics on which it has commits, and
// leaves it out if there are none. A group given by name gets them all.
func (c chosen) onTopics(groups []*snapshot.Group, topics []string) (shares []share) {
	var without, narrowed []string
	for _, g := range groups {
		own := lists.Filter(topics, func(topic string) bool { return len(g.Commits[topic]) > 0 || c.literal[g.Name] })
		switch {
		case len(own) == 0 && len(topics) > 0:
			without = append(without, g.Name)
			continue
		case len(own) < len(topics):
			narrowed = append(narrowed, g.Name)
		}
		shares = append(shares, share{g.Name, own})
	}
	c.leaveOut(without, "has no commit on "+words.Some(topics))
	if len(narrowed) > 0 {
		c.warnings = append(c.warnings, diag.Warningf(diag.Pos{}, "A topic is left out",
			"A group that is not given by name takes part only on the topics where it has commits, and these lack some: %s.", words.Some(narrowed)))
	}
	return shares
}
