package engine

import (
	"context"
	"errors"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

// Check compares the files with the clusters. A live group that matches one of the unmanaged
// patterns and is in no file is a finding too.
func Check(ctx context.Context, ws Workspace, o PlanOptions, unmanaged []addrs.Pattern) (*plan.Checked, error) {
	req, err := fileRequest(ws.Folder, o)
	if err != nil {
		return nil, err
	}
	c := &plan.Checked{Groups: len(req.in.Groups)}
	if c.Groups == 0 && !req.findings.HasErrors() {
		req.findings = append(req.findings, diag.Errorf(diag.Pos{}, "No groups to check",
			"The folder declares no group, or the flags leave none. Files in a subfolder count only through a module block; see also -chdir."))
	}
	o.Spans = false
	p, err := compute(ctx, ws, &req, o, toShow)
	if failed, ok := errors.AsType[*PlanError](err); ok {
		p, c.Errors = failed.Plan, failed.Errors
	} else if err != nil {
		return nil, err
	}
	c.Clusters, c.Unverified = p.Reached, p.Unverified
	c.Findings, c.Warnings = lists.Split(p.Warnings, func(d diag.Diagnostic) bool { return d.Drift })
	for _, g := range p.Changed() {
		c.Findings = append(c.Findings, drift(g.GroupID, "Changes are pending", "Not applied yet: "+words.Some(g.Causes())+". See `kplan plan`."))
	}
	if len(unmanaged) == 0 {
		return c, nil
	}
	declared := namesByCluster(ws.Folder.declared())
	if len(declared) == 0 {
		declared[ws.Folder.home] = nil
	}
	for _, cluster := range sets.SortedKeys(declared) {
		s := newSurvey(ws.Clusters, cluster)
		known := sets.Of(declared[cluster]...)
		strays, err := undeclared(ctx, s, unmanaged, func(name string) bool { return known[name] || ws.Folder.config.Broken[s.id(name)] })
		if err != nil {
			return nil, err
		}
		for _, live := range strays {
			c.Findings = append(c.Findings, drift(s.id(live.Name), "Unmanaged group", "No file declares it. Adopt it with `kplan import`, or remove it with `kplan delete`."))
		}
		c.Warnings = append(c.Warnings, s.warnings...)
	}
	return c, nil
}

func drift(group addrs.GroupID, summary, detail string) diag.Diagnostic {
	return diag.Diagnostic{Severity: diag.Warning, Summary: summary, Detail: detail, Address: group.Address(), Drift: true}
}

// undeclared reads the live groups that match a pattern and are not declared.
func undeclared(ctx context.Context, s *survey, patterns []addrs.Pattern, declared func(string) bool) ([]*snapshot.Group, error) {
	all, err := s.allGroups(ctx)
	if err != nil {
		return nil, err
	}
	matched, _ := addrs.SelectAll(patterns, all)
	return chosen{survey: s, names: slices.DeleteFunc(sets.SortedKeys(matched), declared)}.read(ctx, snapshot.Lookups{})
}
