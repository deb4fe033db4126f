package hcl

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kplan/plan"
)

// files maps names to contents.
type files map[string]string

func (fs files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range fs {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustLoad(t testing.TB, o Options) *plan.Config {
	t.Helper()
	config, diags := Load(o)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return config
}

func loadText(t testing.TB, text string) *plan.Config {
	t.Helper()
	return mustLoad(t, Options{Dir: files{"main.hcl": text}.write(t)})
}

func wantError(t testing.TB, diags plan.Diagnostics, part string) {
	t.Helper()
	if !strings.Contains(diags.Error(), part) {
		t.Errorf("want an error with %q, got: %.2000s", part, diags.Error())
	}
}

// difference compares values whatever their positions.
func difference[T any](want, got T) string {
	return cmp.Diff(want, got, cmpopts.IgnoreTypes(plan.Pos{}), cmp.Comparer(func(a, b *regexp.Regexp) bool {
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
	wantEqual(t, &plan.Config{
		Clusters: map[plan.ClusterName]plan.Cluster{
			"": {BootstrapServers: []string{"kafka-1:9092"}, ID: "lkc-9x2", PropertiesFile: filepath.Join(dir, "client.properties")},
			"old": {
				Name: "old", BootstrapServers: []string{"a:1", "b:2"},
				TLS:  &plan.TLS{CAFile: filepath.Join(home, "ca.pem"), CertFile: filepath.Join(dir, "me.pem"), KeyPassword: "open"},
				SASL: &plan.SASL{Mechanism: plan.Scram512, Username: "me", Password: "p=w"},
			},
		},
		States: map[plan.ClusterName]plan.State{"": {Topic: "team.ledger"}, "old": {File: filepath.Join(dir, "ledger.json")}},
		Limits: plan.Limits{MaxSkip: new(int64(1000)), MaxReplay: new(int64(5000000))},
		Groups: []*plan.Desired{{
			GroupID: plan.GroupID{Name: "billing"},
			Type:    plan.ConsumerGroup, Protocol: plan.KIP848, Assignor: "uniform", WhenRunning: plan.Wait, Prune: true,
			Limits: plan.Limits{MaxSkip: new(int64(0)), MaxReplay: new(int64(7))},
			Config: map[string]string{"consumer.session.timeout.ms": "50000"},
			Subscriptions: []plan.Subscription{
				{Name: "orders", Start: &plan.Target{Kind: plan.Earliest}, MaxLag: new(int64(10000))},
				{Name: "audit", Pattern: regexp.MustCompile(`^(?:audit\..*)$`)},
			},
			Resets: []plan.Reset{{
				Name: "INC-4211", Topics: []string{"orders"}, Partitions: []int32{0, 3}, Reason: "Replay.", Clamp: true,
				To:      plan.Target{Kind: plan.AtTime, Time: time.Date(2027, 1, 2, 13, 5, 0, 0, time.UTC)},
				Expires: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC),
			}},
		}, {
			GroupID: plan.GroupID{Cluster: "old", Name: "legacy"}, Type: plan.ConsumerGroup, Delete: true,
		}},
	}, got)
}
