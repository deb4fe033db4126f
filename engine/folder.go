package engine

import (
	"cmp"
	"fmt"
	"maps"

	"kplan/hcl"
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/words"
)

// Settings is what every online command takes from its flags. It wins over the files.
type Settings struct {
	Files hcl.Options
	// Cluster chooses the cluster that the other fields apply to, and that a command works on.
	Cluster          addrs.ClusterName
	BootstrapServers []string
	CommandConfig    string
	// RewriteAddresses is laid over the block's own.
	RewriteAddresses map[string]string
	Proxy            desired.Secret
	// Fallback holds the address and the properties file from the environment. It counts only in a
	// folder without a cluster block.
	Fallback desired.Cluster
	State    desired.State
	Notify   endpoint.Options
}

// withFallback fills in what the flags leave open. An address in the file that -command-config names
// counts as the flag's.
func (s Settings) withFallback() Settings {
	if len(s.BootstrapServers) == 0 {
		if _, err := endpoint.Brokers(desired.Cluster{PropertiesFile: s.CommandConfig}); err != nil {
			s.BootstrapServers = s.Fallback.BootstrapServers
		}
	}
	s.CommandConfig = cmp.Or(s.CommandConfig, s.Fallback.PropertiesFile)
	return s
}

// Scope is how much of the folder a command reads.
type Scope int

const (
	// ClustersOnly leaves the groups unread, so that a mistake in one does not get in the way.
	ClustersOnly Scope = iota
	// Everything reads the whole configuration.
	Everything
	// SoundGroups is Everything, but goes on without the groups whose own blocks have errors.
	SoundGroups
	// Offline is Everything for a command that reaches no cluster, so the inputs of a login may be missing.
	Offline
)

// Folder is a folder's configuration with the flags laid over it. It never changes once loaded.
type Folder struct {
	settings Settings
	config   *desired.Config
	// Warnings are the findings in the files that do not stop a command.
	Warnings diag.Diagnostics
	// faults are the errors in the groups that SoundGroups has left out.
	faults diag.Diagnostics
	// home is the cluster that the flags apply to, and that an address without a label means.
	home addrs.ClusterName
}

// LoadFolder reads the files.
func LoadFolder(s Settings, scope Scope) (*Folder, error) {
	s.Files.Offline = scope == Offline
	load := hcl.Load
	if scope == ClustersOnly {
		load = hcl.LoadClusters
	}
	config, diags := load(s.Files)
	if diags.HasErrors() && (scope != SoundGroups || len(config.Broken) == 0) {
		return nil, diags
	}
	f := &Folder{settings: s, config: config, home: s.Cluster}
	f.faults, f.Warnings = diags.Split()
	labels := sets.SortedKeys(config.Clusters)
	if len(labels) == 0 {
		f.settings = s.withFallback()
	}
	if _, declared := config.Clusters[s.Cluster]; !declared && s.Cluster != addrs.DefaultCluster {
		return nil, fmt.Errorf("-cluster %q matches no cluster block in the folder.%s", s.Cluster, words.DidYouMean(s.Cluster, labels))
	}
	if s.Cluster == addrs.DefaultCluster && len(labels) == 1 && len(s.BootstrapServers) == 0 {
		f.home = labels[0]
	}
	return f, nil
}

// clusterSettings returns a cluster's block with the flags laid over it.
func (f *Folder) clusterSettings(name addrs.ClusterName) desired.Cluster {
	c := f.config.Clusters[name]
	c.Name = name
	if name != f.home {
		return c
	}
	if len(f.settings.BootstrapServers) > 0 {
		c.BootstrapServers = f.settings.BootstrapServers
	}
	if f.settings.CommandConfig != "" {
		c.PropertiesFile, c.TLS, c.SASL = f.settings.CommandConfig, nil, nil
	}
	if len(f.settings.RewriteAddresses) > 0 {
		rewrites := map[string]string{}
		maps.Copy(rewrites, c.RewriteAddresses)
		maps.Copy(rewrites, f.settings.RewriteAddresses)
		c.RewriteAddresses = rewrites
	}
	c.Proxy = cmp.Or(f.settings.Proxy, c.Proxy)
	return c
}

// addressedByFlags reports whether the flags may supply a cluster's address.
func (f *Folder) addressedByFlags() bool {
	return len(f.settings.BootstrapServers) > 0 || f.settings.CommandConfig != ""
}

// stateOf says where a cluster's ledger lives.
func (f *Folder) stateOf(name addrs.ClusterName) (desired.State, error) {
	flags, shared := f.settings.State, f.config.States[addrs.DefaultCluster]
	own, hasOwn := f.config.States[name]
	switch {
	case flags.Topic != "" && f.settings.Cluster == addrs.DefaultCluster, name == f.home && flags != (desired.State{}):
		return flags, nil
	case hasOwn:
		return own, nil
	case shared.File != "" && len(f.config.Clusters) > 1:
		return shared, fmt.Errorf("a ledger file serves one cluster; add a block like state %q { file = \"...\" }", name)
	}
	return shared, nil
}

// ledgerClusters lists the clusters whose ledgers may hold a run: the chosen one or, if none was
// chosen, all in the folder. The one that the flags apply to comes first.
func (f *Folder) ledgerClusters() []addrs.ClusterName {
	clusters := sets.SortedKeys(f.config.Clusters)
	switch _, declared := f.config.Clusters[f.home]; {
	case f.settings.Cluster != addrs.DefaultCluster:
		return []addrs.ClusterName{f.home}
	case !declared && (len(clusters) == 0 || f.addressedByFlags()):
		return append([]addrs.ClusterName{f.home}, clusters...)
	}
	return clusters
}

// declared returns the files' groups; with -cluster, only that cluster's.
func (f *Folder) declared() []*desired.Group {
	return lists.Filter(f.config.Groups, func(g *desired.Group) bool {
		return f.settings.Cluster == addrs.DefaultCluster || g.Cluster == f.settings.Cluster
	})
}

// among returns the declared names that the patterns mean. Each pattern must mean some.
func among(declared []string, patterns []addrs.Pattern) (sets.Set[string], error) {
	wanted, unmatched := addrs.SelectAll(patterns, declared)
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("%q matches no group in the files.%s", unmatched[0], words.DidYouMean(unmatched[0], declared))
	}
	return wanted, nil
}

func namesByCluster(groups []*desired.Group) map[addrs.ClusterName][]string {
	names := map[addrs.ClusterName][]string{}
	for _, g := range groups {
		names[g.Cluster] = append(names[g.Cluster], g.Name)
	}
	return names
}

// whole returns the files' errors if the group is among those that have one, as its limits are then unknown.
func (f *Folder) whole(id addrs.GroupID) error {
	if f.config.Broken[id] {
		return f.faults
	}
	return nil
}

// adHoc returns a group as reset, undo and peek see it: nothing is declared, but the files' limits,
// when_running and client settings hold if they name the group.
func (f *Folder) adHoc(id addrs.GroupID) *desired.Group {
	g := &desired.Group{GroupID: id}
	if declared := f.config.Group(id); declared != nil {
		g.Limits, g.WhenRunning = declared.Limits, declared.WhenRunning
		if c := declared.Client; c != nil {
			g.Client = &desired.Client{ReadCommitted: c.ReadCommitted, AutoReset: c.AutoReset}
		}
	}
	return g
}
