package state

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/sets"
	"kplan/internal/work"
	"kplan/plan"
)

// LockOptions adjusts Run.Lock.
type LockOptions struct {
	// Timeout is how long to wait for other runs.
	Timeout time.Duration
	// Waiting is told each time that the run in the way changes.
	Waiting func(Holder)
}

// Holder is a run that has a claim on a group.
type Holder struct {
	Run         addrs.RunID
	User, Group string
}

func (h Holder) String() string {
	return fmt.Sprintf("run %s (%s) holds the lock on the group %q", h.Run, h.User, h.Group)
}

// Lock takes the groups' locks, creating the ledger if need be, and returns their facts as they
// are under the lock. Finish releases them, and must be called also if Lock fails.
//
// A run writes its claims and then reads to the end, so of two runs at least one sees the other.
// It holds the lock once it has seen its own claims and no other on its groups.
func (r *Run) Lock(ctx context.Context, groups []string, o LockOptions) (*plan.Facts, error) {
	l := r.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.create(ctx); err != nil {
		return nil, l.explain("create", err)
	}
	wanted := sets.Of(groups...)
	var reported Holder
	for deadline := time.Now().Add(o.Timeout); ; {
		rivals, err := r.contend(ctx, groups, wanted)
		if err != nil {
			return nil, l.explain("write", err)
		}
		if len(rivals) == 0 && r.holds() {
			facts, err := l.fold(ctx, groups)
			return facts, l.explain("read", err)
		}
		pause := time.Millisecond
		if len(rivals) > 0 {
			holder := rivals[0].holder
			if time.Now().After(deadline) {
				return nil, fmt.Errorf("%s. Wait for it to end, or raise -lock-timeout; the lock of a killed run is taken over after %s", holder, l.timing.dead)
			}
			if holder.Run != reported.Run && o.Waiting != nil {
				o.Waiting(holder)
			}
			reported, pause = holder, l.timing.renew/60+rand.N(l.timing.renew/30)
		} else if time.Now().After(deadline.Add(l.timing.dead)) {
			return nil, l.explain("write", ErrLeaseLost)
		}
		if !work.Sleep(ctx, pause) {
			return nil, context.Cause(ctx)
		}
	}
}

// rival is another run's claim on one of the groups.
type rival struct {
	*claim
	holder Holder
}

// contend takes one turn of the protocol, and returns the claims that are still in the way.
func (r *Run) contend(ctx context.Context, groups []string, wanted sets.Set[string]) ([]rival, error) {
	l := r.ledger
	rivals, err := r.rivals(wanted)
	if err != nil {
		return nil, err
	}
	if r.lease == nil && len(rivals) == 0 {
		r.attempts++
		var offsets Offsets
		r.lease, offsets, err = l.startLease(ctx, fmt.Sprintf("%s.%d", r.info.ID, r.attempts),
			claimValue{current, r.info.ID, r.info.User, groups}, encode(detailShard, key(kindMark), current))
		if err != nil {
			return nil, err
		}
		r.detail = offsets[detailShard]
	}
	readAt := time.Now()
	if err := l.refresh(ctx, groups); err != nil {
		return nil, err
	}
	if rivals, err = r.rivals(wanted); err != nil {
		return nil, err
	}

	var withdrawn []Record
	rivals = slices.DeleteFunc(rivals, func(c rival) bool {
		dead := readAt.Sub(c.watched) >= l.timing.dead
		if dead {
			withdrawn = append(withdrawn, c.tombstone())
			delete(l.claims, c.slot())
		}
		return dead
	})
	// Of runs that claim at once, the lowest nonce waits and the others make way.
	if r.lease != nil && (r.lease.err() != nil || len(rivals) > 0 && rivals[0].nonce < r.lease.nonce) {
		withdrawn, r.lease = append(withdrawn, r.lease.end()...), nil
	}
	if len(withdrawn) > 0 {
		_, err = l.log.Append(ctx, withdrawn)
	}
	return rivals, err
}

// rivals returns the other runs' claims on the groups, lowest nonce first.
func (r *Run) rivals(wanted sets.Set[string]) (rivals []rival, err error) {
	for _, c := range r.ledger.claims {
		v, err := c.decode()
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(v.Groups, func(group string) bool { return wanted[group] }); i >= 0 && v.Run != r.info.ID {
			rivals = append(rivals, rival{c, Holder{v.Run, v.User, v.Groups[i]}})
		}
	}
	slices.SortFunc(rivals, func(a, b rival) int { return strings.Compare(a.nonce, b.nonce) })
	return rivals, nil
}

// holds reports whether the lease is live and the last read reached all of its claims. A new
// leader can briefly report an end of the log that lies before them.
func (r *Run) holds() bool {
	return r.lease != nil && r.lease.err() == nil &&
		!slices.ContainsFunc(r.lease.claims, func(own Record) bool { return r.ledger.claims[own.slot()] == nil })
}
