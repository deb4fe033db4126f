package engine

import (
	"cmp"
	"context"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/lists"
	"kplan/internal/peek"
	"kplan/internal/registry"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/plan"
)

// PeekOptions says where to read, and what.
type PeekOptions struct {
	// Group may be empty if the reset's target needs none.
	Group string
	// Reset points at the first records. Without a target it points at the group's commits.
	Reset     desired.Reset
	Isolation Isolation
	// Registry is the URLs of a schema registry, in place of those in the properties file.
	Registry desired.Secret
	// Query gets its isolation level and its decoder from the other options and the files.
	Query peek.Query
}

// Peek reads or searches records. It does not join the group. When it is interrupted, each partition
// that it had not finished holds the records so far and the error.
func Peek(ctx context.Context, ws Workspace, o PeekOptions) ([]peek.Partition, error) {
	cluster, names, err := ws.Folder.locate(addrs.Pattern(o.Group))
	if err != nil {
		return nil, err
	}
	id := addrs.GroupID{Cluster: cluster, Name: string(names[0])}
	if err := ws.Folder.whole(id); err != nil {
		return nil, err
	}
	o.Query.Decoder, err = newDecoder(ws.Folder.clusterSettings(cluster), o.Registry)
	if err != nil {
		return nil, err
	}
	client, err := ws.Clusters.Client(cluster)
	if err != nil {
		return nil, err
	}
	want := o.Isolation.over(ws.Folder.adHoc(id))
	want.Resets = []desired.Reset{ws.Folder.aimed(o.Reset, cluster)}
	partitions, err := resolve(ctx, ws, want)
	if err != nil {
		return nil, err
	}
	o.Query.Committed = want.Client != nil && want.Client.ReadCommitted
	peek.Read(ctx, client, partitions, o.Query)
	return partitions, nil
}

// newDecoder returns nil if neither the flag nor the properties file names a registry. A fault in the
// settings of one that only the file names does not keep the records from being shown.
func newDecoder(cluster desired.Cluster, urls desired.Secret) (decoder *registry.Decoder, err error) {
	settings, err := endpoint.Registry(cluster)
	settings.URLs = cmp.Or(urls, settings.URLs)
	if settings.URLs == "" {
		return nil, nil
	}
	if err == nil {
		decoder, err = registry.New(settings)
	}
	if err != nil && urls == "" {
		return registry.Unusable(err), nil
	}
	return decoder, err
}

// resolve returns where the group's one reset points.
func resolve(ctx context.Context, ws Workspace, want *desired.Group) ([]peek.Partition, error) {
	w := plan.World{Now: time.Now()}
	var positions []addrs.Position
	var errs diag.Diagnostics
	first := snapshot.Needs{want.Cluster: {Topics: sets.Of(want.Resets[0].Topics...)}}
	if want.Name != "" {
		first[want.Cluster].Groups.Add(want.Name)
	}
	err := ws.Clusters.observer().Settle(ctx, &w, first, func() (needs snapshot.Needs) {
		positions, needs, errs = plan.Resolve(want, w)
		return needs
	})
	if err := cmp.Or(err, errs.Err()); err != nil {
		return nil, err
	}
	return lists.Map(positions, func(at addrs.Position) peek.Partition {
		return peek.Partition{Position: at, Log: w.Snapshots[want.Cluster].Topics[at.Topic].Log(at.Number)}
	}), nil
}
