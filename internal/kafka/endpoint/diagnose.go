package endpoint

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/kafka/endpoint/certs"
	"kplan/internal/kafka/endpoint/login"
	"kplan/internal/lists"
)

// stage is how far a connection had come when it failed.
type stage int

const (
	// opening lasts until the TLS handshake has ended, and greeting until the broker's first byte.
	opening stage = iota
	greeting
	talking
)

// Diagnose returns a *Fault if err, from a request to the broker at address, is the fault of a
// connection or a login. Any other error comes back unchanged. The address is empty if it is not
// known. Diagnose touches no network.
func (e *Endpoint) Diagnose(address string, err error) error {
	return e.diagnose(address, talking, err)
}

func (e *Endpoint) diagnose(address string, at stage, err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, kgo.ErrClientClosed) {
		return err
	}
	if known, ok := errors.AsType[*Fault](err); ok {
		return known
	}
	f := cmp.Or(e.loginFault(err), proxyFault(err), e.tlsFault(err), dialFault(err), foreignAnswer(err), e.streamFault(at, err))
	if f == nil {
		return err
	}
	f.err, f.place = err, e.route.place(address)
	asAdvertised := !slices.Contains(e.brokers, address) && e.route.reachable(address) == address
	if address == "" {
		f.place = "cluster " + strings.Join(e.brokers, ",")
	} else if asAdvertised && slices.Contains([]Cause{UnknownHost, Refused, Unreachable, NotKafka}, f.Cause) {
		f.detail += " The bootstrap address worked, and the cluster advertised this one: if the broker is up, " +
			"its advertised.listeners must give an address that works from this machine, or -rewrite-address or -proxy must lead to it."
	}
	return f
}

func (e *Endpoint) loginFault(err error) *Fault {
	failed, own := errors.AsType[*login.Error](err)
	switch {
	case e.login == nil:
		return nil
	case own && failed.Permanent:
		return fault(LoginFailed, "%s", failed.Message)
	case own:
		return fault(CredentialsDelayed, "%s", failed.Message)
	case errors.Is(err, errExposed):
		return fault(SecretExposed, "%s would send its secret to this address unencrypted. %s", e.login.Name(), clearTextRemedy)
	case errors.Is(err, kerr.IllegalSaslState):
		return fault(SASLNotOffered, "This listener takes no login. Use the cluster's SASL port, or remove the sasl block (in a properties file, SASL from security.protocol).")
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return fault(WrongMechanism, "This listener does not offer %s. Change the mechanism, or use the port that offers it.", e.login.Name())
	case !errors.Is(err, kerr.SaslAuthenticationFailed):
		return nil
	}
	_, answer, _ := strings.Cut(err.Error(), kerr.SaslAuthenticationFailed.Error()+": ")
	// Amazon MSK reports its limit on the rate of new connections as a failed login.
	if strings.Contains(answer, "Too many connects") {
		return fault(TooManyConnections, "The broker limits how fast clients may connect, and is at that limit; the credentials are not at fault. "+
			"Try again when fewer clients are connecting. (%s)", e.login.Redact(answer))
	}
	return fault(LoginRejected, "The broker did not accept %s under %s. Check the credentials, and that they were made for this cluster and mechanism. (%s)",
		e.login.Subject, e.login.Name(), e.login.Redact(answer))
}

func (e *Endpoint) tlsFault(err error) *Fault {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return badCertificate(bad)
	}
	if errors.Is(err, certs.ErrCipherSuite) {
		return fault(TLSRejected, "The broker chose a TLS 1.3 cipher suite that ssl.cipher.suites leaves out, and kplan cannot limit which of those it offers. "+
			"List all three, or none to use TLS 1.2.")
	}
	// crypto/tls exports no type for an alert from the other side.
	alert, ok := errors.AsType[*net.OpError](err)
	// Under TLS 1.2, a missing certificate may get the same alert as a missing cipher suite, only later.
	_, agreed := errors.AsType[afterHello](err)
	switch {
	case !ok || alert.Op != "remote error":
		return nil
	case !strings.Contains(alert.Err.Error(), "certificate") && (!agreed || alert.Err.Error() != "tls: handshake failure"):
		return fault(TLSRejected, "The broker ended the handshake (%v). The two sides may share no TLS version or cipher suite; kplan needs TLS 1.2 or later.", alert.Err)
	case e.tls.HasIdentity():
		return fault(ClientCertificate, "This listener rejected kplan's certificate (%v). Check its dates, that it is from a CA that the cluster accepts, "+
			"and that its chain is complete.", alert.Err)
	}
	return fault(ClientCertificate, "This listener asks for a client certificate, and kplan has none. Set cert_file and key_file in the tls block "+
		"(in a properties file, ssl.keystore.location or ssl.certificate.location).")
}

func badCertificate(bad *tls.CertificateVerificationError) *Fault {
	leaf := bad.UnverifiedCertificates[0]
	if _, ok := errors.AsType[x509.UnknownAuthorityError](bad); ok {
		return fault(UnknownCA, "The broker's certificate was issued by %q, which kplan does not trust. Give that CA as ca_file in the tls block "+
			"(in a properties file, ssl.truststore.location or ssl.ca.location).", leaf.Issuer)
	}
	if wrong, ok := errors.AsType[x509.HostnameError](bad); ok {
		names := slices.Concat(leaf.DNSNames, lists.Map(leaf.IPAddresses, net.IP.String))
		if len(names) == 0 {
			return fault(WrongHostName, "The broker's certificate has the common name %q and no subject alternative name, so it is not valid for %s. "+
				"Have it issued with that name.", leaf.Subject.CommonName, wrong.Host)
		}
		return fault(WrongHostName, "The broker's certificate is for %q, not for %s. Connect by one of those names, or set server_name in the tls block.", names, wrong.Host)
	}
	return fault(InvalidCertificate, "The broker's certificate cannot be accepted (%q). Check its dates and issuer, and this machine's clock.", bad.Err)
}

func dialFault(err error) *Fault {
	// Windows has its own number for a refusal, which syscall.ECONNREFUSED does not match.
	const wsaConnRefused = syscall.Errno(10061)
	op, ok := errors.AsType[*net.OpError](err)
	dns, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case !ok || op.Op != "dial":
		return nil
	// A resolver that cannot open a socket keeps only the error's text.
	case strings.Contains(op.Error(), syscall.EMFILE.Error()):
		return fault(OutOfFiles, "kplan has run out of file descriptors, and each connection takes one. Raise the limit, as with `ulimit -n 4096`.")
	case unresolved:
		return fault(UnknownHost, "The name %s does not resolve (%s). Check its spelling, and that this machine uses the DNS of the cluster's network.", dns.Name, dns.Err)
	case errors.Is(op, syscall.ECONNREFUSED) || errors.Is(op, wsaConnRefused):
		return fault(Refused, "Nothing is listening there. Check the host and port, and that the broker is running.")
	case op.Timeout():
		return fault(Unreachable, "The attempt to connect timed out. Check the address, and any firewall, security group or VPN on the way.")
	}
	return fault(Unreachable, "This machine cannot connect there (%v). Check the address and the network.", op.Err)
}

// foreignAnswer reads kgo's account of an answer that is not Kafka's, for which it exports no type.
func foreignAnswer(err error) *Fault {
	header, notTLS := errors.AsType[tls.RecordHeaderError](err)
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	switch {
	case says("appear to be a tls alert"):
		return fault(TLSRequired, "This listener expects TLS, and kplan connected without it. %s", addTLS)
	case says("an HTTP response"), string(header.RecordHeader[:]) == "HTTP/":
		return fault(NotKafka, "An HTTP server answers there. Give a broker's port, not that of a REST proxy, schema registry or console.")
	case notTLS, says("invalid large response size"), says("invalid negative response size"):
		return fault(NotKafka, "Something answers there, but not in Kafka's protocol. Check the port.")
	}
	return nil
}

const (
	addTLS = "Add a tls block (in a properties file, security.protocol=SSL or SASL_SSL)."
	// Over a limit for one address, Kafka closes new connections. Over one for all, it leaves them waiting.
	addressLimits = "this machine may be over the broker's limit on connections or their rate (max.connections.per.ip, the connection_creation_rate quota)"
	brokerLimits  = "at its limit on connections or their rate (max.connections, max.connection.creation.rate)"
)

// streamFault describes a connection that fell silent or was closed. It returns nil for any other
// error, such as the end of the caller's own time.
func (e *Endpoint) streamFault(at stage, err error) *Fault {
	op, onWire := errors.AsType[*net.OpError](err)
	silent := onWire && op.Timeout() || at == opening && errors.Is(err, context.DeadlineExceeded)
	closed := onWire || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "broker connection has died")
	switch {
	case silent && at == talking:
		return fault(NoAnswer, "The broker did not answer in time. It may be overloaded.")
	case silent && at == opening && !e.Served():
		return fault(NoAnswer, "The TLS handshake got no answer in time. If the listener has no TLS, remove the tls block. Or the broker is overloaded or %s.", brokerLimits)
	case silent:
		return fault(NoAnswer, "The connection opened, but no answer came in time. The broker may be overloaded or %s; or the port may not be Kafka's.", brokerLimits)
	case closed && at == talking:
		return fault(Dropped, "The other side closed the connection. %sThe broker may be restarting.", e.suspectedSetting(at))
	case closed:
		return fault(HungUp, "The other side closed the connection before it answered. %sThe broker may be restarting, a proxy may have no broker behind it, or %s.",
			e.suspectedSetting(at), addressLimits)
	case at == opening:
		return fault(TLSRejected, "kplan ended the handshake (%v). It needs TLS 1.2 or later.", err)
	}
	return nil
}

// suspectedSetting names the setting over which Kafka hangs up at a stage, unless the settings
// have been seen to work.
func (e *Endpoint) suspectedSetting(at stage) string {
	switch {
	case e.Served():
		return ""
	case at == opening:
		return "A listener without TLS does that: use the cluster's TLS port, or remove the tls block (in a properties file, SSL from security.protocol). "
	case at == greeting && e.tls == nil:
		return "A listener with TLS may do that. " + addTLS + " "
	case at == greeting:
		return "A listener that wants a client certificate may do that: check cert_file and key_file, or the key store. "
	case e.login == nil:
		return "A listener that requires a login does that: add a sasl block, or give the client's properties file with -command-config. "
	}
	return "Some brokers reject a login in that way: check the credentials and the mechanism. "
}
