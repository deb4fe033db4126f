package rendered

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/kafkatest"
)

const springFolder = `
cluster { bootstrap_servers = [%q] }

group "café $${x}" {
  client {
    properties = {
      "auto.offset.reset"             = "earliest"
      "max.poll.records"              = 200
      "isolation.level"               = "read_committed"
      "group.instance.id"             = "$${POD_NAME}"
      "partition.assignment.strategy" = "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
      "config.providers"              = "env"
      "config.providers.env.class"    = "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
      "client.rack"                   = "$${env:RACK}"
    }
  }
}
`

func TestSpringBootJoinsItsGroup(t *testing.T) {
	needsLong(t)
	const group = "café ${x}"
	cluster := kafkatest.Real(t)
	classpath := buildSpringApplication(t)
	dir := t.TempDir()
	file := render(t, fmt.Sprintf(springFolder, cluster.Addr()), "-format=spring")
	if err := os.WriteFile(filepath.Join(dir, "application.properties"), file, 0o600); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	if _, err := admin.CreateTopic(ctx, 1, 1, nil, "orders"); err != nil {
		t.Fatal(err)
	}
	if err := client.ProduceSync(ctx, &kgo.Record{Topic: "orders", Value: []byte("first")}).FirstErr(); err != nil {
		t.Fatal(err)
	}

	app := exec.CommandContext(ctx, "java", "-XX:TieredStopAtLevel=1", "-cp", classpath, "demo.Application")
	app.Dir, app.Env = dir, append(os.Environ(), "POD_NAME=pod-7", "RACK=west", "x=filled")
	printed := runUntil(t, app, "started", "record first")
	for _, setting := range []string{"max.poll.records=200", "isolation.level=read_committed", "client.rack=west"} {
		if !slices.Contains(printed, "setting "+setting) {
			t.Errorf("the consumer lacks %s:\n%s", setting, strings.Join(printed, "\n"))
		}
	}
	described, err := admin.DescribeGroups(ctx, group)
	live := described[group]
	if err != nil || len(live.Members) != 1 || live.Protocol != "cooperative-sticky" {
		t.Fatalf("got %+v, %v", live, err)
	}
	// Spring numbers the consumers of a listener.
	if id := live.Members[0].InstanceID; id == nil || *id != "pod-7-0" {
		t.Errorf("the member is not pod-7: %+v", live.Members[0])
	}
}

// buildSpringApplication returns its class path. The first call fetches Spring Boot into the user's cache folder.
func buildSpringApplication(t *testing.T) string {
	sources := os.DirFS(filepath.Join("testdata", "spring"))
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	digest, err := kafkatest.Digest(sources)
	if err != nil {
		t.Fatal(err)
	}
	jars := filepath.Join(cache, "kplan-spring", digest)
	err = kafkatest.BuildOnce(jars, sources, func(src, out string) *exec.Cmd {
		return exec.Command("mvn", "-q", "-B", "-f", filepath.Join(src, "pom.xml"), "dependency:copy-dependencies", "-DoutputDirectory="+out)
	})
	if err != nil {
		t.Fatal(err)
	}
	classes, all := filepath.Join(jars, "classes"), filepath.Join(jars, "*")
	err = kafkatest.BuildOnce(classes, sources, func(src, out string) *exec.Cmd {
		return exec.Command("javac", "--release", "25", "-cp", all, "-d", out, filepath.Join(src, "Application.java"))
	})
	if err != nil {
		t.Fatal(err)
	}
	return classes + string(os.PathListSeparator) + all
}

// runUntil starts an application, which runs until the test ends, and returns its lines once all the awaited are among them.
func runUntil(t *testing.T, app *exec.Cmd, awaited ...string) (printed []string) {
	stdin, err := app.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := app.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	app.Stderr = app.Stdout
	if err := app.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdin.Close()
		_ = app.Wait() // It reports the kill.
	})
	for lines := bufio.NewScanner(stdout); len(awaited) > 0; {
		if !lines.Scan() {
			t.Fatalf("the application ended before it printed %q:\n%s", awaited, strings.Join(printed, "\n"))
		}
		printed = append(printed, lines.Text())
		awaited = slices.DeleteFunc(awaited, func(line string) bool { return line == lines.Text() })
	}
	return printed
}
