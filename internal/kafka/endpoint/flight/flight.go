// Package flight shares one slow look-up, such as fetching a token, among all the connections
// that need it at about the same time. Its entry point is Cache.Get.
package flight

import (
	"context"
	"sync"
	"time"
)

// Cache holds the outcome of the latest look-up. The zero Cache is ready for use.
type Cache[T any] struct {
	mu     sync.Mutex
	latest *call[T]
}

// Outcome is what a look-up found. A failure is kept like a value, so that a thousand connections
// do not each repeat a login that was refused.
type Outcome[T any] struct {
	Value T
	Err   error
	// Keep is how long the outcome is handed out after the look-up has ended.
	Keep time.Duration
}

type call[T any] struct {
	done    chan struct{}
	outcome Outcome[T]
	expires time.Time
}

// Get returns the kept outcome, or joins the running look-up, or starts one. A look-up outlives
// the caller that started it, so it must limit its own time; ctx only ends the wait.
func (c *Cache[T]) Get(ctx context.Context, lookUp func() Outcome[T]) (T, error) {
	c.mu.Lock()
	if c.latest == nil || c.latest.expired() {
		c.latest = start(lookUp)
	}
	current := c.latest
	c.mu.Unlock()

	select {
	case <-current.done:
		return current.outcome.Value, current.outcome.Err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

func start[T any](lookUp func() Outcome[T]) *call[T] {
	c := &call[T]{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.outcome = lookUp()
		// Round drops the monotonic reading, which stands still while a laptop sleeps.
		c.expires = time.Now().Add(c.outcome.Keep).Round(0)
	}()
	return c
}

func (c *call[T]) expired() bool {
	select {
	case <-c.done:
		return !time.Now().Before(c.expires)
	default:
		return false
	}
}
