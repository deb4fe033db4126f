package kafkatest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems use for outgoing connections, so that
// none is taken by a client while its broker is starting or dead.
const firstPort, lastPort = 10000, 32000

var portsGiven sync.Map

// FreePort returns a loopback port that nothing listens on, and never the same one twice.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := firstPort + rand.IntN(lastPort-firstPort)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port on loopback: %w", err)
}

func freeAddress() (string, error) {
	port, err := FreePort()
	return loopback(port), err
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
