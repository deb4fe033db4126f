package engine

import (
	"fmt"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/clientconf"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/lists"
)

// Render returns the application's settings for the declared groups that match, or for all. It
// touches no network, and needs no credentials.
func Render(f *Folder, patterns []addrs.Pattern, format clientconf.Format) ([]File, diag.Diagnostics, error) {
	groups := slices.DeleteFunc(f.declared(), func(g *desired.Group) bool { return g.Delete })
	addresses := lists.Map(groups, (*desired.Group).Address)
	wanted, err := among(addresses, patterns)
	if err != nil {
		return nil, nil, err
	}
	var files []File
	var names fileNames
	diags := slices.Clone(f.Warnings)
	clusters := map[addrs.ClusterName]desired.Public{}
	for i, g := range groups {
		// Every group takes its name, so that a file's name does not depend on which are chosen.
		name := names.next(addresses[i], format.Extension())
		if wanted != nil && !wanted[addresses[i]] {
			continue
		}
		cluster, known := clusters[g.Cluster]
		if !known {
			cluster, err = endpoint.Describe(f.clusterSettings(g.Cluster))
			if err != nil {
				return nil, nil, err
			}
			clusters[g.Cluster] = cluster
		}
		text, found := clientconf.Render(g, cluster, format)
		files, diags = append(files, File{name, text}), append(diags, found...)
	}
	if len(files) == 0 {
		return nil, nil, fmt.Errorf("the folder declares no group to render")
	}
	return files, diags, diags.Err()
}
