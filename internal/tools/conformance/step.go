package main

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafkatest"
)

// A step is a point in a run of kplan, as the network sees it: just before the broker
// gets the nth request of a kind, or just after it has handled it.
type step struct {
	key   kmsg.Key
	nth   int
	after bool
}

var (
	beforeCommit = step{kmsg.OffsetCommit, 1, false}
	afterCommit  = step{kmsg.OffsetCommit, 1, true}
)

// joining is the step at which kplan first shows itself to a group.
func joining(k kind) step {
	if k.assignor.Is848() {
		return step{kmsg.ConsumerGroupHeartbeat, 1, false}
	}
	return step{kmsg.JoinGroup, 1, false}
}

func (s step) String() string {
	side := "before"
	if s.after {
		side = "after"
	}
	return fmt.Sprintf("%s-%s-%d", side, s.key.Name(), s.nth)
}

// hooks returns hooks that leave the verdict on the step's message to act, and pass every other.
func (s step) hooks(act func(*kafkatest.Request) kafkatest.Verdict) kafkatest.Hooks {
	var mu sync.Mutex
	seen := 0
	hook := func(r *kafkatest.Request) kafkatest.Verdict {
		if r.Key != s.key {
			return kafkatest.Pass
		}
		mu.Lock()
		seen++
		reached := seen == s.nth
		mu.Unlock()
		if !reached {
			return kafkatest.Pass
		}
		return act(r)
	}
	if s.after {
		return kafkatest.Hooks{Response: hook}
	}
	return kafkatest.Hooks{Request: hook}
}

// readsOfCommits covers a run's reads up to its read-back. Later ones only watch the hand-back.
const readsOfCommits = 5

// stepsOf lists the steps of a run from its traffic. Writes to the ledger and commits count on both sides,
// and every read of commits counts. Of any other kind of request, the first and the last stand for the rest.
func stepsOf(traffic kafkatest.Traffic) []step {
	var steps []step
	for _, key := range slices.Sorted(maps.Keys(traffic.Requests)) {
		count := traffic.Requests[key]
		for nth := 1; nth <= count; nth++ {
			switch {
			case key == kmsg.Produce || key == kmsg.OffsetCommit || key == kmsg.LeaveGroup && nth == 1:
				steps = append(steps, step{key, nth, false}, step{key, nth, true})
			case key == kmsg.OffsetFetch && nth <= readsOfCommits || nth == 1 || nth == count:
				steps = append(steps, step{key, nth, true})
			}
		}
	}
	return steps
}
