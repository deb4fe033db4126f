package view

import (
	"io"
	"slices"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/snapshot"
	"kplan/internal/status"
	"kplan/plan"
)

type jsonStatus struct {
	Name        string          `json:"name"`
	Error       string          `json:"error,omitempty"`
	Type        addrs.GroupType `json:"type"`
	State       snapshot.State  `json:"state"`
	Protocol    addrs.Protocol  `json:"protocol,omitempty"`
	Assignor    string          `json:"assignor,omitempty"`
	Coordinator int32           `json:"coordinator"`
	Lag         int64           `json:"lag"`
	LagSeconds  *float64        `json:"lag_seconds,omitempty"`
	Rate        *float64        `json:"rate,omitempty"`
	Members     []jsonMember    `json:"members"`
	Partitions  []jsonPosition  `json:"partitions"`
	LastRun     *jsonLastRun    `json:"last_run,omitempty"`
}

type jsonLastRun struct {
	Run      addrs.RunID       `json:"run"`
	Time     time.Time         `json:"time,omitzero"`
	Outcome  plan.Outcome      `json:"outcome"`
	Causes   []string          `json:"causes,omitempty"`
	Behind   []addrs.Partition `json:"behind,omitempty"`
	Vanished []addrs.Partition `json:"vanished,omitempty"`
}

type jsonMember struct {
	ID         string            `json:"id"`
	InstanceID string            `json:"instance_id,omitempty"`
	ClientID   string            `json:"client_id"`
	Host       string            `json:"host"`
	Topics     []string          `json:"topics,omitempty"`
	Partitions []addrs.Partition `json:"partitions"`
}

type jsonPosition struct {
	Topic      string      `json:"topic"`
	Partition  int32       `json:"partition"`
	Commit     *int64      `json:"commit"`
	Start      *int64      `json:"start"`
	End        *int64      `json:"end"`
	Lag        *int64      `json:"lag"`
	LagSeconds *float64    `json:"lag_seconds,omitzero"`
	Next       *int64      `json:"next,omitzero"`
	Rate       *float64    `json:"rate,omitzero"`
	Member     string      `json:"member,omitzero"`
	Mark       status.Mark `json:"mark,omitzero"`
}

func statusJSON(g *status.Group, out *jsonStatus) {
	*out = jsonStatus{
		Name: g.Name, Type: g.Type, State: g.State, Protocol: g.Protocol, Assignor: g.Assignor, Coordinator: g.Coordinator,
		Lag: g.Lag, LagSeconds: seconds(g.TimeLag), Rate: g.Rate,
		Members: make([]jsonMember, len(g.Members)), Partitions: slices.Grow(out.Partitions[:0], len(g.Partitions)+1)[:len(g.Partitions)],
	}
	if g.Err != nil {
		out.Error = g.Err.Error()
	}
	if last := g.LastRun; last != nil {
		out.LastRun = &jsonLastRun{last.Run, last.Time, last.Outcome, last.Causes, last.Behind.Sorted(), last.Vanished.Sorted()}
	}
	for i, m := range g.Members {
		out.Members[i] = jsonMember{m.ID, m.InstanceID, m.ClientID, m.Host, m.Topics, m.Assigned.Sorted()}
	}
	for i := range g.Partitions {
		p, position := &g.Partitions[i], &out.Partitions[i]
		*position = jsonPosition{
			Topic: p.Topic, Partition: p.Number, Commit: nullable(&p.Commit), Lag: nullable(&p.Lag), LagSeconds: seconds(p.TimeLag), Rate: p.Rate, Mark: p.Mark,
		}
		if p.Log.Err == nil {
			position.Start, position.End = &p.Log.Start, &p.Log.End
		}
		if p.Next != nil {
			position.Next = nullable(&p.Next.Offset)
		}
		if p.Member != nil {
			position.Member = p.Member.ID
		}
	}
}

// StatusJSON writes a sample.
func StatusJSON(w io.Writer, s *status.Sample) error {
	return writeWithGroups(w, struct {
		document
		Time       time.Time      `json:"time"`
		Rebalances []status.Event `json:"rebalances,omitempty"`
		Unlisted   []string       `json:"unlisted,omitempty"`
	}{version1, s.Time.UTC(), s.Events, lists.Map(s.Unlisted, error.Error)}, s.Groups, statusJSON)
}
