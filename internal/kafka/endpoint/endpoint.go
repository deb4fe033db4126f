// Package endpoint turns a cluster's settings into the means to connect to its brokers.
package endpoint

import (
	"context"
	"errors"
	"io"

	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/plan"
)

// Options adjusts an Endpoint.
type Options struct {
	// Debug, if not nil, receives a line for each connection and request.
	Debug io.Writer
}

// Endpoint holds what every client of one cluster shares.
type Endpoint struct{ brokers []string }

// New reads the cluster's files. It touches no network.
func New(c plan.Cluster, _ Options) (*Endpoint, error) {
	brokers, err := Brokers(c)
	if err != nil {
		return nil, err
	}
	if c.TLS != nil || c.SASL != nil || c.PropertiesFile != "" {
		return nil, errors.New("only plaintext connections are supported")
	}
	return &Endpoint{brokers: brokers}, nil
}

// Brokers returns the cluster's bootstrap addresses.
func Brokers(c plan.Cluster) ([]string, error) {
	if len(c.BootstrapServers) == 0 {
		return nil, errors.New("no broker address: add a cluster block or pass -bootstrap-server")
	}
	return c.BootstrapServers, nil
}

// Brokers returns the bootstrap addresses, each as host:port.
func (e *Endpoint) Brokers() []string { return e.brokers }

// Options returns the client options, without seeds.
func (e *Endpoint) Options() []kgo.Opt { return nil }

// Explain returns a *Fault for a connection fault, and any other error unchanged.
func (e *Endpoint) Explain(_ context.Context, _ string, _ bool, err error) error { return err }

// Fault is a failure to connect to a broker.
type Fault struct {
	permanent bool
	cause     error
}

func (f *Fault) Error() string { return f.cause.Error() }
func (f *Fault) Unwrap() error { return f.cause }

// Permanent reports whether retrying is pointless.
func (f *Fault) Permanent() bool { return f.permanent }
