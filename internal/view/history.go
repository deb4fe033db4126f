package view

import (
	"io"
	"strings"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/target"
	"kplan/internal/words"
	"kplan/plan"
)

// unfinished is the outcome shown for a run that is still going, or was killed.
const unfinished plan.Outcome = "unfinished"

func outcomeOf(run plan.PastRun) plan.Outcome {
	if run.Ending == nil {
		return unfinished
	}
	return run.Ending.Outcome
}

// History writes a line for each run.
func (p *Printer) History(runs []plan.ListedRun) {
	t := newTable("RUN", "TIME", "WHO", "CLUSTER", "GROUPS", "WHAT", ">REPLAY", ">SKIP", "OUTCOME", "REASON", "ANNOTATIONS")
	some := words.Some
	if p.Verbose {
		some = func(all []string) string { return strings.Join(all, ", ") }
	}
	for _, run := range runs {
		replay, skip := "-", "-"
		if end := run.Ending; end != nil {
			replay, skip = words.Number(end.Summary.Replay), words.Number(end.Summary.Skip)
		}
		var what []string
		if run.Ran {
			what = append(what, strings.Join(run.Causes, ", "))
		}
		if len(run.Assumed) > 0 {
			what = append(what, "assumed done: "+some(run.Assumed))
		}
		t.add(string(run.ID), target.FormatTime(run.Time.Truncate(time.Second)), run.User, string(run.Cluster), some(run.Groups), strings.Join(what, "; "),
			replay, skip, string(outcomeOf(run.PastRun)), strings.Join(run.Reasons, " "), strings.Join(annotations(run.RunInfo), " "))
	}
	p.table("", t)
}

func annotations(info plan.RunInfo) []string {
	return lists.Map(sets.SortedKeys(info.Annotations), func(key string) string { return key + "=" + info.Annotations[key] })
}

// Resets writes a line for each reset block.
func (p *Printer) Resets(resets []plan.DeclaredReset) {
	if len(resets) == 0 {
		p.Line("The files have no reset blocks.")
		return
	}
	t := newTable("ADDRESS", "FILE", "TO", "STATUS", "RUN")
	for _, r := range resets {
		t.add(r.Group.AddressOf(r.Reset.Name), r.Reset.Pos.String(), r.Reset.To.String(), string(r.Status), string(r.Run))
	}
	p.table("", t)
}

// ResetsJSON writes the list of reset blocks.
func ResetsJSON(w io.Writer, resets []plan.DeclaredReset) error {
	type jsonReset struct {
		Address string            `json:"address"`
		Cluster addrs.ClusterName `json:"cluster,omitempty"`
		Group   string            `json:"group"`
		Name    string            `json:"name"`
		File    string            `json:"file"`
		Line    int               `json:"line"`
		To      string            `json:"to"`
		Status  plan.ResetStatus  `json:"status"`
		Run     addrs.RunID       `json:"run,omitempty"`
	}
	out := make([]jsonReset, len(resets))
	for i, r := range resets {
		block := r.Reset
		out[i] = jsonReset{r.Group.AddressOf(block.Name), r.Group.Cluster, r.Group.Name, block.Name, block.Pos.File, block.Pos.Line, block.To.String(), r.Status, r.Run}
	}
	return writeJSON(w, struct {
		document
		Resets []jsonReset `json:"resets"`
	}{version1, out})
}

// Run writes one run in full.
func (p *Printer) Run(info plan.RunInfo, r *plan.Report) {
	p.styled(boldStyle, "Run %s: %s by %s at %s", info.ID, info.Command, info.User, target.FormatTime(info.Time.Truncate(time.Second)))
	for _, pair := range annotations(info) {
		p.Line(indent+"%s", pair)
	}
	summary := r.Summary()
	for _, a := range r.Groups {
		p.Line("")
		p.groupOutcome(a)
		p.changes(a.Group, summary.Partitions > largePlan, a)
	}
	p.Line("")
	p.styled(boldStyle, "Outcome: %s. Confirmed: %s", r.Outcome(), totals(summary))
}

// HistoryJSON writes the list of runs.
func HistoryJSON(w io.Writer, runs []plan.ListedRun) error {
	type jsonRun struct {
		plan.RunInfo
		Cluster addrs.ClusterName `json:"cluster,omitempty"`
		Assumed []string          `json:"assumed,omitempty"`
		Outcome plan.Outcome      `json:"outcome"`
		Summary *plan.Summary     `json:"summary"`
	}
	out := make([]jsonRun, len(runs))
	for i, run := range runs {
		out[i] = jsonRun{RunInfo: run.RunInfo, Cluster: run.Cluster, Assumed: run.Assumed, Outcome: outcomeOf(run.PastRun)}
		if run.Ending != nil {
			out[i].Summary = &run.Ending.Summary
		}
	}
	return writeJSON(w, struct {
		document
		Runs []jsonRun `json:"runs"`
	}{version1, out})
}

// RunJSON writes one run in full.
func RunJSON(w io.Writer, info plan.RunInfo, r *plan.Report) error {
	info.Groups = nil // The groups follow in full, under the same name.
	return writeWithGroups(w, struct {
		document
		plan.RunInfo
		Outcome plan.Outcome `json:"outcome"`
		Summary plan.Summary `json:"summary"`
	}{version1, info, r.Outcome(), r.Summary()}, r.Groups, appliedJSON)
}
