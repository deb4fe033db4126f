package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
	"kplan/state"
)

// freshFor is how long an observation made before the locks were held may stand in for one made after.
const freshFor = time.Second

// lockAndCheck takes the locks and returns the groups as they can now be carried out.
//
// The cluster is read at any time after the plan's facts were, at the latest while the locks are being
// taken. That is sound: a run that has changed a group since those facts shows in the new ones, which
// are read last, and makes the plan stale.
func (r *run) lockAndCheck(ctx context.Context) ([]*plan.Group, error) {
	w := r.Observed
	var observing errgroup.Group
	if time.Since(w.Now) > freshFor {
		w = plan.World{}
		observing.Go(func() error {
			defer func() { w.Now = time.Now() }()
			return r.observer.Fill(ctx, &w, r.plan.RecheckLookups())
		})
	}
	facts, lockErr := r.lock(ctx)
	if err := observing.Wait(); lockErr == nil && err != nil {
		return nil, err
	}
	if acl.IsDenied(lockErr) {
		// Name every missing ACL at once, not one for each try.
		return nil, append(diag.Diagnostics{diag.Errorf(diag.Pos{}, "Missing ACL", "%v.", lockErr)}, r.plan.CheckAccess(w)...)
	}
	if lockErr != nil {
		return nil, lockErr
	}
	var first snapshot.Needs
	if time.Since(w.Now) > freshFor {
		w, first = plan.World{}, r.plan.RecheckLookups()
	}
	w.Facts, w.Now = facts, time.Now()
	var groups []*plan.Group
	var refusals diag.Diagnostics
	err := r.observer.Settle(ctx, &w, first, func() (needs snapshot.Needs) {
		groups, needs, refusals = plan.Recheck(r.plan, w, r.AlwaysJoin)
		return needs
	})
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		for _, topic := range g.Topics() {
			if t := w.Snapshots[g.Cluster].Topics[topic]; t != nil {
				r.clusters[g.Cluster].topics[topic] = t.ID
			}
		}
	}
	return groups, refusals.Err()
}

// lock takes the clusters in order, so that two runs cannot each hold what the other waits for.
func (r *run) lock(ctx context.Context) (map[addrs.ClusterName]*plan.Facts, error) {
	names := map[addrs.ClusterName][]string{}
	for _, g := range r.plan.Groups {
		if locked := names[g.Cluster]; g.NeedsLock() {
			names[g.Cluster] = append(locked, g.Name)
		} else {
			names[g.Cluster] = locked
		}
	}
	facts := map[addrs.ClusterName]*plan.Facts{}
	for _, name := range sets.SortedKeys(names) {
		client, clientErr := r.access.Client(name)
		ledger, ledgerErr := r.access.Ledger(name)
		if err := errors.Join(clientErr, ledgerErr); err != nil {
			return nil, err
		}
		c := &cluster{
			name: name, run: r.Info.ID, client: client, ledger: ledger.Begin(r.Info),
			topics: map[string]addrs.TopicID{}, unrecorded: map[string]plan.Result{},
		}
		r.clusters[name] = c
		var err error
		if facts[name], err = c.ledger.Lock(ctx, names[name], r.lockOptions(name)); err != nil {
			return nil, name.Blame(err)
		}
	}
	return facts, nil
}

// AwaitLock returns once the runs that hold any of the groups' locks have ended or are known to be dead.
func AwaitLock(ctx context.Context, ledger *state.Ledger, cluster addrs.ClusterName, groups []string, o Options) error {
	run := ledger.Begin(o.Info)
	_, err := run.Lock(ctx, groups, o.lockOptions(cluster))
	ctx, cancel := work.Cleanup(ctx)
	defer cancel()
	return cmp.Or(err, run.Finish(ctx, nil, plan.Ending{}))
}

func (o Options) lockOptions(cluster addrs.ClusterName) state.LockOptions {
	return state.LockOptions{Timeout: o.LockTimeout, Waiting: func(h state.Holder) {
		o.Progress.say(addrs.GroupID{Cluster: cluster, Name: h.Group}.Address(), fmt.Sprintf("waiting for the lock, held by run %s (%s)", h.Run, h.User))
	}}
}
