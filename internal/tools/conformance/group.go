package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kplan/internal/kafkatest"
	"kplan/internal/tools/conformance/app"
	"kplan/internal/tools/conformance/judge"
)

const (
	// settleTimeout covers the longest that a sound group can stall: a dead member's session, twice over.
	settleTimeout = 2 * time.Minute
	// backlogStart is where a group begins in a topic without live traffic.
	backlogStart = 2000
)

// A group is one case's consumer group: its applications, and the log of what they received.
type group struct {
	*lab
	name   string
	config app.Config // what its members have in common
	random *rand.Rand
	log    judge.Log

	mu      sync.Mutex
	topics  []topic // those that its members read
	members []*member
	errors  []string // raised by the applications' clients since takeErrors
}

// A member is one application.
type member struct {
	app.Member
	network kafkatest.Proxy // in use only if it was started as mortal
	dead    atomic.Bool
}

// newGroup makes a group without members that has committed on the topics:
// near the end of those with live traffic, and far behind in the others. The caller must call close.
func (l *lab) newGroup(ctx context.Context, name string, random *rand.Rand, config app.Config, topics ...topic) (*group, error) {
	g := &group{lab: l, name: name, config: config, random: random}
	g.config.Bootstrap, g.config.Group = l.cluster.Addr(), name
	if l.quick {
		g.config.Heartbeat = quickHeartbeat
	}
	var commits kadm.OffsetsList
	for _, t := range topics {
		if err := l.feed.acquire(ctx, t); err != nil {
			g.close()
			return nil, err
		}
		g.topics = append(g.topics, t)
		if config.Pattern == "" {
			g.config.Topics = append(g.config.Topics, t.name)
		}
		for _, p := range t.all() {
			start := int64(backlogStart)
			if t.every > 0 {
				start = l.feed.end(p) - 1
			}
			commits = append(commits, kadm.Offset{Topic: p.Topic, Partition: p.Index, At: start, LeaderEpoch: -1})
			g.log.Expect(p, start)
		}
	}
	if err := g.commit(ctx, commits); err != nil {
		g.close()
		return nil, fmt.Errorf("committing the starting offsets: %w", err)
	}
	return g, nil
}

// commit writes in requests small enough for any name, and waits for a new cluster's coordinator.
func (g *group) commit(ctx context.Context, commits kadm.OffsetsList) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	for chunk := range slices.Chunk(commits, 100) {
		err := until(ctx, time.Second, func() (bool, error) { return true, g.admin.CommitAllOffsets(ctx, g.name, chunk.Offsets()) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *group) close() {
	g.stopAll()
	for _, t := range g.topics {
		g.feed.release(t)
	}
}

// start adds a member with the group's common settings.
func (g *group) start() (*member, error) { return g.startWith(new(member), g.config) }

// startMortal adds a member that can be killed.
func (g *group) startMortal() (*member, error) {
	m, config := new(member), g.config
	var err error
	if config.Bootstrap, err = m.network.Intercept(config.Bootstrap); err != nil {
		return nil, err
	}
	return g.startWith(m, config)
}

func (g *group) startWith(m *member, config app.Config) (*member, error) {
	config.OnEvent = func(e kafkatest.Event) {
		switch {
		case m.dead.Load():
		case e.Kind == kafkatest.Record:
			g.log.Add(e.Partition, e.Offset, e.At)
		case e.Kind == kafkatest.Error || e.Kind == kafkatest.Lost:
			g.mu.Lock()
			defer g.mu.Unlock()
			g.errors = append(g.errors, string(e.Kind)+": "+e.Message)
		}
	}
	var err error
	if m.Member, err = app.Start(g.jvm, config); err != nil {
		return nil, fmt.Errorf("starting a %s application: %w", config.Client, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.members = append(g.members, m)
	return m, nil
}

func (g *group) running() []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.members)
}

func (g *group) stop(m *member) {
	g.mu.Lock()
	g.members = slices.DeleteFunc(g.members, func(other *member) bool { return other == m })
	g.mu.Unlock()
	m.Close()
	m.network.Close()
}

func (g *group) stopAll() {
	var wg sync.WaitGroup
	for _, m := range g.running() {
		wg.Go(func() { g.stop(m) })
	}
	wg.Wait()
}

// kill makes a mortal member vanish without a commit or a goodbye, as its process's death would.
func (g *group) kill(m *member) {
	m.network.Close()
	time.Sleep(500 * time.Millisecond) // for its reports of records that it may have committed
	m.dead.Store(true)
	go g.stop(m)
}

func (g *group) takeErrors() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	taken := g.errors
	g.errors = nil
	return taken
}

// A roster is the coordinator's view of a group.
type roster struct {
	stable       bool
	applications []seat
	kplans       int
}

// A seat is what a member commits with. Only KIP-848 members have an epoch.
type seat struct {
	id    string
	epoch int32
}

func (r *roster) add(s seat, clientID string) {
	if strings.HasPrefix(clientID, "kplan-") {
		r.kplans++
	} else {
		r.applications = append(r.applications, s)
	}
}

func (g *group) roster(ctx context.Context) (roster, error) {
	var r roster
	if g.config.Assignor.Is848() {
		described, err := g.admin.DescribeConsumerGroups(ctx, g.name)
		r.stable = described[g.name].State == "Stable"
		for _, m := range described[g.name].Members {
			r.add(seat{m.MemberID, m.MemberEpoch}, m.ClientID)
		}
		return r, err
	}
	described, err := g.admin.DescribeGroups(ctx, g.name)
	r.stable = described[g.name].State == "Stable"
	for _, m := range described[g.name].Members {
		r.add(seat{id: m.MemberID}, m.ClientID)
	}
	return r, err
}

// settle waits until the group is stable with its applications alone, and has since received
// a record on every partition: a new one, where there is live traffic.
func (g *group) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	stable := func() (bool, error) {
		r, err := g.roster(ctx)
		if want := len(g.running()); err == nil && (!r.stable || r.kplans > 0 || len(r.applications) != want) {
			err = fmt.Errorf("want a stable group of %d applications, have %+v", want, r)
		}
		return true, err
	}
	for {
		if err := until(ctx, 500*time.Millisecond, stable); err != nil {
			return fmt.Errorf("the group did not settle: %w", err)
		}
		if err := g.awaitDelivery(ctx); err != nil {
			return err
		}
		if _, err := stable(); err == nil {
			return nil
		}
	}
}

func (g *group) awaitDelivery(ctx context.Context) error {
	since, goals := time.Now(), judge.Offsets{}
	g.mu.Lock()
	for _, t := range g.topics {
		for _, p := range t.all() {
			goals[p] = 0
			if t.every > 0 {
				goals[p] = g.feed.end(p)
			}
		}
	}
	g.mu.Unlock()
	for p, goal := range goals {
		err := until(ctx, tick, func() (bool, error) {
			position, at := g.log.Position(p)
			return position > goal && at.After(since), nil
		})
		if err != nil {
			return fmt.Errorf("delivery on %s/%d did not resume: %w", p.Topic, p.Index, err)
		}
	}
	return nil
}

// pause waits for a random part of a heartbeat, so that what follows meets any phase of it.
func (g *group) pause(ctx context.Context) {
	sleep(ctx, time.Duration(g.random.Int64N(int64(g.heartbeat(g.config.Assignor)))))
}
