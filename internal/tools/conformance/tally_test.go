package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kplan/internal/tools/conformance/judge"
)

func TestViolations(t *testing.T) {
	// Each case spoils the first so many of 100 flawless moves.
	for _, c := range []struct {
		spoilt int
		spoil  func(*result)
		want   string
	}{
		{1, func(r *result) { r.verdict = judge.SilentMiss }, "silent miss"},
		{1, func(r *result) { r.verdict = judge.Refused }, "<nil>"},
		{2, func(r *result) { r.verdict = judge.Refused }, "only 98 of 100"},
		{49, func(r *result) { r.move.Gap = 5 * time.Second }, "<nil>"},
		{51, func(r *result) { r.move.Gap = 5 * time.Second }, "2s longer than a heartbeat"},
		{30, func(r *result) { r.move.Redelivered, r.move.control.Redelivered = 1, 1 }, "<nil>"},
		{30, func(r *result) { r.move.Redelivered = 1 }, "30 moves redelivered"},
		{1, func(r *result) { r.verdict = judge.Displaced }, "displaced"},
		{1, func(r *result) { r.move.errors, r.move.provoked = []clientError{"a"}, []clientError{"a"} }, "<nil>"},
		{1, func(r *result) { r.move.errors, r.move.control.errors = []clientError{"a", "b"}, []clientError{"a"} }, `no control did: ["b"]`},
	} {
		results := make([]result, 100)
		for i := range results {
			results[i] = result{suite: moves, verdict: judge.Exact,
				move: &measurement{kind: javaRange, control: new(period), heartbeat: 3 * time.Second}}
			if i < c.spoilt {
				c.spoil(&results[i])
			}
		}
		if got := fmt.Sprint(errors.Join(violations(results)...)); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if violations(nil) == nil {
		t.Error("a run of no cases passed")
	}
}

func TestMatrixMakesAThousandMoves(t *testing.T) {
	total := 0
	for _, sc := range slices.Concat(timedMoves, slowestMoves, busyMoves, largeMoves, cappedMoves, threeBrokerMoves) {
		total += sc.times * len(settings{}.moveCases([]scenario{sc}))
	}
	t.Log(total, "moves")
	if total < 1000 {
		t.Errorf("a whole run makes %d moves", total)
	}
}
