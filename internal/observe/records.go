package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/kafka"
	"kplan/internal/status"
	"kplan/plan"
)

// scanFrom reads from each position, and folds what visit sees into that position's Found.
func scanFrom(ctx context.Context, c *kafka.Client, positions []plan.Position, o kafka.ScanOptions,
	visit func(from plan.Position, found *plan.Found, r *kgo.Record) bool,
) map[plan.Position]plan.Found {
	all := make(map[plan.Position]plan.Found, len(positions))
	var mu sync.Mutex
	inWaves(positions, func(p plan.Position) plan.Partition { return p.Partition }, func(_ int, wave map[plan.Partition]plan.Position) {
		cursors, found := map[plan.Partition]*kafka.Cursor{}, map[plan.Partition]*plan.Found{}
		for p, from := range wave {
			cursors[p], found[p] = &kafka.Cursor{Next: from.Offset}, &plan.Found{Offset: plan.None}
		}
		c.Scan(ctx, cursors, o, func(p plan.Partition, r *kgo.Record) bool { return visit(wave[p], found[p], r) })
		mu.Lock()
		defer mu.Unlock()
		for p, from := range wave {
			found[p].Err = cmp.Or(found[p].Err, cursors[p].Err)
			all[from] = *found[p]
		}
	})
	return all
}

func firstRecords(ctx context.Context, c *kafka.Client, at plan.Set[plan.Position]) map[plan.Position]plan.Found {
	return scanFrom(ctx, c, slices.Collect(maps.Keys(at)), kafka.ScanOptions{Few: true}, func(_ plan.Position, found *plan.Found, r *kgo.Record) bool {
		found.Offset, found.Time = r.Offset, recordTime(r.Timestamp)
		return false
	})
}

// maxUnread bounds the records read from one partition to find the oldest unread one.
const maxUnread = 10_000_000

// oldestUnread reads every record from each position on, since timestamps may be in any order.
func oldestUnread(ctx context.Context, c *kafka.Client, from plan.Set[plan.Position]) map[plan.Position]plan.Found {
	var seeks []plan.Seek
	for p := range from {
		seeks = append(seeks, plan.Seek{Partition: p.Partition, Millis: plan.LogEnd}, plan.Seek{Partition: p.Partition, Millis: logStart})
	}
	bounds := listOffsets(ctx, c, seeks)
	all := map[plan.Position]plan.Found{}
	var behind []plan.Position
	for p := range from {
		switch end := bounds[plan.Seek{Partition: p.Partition, Millis: plan.LogEnd}]; {
		case end.Err != nil:
			all[p] = end
		case p.Offset > end.Offset:
			all[p] = plan.Found{Err: fmt.Errorf("the commit %s lies beyond the end of the log", plan.Number(p.Offset))}
		case end.Offset-p.Offset > maxUnread:
			all[p] = plan.Found{Err: fmt.Errorf("the group is %s behind, and kplan reads at most %s to translate a commit; let it catch up, or reset to a time",
				plan.Count(end.Offset-p.Offset, "offset"), plan.Number(maxUnread))}
		default:
			behind = append(behind, p)
		}
	}
	maps.Copy(all, scanFrom(ctx, c, behind, kafka.ScanOptions{}, func(_ plan.Position, found *plan.Found, r *kgo.Record) bool {
		t := recordTime(r.Timestamp)
		if t.IsZero() {
			found.Err = fmt.Errorf("the record at offset %d has no timestamp", r.Offset)
		} else if found.Offset == plan.None || t.Before(found.Time) {
			found.Offset, found.Time = r.Offset, t
		}
		return found.Err == nil
	}))
	addLastRead(ctx, c, all, bounds)
	return all
}

// addLastRead fills in the record before each position that has nothing unread. Markers and gaps may
// lie between, so it looks further and further back.
func addLastRead(ctx context.Context, c *kafka.Client, all map[plan.Position]plan.Found, bounds map[plan.Seek]plan.Found) {
	for back := int64(16); back <= maxUnread; back *= 64 {
		origins := map[plan.Position][]plan.Position{}
		for p, found := range all {
			start := bounds[plan.Seek{Partition: p.Partition, Millis: logStart}].Offset
			if found.Err == nil && found.Offset == plan.None && p.Offset-back/64 > start {
				earlier := plan.Position{Partition: p.Partition, Offset: max(start, p.Offset-back)}
				origins[earlier] = append(origins[earlier], p)
			}
		}
		last := scanFrom(ctx, c, slices.Collect(maps.Keys(origins)), kafka.ScanOptions{}, func(from plan.Position, found *plan.Found, r *kgo.Record) bool {
			read := !slices.ContainsFunc(origins[from], func(p plan.Position) bool { return r.Offset >= p.Offset })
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

// Peek returns up to n records from each position, and the error of each that could not be read.
func Peek(ctx context.Context, c *kafka.Client, at []plan.Position, n int, committed bool) (map[plan.Position][]status.Record, kafka.Failures[plan.Position]) {
	records := map[plan.Position][]status.Record{}
	var mu sync.Mutex
	failed := kafka.Failures[plan.Position]{}
	for p, found := range scanFrom(ctx, c, at, kafka.ScanOptions{Few: true, Committed: committed}, func(from plan.Position, _ *plan.Found, r *kgo.Record) bool {
		record := status.Record{Offset: r.Offset, Time: recordTime(r.Timestamp), Key: r.Key, Value: r.Value}
		for _, h := range r.Headers {
			record.Headers = append(record.Headers, status.Header(h))
		}
		mu.Lock()
		defer mu.Unlock()
		records[from] = append(records[from], record)
		return len(records[from]) < n
	}) {
		failed.Set(p, found.Err)
	}
	return records, failed
}
