package state

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/snapshot"
	"kplan/internal/target"
	"kplan/plan"
)

// detailValue is one part of what a run set out to do to a group. The first part also has
// everything that is not a change.
type detailValue struct {
	versioned
	Parts int `json:"parts"`

	Type    addrs.GroupType         `json:"type,omitempty"`
	State   snapshot.State          `json:"state,omitempty"`
	Method  plan.Method             `json:"method,omitempty"`
	Moves   []detailMove            `json:"moves,omitempty"`
	Configs []snapshot.ConfigChange `json:"configs,omitempty"`

	Changes []detailChanges `json:"changes,omitempty"`
}

type detailMove struct {
	Cause      plan.Cause  `json:"cause"`
	Name       string      `json:"name,omitempty"`
	Reason     string      `json:"reason,omitempty"`
	Kind       target.Kind `json:"kind,omitempty"`
	To         string      `json:"to,omitempty"`
	Assumed    bool        `json:"assumed,omitempty"`
	Blind      bool        `json:"blind,omitempty"`
	DeadLetter string      `json:"dead_letter,omitempty"`
}

// detailChanges is a run of one move's changes to one topic.
type detailChanges struct {
	Move    int           `json:"move"`
	Topic   string        `json:"topic"`
	TopicID addrs.TopicID `json:"topic_id"`
	// Rows holds partition, before and after. Notes adds to the few rows that have more to say.
	Rows  [][3]int64           `json:"rows"`
	Notes map[int32]detailNote `json:"notes,omitempty"`
}

type detailNote struct {
	BeforeMetadata string      `json:"before_metadata,omitempty"`
	AfterMetadata  string      `json:"after_metadata,omitempty"`
	Stray          bool        `json:"stray,omitempty"`
	Count          *plan.Count `json:"count,omitempty"`
}

// partBytes bounds a part, counted as if every number were long and every character escaped.
const partBytes = 400 << 10

func detailRecords(run addrs.RunID, round int, g *plan.Group, topics map[string]addrs.TopicID) []Record {
	parts := []detailValue{{Type: g.Type, State: g.State, Method: g.Method, Configs: g.Configs}}
	size := 0
	for i, m := range g.Moves {
		parts[0].Moves = append(parts[0].Moves, detailMove{m.Cause, m.Name, m.Reason, m.Kind, m.To, m.Assumed, m.Blind, m.DeadLetter})
		size += 100 + 6*(len(m.Name)+len(m.Reason)+len(m.To))
		var open *detailChanges
		rows := make([][3]int64, len(m.Changes))
		for j := range m.Changes {
			c := &m.Changes[j]
			if size > partBytes {
				parts, size, open = append(parts, detailValue{}), 0, nil
			}
			if part := &parts[len(parts)-1]; open == nil || open.Topic != c.Topic {
				part.Changes = append(part.Changes, detailChanges{Move: i, Topic: c.Topic, TopicID: topics[c.Topic], Rows: rows[j:j]})
				open, size = &part.Changes[len(part.Changes)-1], size+100+len(c.Topic)
			}
			open.Rows, size = append(open.Rows, [3]int64{int64(c.Number), c.Before, c.After}), size+52
			if note := (detailNote{c.BeforeMetadata, c.AfterMetadata, c.Stray, c.Count}); note != (detailNote{}) {
				if open.Notes == nil {
					open.Notes = map[int32]detailNote{}
				}
				open.Notes[c.Number], size = note, size+200+6*(len(note.BeforeMetadata)+len(note.AfterMetadata))
			}
		}
	}
	records := make([]Record, len(parts))
	for i, part := range parts {
		part.versioned, part.Parts = current, len(parts)
		last := strconv.Itoa(i)
		if round > 0 {
			last += "." + strconv.Itoa(round)
		}
		records[i] = encode(detailShard, key(kindDetail, string(run), g.Name, last), part)
	}
	return records
}

func assemble(parts map[int]detailValue) *plan.Detail {
	head := parts[0]
	d := &plan.Detail{Type: head.Type, State: head.State, Method: head.Method, Configs: head.Configs, Topics: map[string]addrs.TopicID{}}
	for _, m := range head.Moves {
		d.Moves = append(d.Moves, plan.Move{Cause: m.Cause, Name: m.Name, Reason: m.Reason, Kind: m.Kind, To: m.To, Assumed: m.Assumed, Blind: m.Blind, DeadLetter: m.DeadLetter})
	}
	for _, i := range slices.Sorted(maps.Keys(parts)) {
		for _, changes := range parts[i].Changes {
			if changes.Move < 0 || changes.Move >= len(d.Moves) {
				continue
			}
			d.Topics[changes.Topic] = changes.TopicID
			m := &d.Moves[changes.Move]
			m.Changes = slices.Grow(m.Changes, len(changes.Rows))
			for _, row := range changes.Rows {
				note := changes.Notes[int32(row[0])]
				m.Changes = append(m.Changes, plan.Change{
					Topic: changes.Topic, Number: int32(row[0]), Before: row[1], After: row[2],
					BeforeMetadata: note.BeforeMetadata, AfterMetadata: note.AfterMetadata, Stray: note.Stray, Count: note.Count,
				})
			}
		}
	}
	return d
}

// detailID names one group's detail in one round of a run.
type detailID struct {
	run   addrs.RunID
	group string
	round int
}

// scanDetails reads the details that are wanted, from an offset on. It stops once it has as many
// whole ones as expected; a negative count reads to the end. One with a part missing is left out.
func (l *Ledger) scanDetails(ctx context.Context, from int64, expected int, wanted func(detailID) bool) (map[detailID]*plan.Detail, error) {
	whole := map[detailID]*plan.Detail{}
	partial := map[detailID]map[int]detailValue{}
	var bad error
	_, err := l.log.Read(ctx, Offsets{detailShard: from}, func(r Record) bool {
		k, middle, last := splitKey(r.Key)
		run, group, _ := strings.Cut(middle, "/")
		partText, roundText, _ := strings.Cut(last, ".")
		part, partErr := strconv.Atoi(partText)
		round, roundErr := strconv.Atoi(cmp.Or(roundText, "0"))
		id, err := detailID{addrs.RunID(run), group, round}, cmp.Or(partErr, roundErr)
		if k != kindDetail || err != nil || !wanted(id) {
			return true
		}
		v, err := decode[detailValue](r)
		if err != nil {
			bad = err
			return false
		}
		if partial[id] == nil {
			partial[id] = map[int]detailValue{}
		}
		partial[id][part] = v
		if len(partial[id]) == v.Parts {
			whole[id] = assemble(partial[id])
			delete(partial, id)
		}
		return len(whole) != expected
	})
	if err != nil {
		return nil, err
	}
	return whole, bad
}
