// Package work has the bounded workers and the back-off that every other package uses.
package work

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"
)

// Each calls do for every item, at most limit at a time, and returns when all are done.
func Each[T any](items []T, limit int, do func(i int, item T)) {
	// Workers are reused, as a new goroutine for each item would have to grow its stack again.
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(1, limit), len(items)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				do(i, items[i])
			}
		})
	}
	workers.Wait()
}

// Tries yields 0, 1, 2 and so on, with a growing pause before each but the first. It ends when ctx
// does, or when a try ends after the patience has run out.
func Tries(ctx context.Context, patience time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		deadline := time.Now().Add(patience)
		for try := 0; yield(try) && time.Now().Before(deadline); try++ {
			if !Sleep(ctx, min(20*time.Millisecond<<min(try, 5), 400*time.Millisecond)) {
				return
			}
		}
	}
}

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// cleanupTimeout outlasts a broker's failover.
const cleanupTimeout = 30 * time.Second

// Cleanup returns a context that an interrupt does not end, for a step that must go on after one:
// a read-back, leaving a group, recording a result, releasing a lock.
func Cleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}
