package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"kplan/internal/kafkatest"
	"kplan/internal/tools/conformance/app"
	"kplan/internal/tools/conformance/judge"
)

// A limit is a group that kplan cannot move, and must be honest about.
type limit struct {
	adjust  func(*group) // changes the settings of its one member, which is far behind
	verdict judge.Verdict
	says    string
}

func limitCases() []testCase {
	custom := limit{func(g *group) { g.config.Assignor = app.Custom }, judge.Refused, `when_running = "wait"`}
	// No commit can move a group that keeps its position elsewhere, but its next one lands behind the target.
	seeking := limit{func(g *group) {
		g.config.Assignor = app.Range
		g.config.Seek = func(p kafkatest.Partition) int64 {
			position, _ := g.log.Position(p)
			return position
		}
	}, judge.CannotTell, "behind the target"}
	return []testCase{
		{id{faults, "custom-assignor", "franz-go"}, custom.run},
		{id{faults, "seeks-on-assignment", "franz-go"}, seeking.run},
	}
}

func (lim limit) run(ctx context.Context, l *lab, name string, random *rand.Rand, record func(result)) error {
	g, err := l.newGroup(ctx, name, random, sipping, backlog)
	if err != nil {
		return err
	}
	defer g.close()
	g.config.Client, g.config.Commit = app.Franz, kafkatest.SyncCommit
	lim.adjust(g)
	if _, err := g.start(); err != nil {
		return err
	}
	if err := g.settle(ctx); err != nil {
		return err
	}
	m, err := g.chooseMove(ctx, skip, true, backlog)
	if err != nil {
		return err
	}
	r, a, err := g.reset(ctx, m, g.settle)
	if err != nil {
		return err
	}
	if r.verdict != lim.verdict || !a.says(lim.says) {
		return fmt.Errorf("want %q and the words %q, have %q\n%s", lim.verdict, lim.says, r.verdict, r.detail)
	}
	record(result{first: r.verdict, verdict: r.verdict, detail: r.detail})
	return nil
}

// An apply's members may have so many connections open, beside the few that it needs anyway.
const memberConnections, otherConnections = 2000, 40

// connectionBound moves, in one apply, three groups that each need 1,000 members.
func connectionBound(ctx context.Context, l *lab, name string, random *rand.Rand, record func(result)) error {
	var proxy kafkatest.Proxy
	defer proxy.Close()
	addr, err := proxy.Intercept(l.cluster.Addr())
	if err != nil {
		return err
	}
	m := move{topics: []string{wide.name}, partitions: []int32{0}, to: 1}
	args := append([]string{"reset", "-bootstrap-server", addr, "-parallelism", "3", "-auto-approve"}, m.flags()...)
	var groups []*group
	for i := range 3 {
		g, err := l.newGroup(ctx, fmt.Sprint(name, i), random, app.Config{Client: app.Franz, Assignor: app.Range}, wide)
		if err != nil {
			return err
		}
		defer g.close()
		if _, err := g.start(); err != nil {
			return err
		}
		if err := g.settle(ctx); err != nil {
			return err
		}
		groups, args = append(groups, g), append(args, "-group", g.name)
	}

	a, err := l.execute(ctx, l.scratch, args...)
	peak := proxy.Traffic().Peak
	detail := fmt.Sprintf("at most %d connections at a time\n%s", peak, a)
	if err != nil || a.exit != 0 || peak > memberConnections+otherConnections {
		return errors.Join(err, errors.New(detail))
	}
	for _, g := range groups {
		if err := g.settle(ctx); err != nil {
			return err
		}
		verdict := judge.Decide(a.claim(), nil, g.log.Examine(m.targets()))
		record(result{first: verdict, verdict: verdict, detail: detail})
	}
	return nil
}
