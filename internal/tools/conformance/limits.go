package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"kplan/internal/kafkatest"
	"kplan/internal/tools/conformance/app"
	"kplan/internal/tools/conformance/judge"
)

// limitCases returns the groups that kplan cannot move, and must be honest about.
func limitCases() []testCase {
	return []testCase{
		{id{faults, "custom-assignor", "franz-go"}, customAssignor},
		{id{faults, "seeks-on-assignment", "franz-go"}, seeksOnAssignment},
	}
}

// startAlone returns a settled group of one franz-go member in the backlog. adjust may change the member's settings.
func (l *lab) startAlone(ctx context.Context, name string, random *rand.Rand, adjust func(*group)) (*group, error) {
	g, err := l.newGroup(ctx, name, random, sipping, backlog)
	if err != nil {
		return nil, err
	}
	g.config.Client, g.config.Commit = app.Franz, kafkatest.SyncCommit
	adjust(g)
	if _, err = g.start(); err == nil {
		err = g.settle(ctx)
	}
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

// customAssignor expects a refusal that names the remedy.
func customAssignor(ctx context.Context, l *lab, name string, random *rand.Rand, record func(result)) error {
	g, err := l.startAlone(ctx, name, random, func(g *group) { g.config.Assignor = app.Custom })
	if err != nil {
		return err
	}
	defer g.close()
	r, a, err := g.reset(ctx, g.chooseMove(rewind, true, backlog), g.settle)
	if err != nil || r.verdict != judge.Refused || !strings.Contains(a.stderr, "wait") {
		return errors.Join(err, fmt.Errorf("want a refusal that suggests waiting\n%s", r.detail))
	}
	record(result{verdict: judge.Refused, first: judge.Refused, detail: r.detail})
	return nil
}

// seeksOnAssignment skips a group that keeps its position elsewhere. No commit can move it,
// but its next one lands behind the target, and kplan must report that.
func seeksOnAssignment(ctx context.Context, l *lab, name string, random *rand.Rand, record func(result)) error {
	g, err := l.startAlone(ctx, name, random, func(g *group) {
		g.config.Assignor = app.Range
		g.config.Seek = func(p kafkatest.Partition) int64 {
			position, _ := g.log.Position(p)
			return position
		}
	})
	if err != nil {
		return err
	}
	defer g.close()
	r, a, err := g.reset(ctx, g.chooseMove(skip, true, backlog), g.settle)
	if err != nil || !strings.Contains(a.stderr, "behind") {
		return errors.Join(err, fmt.Errorf("want a report of a commit behind the target\n%s", r.detail))
	}
	record(result{verdict: judge.CannotTell, first: judge.CannotTell, detail: r.detail})
	return nil
}
