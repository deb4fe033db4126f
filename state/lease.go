package state

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"kplan/internal/lists"
	"kplan/internal/sets"
)

// timing holds the lease's intervals. A holder gives up well before anyone takes it for dead, and
// each run measures only on its own clock.
type timing struct {
	renew, giveUp, dead time.Duration
}

var defaultTiming = timing{renew: 3 * time.Second, giveUp: 10 * time.Second, dead: 15 * time.Second}

// ErrLeaseLost says that another run may have taken over the lock.
var ErrLeaseLost = errors.New("the lock was lost: its lease could not be renewed in time")

// claimBytes bounds the names in one claim record, counted as if every character were escaped.
const claimBytes = 400 << 10

// lease is one attempt to claim some groups, kept alive in the background. Once it has lapsed it
// never comes back: others may have deleted its claims on the strength of that.
type lease struct {
	nonce  string
	claims []Record
	stop   context.CancelFunc
	done   chan struct{}

	mu      sync.Mutex
	expires time.Time
}

// claimRecords lists the groups shard by shard, so that renewing costs the same for 1 or 10,000.
func claimRecords(nonce string, v claimValue) (records []Record) {
	byShard := map[Shard][]string{}
	longest := 1
	for _, group := range v.Groups {
		byShard[shardOf(group)], longest = append(byShard[shardOf(group)], group), max(longest, len(group))
	}
	for shard, groups := range byShard {
		part := 0
		for v.Groups = range slices.Chunk(groups, max(1, claimBytes/(6*longest+3))) {
			records = append(records, encode(shard, key(kindClaim, nonce, strconv.Itoa(part)), v))
			part++
		}
	}
	return records
}

// startLease writes the claims, with any further records. It returns the lease even on an error,
// since some of them may have been stored.
func (l *Ledger) startLease(ctx context.Context, nonce string, v claimValue, extra ...Record) (*lease, Offsets, error) {
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	ls := &lease{nonce: nonce, claims: claimRecords(nonce, v), stop: stop, done: make(chan struct{}), expires: time.Now().Add(l.timing.giveUp)}
	offsets, err := l.log.Append(ctx, append(extra, ls.claims...))
	go func() {
		defer close(ls.done)
		ls.keepAlive(renewing, l.log, l.timing)
	}()
	return ls, offsets, err
}

func (ls *lease) keepAlive(ctx context.Context, log Log, t timing) {
	ticker := time.NewTicker(t.renew)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if ls.err() != nil {
			return
		}
		// Stopping does not cut a renewal short, or it might land after the release.
		sent := time.Now()
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.renew)
		_, err := log.Append(bounded, ls.claims)
		cancel()
		ls.mu.Lock()
		if err == nil && !ls.lapsed() {
			ls.expires = sent.Add(t.giveUp)
		}
		ls.mu.Unlock()
	}
}

// lapsed also asks the wall clock, since the monotonic one stops while a laptop sleeps.
func (ls *lease) lapsed() bool {
	now := time.Now()
	if now.After(ls.expires) || now.Round(0).After(ls.expires.Round(0)) {
		ls.expires = time.Time{}
	}
	return ls.expires.IsZero()
}

func (ls *lease) err() error {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.lapsed() {
		return ErrLeaseLost
	}
	return nil
}

// end stops the renewals, and returns the records that release the claims.
func (ls *lease) end() []Record {
	ls.stop()
	<-ls.done
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.expires = time.Time{}
	return lists.Map(ls.claims, Record.tombstone)
}

// claim is a claim record as last read.
type claim struct {
	Record
	nonce string
	value *claimValue
	// watched is when this very record was first seen.
	watched time.Time
}

// slot is a key within its shard.
type slot struct {
	shard Shard
	key   string
}

func (r Record) tombstone() Record { return Record{Shard: r.Shard, Key: r.Key} }

func (r Record) slot() slot { return slot{r.Shard, r.Key} }

func (c *claim) decode() (*claimValue, error) {
	if c.value == nil {
		v, err := decode[claimValue](c.Record)
		if err != nil {
			return nil, err
		}
		c.value, c.watched = &v, time.Now()
	}
	return c.value, nil
}

func (l *Ledger) claimedGroups() (claimed sets.Set[string], err error) {
	for _, c := range l.claims {
		v, err := c.decode()
		if err != nil {
			return nil, err
		}
		claimed.Add(v.Groups...)
	}
	return claimed, nil
}
