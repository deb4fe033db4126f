// Package endpoint turns a cluster's settings into the means to connect to its brokers, and says
// why a connection failed. New is its entry point.
//
// Below it, clientfile reads properties files, certs loads TLS material and login speaks SASL.
// No error or debug line from any of them holds a secret.
package endpoint

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint/clientfile"
)

// Options adjusts an Endpoint.
type Options struct {
	// Debug, if not nil, receives a line for each connection and each request.
	Debug io.Writer
	// Throttled, if not nil, is told of each pause that a quota imposes.
	Throttled func()
}

// Endpoint holds what all clients of one cluster share: keys, tokens and TLS sessions. It is safe
// for concurrent use and needs no closing.
type Endpoint struct {
	security
	brokers []string
	route   route
	notify  Options

	served      atomic.Bool
	lastFailed  atomic.Pointer[string]
	mu, logging sync.Mutex
	peers       map[string]*peer
}

// New reads the cluster's files and checks its settings. It touches no network. Every error is a
// diag.Diagnostics.
func New(c desired.Cluster, o Options) (*Endpoint, error) {
	file, diags := readFile(c)
	if diags.HasErrors() {
		return nil, diags
	}
	e := &Endpoint{notify: o, peers: map[string]*peer{}}
	var addressDiags, routeDiags, securityDiags diag.Diagnostics
	e.brokers, addressDiags = bootstrap(c, file)
	e.route, routeDiags = loadRoute(c)
	e.security, securityDiags = loadSecurity(c, file)
	if err := slices.Concat(addressDiags, routeDiags, securityDiags).Err(); err != nil {
		return nil, err
	}
	for i, address := range e.brokers {
		e.brokers[i] = e.route.advertised(address)
	}
	if err := e.checkExposure(c).Err(); err != nil {
		return nil, err
	}
	return e, nil
}

// Brokers returns the cluster's bootstrap addresses, without opening any key store.
func Brokers(c desired.Cluster) ([]string, error) {
	if len(c.BootstrapServers) > 0 {
		c.PropertiesFile = ""
	}
	file, diags := readFile(c)
	if diags.HasErrors() {
		return nil, diags
	}
	brokers, diags := bootstrap(c, file)
	return brokers, diags.Err()
}

func readFile(c desired.Cluster) (clientfile.File, diag.Diagnostics) {
	if c.PropertiesFile == "" {
		return clientfile.File{}, nil
	}
	return clientfile.Read(c.PropertiesFile, c.Pos)
}

// Brokers returns the bootstrap addresses, each as host:port.
func (e *Endpoint) Brokers() []string { return slices.Clone(e.brokers) }

// Options returns the dialer and the login for a client, but no seeds. The caller may append to it.
func (e *Endpoint) Options() []kgo.Opt {
	options := []kgo.Opt{kgo.Dialer(e.Dial), kgo.WithHooks(watch{e})}
	if e.login != nil {
		options = append(options, kgo.SASL(e.login))
	}
	return options
}
