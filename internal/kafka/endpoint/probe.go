package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafka/endpoint/login"
)

// probeTimeout limits each connection of a diagnosis, which makes two at most.
const probeTimeout = 2 * time.Second

// diagnose connects to an address step by step, and returns what it can prove to be wrong, or nil.
// Credentials go only where the settings would send them anyway.
func (e *Endpoint) diagnose(address string) *finding {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()

	var config *tls.Config
	var request certificateRequest
	if e.tls != nil {
		config = e.tls.Config(hostOf(address))
		request.watch(config)
	}
	w, err := e.greet(ctx, address, config)
	if err == nil {
		defer w.Close()
		if e.login == nil {
			return e.needsLogin(w, address, config)
		}
		return e.tryLogin(ctx, w, address)
	}

	if f := e.evident(err); f != nil {
		return f
	}
	var foreign *foreignError
	switch {
	case errors.As(err, &foreign) && (config != nil || !foreign.isTLS()):
		return foreign.finding()
	case config == nil:
		return e.speaksTLS(address)
	case request.made && (isAlert(err) || !request.answered && !isTimeout(err)):
		return request.finding(e.tls.HasIdentity(), err)
	case isAlert(err):
		return found(TLSRejected, "The broker ended the handshake (%v). The two sides may share no TLS version or cipher suite; kplan needs TLS 1.2 or later.", errors.Unwrap(err))
	}
	return e.speaksPlaintext(address)
}

// greet opens a connection and exchanges ApiVersions, which every listener allows before a login.
func (e *Endpoint) greet(ctx context.Context, address string, config *tls.Config) (*wire, error) {
	conn, err := e.connect(ctx, "probe", address, config)
	if err != nil {
		return nil, err
	}
	w := &wire{Conn: conn}
	deadline, _ := ctx.Deadline()
	if err = conn.SetDeadline(deadline); err == nil {
		err = w.learnVersions()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return w, nil
}

// speaksTLS looks for a TLS server at an address that failed without TLS.
func (e *Endpoint) speaksTLS(address string) *finding {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	conn, err := e.connect(ctx, "probe", address, &tls.Config{ServerName: hostOf(address)})
	if err == nil {
		conn.Close()
	} else if _, hasCertificate := errors.AsType[*tls.CertificateVerificationError](err); !hasCertificate && !isAlert(err) {
		return nil
	}
	return found(TLSRequired, "This listener expects TLS, and kplan connected without it. Add a tls block (in a properties file, security.protocol=SSL or SASL_SSL).")
}

// speaksPlaintext looks for a plaintext server at an address that failed with TLS.
func (e *Endpoint) speaksPlaintext(address string) *finding {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	w, err := e.greet(ctx, address, nil)
	if foreign, ok := errors.AsType[*foreignError](err); ok && !foreign.isTLS() {
		return foreign.finding()
	} else if err != nil {
		return nil
	}
	w.Close()
	return found(TLSNotOffered, "This listener speaks Kafka without TLS. Use the cluster's TLS port, or remove the tls block (in a properties file, SSL from security.protocol).")
}

// needsLogin looks for SASL on a listener that kplan uses without it. Such a listener hangs up on
// any ordinary request, and lists its mechanisms when asked for one that it lacks.
func (e *Endpoint) needsLogin(w *wire, address string, config *tls.Config) *finding {
	if _, err := w.request(&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}); err == nil || isTimeout(err) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	w, err := e.greet(ctx, address, config)
	if err != nil {
		return nil
	}
	defer w.Close()
	offered, err := w.handshake("KPLAN-PROBE")
	if !errors.Is(err, kerr.UnsupportedSaslMechanism) {
		return nil
	}
	return found(SASLRequired, "This listener requires a login with %s. Add a sasl block, or give the client's properties file with -command-config.", mechanisms(offered))
}

// tryLogin logs in. Some brokers and proxies reject credentials by hanging up.
func (e *Endpoint) tryLogin(ctx context.Context, w *wire, address string) *finding {
	if e.exposes(address) {
		return e.evident(errExposed)
	}
	offered, err := w.handshake(e.login.Name())
	if errors.Is(err, kerr.UnsupportedSaslMechanism) {
		return found(WrongMechanism, "This listener offers %s, not %s. Change the mechanism, or use the port that offers it.", mechanisms(offered), e.login.Name())
	} else if err != nil {
		return e.evident(err)
	}
	err = w.authenticate(ctx, e.login, address)
	if _, own := errors.AsType[*login.Error](err); err == nil || !own && isTimeout(err) {
		return nil
	}
	if f := e.evident(err); f != nil {
		return f
	}
	// A broker that is shutting down hangs up too, but then does not answer again.
	if again, err := e.greet(ctx, address, e.peer(address).tls); err == nil {
		again.Close()
		return e.rejected("It closed the connection during the login")
	}
	return nil
}

// mechanisms lists a broker's mechanisms, whose names RFC 4422 limits to a few characters.
func mechanisms(offered []string) string {
	var names []string
	for _, name := range offered {
		if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "another mechanism"
	}
	return strings.Join(names, " or ")
}

// certificateRequest records whether a server asked for the client's certificate. Under TLS 1.3
// the client's handshake succeeds either way, and the alert that follows is often lost to a reset.
type certificateRequest struct{ made, answered bool }

func (r *certificateRequest) watch(config *tls.Config) {
	config.GetClientCertificate = func(info *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		r.made = true
		for _, pair := range config.Certificates {
			if r.answered = info.SupportsCertificate(&pair) == nil; r.answered {
				return &pair, nil
			}
		}
		return &tls.Certificate{}, nil
	}
}

func (r *certificateRequest) finding(hasIdentity bool, err error) *finding {
	switch {
	case !hasIdentity:
		return found(ClientCertificate, "This listener asks for a client certificate, and kplan has none. Set cert_file and key_file in the tls block "+
			"(in a properties file, ssl.keystore.location or ssl.certificate.location).")
	case !r.answered:
		return found(ClientCertificate, "kplan's certificate is not from a CA that this listener accepts. Use one that was issued for this cluster.")
	}
	return found(ClientCertificate, "This listener rejected kplan's certificate (%v). Check its dates, and that its chain is complete.", err)
}

// isAlert reports whether the other side sent a TLS alert, for which crypto/tls exports no type.
func isAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

func isTimeout(err error) bool {
	timed, ok := errors.AsType[net.Error](err)
	return ok && timed.Timeout()
}
