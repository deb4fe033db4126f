package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/observe"
	"kplan/internal/sets"
	"kplan/plan"
	"kplan/state"
)

// Clusters holds the connections to a folder's clusters and ledgers, each made when it is first needed.
type Clusters struct {
	folder *Folder

	mu      sync.Mutex
	clients map[addrs.ClusterName]*kafka.Client
	ledgers map[addrs.ClusterName]*state.Ledger
}

func newClusters(f *Folder) *Clusters {
	return &Clusters{folder: f, clients: map[addrs.ClusterName]*kafka.Client{}, ledgers: map[addrs.ClusterName]*state.Ledger{}}
}

// Close ends every connection.
func (c *Clusters) Close() {
	for _, client := range c.clients {
		client.Close()
	}
}

// Client returns the connection to a cluster.
func (c *Clusters) Client(name addrs.ClusterName) (*kafka.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client := c.clients[name]; client != nil {
		return client, nil
	}
	switch _, declared := c.folder.config.Clusters[name]; {
	case declared:
	case name != addrs.DefaultCluster:
		return nil, fmt.Errorf("the folder has no block for the cluster %q", name)
	case len(c.folder.config.Clusters) > 1 && !c.folder.addressedByFlags():
		return nil, fmt.Errorf("the folder has the clusters %q and none without a label; choose one with -cluster, or with `cluster` in the group", sets.SortedKeys(c.folder.config.Clusters))
	}
	settings := c.folder.clusterSettings(name)
	ep, err := endpoint.New(settings, c.folder.settings.Notify)
	if err != nil {
		return nil, err
	}
	client, err := kafka.Open(ep, settings.ID)
	if err == nil {
		c.clients[name] = client
	}
	return client, err
}

// Ledger returns a cluster's ledger.
func (c *Clusters) Ledger(name addrs.ClusterName) (*state.Ledger, error) {
	client, err := c.Client(name)
	if err != nil {
		return nil, err
	}
	where, err := c.folder.stateOf(name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ledgers[name] == nil {
		log := state.Topic(client, cmp.Or(where.Topic, state.DefaultTopic))
		if where.File != "" {
			log = state.File(where.File)
		}
		c.ledgers[name] = state.Open(log, func(ctx context.Context) (string, error) {
			id, _, err := client.Cluster(ctx)
			return id, err
		})
	}
	return c.ledgers[name], nil
}

func (c *Clusters) observer() observe.Observer { return observe.Observer{Client: c.Client} }

// facts reads each cluster's ledger.
func (c *Clusters) facts(ctx context.Context, groups map[addrs.ClusterName][]string, prepare bool) (map[addrs.ClusterName]*plan.Facts, error) {
	all := map[addrs.ClusterName]*plan.Facts{}
	var mu sync.Mutex
	var reads errgroup.Group
	for cluster, names := range groups {
		reads.Go(func() error {
			ledger, err := c.Ledger(cluster)
			if err != nil {
				return err
			}
			if prepare {
				go ledger.Prepare(ctx, names)
			}
			facts, err := ledger.Facts(ctx, names)
			mu.Lock()
			defer mu.Unlock()
			all[cluster] = facts
			return cluster.Blame(err)
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return all, nil
}
