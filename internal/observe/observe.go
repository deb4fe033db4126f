// Package observe does every batched read of a cluster. Fill adds a set of look-ups to a snapshot,
// overlapping all that do not depend on each other, and Settle repeats that for as long as the
// planner asks for more.
//
// A request covers all the partitions, or some hundreds of the groups, that one broker has.
package observe

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/plan"
)

// Observer reads several clusters.
type Observer struct {
	// Client returns the connection to a cluster.
	Client func(addrs.ClusterName) (*kafka.Client, error)
	// Stable reads commits with require_stable, so that an open transaction shows.
	Stable bool
	// BeforeGroups, if set, is waited for before groups or their configs are read.
	BeforeGroups func()
}

// Step is a pure computation that returns the look-ups it lacks, or none when it is done.
type Step func() snapshot.Needs

// maxRounds is far more than any chain of look-ups is long.
const maxRounds = 12

// Settle fills the world with the first look-ups, and then with whatever the step still needs.
func (o Observer) Settle(ctx context.Context, w *plan.World, first snapshot.Needs, step Step) error {
	needs := first
	for range maxRounds {
		if err := o.Fill(ctx, w, needs); err != nil {
			return err
		}
		if needs = step(); len(needs) == 0 {
			return nil
		}
	}
	return errors.New("the cluster's replies keep leaving out something that was asked for")
}

// Fill adds the look-ups to the world's snapshots. It fails only if a cluster cannot be reached;
// the failure of one look-up is left in the snapshot.
func (o Observer) Fill(ctx context.Context, w *plan.World, needs snapshot.Needs) error {
	if w.Snapshots == nil {
		w.Snapshots = map[addrs.ClusterName]*snapshot.Cluster{}
	}
	var all errgroup.Group
	for cluster, lookups := range needs {
		if w.Snapshots[cluster] == nil {
			w.Snapshots[cluster] = snapshot.NewCluster()
		}
		snapshot := w.Snapshots[cluster]
		all.Go(func() error {
			client, err := o.Client(cluster)
			if err == nil {
				err = o.fill(ctx, client, snapshot, lookups)
			}
			return cluster.Blame(err)
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// fill runs each kind of look-up in a goroutine of its own, which alone writes that field.
func (o Observer) fill(ctx context.Context, c *kafka.Client, s *snapshot.Cluster, l *snapshot.Lookups) error {
	var tasks errgroup.Group
	run := func(wanted bool, task func() error) {
		if wanted {
			tasks.Go(task)
		}
	}
	expectTopics(c, s, l.Topics)
	if len(l.Groups) == 1 {
		c.PrepareScan(ctx) // A look at one group usually goes on to its records.
	}
	run(len(l.Topics)+len(l.Seeks) > 0, func() error { return readTopics(ctx, c, s, l) })
	// The cluster's id comes with topics and with the list of groups, and must otherwise be asked for.
	run(len(l.Topics) == 0 && !l.AllGroups, func() error {
		_, brokers, err := c.Cluster(ctx)
		if len(l.Groups) == 1 && s.ClusterID == "" {
			c.PrepareReads(ctx, brokers) // Its commits will name the topics to read next.
		}
		return err
	})
	run(l.AllGroups, func() error { return listGroups(ctx, c, s, l.SomeWillDo) })
	run(l.AllTopics, func() (err error) {
		s.AllTopics, err = listTopics(ctx, c)
		return err
	})
	run(len(l.Records) > 0, func() error {
		maps.Copy(s.Records, FirstRecords(ctx, c, slices.Collect(maps.Keys(l.Records))))
		return nil
	})
	run(len(l.Unread) > 0, func() error {
		maps.Copy(s.Unread, oldestUnread(ctx, c, l.Unread))
		return nil
	})
	run(len(l.ConfigChecks) > 0, func() error {
		maps.Copy(s.ConfigChecks, c.AlterGroupConfigs(ctx, l.ConfigChecks, true))
		return nil
	})
	if o.BeforeGroups != nil {
		o.BeforeGroups()
	}
	run(len(l.Groups) > 0, func() error {
		groups, err := Groups(ctx, c, slices.Collect(maps.Keys(l.Groups)), o.Stable)
		maps.Copy(s.Groups, groups)
		return err
	})
	run(len(l.Configs) > 0, func() error {
		maps.Copy(s.Configs, Configs(ctx, c, sets.SortedKeys(l.Configs)))
		return nil
	})
	if err := tasks.Wait(); err != nil {
		return err
	}
	if len(l.Groups) > 0 {
		catchUpEnds(ctx, c, s)
	}
	id, _, err := c.Cluster(ctx)
	s.ClusterID = id
	return err
}
