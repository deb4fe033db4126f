package endpoint

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/kafka/endpoint/certs"
	"kplan/internal/kafka/endpoint/flight"
	"kplan/internal/kafka/endpoint/login"
)

// keepDiagnosis lets the many clients that lose a broker at the same moment share one probe.
const keepDiagnosis = time.Second

// Explain returns a *Fault if err, from a request to the broker at address, is a connection's
// fault. Any other error comes back unchanged.
//
// Where err does not tell the cause, Explain probes that address, for a few seconds at most and
// not beyond ctx. It calls a fault permanent only on evidence, never for a mere hang-up.
func (e *Endpoint) Explain(ctx context.Context, address string, advertised bool, err error) error {
	if _, explained := errors.AsType[*Fault](err); explained || err == nil || errors.Is(err, context.Canceled) || errors.Is(err, kgo.ErrClientClosed) {
		return err
	}
	f := e.evident(err)
	if f == nil && worthProbing(err) && ctx.Err() == nil {
		// The only error is the end of ctx, which leaves what err itself says.
		f, _ = e.peer(address).diagnosis.Get(ctx, func() flight.Outcome[*finding] {
			return flight.Outcome[*finding]{Value: e.diagnose(address), Keep: keepDiagnosis}
		})
	}
	if f == nil {
		f = apparent(err)
	}
	if f == nil {
		return err
	}
	return &Fault{Address: address, Advertised: advertised, Cause: f.cause, Detail: f.detail, err: err}
}

// evident returns the finding that an error proves by itself, if any.
func (e *Endpoint) evident(err error) *finding {
	if failed, ok := errors.AsType[*login.Error](err); ok {
		if failed.Permanent {
			return &finding{LoginFailed, failed.Message}
		}
		return &finding{CredentialsDelayed, failed.Message}
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return badCertificate(bad)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return found(UnknownHost, "The name %s does not resolve (%s). Check its spelling, and that this machine uses the DNS of the cluster's network.", dns.Name, dns.Err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return failedDial(op)
	}
	switch {
	case errors.Is(err, errExposed):
		return found(SecretExposed, "%s would send its secret to this address unencrypted. %s", e.login.Name(), clearTextRemedy)
	case errors.Is(err, certs.ErrCipherSuite):
		return found(TLSRejected, "The broker chose a TLS 1.3 cipher suite that ssl.cipher.suites leaves out, and kplan cannot limit which of those it offers. List all three, or none to use TLS 1.2.")
	case e.login == nil:
		return nil
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return e.rejected(strings.TrimPrefix(err.Error(), kerr.SaslAuthenticationFailed.Error()+": "))
	case errors.Is(err, kerr.IllegalSaslState):
		return found(SASLNotOffered, "This listener takes no login. Use the cluster's SASL port, or remove the sasl block (in a properties file, SASL from security.protocol).")
	}
	return nil
}

func (e *Endpoint) rejected(answer string) *finding {
	return found(LoginRejected, "The broker did not accept %s under %s. Check the credentials, and that they were made for this cluster and mechanism. (%s)",
		e.login.Subject, e.login.Name(), e.login.Redact(answer))
}

func failedDial(op *net.OpError) *finding {
	// Windows has its own number for a refusal, which syscall.ECONNREFUSED does not match.
	const wsaConnRefused = syscall.Errno(10061)
	switch {
	case errors.Is(op, syscall.ECONNREFUSED) || errors.Is(op, wsaConnRefused):
		return found(Refused, "Nothing is listening there. Check the host and port, and that the broker is running.")
	case op.Timeout():
		return found(Unreachable, "The attempt to connect timed out. Check the address, and any firewall, security group or VPN on the way.")
	}
	return found(Unreachable, "This machine cannot connect there (%v). Check the address and the network.", op.Err)
}

func badCertificate(bad *tls.CertificateVerificationError) *finding {
	leaf := bad.UnverifiedCertificates[0]
	if _, ok := errors.AsType[x509.UnknownAuthorityError](bad); ok {
		return found(UnknownCA, "The broker's certificate was issued by %q, which kplan does not trust. Give that CA as ca_file in the tls block "+
			"(in a properties file, ssl.truststore.location or ssl.ca.location).", leaf.Issuer)
	}
	if wrong, ok := errors.AsType[x509.HostnameError](bad); ok {
		names := slices.Clone(leaf.DNSNames)
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
		if len(names) == 0 {
			return found(WrongHostName, "The broker's certificate has the common name %q and no subject alternative name, so it is not valid for %s. "+
				"Have it issued with that name.", leaf.Subject.CommonName, wrong.Host)
		}
		return found(WrongHostName, "The broker's certificate is for %q, not for %s. Connect by one of those names, or set server_name in the tls block.", names, wrong.Host)
	}
	return found(InvalidCertificate, "The broker's certificate cannot be accepted (%q). Check its dates and issuer, and this machine's clock.", bad.Err)
}

// worthProbing reports whether an error may come from the connection and not from the request.
func worthProbing(err error) bool {
	// kgo has no exported types for a response that is not one.
	garbled := func(sign string) bool { return strings.Contains(err.Error(), sign) }
	return apparent(err) != nil || errors.Is(err, context.DeadlineExceeded) ||
		slices.ContainsFunc([]string{"response size", "ApiVersions re", "correlation ID mismatch"}, garbled)
}

// apparent describes an error whose cause no probe has found. It returns nil for one that is not
// a connection's, such as the end of the caller's own time.
func apparent(err error) *finding {
	_, inHandshake := errors.AsType[*handshakeError](err)
	op, onWire := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return found(WrongMechanism, "This listener does not offer the mechanism. Use one that it does.")
	case onWire && op.Timeout(), inHandshake && errors.Is(err, context.DeadlineExceeded):
		return noAnswer
	case onWire, inHandshake, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), strings.Contains(err.Error(), "broker connection has died"):
		return found(Dropped, "The other side closed the connection. The broker may be restarting, or a proxy may have no broker behind it.")
	}
	return nil
}
