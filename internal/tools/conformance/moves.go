package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"kplan/internal/tools/conformance/judge"
)

const quickRounds = 2

// moveCases returns a case for each kind of group in each scenario. No fault is injected in them.
func (s settings) moveCases(scenarios []scenario) []testCase {
	var cases []testCase
	for _, sc := range scenarios {
		if sc.reads == nil {
			sc.reads = []topic{orders, refunds}
		}
		if sc.moves == nil {
			sc.moves = []topic{orders}
		}
		if s.quick {
			sc.rounds = quickRounds
		}
		sc.rounds = cmp.Or(s.rounds, sc.rounds)
		for _, k := range sc.kinds {
			if s.supports(k.assignor) {
				cases = append(cases, testCase{id{moves, sc.name, k.String()}, moveCase{sc, k}.run})
			}
		}
	}
	return cases
}

// A moveCase moves one group several times. After each move comes a control:
// an ordinary member of the same client joins and leaves.
type moveCase struct {
	scenario
	kind kind
}

func (c moveCase) run(ctx context.Context, l *lab, name string, random *rand.Rand, record func(result)) error {
	config := c.config
	config.Client, config.Assignor = c.kind.client, c.kind.assignor
	g, err := l.newGroup(ctx, name, random, config, c.reads...)
	if err != nil {
		return err
	}
	defer g.close()
	for i := range cmp.Or(c.members, 2) {
		own := g.config
		if c.vary != nil {
			c.vary(i, &own)
		}
		if _, err := g.startWith(new(member), own); err != nil {
			return err
		}
	}
	if err := g.settle(ctx); err != nil {
		return err
	}

	round := c.moveAndControl
	if c.unread {
		round = c.moveUnread
	}
	for i := range c.rounds {
		r, err := round(ctx, g, i%2 == 0)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, r.detail)
		}
		record(r)
	}
	return nil
}

func (c moveCase) moveAndControl(ctx context.Context, g *group, whole bool) (result, error) {
	m, err := g.chooseMove(ctx, cmp.Or(c.way, rewind), whole, c.moves...)
	if err != nil {
		return result{}, err
	}
	r, _, err := g.reset(ctx, m, g.settle)
	if err != nil {
		return r, err
	}
	r.move.kind = c.kind
	r.move.steady = c.moves[0].every == 1
	if r.move.steady && c.config.Work == 0 {
		r.move.heartbeat = g.heartbeat(c.kind.assignor)
	}
	r.move.control, err = g.control(ctx, m.targets())
	return r, err
}

// moveUnread moves a topic that no member reads, and then sees where a new member starts in it.
func (c moveCase) moveUnread(ctx context.Context, g *group, _ bool) (result, error) {
	t := c.moves[0]
	if err := g.feed.acquire(ctx, t); err != nil {
		return result{}, err
	}
	defer g.feed.release(t)
	m := move{topics: []string{t.name}, to: 1 + g.random.Int64N(t.history/2)}
	for _, p := range t.all() {
		m.partitions = append(m.partitions, p.Index)
	}
	r, _, err := g.reset(ctx, m, func(ctx context.Context) error { return g.visit(ctx, t) })
	r.move.kind = c.kind
	return r, err
}

// visit has a further member read a topic that the others do not, up to its end.
func (g *group) visit(ctx context.Context, t topic) error {
	config := g.config
	config.Topics = append([]string{t.name}, config.Topics...)
	for _, p := range t.all() {
		if _, at := g.log.Position(p); at.IsZero() {
			g.log.Expect(p, 0)
		}
	}
	visitor, err := g.startWith(new(member), config)
	if err != nil {
		return err
	}
	g.topics = append(g.topics, t)
	err = g.settle(ctx)
	g.topics = g.topics[:len(g.topics)-1]
	if err != nil {
		return err
	}
	g.stop(visitor)
	return g.settle(ctx)
}

// reset has kplan make a move, lets the applications show its effect, and judges it.
func (g *group) reset(ctx context.Context, m move, show func(context.Context) error) (result, answer, error) {
	r := result{move: new(measurement)}
	var a answer
	var err error
	r.move.period, err = g.observe(ctx, m.targets(), func() error {
		args := []string{"reset", "-bootstrap-server", g.cluster.Addr(), "-group", g.name, "-auto-approve", "-json"}
		var err error
		if a, err = g.execute(ctx, g.scratch, append(args, m.flags()...)...); err != nil {
			return err
		}
		return show(ctx)
	})
	r.verdict = a.verdict(m.targets(), r.move.Findings)
	r.detail = fmt.Sprintf("%s\n%s\n%s", m, r.move.period, a)
	return r, a, err
}

// control measures an ordinary rebalance, leaving out the same partitions as the move before it.
func (g *group) control(ctx context.Context, targets judge.Offsets) (*period, error) {
	p, err := g.observe(ctx, targets, func() error {
		passer, err := g.start()
		if err != nil {
			return err
		}
		if err := g.settle(ctx); err != nil {
			return err
		}
		g.stop(passer)
		return g.settle(ctx)
	})
	return &p, err
}

// A period is what the applications went through while something was done to their group.
type period struct {
	judge.Findings
	errors []string
}

func (p period) String() string {
	return fmt.Sprintf("%d of %d targets reached, %d repeated, %d undone; %d records skipped, %d redelivered; gap %.1fs; client errors %.200q",
		len(p.Reached), p.Targets, p.Repeated, p.Undone, p.Skipped, p.Redelivered, p.Gap.Seconds(), slices.Compact(slices.Clone(p.errors)))
}

// observe returns the period from now until a little after the action has ended.
func (g *group) observe(ctx context.Context, targets judge.Offsets, action func() error) (period, error) {
	g.log.Restart()
	g.takeErrors()
	err := action()
	g.pause(ctx)
	return period{g.log.Examine(targets), g.takeErrors()}, err
}
