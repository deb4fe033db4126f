package hcl

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/target"
)

// files maps names to contents.
type files map[string]string

func (fs files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	fs.writeTo(t, dir)
	return dir
}

func (fs files) writeTo(t testing.TB, dir string) {
	t.Helper()
	for name, content := range fs {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func mustLoad(t testing.TB, o Options) *desired.Config {
	t.Helper()
	config, diags := Load(o)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return config
}

func loadText(t testing.TB, text string) *desired.Config {
	t.Helper()
	return mustLoad(t, Options{Dir: files{"main.hcl": text}.write(t)})
}

func wantError(t testing.TB, diags diag.Diagnostics, part string) {
	t.Helper()
	if !strings.Contains(diags.Error(), part) {
		t.Errorf("want an error with %q, got: %.2000s", part, diags.Error())
	}
}

// difference compares values whatever their positions.
func difference[T any](want, got T) string {
	return cmp.Diff(want, got, cmpopts.IgnoreTypes(diag.Pos{}), cmp.Comparer(func(a, b *regexp.Regexp) bool {
		return a == b || a != nil && b != nil && a.String() == b.String()
	}))
}

func wantEqual[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := difference(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const everyBlock = `
cluster {
  bootstrap_servers = ["kafka-1:9092"]
  id                = "lkc-9x2"
  properties_file   = "client.properties"
}

cluster "old" {
  bootstrap_servers = "a:1, b:2"
  tls {
    ca_file      = "~/ca.pem"
    cert_file    = "me.pem"
    key_password = "open"
  }
  sasl {
    mechanism = "scram-sha-512"
    username  = "me"
    password  = env("PASSWORD")
  }
}

state { topic = "team.ledger" }
state "old" { file = "ledger.json" }

limits {
  max_skip   = 1000
  max_replay = 5000000
}

group "billing" {
  protocol     = "consumer"
  assignor     = "uniform"
  when_running = "wait"
  prune        = true
  max_skip     = 0
  limits { max_replay = 7 }

  config = { "consumer.session.timeout.ms" = 50000, unset = null }

  subscription "orders" {
    start   = "earliest"
    max_lag = 10000
  }
  subscription "audit" { pattern = "audit\\..*" }

  reset "INC-4211" {
    topic      = "orders"
    partitions = [3, 0, 3]
    to         = "2027-01-02T14:05:00+01:00"
    reason     = "Replay."
    clamp      = true
    expires    = "2027-02-01T00:00:00Z"
  }
}

group "legacy" {
  cluster = "old"
  delete  = true
}
`

func TestEveryBlock(t *testing.T) {
	dir := files{"main.hcl": everyBlock, ".draft.hcl": "{", "notes.txt": "{", "sub/other.hcl": "{"}.write(t)
	home := t.TempDir()
	got := mustLoad(t, Options{Dir: dir, Environ: []string{"HOME=" + home, "PASSWORD=p=w"}})
	wantEqual(t, &desired.Config{
		Clusters: map[addrs.ClusterName]desired.Cluster{
			"": {BootstrapServers: []string{"kafka-1:9092"}, ID: "lkc-9x2", PropertiesFile: filepath.Join(dir, "client.properties")},
			"old": {
				Name: "old", BootstrapServers: []string{"a:1", "b:2"},
				TLS:  &desired.TLS{CAFile: filepath.Join(home, "ca.pem"), CertFile: filepath.Join(dir, "me.pem"), KeyPassword: "open"},
				SASL: &desired.SASL{Mechanism: desired.Scram512, Username: "me", Password: "p=w"},
			},
		},
		States: map[addrs.ClusterName]desired.State{"": {Topic: "team.ledger"}, "old": {File: filepath.Join(dir, "ledger.json")}},
		Limits: desired.Limits{MaxSkip: new(int64(1000)), MaxReplay: new(int64(5000000))},
		Groups: []*desired.Group{{
			Name: "billing",
			Type: addrs.ConsumerGroup, Protocol: addrs.KIP848, Assignor: "uniform", WhenRunning: desired.Wait, Prune: true,
			Limits: desired.Limits{MaxSkip: new(int64(0)), MaxReplay: new(int64(7))},
			Config: map[string]string{"consumer.session.timeout.ms": "50000"},
			Subscriptions: []desired.Subscription{
				{Name: "orders", Start: &target.Target{Kind: target.Earliest}, MaxLag: new(int64(10000))},
				{Name: "audit", Pattern: regexp.MustCompile(`^(?:audit\..*)$`)},
			},
			Resets: []desired.Reset{{
				Name: "INC-4211", Topics: []string{"orders"}, Partitions: []int32{0, 3}, Reason: "Replay.", Clamp: true,
				To:      target.Target{Kind: target.AtTime, Time: time.Date(2027, 1, 2, 13, 5, 0, 0, time.UTC)},
				Expires: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC),
			}},
		}, {
			Cluster: "old", Name: "legacy", Type: addrs.ConsumerGroup, Delete: true,
		}},
	}, got)
}

func TestEmptyFolder(t *testing.T) {
	wantEqual(t, &desired.Config{Clusters: map[addrs.ClusterName]desired.Cluster{}, States: map[addrs.ClusterName]desired.State{}},
		mustLoad(t, Options{Dir: t.TempDir()}))
	_, diags := Load(Options{Dir: filepath.Join(t.TempDir(), "missing")})
	wantError(t, diags, "Cannot read folder")
}

func TestPositions(t *testing.T) {
	t.Chdir(files{"team/main.hcl": `locals {
  common = {
    "max.poll.records" = 200
  }
}
group "é" {
  config = {}
  client {
    properties = merge(local.common, {
      "enable.auto.commit" = false
    })
  }
  reset "r" {
    to = ago("2h")
  }
}
`}.write(t))
	g := mustLoad(t, Options{Dir: "team"}).Groups[0]
	file := filepath.Join("team", "main.hcl")
	for got, want := range map[diag.Pos]diag.Pos{
		g.Pos:             {File: file, Line: 6, Column: 1, Width: 9, Source: `group "é" {`},
		g.ConfigPos:       {File: file, Line: 7, Column: 3, Width: 6, Source: `  config = {}`},
		g.Resets[0].ToPos: {File: file, Line: 14, Column: 10, Width: 9, Source: `    to = ago("2h")`},

		g.Client.Properties["max.poll.records"].Pos:   {File: file, Line: 3, Column: 5, Width: 24, Source: `    "max.poll.records" = 200`},
		g.Client.Properties["enable.auto.commit"].Pos: {File: file, Line: 10, Column: 7, Width: 28, Source: `      "enable.auto.commit" = false`},
	} {
		if got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestClient(t *testing.T) {
	client := loadText(t, `group "g" {
  client {
    properties = {
      "isolation.level"    = "read_committed"
      "max.poll.records"   = 200
      "enable.auto.commit" = false
      "metric.reporters"   = ["a.B", "c.D"]
      "ssl.key.password"   = "literal"
    }
  }
}`).Groups[0].Client
	wantEqual(t, map[string]desired.Property{
		"isolation.level": {Value: "read_committed"}, "max.poll.records": {Value: "200"}, "enable.auto.commit": {Value: "false"},
		"metric.reporters": {Value: "a.B,c.D"}, "ssl.key.password": {},
	}, client.Properties)
	if client.Library != desired.Java || !client.ReadCommitted {
		t.Errorf("got %+v", client)
	}
}

// outline lists each group with its type, subscriptions and resets.
func outline(config *desired.Config) (lines []string) {
	for _, g := range config.Groups {
		line := g.Address() + " " + string(g.Type)
		for _, s := range g.Subscriptions {
			line += " <" + s.Name
		}
		for _, r := range g.Resets {
			line += " /" + r.Name + "=" + r.To.String()
		}
		lines = append(lines, line)
	}
	return lines
}

func TestForEach(t *testing.T) {
	wantEqual(t, []string{
		"svc-a consumer <a.in <x <y /fixed=latest /a-x=offset 1 /a-y=offset 1",
		"svc-b consumer <b.in /fixed=2h ago",
	}, outline(loadText(t, `
group "services" {
  for_each = { a = { topics = ["y", "x"], to = "latest" }, b = { topics = [], to = ago("2h") } }
  name     = "svc-${each.key}"
  subscription "own" { name = "${each.key}.in" }
  subscription "more" { for_each = toset(each.value.topics) }
  reset "fixed" { to = each.value.to }
  reset "each" {
    for_each = { for topic in each.value.topics : "${each.key}-${topic}" => length(topic) }
    to       = each.value
  }
}
group "none" { for_each = false ? toset(["a"]) : [] }`)))
}

func TestBlocksMerge(t *testing.T) {
	resets := func(header, name string) string {
		return "group \"g\" {\n" + header + "\nreset \"" + name + "\" { to = 1 }\n}\n"
	}
	config := mustLoad(t, Options{Dir: files{
		"a.hcl": resets("", "first") + resets(`cluster = "old"`, "elsewhere"),
		"b.hcl": "cluster \"old\" {}\n" + resets("type = \"share\"\nsubscription \"t\" {}", "second"),
		"c.hcl": resets(`type = "share"`, "third"),
	}.write(t)})
	wantEqual(t, []string{"g share <t /first=offset 1 /second=offset 1 /third=offset 1", "old:g consumer /elsewhere=offset 1"}, outline(config))
	wantEqual(t, "b.hcl", filepath.Base(config.Groups[0].Pos.File))
}

func TestWindowsFiles(t *testing.T) {
	clean := "group \"g\" {\n  reset \"r\" {\n    to = 1\n    reason = <<-EOT\n      one\n      two\n    EOT\n  }\n}\n"
	windows := "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")
	got := loadText(t, windows)
	wantEqual(t, loadText(t, clean), got)
	wantEqual(t, `group "g" {`, got.Groups[0].Pos.Source)

	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	wantEqual(t, got, loadText(t, utf16))
	_, diags := Load(Options{Dir: files{"main.hcl": "#\x00\n\x00"}.write(t)})
	wantError(t, diags, "Invalid character")
}

func TestLimitsHoldHoweverTheFileIsSaved(t *testing.T) {
	for name, text := range map[string]string{
		"limits.hcl": "# The guard.\rlimits {\r  max_skip = 0\r}\r",
		"limits.HCL": "limits { max_skip = 0 }",
	} {
		for _, load := range []func(Options) (*desired.Config, diag.Diagnostics){Load, LoadClusters} {
			config, diags := load(Options{Dir: files{name: text}.write(t)})
			wantEqual(t, nil, diags)
			wantEqual(t, new(int64(0)), config.Limits.MaxSkip)
		}
	}
}

func TestBrokenGroups(t *testing.T) {
	const sound = "group \"sound\" {}\n"
	for text, want := range map[string][]string{
		`group "g" { type = "x" }`:                                                         {"g"},
		`group "g" { prun = true }`:                                                        {"g"},
		`group "g" { max_skip = var.nope }`:                                                {"g"},
		"group \"g\" {\nreset \"r\" { to = 1 }\nreset \"r\" { to = 2 }\n}":                 {"g"},
		"group \"g\" {\nfor_each = { a = -1, b = -2, sane = 1 }\nmax_skip = each.value\n}": {"a", "b"},

		`group "g" { name = var.nope }`:                      nil,
		`group "g" { for_each = 1 }`:                         nil,
		`group "g" { cluster = "nope" }`:                     nil,
		"group \"g\" { type = 1 }\nlimits { max_skip = -1 }": nil,
	} {
		config, diags := Load(Options{Dir: files{"main.hcl": sound + text}.write(t)})
		var got []string
		for id := range config.Broken {
			got = append(got, id.Name)
		}
		slices.Sort(got)
		if !diags.HasErrors() || !slices.Equal(got, want) || slices.ContainsFunc(config.Groups, func(g *desired.Group) bool { return config.Broken[g.GroupID] }) {
			t.Errorf("%s: broken %q, groups %q, %v", text, got, outline(config), diags)
		}
	}
}

func TestNamesThatAreNotNFC(t *testing.T) {
	const decomposed = "cafe\u0301"
	for _, text := range []string{`group "` + decomposed + `" {}`, `group "cafe\u0301" {}`, `group "g" { name = "cafe\u0301" }`} {
		wantEqual(t, decomposed, loadText(t, text).Groups[0].Name)
	}
	for _, expr := range []string{
		`"cafe\u0301${""}"`, `["\u212a"][0]`, `keys({ ` + decomposed + ` = 1 })[0]`, `env("NAME")`, `file("name.txt")`,
		`jsondecode("\"cafe\\u0301\"")`, `yamldecode("\"cafe\\u0301\"")`, `var.name`,
	} {
		dir := files{"main.hcl": "variable \"name\" { default = \"\" }\ngroup \"g\" { name = " + expr + " }", "name.txt": decomposed}.write(t)
		o := Options{Dir: dir, Environ: []string{"NAME=" + decomposed}}
		if expr == "var.name" {
			o.Vars = []VarArg{{Assignment: "name=" + decomposed}}
		}
		_, diags := Load(o)
		wantError(t, diags, "NFC")
	}
}

func TestLoadClusters(t *testing.T) {
	const cluster = "variable \"broker\" {}\nvariable \"unset\" {}\nlocals {\n  broken = 1 + \"x\"\n  servers = [var.broker]\n}\n" +
		"cluster { bootstrap_servers = local.servers }\nlimits { max_skip = 1 }\n"
	for name, fs := range map[string]files{
		"wrong value":            {"main.hcl": cluster + `group "g" { type = var.unset }`},
		"syntax in another file": {"main.hcl": cluster, "groups.hcl": `group "g" { cluster = `},
		"syntax in the same":     {"main.hcl": "group \"g\" {\n  limits {\n" + cluster + `group "h" { = }`},
		"a long heredoc":         {"main.hcl": cluster + "locals {\n json = <<EOT\n" + strings.Repeat("{\n}\n", 499) + "EOT\n}\ngroup \"g\" {} /* note */"},
		"many groups":            {"main.hcl": literalFleet(100) + cluster + literalFleet(100)},
	} {
		t.Run(name, func(t *testing.T) {
			o := Options{Dir: fs.write(t), Vars: []VarArg{{Assignment: "broker=a:1"}}}
			config, diags := LoadClusters(o)
			if diags != nil || config.Groups != nil || config.Limits.MaxSkip == nil {
				t.Fatalf("got %+v, %v", config, diags)
			}
			wantEqual(t, []string{"a:1"}, config.Clusters[""].BootstrapServers)
			o.Vars = nil
			_, diags = LoadClusters(o)
			wantError(t, diags, "var.broker has no default")
		})
	}
	for _, text := range []string{"cluster { id = }", "group \"a\" { = } /*\ncluster {}\ngroup \"b\" {} */\n"} {
		if _, diags := LoadClusters(Options{Dir: files{"main.hcl": text}.write(t)}); !diags.HasErrors() {
			t.Errorf("no error for %q", text)
		}
	}
}
