package production

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// app is a running consumer that commits after each batch. Without a commit it starts at the end,
// so it receives nothing that kplan did not give it.
type app struct {
	// stop leaves the group.
	stop func()

	mu     sync.Mutex
	values []string
}

func (c *cluster) startApp(t *testing.T, group, topic string, options ...kgo.Opt) *app {
	client := c.newClient(t, append(options, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.HeartbeatInterval(200*time.Millisecond), kgo.FetchMaxWait(100*time.Millisecond),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll())...)
	ctx, cancel := context.WithCancel(context.Background())
	var polling sync.WaitGroup
	a := &app{stop: sync.OnceFunc(func() {
		cancel()
		polling.Wait()
		client.Close()
	})}
	t.Cleanup(a.stop)
	polling.Go(func() {
		for ctx.Err() == nil {
			records := client.PollFetches(ctx).Records()
			if err := client.CommitRecords(context.Background(), records...); err != nil {
				t.Logf("%s could not commit: %v", group, err)
			}
			a.mu.Lock()
			for _, r := range records {
				a.values = append(a.values, string(r.Value))
			}
			a.mu.Unlock()
			client.AllowRebalance()
		}
	})
	return a
}

func (a *app) received() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.values)
}

// await returns once the application has received and committed each of the values.
func (a *app) await(t *testing.T, values ...string) {
	t.Helper()
	eventually(t, func() error {
		got := a.received()
		if i := slices.IndexFunc(values, func(v string) bool { return !slices.Contains(got, v) }); i >= 0 {
			return fmt.Errorf("the application never received %q, only %q", values[i], got)
		}
		return nil
	})
}

// runApp starts the tenant's application, which reads offsets 8 and 9. The function that it returns
// checks that the next record was the target of rewind.
func (n *tenant) runApp(options ...kgo.Opt) (rewound func()) {
	a := n.startApp(n.t, n.group, n.topic, options...)
	a.await(n.t, "order 9")
	return func() {
		n.t.Helper()
		a.await(n.t, "order 3")
		if got := a.received(); !slices.Equal(got[:3], []string{"order 8", "order 9", "order 3"}) {
			n.t.Fatalf("the application received %q", got)
		}
	}
}
