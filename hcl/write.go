package hcl

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/target"
)

// WriteCluster writes a cluster block with its label, bootstrap_servers, id and properties_file. It leaves
// out tls and sasl, which may hold secrets, and proxy and rewrite_addresses, which may suit only one machine.
func WriteCluster(c desired.Cluster) []byte {
	var w writer
	w.block("cluster", string(c.Name), func() {
		w.list("bootstrap_servers", joined(c.BootstrapServers, quoted))
		w.text("id", c.ID)
		w.text("properties_file", c.PropertiesFile)
	})
	return w.formatted()
}

// WriteState writes the state block of a cluster.
func WriteState(cluster addrs.ClusterName, s desired.State) []byte {
	var w writer
	w.block("state", string(cluster), func() {
		w.text("topic", s.Topic)
		w.text("file", s.File)
		w.text("owner", s.Owner)
	})
	return w.formatted()
}

// WriteGroup writes a group block with what import finds of a live group, and with its resets. Format
// leaves it as it is. If g has only resets, the block merges with the group's other blocks.
func WriteGroup(g *desired.Group) []byte {
	var w writer
	w.block("group", g.Name, func() { w.group(g) })
	return w.formatted()
}

func (w *writer) group(g *desired.Group) {
	w.text("cluster", string(g.Cluster))
	if g.Type != addrs.ConsumerGroup {
		w.text("type", string(g.Type))
	}
	w.text("protocol", string(g.Protocol))
	w.text("assignor", g.Assignor)
	if g.Config != nil {
		w.paragraph()
		w.object("config", func() {
			for _, key := range sets.SortedKeys(g.Config) {
				w.set(quoted(key), quoted(g.Config[key]))
			}
		})
	}
	for _, s := range g.Subscriptions {
		w.block("subscription", s.Name, func() { w.pattern(s.Pattern) })
	}
	for i := range g.Resets {
		w.reset(&g.Resets[i], g.Cluster)
	}
}

func (w *writer) pattern(anchored *regexp.Regexp) {
	if anchored != nil {
		w.text("pattern", strings.TrimSuffix(strings.TrimPrefix(anchored.String(), patternPrefix), patternSuffix))
	}
}

func (w *writer) reset(r *desired.Reset, cluster addrs.ClusterName) {
	// A reset from the command line may have no name, and a block needs one.
	w.block("reset", cmp.Or(r.Name, string(r.Applied)), func() {
		if len(r.Topics) == 1 {
			w.text("topic", r.Topics[0])
		} else {
			w.list("topics", joined(r.Topics, quoted))
		}
		w.list("partitions", joined(r.Partitions, decimal))
		w.target("to", r.To, cluster)
		w.text("source_topic", r.SourceTopic)
		w.flag("clamp", r.Clamp)
		w.flag("create", r.Create)
		w.text("dead_letter", r.DeadLetter)
		w.count("max_skip", r.Limits.MaxSkip)
		w.count("max_replay", r.Limits.MaxReplay)
		if !r.Expires.IsZero() {
			w.text("expires", r.Expires.UTC().Format(time.RFC3339Nano))
		}
		w.text("reason", r.Reason)
		w.text("applied", string(r.Applied))
	})
}

// target writes a target for a group on the given cluster.
func (w *writer) target(name string, t target.Target, cluster addrs.ClusterName) {
	args := t.Args(cluster)
	switch {
	case t.Kind == target.PerPartition:
		w.object(name, func() {
			for _, partition := range slices.Sorted(maps.Keys(t.Offsets)) {
				w.set(decimal(partition), decimal(t.Offsets[partition]))
			}
		})
	case len(args) == 0:
		w.text(name, string(t.Kind))
	case t.Kind == target.AtOffset:
		w.set(name, args[0])
	case t.Kind == target.AtTime:
		w.text(name, args[0])
	case args[0] == decimal(t.Offset) && len(args) == 1:
		w.set(name, fmt.Sprintf("%s(%s)", t.Kind, args[0]))
	default:
		w.set(name, fmt.Sprintf("%s(%s)", t.Kind, joined(args, quoted)))
	}
}

func decimal[Integer int32 | int64](n Integer) string { return strconv.FormatInt(int64(n), 10) }

// joined renders elements with commas between them.
func joined[Element any](elements []Element, render func(Element) string) string {
	return strings.Join(lists.Map(elements, render), ", ")
}
