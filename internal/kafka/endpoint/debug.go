package endpoint

import (
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// debugLog writes whole lines to one writer from many connections.
type debugLog struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *debugLog) printf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintf(l.out, "%s debug: %s\n", time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

// connection logs an attempt to connect, and returns a connection that logs its requests.
func (l *debugLog) connection(purpose, address string, conn net.Conn, took time.Duration, err error) net.Conn {
	if err != nil {
		l.printf("%s broker=%s time=%v error=%q", purpose, address, rounded(took), err)
		return nil
	}
	transport := "plaintext"
	if secured, ok := conn.(*tls.Conn); ok {
		state := secured.ConnectionState()
		transport = fmt.Sprintf("tls=%q resumed=%t", tls.VersionName(state.Version), state.DidResume)
	}
	l.printf("%s broker=%s %s time=%v", purpose, address, transport, rounded(took))
	return &loggedConn{Conn: conn, log: l, address: address}
}

func rounded(d time.Duration) time.Duration { return d.Round(10 * time.Microsecond) }

// loggedConn logs each request when its response has arrived, which Kafka sends in order. It
// watches the stream because kgo's hooks do not tell a request's version, and looks at nothing
// but sizes, keys and versions.
type loggedConn struct {
	net.Conn
	log     *debugLog
	address string

	mu             sync.Mutex
	sent, received framer
	waiting        []sentRequest
}

type sentRequest struct {
	key     kmsg.Key
	version int16
	size    int64
	at      time.Time
}

func (c *loggedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	c.sent.feed(p, func(head [frameHead]byte, size int64) {
		key, version := binary.BigEndian.Uint16(head[4:]), binary.BigEndian.Uint16(head[6:])
		c.waiting = append(c.waiting, sentRequest{kmsg.Key(key), int16(version), size, time.Now()})
	})
	c.mu.Unlock()
	return c.Conn.Write(p)
}

func (c *loggedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received.feed(p[:n], func(_ [frameHead]byte, size int64) {
		if len(c.waiting) > 0 {
			c.report(c.waiting[0], fmt.Sprintf("received=%d", size))
			c.waiting = c.waiting[1:]
		}
	})
	return n, err
}

func (c *loggedConn) Close() error {
	c.mu.Lock()
	for _, r := range c.waiting {
		c.report(r, "unanswered")
	}
	c.waiting = nil
	c.mu.Unlock()
	return c.Conn.Close()
}

func (c *loggedConn) report(r sentRequest, outcome string) {
	// The size of a PLAIN login gives away the password's length.
	if r.key != kmsg.SASLAuthenticate {
		outcome = fmt.Sprintf("sent=%d %s", r.size, outcome)
	}
	c.log.printf("%s v%d broker=%s %s time=%v", r.key.Name(), r.version, c.address, outcome, rounded(time.Since(r.at)))
}

// frameHead covers a frame's size and, in a request, its key and version.
const frameHead = 8

// framer finds the ends of Kafka's size-prefixed frames in one direction of a stream.
type framer struct {
	head [frameHead]byte
	// seen counts the bytes of the current frame, the size prefix included.
	seen int64
}

// feed calls complete for each frame that ends in p.
func (f *framer) feed(p []byte, complete func(head [frameHead]byte, size int64)) {
	const prefix = 4
	size := func() int64 {
		if f.seen < prefix {
			return prefix
		}
		return prefix + int64(binary.BigEndian.Uint32(f.head[:]))
	}
	for len(p) > 0 {
		n := min(int64(len(p)), size()-f.seen)
		copy(f.head[min(f.seen, frameHead):], p[:n])
		f.seen, p = f.seen+n, p[n:]
		if f.seen == size() {
			complete(f.head, f.seen)
			*f = framer{}
		}
	}
}
