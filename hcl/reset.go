package hcl

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/offsetfile"
	"kplan/internal/target"
)

var resetSchema = &schema{
	label: requiredLabel,
	attributes: []string{
		"for_each", "name", "topic", "topics", "partitions", "to", "source_topic", "reason",
		"clamp", "create", "dead_letter", "expires", "applied", "max_skip", "max_replay",
	},
	required: []string{"to"},
	blocks:   []string{"limits"},
}

func (d *decoder) decodeReset(b named, group addrs.GroupID) desired.Reset {
	r := desired.Reset{
		Name:        b.name,
		Topics:      decodeTopics(b.body),
		Partitions:  decodePartitions(b.body),
		SourceTopic: b.topic("source_topic"),
		Clamp:       b.flag("clamp"),
		Create:      b.flag("create"),
		DeadLetter:  b.topic("dead_letter"),
		Applied:     addrs.RunID(b.word("applied")),
		Limits:      decodeOverrides(b.body),
		Pos:         d.pos(header(b.block)),
		ToPos:       d.pos(b.where("to")),
	}
	r.Reason, _ = b.text("reason")
	if text := b.word("expires"); text != "" {
		var err error
		r.Expires, err = target.ParseTime(text)
		b.accept("expires", err)
	}
	to, ok := b.target("to")
	if !ok {
		if !b.failed && b.attribute("to") != nil {
			b.fail("to", "Invalid target", "A reset needs a target, and this is null. To leave a reset out, give it an empty for_each.")
		}
		return r
	}
	r.To = to.On(group.Cluster)
	if to.Kind == target.SameAs {
		d.checkCluster(b.body, "to", r.To.Source.Cluster)
	}
	if to.Kind == target.FromFile {
		r.To.Rows = &target.Rows{}
		// A record of a past run outlives its file.
		if r.Applied == "" {
			r.To.Rows = d.readOffsets(d.env.path(d.Dir, to.File), r.ToPos)
		}
	}
	if !b.failed {
		checkReset(b.body, &r, group)
	}
	return r
}

func decodeTopics(b *body) []string {
	topic, topics := b.topic("topic"), b.words("topics")
	if topic != "" && topics != nil {
		b.fail("topics", "Conflicting attributes", "A reset takes topic or topics, not both.")
	}
	if topic != "" {
		return []string{topic}
	}
	seen := make(map[string]bool, len(topics))
	return slices.DeleteFunc(topics, func(topic string) bool {
		if !b.failed {
			b.checkTopic("topics", topic)
		}
		repeated := seen[topic]
		seen[topic] = true
		return repeated
	})
}

func decodePartitions(b *body) []int32 {
	v, ok := b.value("partitions")
	if !ok {
		return nil
	}
	partitions := b.list("partitions", v, toPartition)
	slices.Sort(partitions)
	return slices.Compact(partitions)
}

func toPartition(v cty.Value) (int32, error) {
	n, err := toCount(v)
	if err == nil && n >= addrs.MaxPartitions {
		err = fmt.Errorf("%d is past the limit of %d partitions", n, addrs.MaxPartitions)
	}
	return int32(n), err
}

func checkReset(b *body, r *desired.Reset, group addrs.GroupID) {
	switch kind := r.To.Kind; {
	case kind.OneRecord() && (len(r.Topics) > 1 || len(r.Partitions) > 1):
		b.fail("to", "Target needs one partition", "past steps over one record, so choose one topic and one partition.")
	case kind == target.PerPartition && r.Partitions != nil:
		b.fail("partitions", "Conflicting attributes", "The map of offsets in to already chooses the partitions. Remove partitions.")
	case r.SourceTopic != "" && kind != target.SameAs:
		b.fail("source_topic", "Conflicting attributes", "source_topic goes only with to = same_as(...).")
	case r.SourceTopic != "" && len(r.Topics) != 1:
		b.fail("source_topic", "Missing attribute", "source_topic is the other name of one topic. Say which with topic.")
	case kind == target.SameAs && r.To.Source == group:
		b.fail("to", "Invalid target", "same_as names this reset's own group. Name another group, or another cluster as the second argument.")
	}
}

// readOffsets reads each file once. An error that is not about a line of it is put at the target.
func (d *decoder) readOffsets(path string, to diag.Pos) *target.Rows {
	rows, known := d.offsetFiles[path]
	if known {
		return rows
	}
	rows, diags := offsetfile.Read(path)
	d.offsetFiles[path] = rows
	for _, diag := range diags {
		if diag.Pos.Line == 0 {
			diag.Pos = to
		}
		d.add(diag)
	}
	return rows
}
