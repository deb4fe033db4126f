package clientconf

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/desired"
	"kplan/internal/kafkatest"
)

// probe puts a question about a properties file to testdata/Probe.java.
type probe func(verb string, file []byte) (text string, ok bool)

// startProbe runs the client that the table describes, whichever release the broker is.
func startProbe(t *testing.T) probe {
	if kafkatest.Version() == "" {
		t.Skip("KPLAN_KAFKA is not set")
	}
	classpath, err := kafkatest.Classpath("4.4.0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, "java", "-XX:TieredStopAtLevel=1", "-cp", classpath, filepath.Join("testdata", "Probe.java"))
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // It reports the kill.
	})
	replies := bufio.NewScanner(out)
	return func(verb string, file []byte) (string, bool) {
		fmt.Fprintln(in, verb, base64.StdEncoding.EncodeToString(file))
		if !replies.Scan() {
			t.Fatalf("the probe ended on %s %q: %v", verb, file, replies.Err())
		}
		verdict, encoded, _ := strings.Cut(replies.Text(), " ")
		text, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			t.Fatal(err)
		}
		return string(text), verdict == "ok"
	}
}

func oneProperty(name, value string) []byte {
	return encodeJavaProperties([]entry{{name, desired.Property{Value: value}}})
}

func TestRealConfigDefAgreesWithTable(t *testing.T) {
	ask := startProbe(t)
	values := strings.Fields(`x a,b a,,b true TRUE yes 1.5 0.25 0.26 0.49 0.5 -1 -2 0 1 +1 2 900 901 3600 3601 86400 86401
		2147483647 2147483648 -2147483649 9223372036854775807 9223372036854775808 earliest Earliest latest none NONE
		by_duration:PT2H by_duration:P1DT1M0.5S by_duration:p1d by_duration:2h by_duration:PT by_duration:-PT1H rebootstrap
		classic CONSUMER streams read_committed read_uncommitted READ_COMMITTED INFO info DEBUG TRACE RS256 es256 use_all_dns_ips
		resolve_canonical_bootstrap_servers_only PLAINTEXT ssl SASL_SSL SASL_PLAINTEXT implicit Explicit batch_optimized RECORD_LIMIT`)
	// The client checks these further as it starts, and so does the table.
	stricter := []string{"bootstrap.servers", "group.instance.id", "interceptor.classes", "metric.reporters", "partition.assignment.strategy"}

	description, _ := ask("describe", nil)
	var names []string
	for line := range strings.Lines(description) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		name, kind, fallback := fields[0], fields[1], fields[2]
		names = append(names, name)
		if ours, ok := java().defaults[name]; ok && ours != strings.ReplaceAll(fallback, "class ", "") {
			t.Errorf("%s: the default is %q, not %q", name, fallback, ours)
		}
		if (kind == "PASSWORD") != IsSecret(name) {
			t.Errorf("%s has type %s, but IsSecret is %v", name, kind, IsSecret(name))
		}
		judge, known := java().settings[name]
		if !known || kind == "CLASS" || slices.Contains(stricter, name) {
			continue
		}
		for _, value := range append(values, "") {
			if text, ok := ask("validate", oneProperty(name, value)); ok != (judge(value) == "") {
				t.Errorf("%s=%s: the table says %q, and Java %q", name, value, judge(value), text)
			}
		}
	}
	slices.Sort(names)
	if diff := cmp.Diff(names, slices.Sorted(maps.Keys(java().settings))); diff != "" {
		t.Error(diff)
	}

	for _, value := range oddValues {
		if got, _ := ask("echo", oneProperty("k"+value, value)); got != "k"+value+"="+value+"\n" {
			t.Errorf("Java read %q as %q", value, got)
		}
	}
}

func TestRealJavaConsumer(t *testing.T) {
	cluster := kafkatest.Real(t)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	if _, err := admin.CreateTopic(t.Context(), 1, 1, nil, "orders"); err != nil {
		t.Fatal(err)
	}
	if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	render := func(t *testing.T, g *desired.Group) []byte {
		file, diags := Render(g, desired.Public{Brokers: []string{cluster.Addr()}}, Properties)
		if diags != nil {
			t.Fatal(diags)
		}
		return file
	}

	t.Run("refuses what Check refuses", func(t *testing.T) {
		ask := startProbe(t)
		const deserializer = ".deserializer=" + serializationPackage + "StringDeserializer\n"
		for _, c := range javaStartCases {
			g := c.group(desired.Java)
			text, started := ask(string(g.Type), append([]byte("key"+deserializer+"value"+deserializer), render(t, g)...))
			t.Logf("%s: %s", c.settings, text)
			if diags := Check(g); started == diags.HasErrors() {
				t.Errorf("%s: Check says %q, and Java %q", c.settings, diags.Error(), text)
			}
		}
	})

	t.Run("starts from a rendered file", func(t *testing.T) {
		g := group(desired.Java, "max.poll.records=200", "auto.offset.reset=earliest", strategy+javaCoop)
		g.Name = `café: "a=b" \ ${x} #😀`
		path := filepath.Join(t.TempDir(), "app.properties")
		if err := os.WriteFile(path, render(t, g), 0o600); err != nil {
			t.Fatal(err)
		}
		app, err := kafkatest.StartApp(kafkatest.Version(), kafkatest.AppConfig{PropertiesFile: path, Topics: []string{"orders"}})
		if err != nil {
			t.Fatal(err)
		}
		defer app.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		if _, err := app.Await(ctx, func(e kafkatest.Event) bool { return e.Kind == kafkatest.Record }); err != nil {
			t.Fatalf("%v: %+v", err, app.Events())
		}
		described, err := admin.DescribeGroups(ctx, g.Name)
		if live := described[g.Name]; err != nil || len(live.Members) != 1 || live.Protocol != cooperativeSticky {
			t.Errorf("got %+v, %v", live, err)
		}
	})
}
