package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"time"
)

const (
	// headStart is how long a first request may take before its address is probed beside it.
	headStart = time.Second
	// silenceTimeout is how long the probe's connection may stay silent.
	silenceTimeout = 4 * time.Second
)

var noAnswer = found(NoAnswer, "The connection opened, but no answer came in time. The broker may be overloaded, or the port may not be Kafka's.")

// WatchSilence is for the first request to a cluster. The context that it returns ends, with a
// *Fault as its cause, once the address has also left a second connection without an answer. A slow
// login or a large reply does not end it. The caller must call stop.
func (e *Endpoint) WatchSilence(ctx context.Context, address string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(headStart, func() {
		if f := e.silence(ctx, address); f != nil {
			cancel(&Fault{Address: address, Cause: f.cause, Detail: f.detail, err: context.DeadlineExceeded})
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// silence returns a finding only if a connection opens and its greeting is not answered.
func (e *Endpoint) silence(ctx context.Context, address string) *finding {
	ctx, cancel := context.WithTimeout(ctx, silenceTimeout)
	defer cancel()
	var config *tls.Config
	otherWay := e.speaksTLS
	if e.tls != nil {
		config, otherWay = e.tls.Config(hostOf(address)), e.speaksPlaintext
	}
	// A listener may be silent because it waits for the other protocol.
	reason := make(chan *finding, 1)
	go func() { reason <- otherWay(address) }()
	w, err := e.greet(ctx, address, config)
	if err == nil {
		w.Close()
		return nil
	}
	if !isTimeout(err) && !errors.Is(err, context.DeadlineExceeded) || e.evident(err) != nil {
		return nil
	}
	if f := <-reason; f != nil {
		return f
	}
	return noAnswer
}
