package clientconf

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"kplan/internal/addrs"
	"kplan/internal/desired"
)

var brokers = desired.Public{Brokers: []string{"a:9092", "b:9092"}, Protocol: "PLAINTEXT"}

func TestRender(t *testing.T) {
	bare := &desired.Group{Name: "007", Protocol: addrs.KIP848}
	odd := group(desired.Java, "client.id= é😀\\\n", "a b:c=#!")
	odd.Name = "${x} 'y'"
	placeholders := group(desired.Java, "config.providers=env", "client.rack=${env:RACK}", "group.instance.id=${POD_NAME}")
	placeholders.Name = "${x}"
	native := group(desired.Librdkafka, `client.id=é\x`, "metadata.broker.list=inner:9092", "log_level=3", "plugin.library.paths=p")
	for _, c := range []struct {
		group  *desired.Group
		format Format
		want   string
	}{
		{bare, Properties, "bootstrap.servers=a:9092,b:9092\ngroup.id=007\ngroup.protocol=consumer\n"},
		{bare, Env, "KAFKA_BOOTSTRAP_SERVERS=a:9092,b:9092\nKAFKA_GROUP_ID=007\nKAFKA_GROUP_PROTOCOL=consumer\n"},
		{bare, JSON, "{\n  \"bootstrap.servers\": \"a:9092,b:9092\",\n  \"group.id\": \"007\",\n  \"group.protocol\": \"consumer\"\n}\n"},
		{odd, Properties, `a\ b\:c=#!` + "\nbootstrap.servers=a:9092,b:9092\n" + `client.id=\ \u00E9\uD83D\uDE00\\\n` + "\ngroup.id=${x} 'y'\n"},
		{native, Properties, "plugin.library.paths=p\nclient.id=é\\x\ngroup.id=billing\nlog_level=3\nmetadata.broker.list=inner:9092\n"},
		{native, Env, "KAFKA_PLUGIN_LIBRARY_PATHS=p\nKAFKA_CLIENT_ID='é\\x'\nKAFKA_GROUP_ID=billing\nKAFKA_LOG__LEVEL=3\nKAFKA_METADATA_BROKER_LIST=inner:9092\n"},
		{checkCase{kind: addrs.StreamsGroup}.group(desired.Java), Properties, "application.id=billing\nbootstrap.servers=a:9092,b:9092\n"},
		{checkCase{kind: addrs.StreamsGroup, settings: "num.stream.threads=2"}.group(desired.Java), Spring, `spring.kafka.streams.application-id=billing
spring.kafka.bootstrap-servers=a:9092,b:9092
spring.kafka.streams.properties[num.stream.threads]=2
`},
		{placeholders, Spring, `spring.kafka.bootstrap-servers=a:9092,b:9092
spring.kafka.consumer.properties[client.rack]=\\${env:RACK}
spring.kafka.properties[config.providers]=env
spring.kafka.consumer.group-id=\\${x}
spring.kafka.consumer.properties[group.instance.id]=${POD_NAME}
`},
		{group(desired.Java, "group.instance.id=${POD_NAME}", "client.id=it's", "max.poll.records=200"), ConfigMap, `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: billing-kafka
data:
  KAFKA_BOOTSTRAP_SERVERS: a:9092,b:9092
  KAFKA_CLIENT_ID: it's
  KAFKA_GROUP_ID: billing
  KAFKA_GROUP_INSTANCE_ID: ${POD_NAME}
  KAFKA_MAX_POLL_RECORDS: "200"
`},
	} {
		if got, diags := Render(c.group, brokers, c.format); string(got) != c.want || diags != nil {
			t.Errorf("got %q and %v, want %q", got, diags, c.want)
		}
	}
}

func TestRenderCarriesSecurity(t *testing.T) {
	for _, c := range []struct {
		group     *desired.Group
		mechanism desired.Mechanism
		want      string
	}{
		{group(desired.Java), "SCRAM-SHA-512", "sasl.mechanism=SCRAM-SHA-512 security.protocol=SASL_SSL"},
		{group(desired.Java, "security.protocol=SSL"), "PLAIN", "security.protocol=SSL"},
		{group(desired.Java, "bootstrap.servers=inner:9092"), "PLAIN", ""},
		{group(desired.Librdkafka, "sasl.mechanisms=GSSAPI"), "PLAIN", "sasl.mechanisms=GSSAPI security.protocol=SASL_SSL"},
		{group(desired.Librdkafka), "AWS_MSK_IAM", "sasl.mechanism=OAUTHBEARER security.protocol=SASL_SSL"},
	} {
		file, diags := Render(c.group, desired.Public{Brokers: brokers.Brokers, Protocol: "SASL_SSL", Mechanism: c.mechanism}, Properties)
		if _, got, _ := strings.Cut(string(file), "group.id=billing"); strings.Join(strings.Fields(got), " ") != c.want || diags != nil {
			t.Errorf("got %q and %v, want %q", file, diags, c.want)
		}
	}
}

func TestRenderNamesUnfilledPlaceholders(t *testing.T) {
	file, diags := Render(group(desired.Java, "group.instance.id=${POD_NAME}"), brokers, Properties)
	if !strings.Contains(string(file), "=${POD_NAME}\n") || len(diags) != 1 || !strings.Contains(diags[0].Detail, "group.instance.id") {
		t.Errorf("got %q and %+v", file, diags)
	}
}

func TestConfigMapNamesDiffer(t *testing.T) {
	seen := map[string]bool{}
	long := strings.Repeat("x", 300)
	for _, address := range []string{"a-b", "a_b", "A-b", "a:b", "a.b", "é", "ü", long + "1", long + "2"} {
		name := configMapName(address)
		if seen[name] {
			t.Errorf("%q is also called %s", address, name)
		}
		seen[name] = true
	}
}

func TestRenderLeavesOutSecrets(t *testing.T) {
	g := group(desired.Java, "sasl.jaas.config=hunter2", "schema.registry.url=https://me:hunter2@registry", "sasl.mechanism=PLAIN")
	for _, f := range []Format{Properties, Env, JSON, Spring, ConfigMap} {
		file, diags := Render(g, brokers, f)
		if all := fmt.Sprintf("%s %#v", file, diags); strings.Contains(all, "hunter2") || !strings.Contains(string(file), "PLAIN") ||
			len(diags) != 1 || !strings.Contains(diags[0].Detail, "sasl.jaas.config, schema.registry.url") {
			t.Errorf("got %s", all)
		}
	}
}

func TestRenderRefusesWhatWouldBeMisread(t *testing.T) {
	for _, c := range []struct {
		group   *desired.Group
		brokers desired.Public
		format  Format
		want    string
	}{
		{group(desired.Java), desired.Public{}, JSON, "No broker's address"},
		{&desired.Group{Name: "billing "}, brokers, JSON, "another group"},
		{group(desired.Librdkafka, "ssl.ca.pem=one\ntwo"), brokers, Properties, "line break"},
		{group(desired.Java, "$(date)=1"), brokers, Env, "its name has characters"},
		{group(desired.Java, "acme.id=1", "acme.ID=2"), brokers, Env, "both be KAFKA_ACME_ID"},
		{group(desired.Java, "client.id=\x00"), brokers, Env, "NUL"},
		{group(desired.Java, "acme.id=1", "acme.ID=2"), brokers, ConfigMap, "both be KAFKA_ACME_ID"},
		{group(desired.Java, "a]b=1"), brokers, Spring, "bracket"},
		{group(desired.Librdkafka), brokers, Spring, "another format"},
		{checkCase{kind: addrs.ShareGroup}.group(desired.Java), brokers, Spring, "another format"},
	} {
		if file, diags := Render(c.group, c.brokers, c.format); file != nil || !strings.Contains(diags.Error(), c.want) {
			t.Errorf("got %q and %v, want %q", file, diags, c.want)
		}
	}
}

// oddValues are those that an encoder is likely to get wrong.
var oddValues = []string{
	"", " two  spaces ", "it's", `"q"`, `back\slash\`, "$HOME", "$(echo x)", "`echo x`", "a;b&c|d>e", "~", "a:~", "*", "#x", "!x",
	"one\ntwo\r\n", "\ttab\f", `\u0041`, "é漢😀\u0085",
}

func TestShellSourcesEnv(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no shell")
	}
	for _, value := range oddValues {
		file, diags := Render(group(desired.Java, "client.id="+value), brokers, Env)
		out, err := exec.CommandContext(t.Context(), shell, "-euc", string(file)+`printf %s "$KAFKA_CLIENT_ID"`).CombinedOutput()
		if string(out) != value || err != nil || diags != nil {
			t.Errorf("%q became %q: %v, %v", value, out, err, diags)
		}
	}
}

func BenchmarkCheckAndRender(b *testing.B) {
	g := group(desired.Java, strings.Fields(avro+"max.poll.records=200 auto.offset.reset=earliest session.timeout.ms=30000 "+
		"schema.registry.url=http://r spring.json.trusted.packages=* acme.tenant.identifier=7")...)
	for b.Loop() {
		if diags := Check(g); diags != nil {
			b.Fatal(diags)
		}
		if _, diags := Render(g, brokers, Properties); diags != nil {
			b.Fatal(diags)
		}
	}
}
