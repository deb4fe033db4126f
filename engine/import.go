package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kplan/hcl"
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/internal/work"
	"kplan/plan"
)

// Imported is the HCL for some live groups.
type Imported struct {
	// Files holds the cluster's file first, if one is needed, and then one for each group.
	Files    []File
	Groups   int
	Warnings diag.Diagnostics
}

// Import describes live groups in HCL, for the folder dir. It leaves out those that the folder
// declares already, and adds the cluster block if the folder has none.
func Import(ctx context.Context, ws Workspace, patterns []addrs.Pattern, dir string) (*Imported, error) {
	existing, err := configIn(ws.Folder, dir)
	if err != nil {
		return nil, err
	}
	c, err := choose(ctx, ws, patterns, wholeList)
	if err != nil {
		return nil, err
	}
	out := &Imported{Warnings: slices.Clone(ws.Folder.Warnings)}
	warn := func(summary, detail string, args ...any) {
		out.Warnings = append(out.Warnings, diag.Warningf(diag.Pos{}, summary, detail, args...))
	}
	declared := sets.Of(namesByCluster(existing.Groups)[c.cluster]...)
	skipped, rest := lists.Split(c.names, func(name string) bool { return declared[name] })
	c.names = rest
	if len(skipped) > 0 {
		warn("Already declared", "The folder has %s already: %s.", words.Count(len(skipped), "group"), words.Some(skipped))
	}
	groups, err := c.read(ctx, snapshot.Lookups{Configs: sets.Of(c.names...)})
	if err = cmp.Or(err, allReadable(groups)); err != nil {
		return nil, err
	}
	if groups, err = awaitRebalances(ctx, c, groups); err != nil {
		return nil, err
	}
	out.Warnings = append(out.Warnings, c.warnings...)

	snapshot := c.snapshot()
	var names fileNames
	if _, ok := existing.Clusters[c.cluster]; !ok {
		out.Files = append(out.Files, File{names.next(strings.TrimSuffix("cluster-"+string(c.cluster), "-"), ".hcl"), clusterFile(ws.Folder, c.cluster, snapshot.ClusterID, dir, existing)})
		block := ws.Folder.clusterSettings(c.cluster)
		if block.TLS != nil || block.SASL != nil {
			warn("Credentials are not copied", "Add the tls and sasl blocks to the new cluster block yourself.")
		}
		if block.Proxy != "" || len(block.RewriteAddresses) > 0 {
			warn("The route is not copied", "Add proxy and rewrite_addresses to the new cluster block if everyone needs them, or keep passing the flags.")
		}
	}
	var unread, rebalancing, unsubscribed []string
	var whyUnread error
	for _, live := range groups {
		g := plan.Describe(c.id(live.Name), live)
		if live.Opaque() {
			rebalancing = append(rebalancing, live.Name)
		} else if len(g.Subscriptions) == 0 {
			unsubscribed = append(unsubscribed, live.Name)
		}
		switch config := snapshot.Configs[live.Name]; {
		case errors.Is(config.Err, kafka.ErrNoGroupConfigs):
		case config.Err != nil:
			unread, whyUnread = append(unread, live.Name), config.Err
		case len(config.Values) > 0:
			g.Config = config.Values
		}
		out.Files = append(out.Files, File{names.next(g.Address(), ".hcl"), hcl.WriteGroup(g)})
	}
	if len(unread) > 0 {
		warn("Configs not imported", "The configs of %s could not be read, so the files do not manage them (%v).", words.Some(unread), whyUnread)
	}
	if len(rebalancing) > 0 {
		warn("The group is rebalancing", "The coordinator hides the members' subscriptions and assignor meanwhile, so only topics with commits are written for %s. "+
			"Import again once it is stable.", words.Some(rebalancing))
	}
	if len(unsubscribed) > 0 {
		warn("No subscriptions found", "Neither members nor commits show a topic for %s. Add the subscription blocks yourself.", words.Some(unsubscribed))
	}
	out.Groups = len(groups)
	return out, nil
}

// rebalancePatience outlasts the delay, 3 s by default, with which a broker starts a group's first rebalance.
const rebalancePatience = 8 * time.Second

// awaitRebalances reads the groups again until none hides its subscriptions, or patience runs out.
func awaitRebalances(ctx context.Context, c chosen, groups []*snapshot.Group) ([]*snapshot.Group, error) {
	for range work.Tries(ctx, rebalancePatience) {
		var opaque sets.Set[string]
		for _, live := range groups {
			if live.Opaque() {
				opaque.Add(live.Name)
			}
		}
		if len(opaque) == 0 {
			break
		}
		if err := c.fill(ctx, snapshot.Lookups{Groups: opaque}); err != nil {
			return nil, err
		}
		groups = lists.Map(groups, func(live *snapshot.Group) *snapshot.Group { return c.snapshot().Groups[live.Name] })
	}
	return groups, cmp.Or(context.Cause(ctx), allReadable(groups))
}

// configIn loads the folder that the imported files are for, which need not exist yet.
func configIn(f *Folder, dir string) (*desired.Config, error) {
	if _, err := os.Stat(cmp.Or(dir, ".")); errors.Is(err, os.ErrNotExist) {
		return &desired.Config{}, nil
	}
	options := f.settings.Files
	if filepath.Clean(dir) != filepath.Clean(options.Dir) {
		options.Dir, options.Vars = dir, nil
	}
	config, diags := hcl.Load(options)
	return config, diags.Err()
}

func clusterFile(f *Folder, cluster addrs.ClusterName, id, dir string, existing *desired.Config) []byte {
	c := f.clusterSettings(cluster)
	c.ID, c.PropertiesFile = id, seenFrom(dir, c.PropertiesFile)
	text := hcl.WriteCluster(c)
	_, hasOwn := existing.States[cluster]
	_, hasShared := existing.States[addrs.DefaultCluster]
	if where, err := f.stateOf(cluster); err == nil && where.Topic+where.File != "" && !hasOwn && !hasShared {
		where.File = seenFrom(dir, where.File)
		text = append(append(text, '\n'), hcl.WriteState(cluster, where)...)
	}
	return text
}

// seenFrom rewrites a relative path so that it means the same file from dir.
func seenFrom(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	base, baseErr := filepath.Abs(dir)
	target, targetErr := filepath.Abs(path)
	relative, err := filepath.Rel(base, target)
	if errors.Join(baseErr, targetErr, err) != nil {
		return target
	}
	return filepath.ToSlash(relative)
}
