package endpoint

import (
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// watch is the franz-go hook that hears of every connection and request, and writes the debug log.
type watch struct{ *Endpoint }

func (w watch) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		w.noteFailure(AddressOf(broker))
	}
}

func (w watch) OnBrokerThrottle(kgo.BrokerMetadata, time.Duration, bool) {
	if w.notify.Throttled != nil {
		w.notify.Throttled()
	}
}

func (w watch) OnBrokerE2E(broker kgo.BrokerMetadata, number int16, request kgo.BrokerE2E) {
	key, address := kmsg.Key(number), AddressOf(broker)
	if request.Err() != nil {
		w.noteFailure(address)
	} else if key != kmsg.ApiVersions && key != kmsg.SASLHandshake && key != kmsg.SASLAuthenticate {
		w.peer(address).answered.Store(true)
		w.served.Store(true)
	}
	outcome := fmt.Sprintf("received=%d", request.BytesRead)
	if request.Err() != nil {
		outcome = "unanswered"
	}
	// The size of a PLAIN login gives away the password's length.
	if key != kmsg.SASLAuthenticate {
		outcome = fmt.Sprintf("sent=%d %s", request.BytesWritten, outcome)
	}
	w.log(key.Name(), address, outcome, request.DurationE2E())
}

func (w watch) noteFailure(address string) {
	w.peer(address).failed.Store(true)
	w.lastFailed.Store(&address)
}

func (w watch) connected(address string, conn net.Conn, took time.Duration, err error) {
	outcome := "plaintext"
	if err != nil {
		outcome = fmt.Sprintf("error=%q", err)
	} else if secured, ok := conn.(*tls.Conn); ok {
		state := secured.ConnectionState()
		outcome = fmt.Sprintf("tls=%q resumed=%t", tls.VersionName(state.Version), state.DidResume)
	}
	w.log("connect", address, outcome, took)
}

func (w watch) log(event, address, outcome string, took time.Duration) {
	if w.notify.Debug == nil {
		return
	}
	w.logging.Lock()
	defer w.logging.Unlock()
	fmt.Fprintf(w.notify.Debug, "%s debug: %s broker=%s %s time=%v\n", time.Now().Format("15:04:05.000"), event, address, outcome, took.Round(10*time.Microsecond))
}
