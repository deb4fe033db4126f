package kafkatest_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/kafkatest"
)

func connect(t *testing.T, addr string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(addr))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestApplicationsOnARealBroker(t *testing.T) {
	var proxy kafkatest.Proxy
	defer proxy.Close()
	cluster := kafkatest.Real(t, kafkatest.Options{
		Advertise:  proxy.Advertise,
		Properties: []string{"group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=1"},
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	client := connect(t, cluster.DirectAddr(), kgo.DefaultProduceTopic("orders"))
	_, err := kadm.NewClient(client).CreateTopic(ctx, 1, 1, nil, "orders")
	must(t, err)
	for range 5 {
		must(t, client.ProduceSync(ctx, kgo.StringRecord("x")).FirstErr())
	}
	if n := proxy.Traffic().Connections; n != 0 {
		t.Errorf("a direct client opened %d connections through the proxy", n)
	}

	for reaction, want := range map[kafkatest.Reaction]string{
		kafkatest.Retry: "assigned record record poisoned poisoned",
		kafkatest.Close: "assigned record record poisoned revoked exited",
		kafkatest.Crash: "assigned record record poisoned exited",
		kafkatest.Hang:  "assigned record record poisoned",
	} {
		app, err := kafkatest.StartApp(kafkatest.Version(), kafkatest.AppConfig{
			Bootstrap: cluster.Addr(), Group: string(reaction), Pattern: "ord.*", Commit: kafkatest.SyncCommit,
			Poison: &kafkatest.Poison{Partition: kafkatest.Partition{Topic: "orders"}, Offset: 2, Reaction: reaction},
		})
		must(t, err)
		var kinds []string
		_, err = app.Await(ctx, func(e kafkatest.Event) bool {
			if e.Kind != kafkatest.Assigned || len(e.Partitions) > 0 {
				kinds = append(kinds, string(e.Kind))
			}
			return strings.Join(kinds, " ") == want
		})
		app.Kill()
		if err != nil {
			t.Fatalf("%s: got %v, want %s: %v", reaction, kinds, want, err)
		}
	}
	if proxy.Traffic().Connections == 0 {
		t.Error("the applications went round the proxy")
	}

	must(t, cluster.Restart(0))
	topics, err := cluster.Tool(ctx, "topics", "--bootstrap-server", cluster.Addr(), "--list").Output()
	if err != nil || !strings.Contains(string(topics), "orders") {
		t.Errorf("topics after a restart: %q, %v", topics, err)
	}
}
