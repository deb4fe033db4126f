package view

import (
	"io"
	"strings"

	"kplan/internal/addrs"
	"kplan/plan"
)

func appliedJSON(a *plan.Applied, out *jsonGroup) {
	plannedJSON(a.Group, out)
	out.Outcome, out.Error, out.Note, out.Application = a.Outcome, a.Result.Error, strings.Join(a.Notes, " "), a.Result.Application
	for i := 0; a.Outcome != plan.Done && i < len(out.OffsetChanges); i++ {
		c := &out.OffsetChanges[i]
		c.Outcome = exception(a.Verdict(addrs.Partition{Topic: c.Topic, Number: c.Partition}))
	}
}

// ReportJSON writes what a run did. Its summary counts only what was confirmed.
func ReportJSON(w io.Writer, p *plan.Plan, r *plan.Report) error {
	head := struct {
		planHead
		Run     *addrs.RunID `json:"run"`
		Outcome plan.Outcome `json:"outcome"`
		Error   string       `json:"error,omitempty"`
		Notes   []string     `json:"notes,omitempty"`
	}{planHead: newPlanHead(p, r.Summary(), r.Err), Outcome: r.Outcome(), Notes: r.Notes}
	if r.Run != "" {
		head.Run = &r.Run
	}
	if r.Err != nil {
		head.Error = r.Err.Error()
	}
	return writeWithGroups(w, head, r.Groups, appliedJSON)
}
