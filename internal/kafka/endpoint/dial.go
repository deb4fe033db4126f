package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

const (
	// connectTimeout limits the attempt to connect, then the TLS handshake, and then the first answer
	// of a cluster whose address may well be wrong.
	connectTimeout = 5 * time.Second
	// busyTimeout replaces it for the handshake once the address is known not to be simply wrong.
	busyTimeout = 10 * time.Second
	// turnedAwayPause is how long a connection that the broker closed unanswered keeps its place among those being opened.
	turnedAwayPause = time.Second
)

// errExposed stops a connection to a broker that the cluster named and the settings did not, where
// the login would show its secret to the network.
var errExposed = errors.New("the login would send its secret unencrypted")

// Dial is the dialer among Options. Its errors are Faults already, as only here are the address and the stage known.
func (e *Endpoint) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	leave, err := e.peer(address).admit(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	conn, err := e.open(ctx, address)
	watch{e}.connected(address, conn, time.Since(began), err)
	if err == nil {
		return &newConn{Conn: conn, endpoint: e, address: address, unproven: !e.Served(), leave: leave}, nil
	}
	defer leave()
	if ctx.Err() == nil {
		err = e.diagnose(address, opening, err)
	}
	e.peer(address).noteSilence(err, began)
	return nil, err
}

func (e *Endpoint) open(ctx context.Context, address string) (net.Conn, error) {
	if e.exposes(address) {
		return nil, errExposed
	}
	conn, err := e.route.dial(ctx, address)
	if err != nil || e.tls == nil {
		return conn, err
	}
	limit := connectTimeout
	if e.Served() {
		limit = busyTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	config := e.tls.Config(hostOf(address))
	config.ClientSessionCache = e.peer(address).sessions
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		if secured.ConnectionState().CipherSuite != 0 {
			return nil, afterHello{err}
		}
		return nil, err
	}
	return secured, nil
}

// afterHello is the failure of a handshake in which the version and the cipher suite were agreed.
type afterHello struct{ error }

func (a afterHello) Unwrap() error { return a.error }

// newConn diagnoses what goes wrong before the broker's first byte, which is when Kafka turns away
// a connection that is over a limit.
type newConn struct {
	net.Conn
	endpoint *Endpoint
	address  string
	unproven bool
	leave    func()
	answered atomic.Bool
}

func (c *newConn) Read(p []byte) (int, error) {
	if c.answered.Load() {
		return c.Conn.Read(p)
	}
	began := time.Now()
	if c.unproven {
		_ = c.SetReadDeadline(began.Add(connectTimeout)) // If this fails, so does the read.
	}
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.answered.Store(true)
		c.leave()
	}
	err = c.diagnose(err)
	c.endpoint.peer(c.address).noteSilence(err, began)
	return n, err
}

func (c *newConn) Close() error {
	time.AfterFunc(turnedAwayPause, c.leave)
	return c.Conn.Close()
}

func (c *newConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.diagnose(err)
}

func (c *newConn) diagnose(err error) error {
	if c.answered.Load() {
		return err
	}
	return c.endpoint.diagnose(c.address, greeting, err)
}
