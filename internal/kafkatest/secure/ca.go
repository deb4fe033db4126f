package secure

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// StorePassword opens every key store and trust store.
const StorePassword = "store-secret"

// CA is a throwaway certificate authority with a name of its own.
type CA struct {
	// PEM, JKS and PKCS12 are paths of trust stores that hold Cert.
	PEM, JKS, PKCS12 string
	Cert             *x509.Certificate
	key              *ecdsa.PrivateKey
}

// Identity is a key with its certificate.
type Identity struct {
	// CertPEM, KeyPEM, JKS and PKCS12 are paths. KeyPEM is not encrypted.
	CertPEM, KeyPEM, JKS, PKCS12 string
	TLS                          tls.Certificate
}

// NewCA makes a CA whose files last as long as the test.
func NewCA(t testing.TB) *CA {
	t.Helper()
	ca := &CA{key: newKey(t)}
	template := newTemplate("Test CA " + rand.Text()[:6])
	template.IsCA, template.BasicConstraintsValid, template.KeyUsage = true, true, x509.KeyUsageCertSign
	ca.Cert = template
	ca.Cert = ca.sign(t, template, ca.key)

	jks := keystore.New()
	must(t, jks.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{CreationTime: time.Now(), Certificate: jksCertificate(ca.Cert)}))
	p12, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{ca.Cert}, StorePassword)
	must(t, err)

	dir := t.TempDir()
	ca.PEM = write(t, dir, "ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Cert.Raw}))
	ca.JKS = writeJKS(t, dir, "truststore.jks", jks)
	ca.PKCS12 = write(t, dir, "truststore.p12", p12)
	return ca
}

// Pool returns a pool that trusts the CA.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.Cert)
	return pool
}

// Issue makes a certificate for a client, or for a server with the given names and IP addresses.
func (ca *CA) Issue(t testing.TB, commonName string, hosts ...string) Identity {
	t.Helper()
	template := newTemplate(commonName)
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return ca.issue(t, template)
}

// IssueExpired makes a certificate for localhost that is no longer valid.
func (ca *CA) IssueExpired(t testing.TB, commonName string) Identity {
	t.Helper()
	template := newTemplate(commonName)
	template.DNSNames, template.NotAfter = []string{"localhost"}, template.NotBefore.Add(time.Minute)
	return ca.issue(t, template)
}

func (ca *CA) issue(t testing.TB, template *x509.Certificate) Identity {
	key := newKey(t)
	cert := ca.sign(t, template, key)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)

	jks := keystore.New()
	chain := []keystore.Certificate{jksCertificate(cert), jksCertificate(ca.Cert)}
	must(t, jks.SetPrivateKeyEntry("key", keystore.PrivateKeyEntry{CreationTime: time.Now(), PrivateKey: der, CertificateChain: chain}, []byte(StorePassword)))
	p12, err := pkcs12.Modern2023.Encode(key, cert, []*x509.Certificate{ca.Cert}, StorePassword)
	must(t, err)

	dir := t.TempDir()
	return Identity{
		CertPEM: write(t, dir, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})),
		KeyPEM:  write(t, dir, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		JKS:     writeJKS(t, dir, "keystore.jks", jks),
		PKCS12:  write(t, dir, "keystore.p12", p12),
		TLS:     tls.Certificate{Certificate: [][]byte{cert.Raw}, PrivateKey: key, Leaf: cert},
	}
}

func (ca *CA) sign(t testing.TB, template *x509.Certificate, key *ecdsa.PrivateKey) *x509.Certificate {
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Cert, key.Public(), ca.key)
	must(t, err)
	cert, err := x509.ParseCertificate(der)
	must(t, err)
	return cert
}

func newTemplate(commonName string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: commonName},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(24 * time.Hour),
		KeyUsage:  x509.KeyUsageDigitalSignature,
	}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

func jksCertificate(cert *x509.Certificate) keystore.Certificate {
	return keystore.Certificate{Type: "X.509", Content: cert.Raw}
}

func writeJKS(t testing.TB, dir, name string, store keystore.KeyStore) string {
	var data bytes.Buffer
	must(t, store.Store(&data, []byte(StorePassword)))
	return write(t, dir, name, data.Bytes())
}

func write(t testing.TB, dir, name string, data []byte) string {
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}
