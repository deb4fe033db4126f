package hcl

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/sets"
	"kplan/internal/target"
)

// writeWhole is WriteGroup with the parts of a group that only people write.
func writeWhole(g *desired.Group) []byte {
	var w writer
	w.block("group", g.Name, func() {
		w.text("when_running", string(g.WhenRunning))
		w.flag("prune", g.Prune)
		w.count("max_replay", g.Limits.MaxReplay)
		bare := *g
		bare.Subscriptions, bare.Resets = nil, nil
		w.group(&bare)
		if g.Client != nil {
			w.block("client", "", func() {
				w.text("library", string(g.Client.Library))
				w.object("properties", func() {
					for _, key := range sets.SortedKeys(g.Client.Properties) {
						w.set(quoted(key), quoted(g.Client.Properties[key].Value))
					}
				})
			})
		}
		for _, s := range g.Subscriptions {
			w.block("subscription", s.Name, func() {
				w.pattern(s.Pattern)
				w.count("max_lag", s.MaxLag)
				if s.Start != nil {
					w.target("start", *s.Start, addrs.DefaultCluster)
				}
			})
		}
		for i := range g.Resets {
			w.reset(&g.Resets[i], g.Cluster)
		}
	})
	return w.formatted()
}

func TestWrittenText(t *testing.T) {
	config := loadText(t, everyBlockWithoutSecrets)
	wantEqual(t, everyBlockWithoutSecrets, string(slices.Concat(
		WriteCluster(config.Clusters["old"]), WriteState("old", config.States["old"]), WriteGroup(config.Groups[0]), writeWhole(config.Groups[1]))))
}

func TestTheRouteToAClusterIsNotWritten(t *testing.T) {
	c := desired.Cluster{Proxy: "socks5://localhost:1080", RewriteAddresses: map[string]string{"kafka:9092": "localhost:19092"}}
	wantEqual(t, "cluster {}\n", string(WriteCluster(c)))
}

const everyBlockWithoutSecrets = `cluster "old" {
  bootstrap_servers = ["a:1", "b:2"]
  id                = "lkc-9x2"
}
state "old" {
  topic = "ledger"
}
group "a $${b} \"é\"" {}
group "billing" {
  cluster  = "old"
  protocol = "classic"

  config = {
    "consumer.heartbeat.interval.ms" = "5000"
    "consumer.session.timeout.ms"    = "50000"
  }

  client {
    library = "java"
    properties = {
      "max.poll.records" = "200"
    }
  }

  subscription "orders" {}

  reset "INC-4211" {
    topic = "orders"
    to = {
      0  = 42
      10 = 17
    }
    reason  = "Replay."
    applied = "run-1"
  }
}
`

var (
	awkward = rapid.SampledFrom([]string{
		"$", "%", "{", "}", "${", "%{", "$${", "~", `"`, `\`, `\u0041`, "\n", "\r\n", "\t", "\x00", " ", ".", "#", "/*", "a",
		"é", "e\u0301", "\u212a", "\ufeff", "\ufffd", "😀", "\U000e0001",
	})
	texts = rapid.OneOf(rapid.StringN(1, 20, -1), rapid.Map(rapid.SliceOfN(awkward, 1, 6), func(parts []string) string { return strings.Join(parts, "") }))
	// composed is for the values in maps and lists, which must be NFC.
	composed = rapid.Map(texts, norm.NFC.String)
	topics   = rapid.StringMatching(`[a-z][a-zA-Z0-9._-]{0,8}`)
	offsets  = rapid.Int64Min(0)
	times    = rapid.Map(rapid.Int64Range(0, 1<<62), func(n int64) time.Time { return time.Unix(0, n).UTC() })
	clusters = rapid.SampledFrom([]addrs.ClusterName{"", "old"})
)

func maybe[T any](t *rapid.T, g *rapid.Generator[T]) (zero T) {
	if rapid.Bool().Draw(t, "set") {
		return g.Draw(t, "value")
	}
	return zero
}

func drawTarget(t *rapid.T, kinds ...target.Kind) target.Target {
	to := target.Target{Kind: rapid.SampledFrom(kinds).Draw(t, "kind")}
	switch to.Kind {
	case target.Earliest, target.Latest, target.Nearest:
	case target.AtOffset, target.Past:
		to.Offset = offsets.Draw(t, "offset")
	case target.Shift:
		to.Offset = rapid.Int64Min(-math.MaxInt64).Draw(t, "distance")
	case target.PerPartition:
		to.Offsets = rapid.MapOfN(rapid.Int32Range(0, addrs.MaxPartitions-1), offsets, 1, 4).Draw(t, "offsets")
	case target.AtTime:
		to.Time = times.Draw(t, "time")
	case target.Ago:
		to.Duration = time.Duration(rapid.Int64Range(1, 1e11).Draw(t, "ms")) * time.Millisecond
	case target.SameAs:
		to.Source = addrs.GroupID{Cluster: clusters.Draw(t, "cluster"), Name: "source of " + texts.Draw(t, "source")}
	case target.FromFile:
		to.File, to.Rows = texts.Draw(t, "file"), &target.Rows{}
	}
	return to
}

var resets = rapid.Custom(func(t *rapid.T) desired.Reset {
	r := desired.Reset{
		Name: texts.Draw(t, "name"), Reason: maybe(t, texts), Applied: addrs.RunID(maybe(t, texts)), Expires: maybe(t, times),
		Topics: maybe(t, rapid.SliceOfNDistinct(topics, 1, 3, rapid.ID)),
		Clamp:  maybe(t, rapid.Just(true)), Create: maybe(t, rapid.Just(true)),
		Limits: desired.Limits{MaxSkip: maybe(t, rapid.Ptr(offsets, false))},
		To: drawTarget(t, target.Earliest, target.Latest, target.Nearest, target.AtOffset, target.PerPartition, target.AtTime, target.Ago,
			target.Shift, target.Past, target.SameAs, target.FromFile),
	}
	switch r.To.Kind {
	case target.Past:
		r.Topics, r.Partitions = []string{"orders"}, []int32{3}
	case target.SameAs:
		r.Topics, r.SourceTopic = []string{"orders"}, maybe(t, topics)
	case target.FromFile:
		r.Applied = "run"
	case target.PerPartition:
	case target.Earliest, target.Latest, target.Nearest, target.AtOffset, target.AtTime, target.Ago, target.Shift:
		r.Partitions = maybe(t, rapid.Just([]int32{0, 7}))
	}
	return r
})

var subscriptions = rapid.Custom(func(t *rapid.T) desired.Subscription {
	s := desired.Subscription{Name: topics.Draw(t, "topic"), MaxLag: maybe(t, rapid.Ptr(offsets, false))}
	if pattern := maybe(t, texts); pattern != "" {
		s.Pattern = regexp.MustCompile("^(?:" + regexp.QuoteMeta(pattern) + ".*)$")
	}
	if rapid.Bool().Draw(t, "starts") {
		s.Start = new(drawTarget(t, target.Earliest, target.Latest, target.AtTime, target.Ago))
	}
	return s
})

var groups = rapid.Custom(func(t *rapid.T) *desired.Group {
	g := &desired.Group{
		Cluster: clusters.Draw(t, "cluster"), Name: texts.Draw(t, "name"),
		Type:     rapid.SampledFrom([]addrs.GroupType{addrs.ConsumerGroup, addrs.ShareGroup, addrs.StreamsGroup}).Draw(t, "type"),
		Assignor: maybe(t, texts), WhenRunning: maybe(t, rapid.Just(desired.Wait)),
		Config: maybe(t, rapid.MapOfN(composed, composed, 0, 3)),
		Limits: desired.Limits{MaxReplay: maybe(t, rapid.Ptr(offsets, false))},

		Subscriptions: maybe(t, rapid.SliceOfNDistinct(subscriptions, 1, 3, func(s desired.Subscription) string { return s.Name })),
		Resets:        maybe(t, rapid.SliceOfNDistinct(resets, 1, 3, func(r desired.Reset) string { return r.Name })),
	}
	g.Prune = g.Subscriptions != nil && maybe(t, rapid.Just(true))
	if g.Type == addrs.ConsumerGroup {
		g.Protocol = maybe(t, rapid.Just(addrs.KIP848))
	}
	return g
})

func TestWrittenGroupsLoadBack(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	dir := files{"cluster.hcl": `cluster "old" {}`}.write(t)
	rapid.Check(t, func(t *rapid.T) {
		want := groups.Draw(t, "group")
		text := writeWhole(want)
		if formatted, diags := Format("g.hcl", text); string(formatted) != string(text) {
			t.Fatalf("Format changes\n%s\nto\n%s%v", text, formatted, diags)
		}
		if err := os.WriteFile(filepath.Join(dir, "g.hcl"), text, 0o600); err != nil {
			t.Fatal(err)
		}
		config, diags := Load(Options{Dir: dir})
		if diags != nil {
			t.Fatalf("%s%v", text, diags)
		}
		if diff := difference([]*desired.Group{want}, config.Groups); diff != "" {
			t.Fatalf("%s%s", text, diff)
		}
	})
}

func TestASavedResetMerges(t *testing.T) {
	for _, groupType := range []addrs.GroupType{"", addrs.ShareGroup} {
		saved := WriteGroup(&desired.Group{
			Name: "g", Type: groupType,
			Resets: []desired.Reset{{To: target.Target{Kind: target.Latest}, Applied: "run-1"}},
		})
		wantEqual(t, []string{"g share /run-1=latest"}, outline(loadText(t, string(saved)+`group "g" { type = "share" }`)))
	}
}
