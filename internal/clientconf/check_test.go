package clientconf

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/target"
)

// group builds a group whose client block starts on line 100, with a NAME=VALUE on each of lines 1, 2 and so on.
func group(library desired.Library, settings ...string) *desired.Group {
	client := &desired.Client{Library: library, Properties: map[string]desired.Property{}, Pos: diag.Pos{File: "f.hcl", Line: 100}}
	for i, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		client.Properties[name] = desired.Property{Value: value, Pos: diag.Pos{File: "f.hcl", Line: i + 1, Source: setting}}
	}
	return &desired.Group{Name: "billing", Type: addrs.ConsumerGroup, Client: client}
}

// checkCase is a group and the one finding about it, if any.
type checkCase struct {
	// settings are separated by spaces. The finding is about the last.
	settings string
	// want is "", or a severity, a colon and part of the detail.
	want     string
	kind     addrs.GroupType
	protocol addrs.Protocol
	assignor string
}

func (c checkCase) group(library desired.Library) *desired.Group {
	g := group(library, strings.Fields(c.settings)...)
	g.Protocol, g.Assignor = c.protocol, c.assignor
	if c.kind != "" {
		g.Type = c.kind
	}
	return g
}

func runCases(t *testing.T, library desired.Library, cases []checkCase) {
	t.Helper()
	for _, c := range cases {
		g := c.group(library)
		diags := Check(g)
		if c.want == "" && len(diags) == 0 {
			continue
		}
		line := len(g.Client.Properties)
		if line == 0 {
			line = g.Client.Pos.Line
		}
		severity, detail, _ := strings.Cut(c.want, ": ")
		if len(diags) != 1 || string(diags[0].Severity) != severity || !strings.Contains(diags[0].Detail, detail) ||
			diags[0].Pos.Line != line || diags[0].Address != "billing" {
			t.Errorf("%s: got %+v, want %q", c.settings, []diag.Diagnostic(diags), c.want)
		}
	}
}

const (
	strategy    = "partition.assignment.strategy="
	javaRange   = consumerPackage + "RangeAssignor"
	javaCoop    = consumerPackage + "CooperativeStickyAssignor"
	avro        = "value.deserializer=io.confluent.kafka.serializers.KafkaAvroDeserializer "
	newProtocol = "group.protocol=consumer "
)

// javaStartCases are those where Check fails exactly if the real client refuses to start.
var javaStartCases = []checkCase{
	{settings: "max.poll.records=200 enable.auto.commit=FALSE auto.offset.reset=by_duration:PT2H group.instance.id=pod-1"},
	{settings: "max.poll.records=0", want: "error: from 1 to 2147483647"},
	{settings: "session.timeout.ms=45s", want: `error: a whole number. It is "45s"`},
	{settings: "enable.auto.commit=1", want: "error: true or false"},
	{settings: "auto.offset.reset=smallest", want: "error: earliest, latest"},
	{settings: "isolation.level=READ_COMMITTED", want: "error: read_committed or read_uncommitted"},
	{settings: "group.instance.id=pod/1", want: "error: letters, digits"},
	{settings: "bootstrap.servers=localhost", want: "error: a host and a port"},
	{settings: "key.deserializer=" + serializationPackage + "StringSerializer", want: "error: StringDeserializer"},
	{settings: strategy + "range", want: "error: " + javaRange},
	{settings: strategy + consumerPackage + "RangeAsignor", want: "error: " + javaRange},
	{settings: strategy, want: "error: is empty"},
	{settings: strategy + javaCoop + "," + javaRange},
	{settings: "max.poll.interval.ms=10000"},
	{settings: "session.timeout.ms=9000 heartbeat.interval.ms=3000"},
	{settings: "session.timeout.ms=9000 heartbeat.interval.ms=3001", want: "warning: at most 3000"},
	{settings: "session.timeout.ms=9000 heartbeat.interval.ms=9000", want: "error: must be below"},
	{settings: "heartbeat.interval.ms=50000", want: "error: (45000 by default)"},
	{settings: "session.timeout.ms=3000", want: "error: (3000 by default)"},
	{settings: "heartbeat.interval.ms=1000 session.timeout.ms=5000", want: "warning: group.min.session.timeout.ms"},
	{settings: newProtocol + "session.timeout.ms=50000", want: `error: "consumer.session.timeout.ms" in the group's config`},
	{settings: "heartbeat.interval.ms=1000", protocol: addrs.KIP848, want: `error: "consumer.heartbeat.interval.ms" in the group's config`},
	{settings: newProtocol + strategy + javaRange, want: "error: group.remote.assignor"},
	{settings: newProtocol + strategy},
	{settings: "group.protocol=CONSUMER group.remote.assignor=uniform", protocol: addrs.KIP848, assignor: "uniform"},
	{settings: newProtocol + "group.remote.assignor=sticky", want: "warning: uniform and range"},
	{settings: "group.remote.assignor=uniform", want: "error: only with group.protocol=consumer"},
	{settings: "security.protocol=SASL_SSL sasl.mechanism=", want: "error: needs a sasl.mechanism"},
	{settings: "share.acknowledgement.mode=explicit", want: "error: Only a share consumer"},
	{settings: newProtocol + "share.acquire.mode=record_limit", want: "error: Only a share consumer"},
	{settings: "share.acknowledgement.mode=explicit max.poll.records=5", kind: addrs.ShareGroup},
	{settings: "auto.offset.reset=earliest", kind: addrs.ShareGroup, want: "error: share.auto.offset.reset"},
	{settings: "isolation.level=read_committed", kind: addrs.ShareGroup, want: "error: share.isolation.level"},
	{settings: "session.timeout.ms=50000", kind: addrs.ShareGroup, want: "error: share.session.timeout.ms"},
	{settings: "heartbeat.interval.ms=5000", kind: addrs.ShareGroup, want: "error: share.heartbeat.interval.ms"},
	{settings: "enable.auto.commit=false", kind: addrs.ShareGroup, want: "error: In a share group"},
	{settings: "group.instance.id=a", kind: addrs.ShareGroup, want: "error: In a share group"},
	{settings: newProtocol, kind: addrs.ShareGroup, want: "error: In a share group"},
	{settings: "group.remote.assignor=range", kind: addrs.ShareGroup, want: "error: In a share group"},
	{settings: "interceptor.classes=com.acme.Trace", kind: addrs.ShareGroup, want: "error: In a share group"},
	{settings: strategy + javaRange, kind: addrs.ShareGroup, want: "error: In a share group"},
}

func TestJavaValuesAndCombinations(t *testing.T) { runCases(t, desired.Java, javaStartCases) }

func TestJavaNames(t *testing.T) {
	runCases(t, desired.Java, []checkCase{
		{settings: "max.poll.record=1", want: `error: the Java client. Did you mean "max.poll.records"?`},
		{settings: "session.timeout=1", want: `error: "session.timeout.ms"`},
		{settings: "MAX_POLL_RECORDS=1", want: `error: Write it as "max.poll.records"`},
		{settings: "fetch.wait.max.ms=1", want: "error: Use fetch.max.wait.ms"},
		{settings: "queued.min.messages=1", want: "error: a setting of librdkafka"},
		{settings: "acks=all", want: "warning: only producers"},
		{settings: "partitioner.ignore.keys=true", want: "warning: only producers"},
		{settings: "auto.include.jmx.reporter=false internal.leave.group.on.close=false metrics.jmx.exclude=.*"},
		{settings: "group.instance.id=app-${POD_NAME} max.poll.records=${BATCH:200} session.timeout.ms=${app.timeout}"},
		{settings: "group.id=${GROUP}", want: `error: this is group "billing"`},
		{settings: "acme.tenant=7", want: "error: name that class"},
		{settings: "schema.registry.url=http://r spring.json.trusted.packages=* value.deserializer.encoding=UTF-8"},
		{settings: avro + "specific.avro.reader=true schema.registry.ssl.truststore.location=/t acme.tenant=7"},
		{settings: avro + "schema.regisrty.url=http://r", want: `error: "schema.registry.url"`},
		{settings: avro + "max.pol.records=1", want: `error: "max.poll.records"`},
		{settings: avro + "fetch.everything=1", want: "warning: Unless a plug-in reads it"},
		{settings: "config.providers=env config.providers.env.class=com.acme.Env session.timeout.ms=${env:T}"},
		{settings: "session.timeout.ms=${env:T}", want: "error: a whole number"},
		{settings: "num.stream.threads=2 consumer.max.poll.records=5 group.protocol=streams acks=all", kind: addrs.StreamsGroup},
	})
}

func TestContradictions(t *testing.T) {
	runCases(t, desired.Java, []checkCase{
		{settings: "group.id=billing"},
		{settings: "group.id=biling", want: `error: this is group "billing"`},
		{settings: "application.id=x", kind: addrs.StreamsGroup, want: `error: this is group "billing"`},
		{settings: "group.protocol=classic", protocol: addrs.KIP848, want: `error: protocol = "consumer"`},
		{settings: newProtocol, protocol: addrs.Classic, want: `error: protocol = "classic"`},
		{settings: newProtocol + "group.remote.assignor=range", assignor: "uniform", want: `error: assignor = "uniform"`},
		{settings: strategy + javaRange, assignor: "sticky", want: "error: offers only range"},
		{settings: strategy + javaRange + "," + javaCoop, assignor: cooperativeSticky, want: "warning: choose range"},
		{settings: "", assignor: cooperativeSticky, want: "warning: by default"},
		{settings: strategy + "com.acme.Assignor", assignor: "acme"},
	})
}

func TestLibrdkafka(t *testing.T) {
	runCases(t, desired.Librdkafka, []checkCase{
		{settings: "enable.auto.commit=0 auto.offset.reset=Smallest debug=cgrp,fetch go.events.channel.enable=true"},
		{settings: "max.poll.records=200", want: "error: a setting of the Java client, and this block is for librdkafka"},
		{settings: "fetch.max.wait.ms=1", want: "error: Use fetch.wait.max.ms"},
		{settings: "sesion.timeout.ms=1", want: `error: librdkafka. Did you mean "session.timeout.ms"?`},
		{settings: "schema.registry.url=http://r", want: "error: would refuse to start"},
		{settings: "plugin.library.paths=monitor confluent.monitoring.interceptor.topic=t"},
		{settings: "request.timeout.ms=1000", want: "warning: only producers"},
		{settings: "auto.offset.reset=none", want: "error: smallest"},
		{settings: "fetch.min.bytes=010", want: "error: no leading zero"},
		{settings: "max.partition.fetch.bytes=0", want: "error: from 1 to"},
		{settings: "sasl.mechanism=PLAIN sasl.mechanisms=GSSAPI", want: "error: two names for one setting"},
		{settings: "heartbeat.interval.ms=45000", want: "error: must be below"},
		{settings: "max.poll.interval.ms=45000"},
		{settings: "max.poll.interval.ms=44999", want: "error: too low for session.timeout.ms"},
		{settings: "session.timeout.ms=300001", want: "error: max.poll.interval.ms (300000 by default)"},
		{settings: newProtocol + "max.poll.interval.ms=10000"},
		{settings: strategy + "roundrobin,range"},
		{settings: strategy + "range,cooperative-sticky", want: "error: refuses to mix"},
		{settings: strategy + "sticky", want: "error: range, roundrobin or cooperative-sticky"},
		{settings: newProtocol + "session.timeout.ms=45000", want: "error: the group's config"},
		{settings: newProtocol + strategy + "range", want: "error: the group's config"},
		{settings: newProtocol + strategy, want: "error: the group's config"},
		{settings: "debug=broker,-topic,+fetch, fetch.min.bytes=0x10 topic.enable.auto.commit=true topic.offset.store.method=broker"},
		{settings: "debug=broker,-topics", want: "error: each of them generic"},
		{settings: "debug=", want: "error: more than empty"},
		{settings: "group.remote.assignor=range", want: "warning: only with group.protocol=consumer"},
		{settings: "fetch.max.bytes=999999", want: "error: too low for message.max.bytes"},
		{settings: "receive.message.max.bytes=52429311", want: "error: Raise the first to 52429312"},
		{settings: "queued.max.messages.kbytes=1024 receive.message.max.bytes=2000000"},
		{settings: "reconnect.backoff.ms=10001", want: "error: reconnect.backoff.max.ms"},
		{settings: "", kind: addrs.ShareGroup, want: "warning: only for consumer groups"},
	})
}

func TestMeaningForAPlan(t *testing.T) {
	share := checkCase{kind: addrs.ShareGroup}.group(desired.Java)
	share.Config = map[string]string{"share.isolation.level": "read_committed", "share.auto.offset.reset": "earliest"}
	for i, c := range []struct {
		group                      *desired.Group
		readCommitted, startsAtEnd bool
		assignors                  []string
	}{
		{group(desired.Java), false, true, nil},
		{group(desired.Librdkafka), true, true, nil},
		{group(desired.Java, "isolation.level= read_committed", "auto.offset.reset=none"), true, false, nil},
		{group(desired.Librdkafka, "isolation.level=read_uncommitted", "auto.offset.reset=END"), false, true, nil},
		{group(desired.Librdkafka, "topic.auto.offset.reset=smallest", strategy+"roundrobin, range"), true, false, []string{"roundrobin", "range"}},
		{group(desired.Java, strategy+javaCoop+", "+javaRange), false, true, []string{cooperativeSticky, "range"}},
		{group(desired.Java, strategy+javaRange+",com.acme.Assignor"), false, true, nil},
		{share, true, false, nil},
		{checkCase{settings: "processing.guarantee=exactly_once_v2", kind: addrs.StreamsGroup}.group(desired.Java), true, false, nil},
	} {
		diags := Check(c.group)
		if got := c.group.Client; diags != nil || got.ReadCommitted != c.readCommitted || got.StartsAtEnd != c.startsAtEnd ||
			!slices.Equal(got.Assignors, c.assignors) {
			t.Errorf("case %d: got %+v and %v", i, got, diags)
		}
	}
}

func TestAutoReset(t *testing.T) {
	share := checkCase{kind: addrs.ShareGroup}.group(desired.Java)
	share.Config = map[string]string{"share.auto.offset.reset": "earliest"}
	for g, want := range map[*desired.Group]*target.Target{
		group(desired.Java):                                             nil,
		group(desired.Java, "auto.offset.reset=none"):                   nil,
		group(desired.Java, "auto.offset.reset=${RESET}"):               nil,
		group(desired.Java, "auto.offset.reset=latest"):                 {Kind: target.Latest},
		group(desired.Java, "auto.offset.reset=by_duration:P2D"):        {Kind: target.Ago, Duration: 48 * time.Hour},
		group(desired.Java, "auto.offset.reset=by_duration:P1DT1M0.5S"): {Kind: target.Ago, Duration: 24*time.Hour + 60500*time.Millisecond},
		group(desired.Java, "auto.offset.reset=by_duration:PT0S"):       {Kind: target.Latest},
		group(desired.Java, "auto.offset.reset=by_duration:${AGE}"):     nil,
		group(desired.Librdkafka, "topic.auto.offset.reset=Smallest"):   {Kind: target.Earliest},
		share: {Kind: target.Earliest},
	} {
		diags := Check(g)
		if got := g.Client.AutoReset; diags != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %v and %v, want %v", g.Client.Properties, got, diags, want)
		}
	}
}

func TestFindingsHoldNoSecret(t *testing.T) {
	oneLine := group(desired.Java, "max.poll.records=0", "ssl.key.password=hunter2")
	for name, p := range oneLine.Client.Properties {
		p.Pos = diag.Pos{File: "f.hcl", Line: 1, Source: `{ "max.poll.records" = 0, "ssl.key.password" = "hunter2" }`}
		oneLine.Client.Properties[name] = p
	}
	for _, g := range []*desired.Group{
		oneLine,
		group(desired.Java, "sasl.password=hunter2"),
		group(desired.Java, "bootstrap.servers=https://me:hunter2@kafka"),
		group(desired.Librdkafka, "sasl.pasword=hunter2"),
		group(desired.Librdkafka, "sasl.oauthbearer.client.secret=hunter2", "sasl.oauthbearer.client.credentials.client.secret=hunter2!"),
	} {
		diags := Check(g)
		if text := fmt.Sprintf("%#v", diags); !diags.HasErrors() || strings.Contains(text, "hunter2") {
			t.Errorf("got %s", text)
		}
	}
}

func TestIsSecret(t *testing.T) {
	for want, names := range map[bool]string{
		true: "sasl.jaas.config ssl.keystore.key ssl.key.pem sasl.password basic.auth.user.info bearer.auth.token " +
			"sasl.oauthbearer.assertion.private.key.pem acme.apiKey SASL_PASSWORD",
		false: "ssl.key.location key.deserializer sasl.username basic.auth.credentials.source ssl.ca.pem " +
			"sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.client.credentials.client.id",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsSecret(name) != want {
				t.Errorf("IsSecret(%q) is not %v", name, want)
			}
		}
	}
}
