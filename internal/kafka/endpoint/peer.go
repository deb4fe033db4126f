package endpoint

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxOpening bounds the connections to one broker that await its first answer, so that kplan
	// connects no faster than the broker accepts.
	maxOpening = 8
	// silenceMemory is how long a broker that left a new connection unanswered is not tried again.
	// Otherwise each step of a command would wait for it afresh.
	silenceMemory = 10 * time.Second
)

// peer is one address: how it has behaved, and the connections to it that are being opened.
type peer struct {
	// answered is set once it has served a request, and failed once one has gone wrong.
	answered, failed atomic.Bool
	silence          atomic.Pointer[silence]
	opening          chan struct{}
	// sessions is its own, as crypto/tls files them by host name, which brokers may share.
	sessions tls.ClientSessionCache
}

// silence is a failure that took its time.
type silence struct {
	err error
	at  time.Time
}

func (e *Endpoint) peer(address string) *peer {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.peers[address] == nil {
		e.peers[address] = &peer{opening: make(chan struct{}, maxOpening), sessions: tls.NewLRUClientSessionCache(1)}
	}
	return e.peers[address]
}

// admit waits until a connection may be opened. Call leave once it has been answered or has failed.
func (p *peer) admit(ctx context.Context) (leave func(), err error) {
	select {
	case p.opening <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	leave = sync.OnceFunc(func() { <-p.opening })
	if last := p.silence.Load(); last != nil && time.Since(last.at) < silenceMemory {
		leave()
		// As a failure to dial, it makes franz-go try another broker and not this one again.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: last.err}
	}
	return leave, nil
}

// noteSilence remembers a new connection's failure, unless it came soon and so is cheap to meet again.
func (p *peer) noteSilence(err error, began time.Time) {
	if err != nil && time.Since(began) >= connectTimeout {
		p.silence.Store(&silence{err, time.Now()})
	}
}

// Served reports whether any request beyond the login has been answered, which proves the settings.
func (e *Endpoint) Served() bool { return e.served.Load() }

// Patience says for how long an address that gives no answer is worth trying: long if it has answered
// before or another bootstrap address is still untried, and not at all if every one has failed.
func (e *Endpoint) Patience(address string, short, long time.Duration) time.Duration {
	untried := slices.ContainsFunc(e.brokers, func(seed string) bool { return !e.peer(seed).failed.Load() })
	switch p := e.peer(address); {
	case p.answered.Load(), !e.Served() && untried && p.failed.Load():
		return long
	case !e.Served():
		return 0
	}
	return short
}

// Blamed returns the address to name for a failure that franz-go reports without one.
func (e *Endpoint) Blamed() string { return *cmp.Or(e.lastFailed.Load(), &e.brokers[0]) }
