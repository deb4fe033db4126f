package endpoint_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"

	"kplan/internal/desired"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/kafkatest/secure"
)

// strimziFile is the sample with another token endpoint, and more lines.
func strimziFile(t *testing.T, tokenURL, address string, lines ...string) desired.Cluster {
	sample, err := os.ReadFile("testdata/strimzi-oauth.properties")
	must(t, err)
	return properties(t, address, append([]string{strings.Replace(string(sample), "http://127.0.0.1:8080/token", tokenURL, 1)}, lines...)...)
}

func TestJAASFile(t *testing.T) {
	_, address := fake(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "me", `my\-secret`))
	head := []string{"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN"}
	name := func(lines ...string) {
		t.Setenv("KAFKA_OPTS", "-Djava.security.auth.login.config=missing -Xmx1g -Djava.security.auth.login.config=="+writeFile(t, lines...))
	}
	name("\uFEFF// a broker's own login\r", "KafkaServer{"+plainModule+` required username="broker" password="other-secret";};`,
		"/* KafkaClient { */ KafkaClient {\r", plainModule+" required\r", `username="me"`, `password="my\\-secret";`, "};")
	connects(t, properties(t, address, head...))

	for phrase, text := range map[string]string{
		"no KafkaClient section": "Client { a.B required; };",
		"no closing brace":       "KafkaClient { " + plainModule + " required;",
		"semicolon":              "KafkaClient { " + plainModule + ` required password="my-secret" };`,
		"one login module":       "KafkaClient { a.B required; a.C required; };",
		"${...}":                 "KafkaClient { " + plainModule + ` required password="${my-secret}"; };`,
		"login module must be":   "KafkaClient { a.B required; };",
	} {
		name(text)
		_, err := endpoint.New(properties(t, address, head...), endpoint.Options{})
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got %v, want %q", err, phrase)
		}
		noSecret(t, err.Error())
	}

	// A login of the file's own, or of a block, leaves the JAAS file unread.
	connects(t, properties(t, address, append(head, "sasl.jaas.config="+plainModule+` required username=me password="my\\\\-secret";`)...))
	connects(t, properties(t, address, append(head, "sasl.username=me", `sasl.password=my\-secret`)...))
	connects(t, blocks(address, nil, password(desired.Plain, "me", `my\-secret`)))
}

func TestABrokersKeysAreIgnored(t *testing.T) {
	ca := secure.NewCA(t)
	_, address := fake(t, serveTLS(ca.Issue(t, "broker", "127.0.0.1"), nil))
	connects(t, properties(t, address, "security.protocol=SSL", "ssl.truststore.location="+ca.JKS, "ssl.client.auth=required",
		"security.inter.broker.protocol=SSL", "sasl.enabled.mechanisms=PLAIN", "sasl.mechanism.inter.broker.protocol=PLAIN", "listener.name.a.ssl.client.auth=none"))
}

func TestSpringFilesAreNamed(t *testing.T) {
	for _, text := range []string{
		"server.port=8080\nspring.kafka.bootstrap-servers=a:1\nspring.kafka.properties.sasl.jaas.config=my-secret",
		"spring:\n  kafka:\n    properties:\n      bootstrap.servers: a:1",
	} {
		for _, servers := range [][]string{nil, {"a.invalid:1"}} {
			_, err := endpoint.New(desired.Cluster{BootstrapServers: servers, PropertiesFile: writeFile(t, text)}, endpoint.Options{})
			if err == nil || !strings.Contains(err.Error(), "Spring Boot") {
				t.Fatalf("got %v", err)
			}
			noSecret(t, err.Error())
		}
	}
}

func TestDescribeNeedsNoCredentials(t *testing.T) {
	const address = "kafka.invalid:9092"
	for _, c := range []struct {
		cluster   desired.Cluster
		protocol  string
		mechanism desired.Mechanism
	}{
		{blocks(address, nil, nil), "PLAINTEXT", ""},
		{blocks(address, &desired.TLS{CAFile: "missing.pem"}, nil), "SSL", ""},
		{blocks(address, nil, &desired.SASL{Mechanism: desired.Scram512}), "SASL_PLAINTEXT", desired.Scram512},
		{blocks(address, nil, &desired.SASL{Mechanism: desired.AWSMSKIAM}), "SASL_SSL", desired.AWSMSKIAM},
		{properties(t, address, "security.protocol=sasl_ssl", "ssl.truststore.location=missing.jks"), "SASL_SSL", desired.GSSAPI},
		{properties(t, address, "security.protocol=SSL", "sasl.mechanism=PLAIN"), "SSL", ""},
	} {
		got, err := endpoint.Describe(c.cluster)
		must(t, err)
		if diff := cmp.Diff(desired.Public{Brokers: []string{address}, Protocol: c.protocol, Mechanism: c.mechanism}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRegistry(t *testing.T) {
	read := func(lines ...string) endpoint.RegistrySettings {
		r, err := endpoint.Registry(desired.Cluster{PropertiesFile: writeFile(t, lines...)})
		must(t, err)
		return r
	}
	if r := read("schema.registry.url=https://a,https://b", "basic.auth.user.info=me:pw", "url=other"); r.URLs != "https://a,https://b" || r.UserInfo != "me:pw" || r.TLS("a") != nil {
		t.Errorf("got %q and %q", string(r.URLs), string(r.UserInfo))
	}
	if r := read("schema.registry.basic.auth.credentials.source=SASL_INHERIT", "security.protocol=SASL_SSL", "sasl.mechanism=PLAIN",
		"sasl.username=me", "sasl.password=pw"); r.UserInfo != "me:pw" {
		t.Errorf("inherited %q", string(r.UserInfo))
	}
	ca := secure.NewCA(t)
	if r := read("bearer.auth.token=t", "schema.registry.ssl.truststore.location="+ca.JKS); r.Token != "t" || !r.TLS("a").RootCAs.Equal(ca.Pool()) {
		t.Error("the token or the trust store is lost")
	}
}
