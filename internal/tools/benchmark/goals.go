package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// A race is a task done by every tool, and how many times as fast as its peers kplan should be. Zero sets no goal.
type race struct {
	task                task
	via                 route
	java, kcl, bestPeer float64
}

var (
	oneGroupRaces = []race{
		{task: preview, via: near, java: 50, kcl: 1},
		{task: preview, via: far, java: 14, kcl: 2},
		{task: rewind, via: near, java: 25},
		{task: rewind, via: far, java: 6, kcl: 1},
	}
	fleetRaces = []race{
		{task: preview, via: near, bestPeer: 25},
		{task: preview, via: far, bestPeer: 25},
		{task: rewind, via: near, bestPeer: 8},
		{task: rewind, via: far, bestPeer: 8},
		{task: showLag, via: near, bestPeer: 40},
		{task: showLag, via: far, bestPeer: 40},
	}
)

// The other goals.
const (
	mostGrowth      = 12    // in time, for ten times the groups
	mostPlanMemory  = 500e6 // bytes, for the large fleet
	mostLedgerCost  = 1.5   // an old ledger's time over a new one's
	mostRunningCost = 2*heartbeat + 2*time.Second
)

func goalCases(s sizes) (cases []benchCase) {
	add := func(name string, run func(context.Context, *lab, *report) error) {
		cases = append(cases, benchCase{"goals/" + name, 1, run})
	}
	for _, r := range oneGroupRaces {
		add(fmt.Sprintf("one/%s/%s", r.task, r.via), r.on(s.oneGroup()))
	}
	for _, r := range fleetRaces {
		add(fmt.Sprintf("fleet/%s/%s", r.task, r.via), r.on(s.smallFleet()))
	}
	add("ledger", oldLedgers)
	add("running", runningGroups)
	add("scale/plan", growth(func(l *lab) entry { return l.planJSON(literal) }, mostPlanMemory))
	add("scale/apply", growth(func(l *lab) entry { return l.apply(literal) }, 0))
	add("scale/status", growth((*lab).status, 0))
	return cases
}

func (l *lab) goalEffort() effort { return effort{least: 3, budget: l.budget} }

func (r race) on(w workload) func(context.Context, *lab, *report) error {
	return func(ctx context.Context, l *lab, out *report) error {
		if err := l.stage(ctx, w); err != nil {
			return err
		}
		measured, err := l.measure(ctx, r.via, l.goalEffort(), l.rivals(r.task)...)
		if err != nil {
			return err
		}
		work := fmt.Sprintf("%s; %s, %s", w, r.task, r.via)
		out.addDetails(work, measured...)
		ours, peers := measured[0], measured[1:]
		for _, peer := range peers {
			if goal := map[string]float64{javaLabel: r.java, kclLabel: r.kcl}[peer.label]; goal > 0 {
				out.addSpeedUp(work+": against "+peer.label, ours, peer, goal)
			}
		}
		if r.bestPeer > 0 {
			best := slices.MinFunc(peers, func(a, b measurement) int { return cmp.Compare(a.median(), b.median()) })
			out.addSpeedUp(work+": against the best peer", ours, best, r.bestPeer)
		}
		return nil
	}
}

// growth compares a command on the two fleets, and its memory on the large one with mostMemory unless that is zero.
// Each fleet is alone in the cluster while it is timed, so they cannot take turns.
func growth(command func(*lab) entry, mostMemory int64) func(context.Context, *lab, *report) error {
	return func(ctx context.Context, l *lab, out *report) error {
		fleets := []workload{l.sizes.smallFleet(), l.sizes.largeFleet()}
		measured := make([]measurement, len(fleets))
		order := []int{0, 1}
		if l.staged == fleets[1] {
			slices.Reverse(order) // saves seeding it again
		}
		for _, i := range order {
			if err := l.stage(ctx, fleets[i]); err != nil {
				return err
			}
			m, err := l.measure(ctx, near, l.goalEffort(), command(l))
			if err != nil {
				return err
			}
			measured[i] = m[0]
		}
		for i, w := range fleets {
			out.addDetails(fmt.Sprintf("%s; growth, near", w), measured[i])
		}
		small, large := measured[0], measured[1]
		out.addSlowDown(fmt.Sprintf("%s: %s against %s", large.label, fleets[1], fleets[0]), large, small, mostGrowth)
		if mostMemory > 0 {
			out.addGoal(fmt.Sprintf("%s: peak memory for %s offsets", large.label, thousands(fleets[1].offsetCount())),
				megabytes(large.peakMemory()), "under "+megabytes(mostMemory), verdictOf(large.peakMemory() < mostMemory))
		}
		return nil
	}
}
