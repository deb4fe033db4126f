package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/words"
)

// scanFrom makes each read, and folds what visit sees into that read's Found.
func scanFrom(ctx context.Context, c *kafka.Client, reads []snapshot.Read, few bool,
	visit func(from snapshot.Read, found *snapshot.Found, r *kgo.Record) bool,
) map[snapshot.Read]snapshot.Found {
	all := make(map[snapshot.Read]snapshot.Found, len(reads))
	var mu sync.Mutex
	inWaves(reads, func(r snapshot.Read) (addrs.Partition, bool) { return r.Partition, r.Committed }, func(wave []snapshot.Read, committed bool) {
		cursors, places, found := map[addrs.Partition]*kafka.Cursor{}, map[addrs.Partition]int{}, make([]snapshot.Found, len(wave))
		for i, from := range wave {
			cursors[from.Partition], places[from.Partition], found[i].Offset = &kafka.Cursor{Next: from.Offset}, i, addrs.None
		}
		c.Scan(ctx, cursors, kafka.ScanOptions{Few: few, Committed: committed}, func(p addrs.Partition, r *kgo.Record) bool {
			return visit(wave[places[p]], &found[places[p]], r)
		})
		mu.Lock()
		defer mu.Unlock()
		for i, from := range wave {
			found[i].Err = cmp.Or(found[i].Err, cursors[from.Partition].Err)
			all[from] = found[i]
		}
	})
	return all
}

// FirstRecords finds the first record of each read.
func FirstRecords(ctx context.Context, c *kafka.Client, reads []snapshot.Read) map[snapshot.Read]snapshot.Found {
	return scanFrom(ctx, c, reads, true, func(_ snapshot.Read, found *snapshot.Found, r *kgo.Record) bool {
		found.Offset, found.Time = r.Offset, recordTime(r.Timestamp)
		return false
	})
}

// maxUnread bounds the records read from one partition to find the oldest unread one.
const maxUnread = 10_000_000

// oldestUnread reads every record from each position on, since timestamps may be in any order.
func oldestUnread(ctx context.Context, c *kafka.Client, from sets.Set[snapshot.Read]) map[snapshot.Read]snapshot.Found {
	var seeks []snapshot.Seek
	for p := range from {
		seeks = append(seeks, snapshot.Seek{Partition: p.Partition, Millis: snapshot.LogEnd}, snapshot.Seek{Partition: p.Partition, Millis: logStart})
	}
	bounds := listOffsets(ctx, c, seeks)
	all := map[snapshot.Read]snapshot.Found{}
	var behind []snapshot.Read
	for p := range from {
		switch end := bounds[snapshot.Seek{Partition: p.Partition, Millis: snapshot.LogEnd}]; {
		case end.Err != nil:
			all[p] = end
		case p.Offset > end.Offset:
			all[p] = snapshot.Found{Err: fmt.Errorf("the commit %s lies beyond the end of the log", words.Number(p.Offset))}
		case end.Offset-p.Offset > maxUnread:
			all[p] = snapshot.Found{Err: fmt.Errorf("the group is %s behind, and kplan reads at most %s to translate a commit; let it catch up, or reset to a time",
				words.Count(end.Offset-p.Offset, "offset"), words.Number(maxUnread))}
		default:
			behind = append(behind, p)
		}
	}
	maps.Copy(all, scanFrom(ctx, c, behind, false, func(_ snapshot.Read, found *snapshot.Found, r *kgo.Record) bool {
		t := recordTime(r.Timestamp)
		if t.IsZero() {
			found.Err = fmt.Errorf("the record at offset %d has no timestamp", r.Offset)
		} else if found.Offset == addrs.None || t.Before(found.Time) {
			found.Offset, found.Time = r.Offset, t
		}
		return found.Err == nil
	}))
	addLastRead(ctx, c, all, bounds)
	return all
}

// addLastRead fills in the record before each position that has nothing unread. Markers and gaps may
// lie between, so it looks further and further back.
func addLastRead(ctx context.Context, c *kafka.Client, all map[snapshot.Read]snapshot.Found, bounds map[snapshot.Seek]snapshot.Found) {
	for back := int64(16); back <= maxUnread; back *= 64 {
		origins := map[snapshot.Read][]snapshot.Read{}
		for p, found := range all {
			start := bounds[snapshot.Seek{Partition: p.Partition, Millis: logStart}].Offset
			if found.Err == nil && found.Offset == addrs.None && p.Offset-back/64 > start {
				earlier := p
				earlier.Offset = max(start, p.Offset-back)
				origins[earlier] = append(origins[earlier], p)
			}
		}
		last := scanFrom(ctx, c, slices.Collect(maps.Keys(origins)), false, func(from snapshot.Read, found *snapshot.Found, r *kgo.Record) bool {
			read := !slices.ContainsFunc(origins[from], func(p snapshot.Read) bool { return r.Offset >= p.Offset })
			if read {
				found.Offset, found.Time = r.Offset, recordTime(r.Timestamp)
			}
			return read
		})
		for earlier, found := range last {
			for _, p := range origins[earlier] {
				all[p] = found
			}
		}
	}
}
