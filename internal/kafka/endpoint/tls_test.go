package endpoint_test

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kplan/internal/desired"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/kafkatest/secure"
)

// serveTLS requires a client certificate from clients, unless that is nil.
func serveTLS(id secure.Identity, clients *secure.CA) kfake.Opt {
	config := &tls.Config{Certificates: []tls.Certificate{id.TLS}}
	if clients != nil {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, clients.Pool()
	}
	return kfake.TLS(config)
}

func byName(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

func TestMutualTLS(t *testing.T) {
	ca := secure.NewCA(t)
	me := ca.Issue(t, "me")
	_, address := fake(t, serveTLS(ca.Issue(t, "broker", "127.0.0.1"), ca))
	file := func(lines ...string) desired.Cluster {
		return properties(t, address, append(lines, "security.protocol=SSL",
			"ssl.truststore.password="+secure.StorePassword, "ssl.keystore.password="+secure.StorePassword)...)
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		must(t, err)
		return strings.TrimSpace(string(data))
	}
	inline := func(path, lineEnd string) string { return strings.ReplaceAll(read(path), "\n", lineEnd) }
	both := writeFile(t, read(me.KeyPEM), read(ca.PEM), read(me.CertPEM))

	for name, c := range map[string]desired.Cluster{
		"block":               blocks(address, &desired.TLS{CAFile: ca.PEM, CertFile: me.CertPEM, KeyFile: me.KeyPEM}, nil),
		"block, one file":     blocks(address, &desired.TLS{CAFile: ca.PEM, CertFile: both, KeyFile: both}, nil),
		"JKS":                 file("ssl.truststore.location="+ca.JKS, "ssl.keystore.location="+me.JKS),
		"PKCS12, called JKS":  file("ssl.truststore.location="+ca.PKCS12, "ssl.keystore.location="+me.PKCS12, "ssl.keystore.type=JKS"),
		"one store for both":  file("ssl.truststore.location="+me.PKCS12, "ssl.keystore.location="+me.PKCS12),
		"PEM stores":          file("ssl.truststore.type=PEM", "ssl.truststore.location="+ca.PEM, "ssl.keystore.type=PEM", "ssl.keystore.location="+both),
		"librdkafka":          properties(t, address, "security.protocol=ssl", "ssl.ca.location="+ca.PEM, "ssl.certificate.location="+me.CertPEM, "ssl.key.location="+me.KeyPEM),
		"librdkafka, CA path": file("ssl.ca.location="+filepath.Dir(ca.PEM), "ssl.keystore.location="+me.PKCS12),
		"inline PEM": file("ssl.truststore.type=PEM", "ssl.keystore.type=PEM", "ssl.truststore.certificates="+inline(ca.PEM, " \\\r\n  "),
			"ssl.keystore.certificate.chain="+inline(me.CertPEM, "\\\n"), "ssl.keystore.key="+inline(me.KeyPEM, `\n`)),
		"cipher suite": file("ssl.truststore.location="+ca.JKS, "ssl.keystore.location="+me.JKS, "ssl.cipher.suites=UNKNOWN, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"),
	} {
		t.Run(name, func(t *testing.T) { connects(t, c) })
	}

	stranger := secure.NewCA(t).Issue(t, "me")
	runFaults(t, map[string]faultCase{
		"none":          {blocks(address, &desired.TLS{CAFile: ca.PEM}, nil), endpoint.ClientCertificate, "has none"},
		"none, TLS 1.2": {file("ssl.truststore.location="+ca.JKS, "ssl.protocol=TLSv1.2"), endpoint.ClientCertificate, "has none"},
		"another CA":    {blocks(address, &desired.TLS{CAFile: ca.PEM, CertFile: stranger.CertPEM, KeyFile: stranger.KeyPEM}, nil), endpoint.ClientCertificate, "from a CA"},
	})
}

func TestVerification(t *testing.T) {
	ca, other := secure.NewCA(t), secure.NewCA(t)
	_, elsewhere := fake(t, serveTLS(ca.Issue(t, "localhost", "kafka.test"), nil))
	_, commonName := fake(t, serveTLS(ca.Issue(t, "localhost"), nil))
	_, expired := fake(t, serveTLS(ca.IssueExpired(t, "broker"), nil))
	file := func(address string, trust *secure.CA, lines ...string) desired.Cluster {
		return properties(t, address, append(lines, "security.protocol=SSL", "ssl.truststore.location="+trust.JKS)...)
	}
	const noNames = "ssl.endpoint.identification.algorithm="

	for name, c := range map[string]desired.Cluster{
		"server_name":          blocks(elsewhere, &desired.TLS{CAFile: ca.PEM, ServerName: "kafka.test"}, nil),
		"insecure_skip_verify": blocks(elsewhere, &desired.TLS{InsecureSkipVerify: true}, nil),
		"no name check":        file(elsewhere, ca, noNames),
		"no check":             file(elsewhere, other, "enable.ssl.certificate.verification=false"),
		"common name":          file(byName(commonName), ca),
	} {
		t.Run(name, func(t *testing.T) { connects(t, c) })
	}
	runFaults(t, map[string]faultCase{
		"system roots":               {blocks(elsewhere, &desired.TLS{ServerName: "kafka.test"}, nil), endpoint.UnknownCA, "ca_file"},
		"no name check, unknown CA":  {file(elsewhere, other, noNames), endpoint.UnknownCA, ca.Cert.Subject.CommonName},
		"wrong name":                 {blocks(elsewhere, &desired.TLS{CAFile: ca.PEM}, nil), endpoint.WrongHostName, "kafka.test"},
		"common name beside others":  {file(byName(elsewhere), ca), endpoint.WrongHostName, "kafka.test"},
		"common name, by IP address": {file(commonName, ca), endpoint.WrongHostName, "common name"},
		"common name, unknown CA":    {file(byName(commonName), other), endpoint.UnknownCA, "ca_file"},
		"common name in a block":     {blocks(byName(commonName), &desired.TLS{CAFile: ca.PEM}, nil), endpoint.WrongHostName, "common name"},
		"expired":                    {file(byName(expired), ca), endpoint.InvalidCertificate, "expired"},
		"TLS 1.3 suite left out":     {file(elsewhere, ca, noNames, "ssl.cipher.suites=TLS_AES_256_GCM_SHA384"), endpoint.TLSRejected, "ssl.cipher.suites"},
	})
}

func TestClientsShareTLSSessions(t *testing.T) {
	ca := secure.NewCA(t)
	_, address := fake(t, serveTLS(ca.Issue(t, "broker", "127.0.0.1"), nil))
	for _, c := range []desired.Cluster{
		blocks(address, &desired.TLS{CAFile: ca.PEM}, nil),
		properties(t, address, "security.protocol=SSL", "ssl.truststore.location="+ca.JKS),
	} {
		e, log := open(t, c)
		must(t, ping(t.Context(), e))
		must(t, ping(t.Context(), e))
		if !strings.Contains(log.String(), "resumed=true") {
			t.Errorf("no session was resumed:\n%s", log)
		}
	}
}
