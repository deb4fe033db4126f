package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/plan"
)

// Ledger is one cluster's ledger. It keeps what it has read, and later reads only what is new.
type Ledger struct {
	log       Log
	clusterID func(context.Context) (string, error)
	timing    timing

	mu       sync.Mutex
	next     Offsets
	identity plan.LedgerIdentity
	// adoptsAll is set for a ledger that format version 1 set up, which did so for every group at once.
	adoptsAll bool
	// facts holds each group's intent, result, seen and adopt records, not yet decoded.
	facts  map[string][]Record
	claims map[slot]*claim
}

// Open returns the ledger in a log. It must belong to the cluster whose id the function returns.
func Open(log Log, clusterID func(context.Context) (string, error)) *Ledger {
	return &Ledger{
		log: log, clusterID: clusterID, timing: defaultTiming, identity: plan.LedgerIdentity{Place: log.Place()},
		next: Offsets{}, facts: map[string][]Record{}, claims: map[slot]*claim{},
	}
}

// explain adds the ledger's place to an error, and the ways around it.
func (l *Ledger) explain(verb string, err error) error {
	if err == nil || kafka.IsUnreachable(err) && verb == "read" || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("cannot %s the ledger in %s: %w. "+
		"(To keep a ledger elsewhere, use a state block, -state-topic or -state FILE; a new one does not know what has run)", verb, l.log.Place(), err)
}

func shardsOf(groups []string) []Shard {
	return slices.Compact(slices.Sorted(slices.Values(lists.Map(groups, shardOf))))
}

// Prepare announces a run on the groups, so that the log can connect ahead of time.
func (l *Ledger) Prepare(ctx context.Context, groups []string) {
	l.log.Prepare(ctx, append(shardsOf(groups), runShard, detailShard))
}

// Facts reads what the ledger knows about the groups. A ledger that does not exist has no id.
func (l *Ledger) Facts(ctx context.Context, groups []string) (*plan.Facts, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx, groups); err != nil {
		return nil, l.explain("read", err)
	}
	facts, err := l.fold(ctx, groups)
	return facts, l.explain("read", err)
}

// refresh reads the header and the groups' shards to their ends.
func (l *Ledger) refresh(ctx context.Context, groups []string) error {
	from := Offsets{headerShard: l.next[headerShard]}
	for _, shard := range shardsOf(groups) {
		from[shard] = l.next[shard]
	}
	var header []Record
	var bad error
	next, err := l.log.Read(ctx, from, func(r Record) bool {
		switch k, middle, _ := splitKey(r.Key); {
		case r.Shard == headerShard:
			header = append(header, r)
		case k == kindClaim && r.Value == nil:
			delete(l.claims, r.slot())
		case k == kindClaim:
			l.claims[r.slot()] = &claim{Record: r, nonce: middle}
		case k == kindIntent, k == kindResult, k == kindSeen, k == kindAdopt:
			l.facts[middle] = append(l.facts[middle], r)
		default:
			bad = foreign(r)
		}
		return bad == nil
	})
	if errors.Is(err, ErrAbsent) && l.identity.ID == "" {
		return nil
	}
	if err = cmp.Or(err, bad); err != nil {
		return err
	}
	for _, r := range header {
		if err := l.readHeader(ctx, r); err != nil {
			return err
		}
	}
	maps.Copy(l.next, next)
	return nil
}

func (l *Ledger) readHeader(ctx context.Context, r Record) error {
	switch k, _, id := splitKey(r.Key); k { //nolint:exhaustive // Each shard has its own kinds.
	case kindLedger:
		v, err := decode[ledgerValue](r)
		if err != nil {
			return err
		}
		live, err := l.clusterID(ctx)
		if err != nil {
			return err
		}
		if v.ClusterID != live {
			return fmt.Errorf("it belongs to the cluster %q, and this is %q; check the broker address", v.ClusterID, live)
		}
		// Runs that create the ledger at the same time each write an id. The first counts.
		l.identity.ID = cmp.Or(l.identity.ID, id)
	case kindInit:
		v, err := decode[initValue](r)
		if err != nil {
			return err
		}
		l.identity.Initialized, l.adoptsAll = true, l.adoptsAll || v.Version == 1
	default:
		return foreign(r)
	}
	return nil
}

// create makes the ledger exist, and binds it to the cluster.
func (l *Ledger) create(ctx context.Context) error {
	if l.identity.ID != "" {
		return nil
	}
	if err := l.log.Create(ctx); err != nil {
		return err
	}
	if err := l.refresh(ctx, nil); err != nil || l.identity.ID != "" {
		return err
	}
	id, err := l.clusterID(ctx)
	if err != nil {
		return err
	}
	if _, err := l.log.Append(ctx, []Record{encode(headerShard, key(kindLedger, rand.Text()), ledgerValue{current, id})}); err != nil {
		return err
	}
	return l.refresh(ctx, nil)
}

// fold decodes the groups' facts, and reads the detail of the entries that are open.
func (l *Ledger) fold(ctx context.Context, groups []string) (*plan.Facts, error) {
	claimed, err := l.claimedGroups()
	if err != nil {
		return nil, err
	}
	facts := &plan.Facts{Ledger: l.identity, Groups: make(map[string]plan.GroupFacts, len(groups))}
	open := map[detailID]*plan.Entry{}
	var marks []int64
	for _, group := range groups {
		f, lastDetail, err := foldGroup(l.facts[group])
		if err != nil {
			return nil, err
		}
		if n := len(f.Entries); n > 0 && f.Entries[n-1].Open() {
			last := f.Entries[n-1]
			open[detailID{last.Run, group, last.Round}], marks = last, append(marks, lastDetail)
		}
		f.Claimed, f.Adopted = claimed[group], f.Adopted || l.adoptsAll
		facts.Groups[group] = f
	}
	if len(open) == 0 {
		return facts, nil
	}
	details, err := l.scanDetails(ctx, slices.Min(marks), len(open), func(id detailID) bool { return open[id] != nil })
	for id, detail := range details {
		open[id].Detail = detail
	}
	return facts, err
}

// foldGroup decodes one group's records. It also returns where the last entry's detail is.
func foldGroup(records []Record) (f plan.GroupFacts, lastDetail int64, err error) {
	// Compaction keeps only the last record of a key, so only that may count here.
	latest := make(map[string]int, len(records))
	for i, r := range records {
		latest[r.Key] = i
	}
	entries := make(map[string]*plan.Entry, len(records)/2)
	// marks holds where each entry's detail starts, which is also when its run claimed the lock.
	marks := make([]int64, 0, len(records)/2)
	results := make([]Record, 0, len(records)/2)
	var seen []addrs.PartitionSet
	for i, r := range records {
		if latest[r.Key] != i || r.Value == nil {
			continue
		}
		switch k, _, run := splitKey(r.Key); k { //nolint:exhaustive // Each shard has its own kinds.
		case kindIntent:
			v, err := decode[intentValue](r)
			if err != nil {
				return f, 0, err
			}
			// A run that stalled may write a later round's intent after the run that took over from it.
			at := len(marks)
			for v.Round > 0 && at > 0 && marks[at-1] > v.Detail {
				at--
			}
			entries[run] = &plan.Entry{Run: addrs.RunID(run), Intent: v.Intent, Left: v.Left}
			f.Entries, marks = slices.Insert(f.Entries, at, entries[run]), slices.Insert(marks, at, v.Detail)
			lastDetail = marks[len(marks)-1]
		case kindSeen:
			v, err := decode[seenValue](r)
			if err != nil {
				return f, 0, err
			}
			seen = append(seen, v.Partitions)
		case kindAdopt:
			v, err := decode[adoptValue](r)
			if err != nil {
				return f, 0, err
			}
			// Adoption takes no lock, so of two owners that adopt at once the first counts.
			if f.Owner == "" || v.TakeOver {
				f.Owner = v.Owner
			}
			f.Adopted = true
		default:
			results = append(results, r)
		}
	}
	for _, r := range results {
		v, err := decode[resultValue](r)
		if err != nil {
			return f, 0, err
		}
		if v.Version == 1 {
			v.Result = v.FromVersion1()
		}
		if _, _, run := splitKey(r.Key); entries[run] != nil {
			entries[run].Result = &v.Result
		}
	}
	if len(seen) > 0 {
		f.Seen = addrs.Union(seen...)
	}
	f.Entries = slices.Clip(f.Entries)
	return f, lastDetail, nil
}
