package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"kplan/internal/kafka/endpoint/flight"
)

const (
	connectTimeout = 5 * time.Second
	// handshakeTimeout is longer because a broker may be working through thousands of them.
	handshakeTimeout = 10 * time.Second
)

// errExposed stops a connection to a broker that the cluster named and the settings did not, where
// the login would show its secret to the network.
var errExposed = errors.New("the login would send its secret unencrypted")

// peer is what the connections to one address share.
type peer struct {
	// tls is nil without TLS. Its session cache is the address's own: crypto/tls files sessions by
	// host name, which brokers on one host would take from each other.
	tls       *tls.Config
	diagnosis flight.Cache[*finding]
}

func (e *Endpoint) peer(address string) *peer {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.peers[address]
	if p == nil {
		p = &peer{}
		if e.tls != nil {
			p.tls = e.tls.Config(hostOf(address))
			p.tls.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		}
		e.peers[address] = p
	}
	return p
}

func (e *Endpoint) dial(ctx context.Context, _, address string) (net.Conn, error) {
	if e.exposes(address) {
		return nil, errExposed
	}
	return e.connect(ctx, "connect", address, e.peer(address).tls)
}

// connect opens a connection, with TLS unless config is nil. purpose labels it in the debug log.
func (e *Endpoint) connect(ctx context.Context, purpose, address string, config *tls.Config) (net.Conn, error) {
	start := time.Now()
	conn, err := open(ctx, address, config)
	if e.debug != nil {
		conn = e.debug.connection(purpose, address, conn, time.Since(start), err)
	}
	return conn, err
}

func open(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	dialer := net.Dialer{Timeout: connectTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil || config == nil {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, &handshakeError{err}
	}
	return secured, nil
}

// handshakeError marks a failure of the TLS handshake, many of which have no type in crypto/tls.
type handshakeError struct{ cause error }

func (e *handshakeError) Error() string { return "TLS handshake: " + e.cause.Error() }
func (e *handshakeError) Unwrap() error { return e.cause }
