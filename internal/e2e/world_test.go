package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafkatest"
)

// patience bounds every wait in a script.
const patience = 60 * time.Second

// world is one script's cluster. kplan reaches it through the proxy, and the script directly.
type world struct {
	ctx             context.Context
	address, direct string
	real            *kafkatest.Cluster
	proxy           *kafkatest.Proxy
	client          *kgo.Client
	admin           *kadm.Client
	consumers       map[string]*consumer

	mu sync.Mutex
	// running is the kplan that the exits verb has started.
	running *exec.Cmd
}

type worldKey struct{}

// pool lends real brokers to scripts, one at a time and emptied in between, as starting one is slow.
type pool struct {
	t    *testing.T
	mu   sync.Mutex
	idle []*kafkatest.Cluster
}

func newPool(t *testing.T) *pool { return &pool{t: t} }

// quickGroups shortens the waits that the scripts would spend on rebalances.
var quickGroups = []string{
	"group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=1000", "offsets.topic.num.partitions=3", "transaction.state.log.num.partitions=1",
	"share.coordinator.state.topic.num.partitions=1", "group.consumer.min.heartbeat.interval.ms=300", "group.consumer.heartbeat.interval.ms=300",
}

func (p *pool) borrow() (*kafkatest.Cluster, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle); n > 0 {
		c := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return c, nil
	}
	c, err := kafkatest.Start(kafkatest.Options{Properties: quickGroups})
	if err == nil {
		p.t.Cleanup(c.Stop)
	}
	return c, err
}

func (p *pool) newWorld(env *testscript.Env) (_ *world, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	env.Defer(cancel)
	w := &world{ctx: ctx, proxy: &kafkatest.Proxy{}, consumers: map[string]*consumer{}}
	if kafkatest.Version() == "" {
		fake, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.GroupMinSessionTimeout(time.Second),
			kfake.BrokerConfigs(map[string]string{"group.consumer.heartbeat.interval.ms": "300"}))
		if err != nil {
			return nil, err
		}
		env.Defer(fake.Close)
		w.direct = fake.ListenAddrs()[0]
	} else if w.real, err = p.borrow(); err == nil {
		w.direct = w.real.Addr()
	} else {
		return nil, err
	}
	if w.client, err = kgo.NewClient(kgo.SeedBrokers(w.direct), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.UnknownTopicRetries(200)); err != nil {
		return nil, err
	}
	w.admin = kadm.NewClient(w.client)
	env.Defer(func() {
		for _, c := range w.consumers {
			c.stop()
		}
		w.proxy.Close()
		if w.real != nil {
			p.giveBack(w)
		}
		w.client.Close()
	})
	w.address, err = w.proxy.Intercept(w.direct)
	return w, err
}

// giveBack returns the broker to the pool, or stops it if the script has left something that stays.
func (p *pool) giveBack(w *world) {
	if eventually(3*time.Second, w.empty) != nil {
		w.real.Stop()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w.real)
}

// empty deletes every group, group config and topic, and returns nil if there were none.
func (w *world) empty() error {
	groups, groupsErr := w.admin.ListGroups(w.ctx)
	topics, topicsErr := w.admin.ListTopics(w.ctx)
	if err := errors.Join(groupsErr, topicsErr); err != nil {
		return err
	}
	if configured, err := w.admin.ListConfigResources(w.ctx, kmsg.ConfigResourceTypeGroupConfig); err == nil && len(configured.Resources) > 0 {
		return errors.New("group configs remain")
	}
	if len(groups)+len(topics) == 0 {
		return nil
	}
	_, groupsErr = w.admin.DeleteGroups(w.ctx, groups.Groups()...)
	_, topicsErr = w.admin.DeleteTopics(w.ctx, topics.Names()...)
	return errors.Join(fmt.Errorf("%d groups and %d topics remain", len(groups), len(topics)), groupsErr, topicsErr)
}

func eventually(within time.Duration, check func() error) error {
	for deadline := time.Now().Add(within); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// script is what a verb works with. Its methods end the script on an error.
type script struct {
	*testscript.TestScript
	*world
}

func (s script) await(check func() error) { s.Check(eventually(patience, check)) }
