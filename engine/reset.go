package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"kplan/hcl"
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/plan"
)

// ResetOptions is one reset from the command line.
type ResetOptions struct {
	// Groups holds names and globs. With none, every group is meant.
	Groups    []addrs.Pattern
	Reset     desired.Reset
	Isolation Isolation
	// Save is a file for the record of the run.
	Save string
}

// Reset plans and carries out one reset without files. Errors are as for Apply.
func Reset(ctx context.Context, ws Workspace, r ResetOptions, o ApplyOptions) (*Result, error) {
	c, err := choose(ctx, ws, r.Groups, wholeList)
	if err != nil {
		return nil, err
	}
	groups, err := resetGroups(ctx, ws.Folder, c, ws.Folder.aimed(r.Reset, c.cluster))
	if err != nil {
		return nil, err
	}
	req, err := adHocRequest(ws.Folder, "reset", lists.Map(groups, r.Isolation.over), o.PlanOptions)
	if err != nil {
		return nil, err
	}
	req.world, req.findings, req.idempotent = c.world, append(req.findings, c.warnings...), r.Reset.Name != ""
	if r.Save == "" {
		return planAndRun(ctx, ws, req, o)
	}

	// The file is claimed first, so that a name that is taken stops the run before it starts.
	file, err := createNew(r.Save)
	if err != nil {
		return nil, err
	}
	result, err := planAndRun(ctx, ws, req, o)
	if err != nil || result.Report.Run == "" || !result.Report.Outcome().Changed() {
		return result, errors.Join(err, file.Close(), os.Remove(r.Save))
	}
	if err := writeAndClose(file, recordOf(result.Report, groups)); err != nil {
		result.Report.Notes = append(result.Report.Notes, fmt.Sprintf("The record could not be saved: %v.", err))
	}
	return result, nil
}

// resetGroups gives each chosen group its reset. A group that only a glob or -all-groups has chosen
// takes part only with the topics on which it has commits.
func resetGroups(ctx context.Context, f *Folder, c chosen, r desired.Reset) ([]*desired.Group, error) {
	var groups []*desired.Group
	add := func(name string, topics []string) {
		g := f.adHoc(c.id(name))
		g.Resets = []desired.Reset{r}
		g.Resets[0].Topics = topics
		groups = append(groups, g)
	}
	for _, name := range sets.SortedKeys(c.literal) {
		add(name, r.Topics)
	}
	c.names = slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return c.literal[name] })
	if len(c.names) == 0 && len(groups) > 0 {
		return groups, nil
	}
	live, err := c.read(ctx, snapshot.Lookups{Topics: sets.Of(r.Topics...)})
	if err = cmp.Or(err, allReadable(live)); err != nil {
		return nil, err
	}
	live = c.without(live, "has no commit", func(g *snapshot.Group) bool { return len(g.Commits) == 0 })
	live = c.without(live, "has no row in the file", func(g *snapshot.Group) bool { return r.To.Kind == target.FromFile && len(r.To.RowsFor(g.Name)) == 0 })
	live = c.without(live, "is the source of -same-as", func(g *snapshot.Group) bool { return r.To.Kind == target.SameAs && r.To.Source == c.id(g.Name) })
	for _, share := range c.onTopics(live, r.Topics) {
		add(share.group, share.topics)
	}
	if len(groups) == 0 {
		return nil, errors.New("none of the chosen groups has a commit that the reset covers")
	}
	return groups, nil
}

// recordOf writes the resets that ran as HCL that never runs.
func recordOf(report *plan.Report, groups []*desired.Group) (text []byte) {
	resets := map[addrs.GroupID]desired.Reset{}
	for _, g := range groups {
		resets[g.GroupID] = g.Resets[0]
	}
	for _, a := range report.Groups {
		if !a.Outcome.Changed() {
			continue
		}
		r := resets[a.GroupID]
		r.Name, r.Applied = cmp.Or(r.Name, string(report.Run)), report.Run
		if len(text) > 0 {
			text = append(text, '\n')
		}
		text = append(text, hcl.WriteGroup(&desired.Group{GroupID: a.GroupID, Resets: []desired.Reset{r}})...)
	}
	return text
}
