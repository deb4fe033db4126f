package view

import (
	"cmp"
	"fmt"
	"io"
	"sync"
	"time"
)

// repeatAfter is how often a wait that has not changed is mentioned again.
const repeatAfter = 10 * time.Second

// Progress writes a line whenever what is being done for a group changes, and now and then while it
// does not. Plain lines suit a terminal and a CI log alike, and leave a record of the waits.
func Progress(w io.Writer) func(address, doing string) {
	type said struct {
		doing       string
		began, last time.Time
	}
	var mu sync.Mutex
	groups := map[string]*said{}
	return func(address, doing string) {
		mu.Lock()
		defer mu.Unlock()
		now, s := time.Now(), groups[address]
		if s == nil || address == "" && s.doing != doing {
			s = &said{began: now}
			groups[address] = s
		}
		if s.doing != doing || now.Sub(s.last) >= repeatAfter {
			s.doing, s.last = doing, now
			fmt.Fprintf(w, "%s [%.1fs]\n", Safe(cmp.Or(address, "kplan")+": "+doing), now.Sub(s.began).Seconds())
		}
	}
}
