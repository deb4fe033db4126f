package main

import (
	"context"
	"fmt"
)

// A command is one row of the commands suite.
type command struct {
	name  string
	entry func(*lab) entry
	// spread marks those also timed on three brokers: one for each pattern of requests.
	spread bool
}

func styled(entryFor func(*lab, style) entry, s style) func(*lab) entry {
	return func(l *lab) entry { return entryFor(l, s) }
}

// Those that leave the commits alone come first, which saves seeding them again.
var commands = []command{
	{"validate", styled((*lab).validate, literal), false},
	{"validate, for_each", styled((*lab).validate, forEach), false},
	{"fmt", (*lab).format, false},
	{"render", (*lab).render, false},
	{"plan", (*lab).planText, false},
	{"plan -json", styled((*lab).planJSON, literal), true},
	{"plan -json, for_each", styled((*lab).planJSON, forEach), false},
	{"plan -json, time targets", styled((*lab).planJSON, ownTimes), true},
	{"status", (*lab).status, true},
	{"status -json", (*lab).statusJSON, false},
	{"import", (*lab).importGroups, false},
	{"export", (*lab).export, false},
	{"apply", styled((*lab).apply, literal), true},
	{"apply, for_each", styled((*lab).apply, forEach), false},
	{"apply, time targets", styled((*lab).apply, ownTimes), false},
	{"reset", (*lab).reset, false},
	{"undo", (*lab).undo, false},
	{"check", (*lab).check, false},
	{"history", (*lab).history, false},
	{"history -json RUN", (*lab).historyOfRun, false},
}

// commandCases times each command on each shape. The wide topic comes last, as it burdens the brokers from then on.
func commandCases(s sizes, brokers int) (cases []benchCase) {
	shapes := []struct {
		name string
		workload
	}{{"one", s.oneGroup()}, {"fleet", s.smallFleet()}, {"large", s.largeFleet()}, {"wide", s.wideGroup()}}
	for _, shape := range shapes {
		for _, c := range commands {
			if brokers == 1 || c.spread {
				name := fmt.Sprintf("commands/%d-broker/%s/%s", brokers, shape.name, c.name)
				cases = append(cases, benchCase{name, brokers, c.on(shape.workload)})
			}
		}
	}
	return cases
}

func (c command) on(w workload) func(context.Context, *lab, *report) error {
	return func(ctx context.Context, l *lab, out *report) error {
		if err := l.stage(ctx, w); err != nil {
			return err
		}
		measured, err := l.measure(ctx, near, effort{least: 1, budget: l.budget / 4}, c.entry(l))
		if err != nil {
			return err
		}
		out.addCommand(l.brokers, c.name, w, measured[0])
		return nil
	}
}
