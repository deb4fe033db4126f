package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A report collects the tables of a run. The zero value is ready for use.
type report struct {
	goals, details [][]string
	grids          []*grid
}

// A verdict says how a goal fared.
type verdict string

const (
	met       verdict = "met"
	missed    verdict = "**missed**"
	undecided verdict = "undecided: raise -patience"
)

func verdictOf(reached bool) verdict {
	if reached {
		return met
	}
	return missed
}

func (r *report) addGoal(what, measured, goal string, v verdict) {
	r.goals = append(r.goals, []string{what, measured, goal, string(v)})
}

// addSpeedUp judges the goal that ours is at least so many times as fast as a peer.
func (r *report) addSpeedUp(what string, ours, peer measurement, least float64) {
	ratio := peer.median().Seconds() / ours.median().Seconds()
	v := verdictOf(ratio >= least)
	if v == missed && peer.stopped() {
		v = undecided
	}
	r.addGoal(what, fmt.Sprintf("%s%.2fx as fast", peer.bound(), ratio), fmt.Sprintf("at least %gx", least), v)
}

// addSlowDown judges the goal that heavy takes at most so many times as long as light.
func (r *report) addSlowDown(what string, heavy, light measurement, most float64) {
	ratio := heavy.median().Seconds() / light.median().Seconds()
	r.addGoal(what, fmt.Sprintf("%.2fx as long", ratio), fmt.Sprintf("at most %gx", most), verdictOf(ratio <= most))
}

func (r *report) addDetails(work string, measured ...measurement) {
	for _, m := range measured {
		r.details = append(r.details, append([]string{work, m.label}, m.cells()...))
		work = ""
	}
}

var cellHeadings = []string{"Time", "Peak memory", "Requests", "Connections", "Runs"}

// cells returns the figures under cellHeadings.
func (m measurement) cells() []string {
	requests, connections := "-", "-"
	if m.traffic != nil {
		requests, connections = thousands(m.traffic.Total()), thousands(m.traffic.Connections)
	}
	return []string{m.bound() + duration(m.median()), m.bound() + megabytes(m.peakMemory()), requests, connections, strconv.Itoa(len(m.samples))}
}

// bound returns the mark of a figure that is only a lower bound.
func (m measurement) bound() string {
	if m.stopped() {
		return "over "
	}
	return ""
}

// A grid is the commands suite on one cluster: a row for each command, and a column for each workload.
type grid struct {
	brokers   int
	workloads []workload
	cells     map[string]map[workload]string // by the command's name
}

func (r *report) addCommand(brokers int, name string, w workload, m measurement) {
	if len(r.grids) == 0 || r.grids[len(r.grids)-1].brokers != brokers {
		r.grids = append(r.grids, &grid{brokers: brokers, cells: map[string]map[workload]string{}})
	}
	g := r.grids[len(r.grids)-1]
	if !slices.Contains(g.workloads, w) {
		g.workloads = append(g.workloads, w)
	}
	if g.cells[name] == nil {
		g.cells[name] = map[workload]string{}
	}
	g.cells[name][w] = strings.Join(m.cells()[:3], " / ")
}

func (r *report) write(w io.Writer) {
	writeTable(w, []string{"Comparison", "Measured", "Goal", "Result"}, 1, r.goals)
	writeTable(w, append([]string{"Work", "Tool"}, cellHeadings...), 2, r.details)
	for _, g := range r.grids {
		g.write(w)
	}
}

func (g *grid) write(w io.Writer) {
	headings := []string{"Command"}
	for _, column := range g.workloads {
		headings = append(headings, column.String())
	}
	var rows [][]string
	for _, c := range commands {
		if cells := g.cells[c.name]; cells != nil {
			row := []string{c.name}
			for _, column := range g.workloads {
				row = append(row, cmp.Or(cells[column], "-"))
			}
			rows = append(rows, row)
		}
	}
	fmt.Fprintf(w, "\nBrokers: %d, on loopback. Each cell is time / peak memory / requests.\n", g.brokers)
	writeTable(w, headings, 1, rows)
}

// writeTable aligns the first columns, which are labels, to the left and the rest to the right.
func writeTable(w io.Writer, headings []string, labels int, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	alignments := slices.Concat(slices.Repeat([]string{"---"}, labels), slices.Repeat([]string{"--:"}, len(headings)-labels))
	fmt.Fprintln(w)
	for _, row := range append([][]string{headings, alignments}, rows...) {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
	}
}

func duration(d time.Duration) string {
	if d.Abs() < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(bytes int64) string { return thousands(bytes/1e6) + " MB" }

// thousands writes a count with commas.
func thousands[N int | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
