package engine

import (
	"cmp"
	"context"
	"errors"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
)

// DeleteOptions is one deletion from the command line.
type DeleteOptions struct {
	// Groups holds names and globs.
	Groups []addrs.Pattern
	// Topics, if there are any, are those whose commits go; the groups then stay.
	Topics []string
}

// Delete plans and carries out the deletion of groups, or of their commits on some topics. A group
// that only a glob has chosen takes part only with the topics on which it has commits. Errors are as
// for Apply.
func Delete(ctx context.Context, ws Workspace, d DeleteOptions, o ApplyOptions) (*Result, error) {
	if len(d.Groups) == 0 {
		return nil, errors.New("name the groups to delete with -group")
	}
	c, err := choose(ctx, ws, d.Groups, wholeList)
	if err != nil {
		return nil, err
	}
	live, err := c.read(ctx, snapshot.Lookups{})
	if err = cmp.Or(err, allReadable(live)); err != nil {
		return nil, err
	}
	var groups []*desired.Group
	deletions := map[addrs.GroupID][]string{}
	for _, share := range c.onTopics(live, d.Topics) {
		g := ws.Folder.adHoc(c.id(share.group))
		deletions[g.GroupID] = share.topics
		groups = append(groups, g)
	}
	if len(groups) == 0 {
		return nil, append(c.warnings, diag.Errorf(diag.Pos{}, "Nothing to delete", "Every group that matches is left out."))
	}
	req, err := adHocRequest(ws.Folder, "delete", groups, o.PlanOptions)
	if err != nil {
		return nil, err
	}
	req.in.Delete, req.world, req.findings = deletions, c.world, append(req.findings, c.warnings...)
	return planAndRun(ctx, ws, req, o)
}
