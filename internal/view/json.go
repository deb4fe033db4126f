package view

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/snapshot"
	"kplan/internal/work"
	"kplan/plan"
)

// document opens every JSON document.
type document struct {
	FormatVersion string `json:"format_version"`
}

var version1 = document{"1"}

func writeJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// groupsPerPart is how many groups are encoded in one piece.
const groupsPerPart = 64

// writeWithGroups writes head, an object, with a "groups" array added to it, a line for each. A part of
// the groups is converted on each processor at a time, so that a fleet needs no more memory than that.
func writeWithGroups[H, G, J any](w io.Writer, head H, groups []G, convert func(_ G, into *J)) error {
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	out.Write(text[:len(text)-1])
	out.WriteString(`,"groups":[`)
	encoded, errs := make([]bytes.Buffer, runtime.GOMAXPROCS(0)), make([]error, runtime.GOMAXPROCS(0))
	converted := make([]J, len(encoded)) // Each keeps its lists for the next group.
	skip := len(",")                     // The first group has none before it.
	for parts := range slices.Chunk(slices.Collect(slices.Chunk(groups, groupsPerPart)), len(encoded)) {
		work.Each(parts, len(parts), func(i int, part []G) {
			encoded[i].Reset()
			for _, g := range part {
				encoded[i].WriteByte(',')
				convert(g, &converted[i])
				errs[i] = cmp.Or(errs[i], writeJSON(&encoded[i], &converted[i]))
			}
		})
		if err := cmp.Or(errs...); err != nil {
			return err
		}
		for i := range parts {
			out.Write(encoded[i].Bytes()[skip:])
			skip = 0
		}
	}
	out.WriteString("]}\n")
	return out.Flush()
}

// nullable points at an offset, or is nil for none.
func nullable(n *int64) *int64 {
	if *n == addrs.None {
		return nil
	}
	return n
}

type jsonGroup struct {
	addrs.GroupID
	Type          addrs.GroupType         `json:"type,omitempty"`
	State         snapshot.State          `json:"state"`
	Members       int                     `json:"members"`
	Method        plan.Method             `json:"method"`
	Create        bool                    `json:"create,omitempty"`
	Delete        bool                    `json:"delete,omitempty"`
	Owner         string                  `json:"owner,omitempty"`
	Overrides     []plan.Override         `json:"overridden_limits,omitempty"`
	Application   plan.Application        `json:"application,omitempty"`
	Outcome       plan.Outcome            `json:"outcome,omitempty"`
	Error         string                  `json:"error,omitempty"`
	Note          string                  `json:"note,omitempty"`
	Moves         []jsonMove              `json:"moves"`
	OffsetChanges []jsonChange            `json:"offset_changes"`
	ConfigChanges []snapshot.ConfigChange `json:"config_changes,omitempty"`
}

type jsonMove struct {
	Cause      string `json:"cause"`
	To         string `json:"to,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Assumed    bool   `json:"assumed,omitempty"`
	DeadLetter string `json:"dead_letter,omitempty"`
}

type jsonChange struct {
	Topic         string       `json:"topic"`
	Partition     int32        `json:"partition"`
	Before        *int64       `json:"before"`
	After         *int64       `json:"after"`
	Cause         string       `json:"cause"`
	DropsMetadata bool         `json:"drops_metadata,omitzero"`
	Count         *plan.Count  `json:"count,omitzero"`
	Outcome       plan.Verdict `json:"outcome,omitzero"`
}

func plannedJSON(g *plan.Group, out *jsonGroup) {
	*out = jsonGroup{
		GroupID: g.GroupID, Type: g.Type, State: g.State, Members: g.Members, Method: g.Method, Create: g.Creates(), Delete: g.Deletes(),
		Owner: g.Owner, Overrides: g.Overrides, Moves: []jsonMove{}, OffsetChanges: slices.Grow(out.OffsetChanges[:0], 1), ConfigChanges: g.Configs,
	}
	for _, m := range g.Moves {
		cause := m.Label()
		out.Moves = append(out.Moves, jsonMove{cause, m.To, m.Reason, m.Assumed, m.DeadLetter})
		for i := range m.Changes {
			c := &m.Changes[i]
			out.OffsetChanges = append(out.OffsetChanges, jsonChange{
				Topic: c.Topic, Partition: c.Number, Before: nullable(&c.Before), After: nullable(&c.After), Cause: cause, DropsMetadata: c.DropsMetadata(),
				Count: c.Count,
			})
		}
	}
}

type planHead struct {
	document
	Clusters   []plan.Reached    `json:"clusters"`
	Errors     []jsonDiagnostic  `json:"errors,omitempty"`
	Warnings   []jsonDiagnostic  `json:"warnings"`
	Unverified []plan.Unverified `json:"unverified,omitempty"`
	Summary    plan.Summary      `json:"summary"`
}

// newPlanHead opens the document of a plan, or of a run. err is what stopped it, if anything did.
func newPlanHead(p *plan.Plan, summary plan.Summary, err error) planHead {
	head := planHead{
		document: version1, Clusters: append([]plan.Reached{}, p.Reached...),
		Warnings: jsonDiagnostics(p.Warnings), Unverified: p.Unverified, Summary: summary,
	}
	if err != nil {
		head.Errors = jsonDiagnostics(AsDiagnostics(err))
	}
	return head
}

// PlanJSON writes a plan.
func PlanJSON(w io.Writer, p *plan.Plan) error { return FailedPlanJSON(w, p, nil) }

// FailedPlanJSON writes a plan's errors, with the groups that have none.
func FailedPlanJSON(w io.Writer, p *plan.Plan, errs diag.Diagnostics) error {
	groups := p.Changed()
	return writeWithGroups(w, newPlanHead(p, plan.Summarize(groups...), errs.Err()), groups, plannedJSON)
}

// seconds converts a duration that may be unknown.
func seconds(d *time.Duration) *float64 {
	if d == nil {
		return nil
	}
	return new(d.Round(time.Millisecond).Seconds())
}
