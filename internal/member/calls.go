package member

import (
	"context"
	"errors"

	"kplan/internal/addrs"
	"kplan/internal/kafka"
)

// ask hands a call to the member's goroutine. The answer comes on the channel, which has room for it.
func (m *Member) ask[T any](call func(*machine) T, ifClosed T) <-chan T {
	answer := make(chan T, 1)
	go func() {
		select {
		case m.calls <- func(sm *machine) { answer <- call(sm) }:
		case <-m.done:
			answer <- ifClosed
		}
	}()
	return answer
}

// Hold makes a settled member keep what it has: it goes on sending heartbeats, but joins no further
// rebalance and gives up no partition. No application can then be given its partitions or, in a
// classic group, any new assignment. The Status in the answer is the one that is held.
func (m *Member) Hold() <-chan Status {
	return m.ask(func(sm *machine) Status {
		held := sm.Status
		if sm.holding = sm.Settled; !sm.holding {
			held.Err = ErrUnsettled
		}
		return held
	}, Status{Err: ErrClosed})
}

// Release ends a Hold. A member that has closed holds nothing.
func (m *Member) Release() {
	<-m.ask(func(sm *machine) (done struct{}) {
		sm.holding = false
		return done
	}, struct{}{})
}

// Commit sends one commit at the generation that is held, and answers with the partitions that were
// not acknowledged. It never repeats the request. Finding a coordinator can take longer than a lease
// lasts, so mayStart has the last word, just before the request.
func (m *Member) Commit(ctx context.Context, c kafka.Commit, mayStart func() error) <-chan kafka.Failures[addrs.Partition] {
	return m.ask(func(sm *machine) kafka.Failures[addrs.Partition] {
		if !sm.holding {
			return kafka.FailAll(c.Offsets, ErrNotHolding)
		}
		if err := sm.findCoordinator(ctx); err != nil {
			return kafka.FailAll(c.Offsets, err)
		}
		if err := mayStart(); err != nil {
			return kafka.FailAll(c.Offsets, err)
		}
		from := kafka.Committer{MemberID: sm.ID, Generation: sm.Generation}
		if sm.config.Static {
			from.InstanceID = sm.config.Name
		}
		failed := c.Send(ctx, sm.shared(), from)
		sm.noteFailure(failed.First())
		return failed
	}, kafka.FailAll(c.Offsets, ErrClosed))
}

// Verify asks the coordinator whether the Hold still stands. It answers ErrNotHolding if it is known
// not to, and another error if the coordinator could not say.
func (m *Member) Verify(ctx context.Context) <-chan error {
	return m.ask(func(sm *machine) (err error) {
		if sm.holding {
			_, err = sm.advance(ctx)
		}
		if !sm.holding {
			return errors.Join(ErrNotHolding, err)
		}
		return err
	}, ErrClosed)
}
