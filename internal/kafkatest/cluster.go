package kafkatest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Options describe a cluster. The zero value is one broker of the release that [Version] names.
type Options struct {
	Version string
	// Nodes is the number of brokers, whose ids count from 0. Several brokers get a controller
	// in a process of its own, so that any of them can be killed.
	Nodes int
	// Properties are KEY=VALUE settings that override the defaults. "{node}" in a value stands for the node's id.
	Properties []string
	// Listeners are further listeners of broker 0, such as "SASL_SSL://127.0.0.1:9093".
	Listeners []string
	// Advertise returns the address that clients are told to use for a broker: see [Proxy.Advertise].
	// Traffic between brokers does not use it.
	Advertise func(node int, address string) string
}

// A Cluster is a running Kafka cluster. Its methods may be called concurrently.
type Cluster struct {
	version   string
	classpath string
	dir       string
	addr      string
	direct    string
	nodes     []*node // the brokers by id, then the separate controller if there is one
}

// Real starts a cluster that stops when the test ends, or skips the test if KPLAN_KAFKA is not set.
// It takes at most one Options.
func Real(t testing.TB, o ...Options) *Cluster {
	t.Helper()
	if Version() == "" {
		t.Skip("needs real Kafka: set KPLAN_KAFKA=4.4.0")
	}
	var options Options
	if len(o) > 0 {
		options = o[0]
	}
	cluster, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster
}

// Start returns once every broker serves requests. The caller must call Stop.
func Start(o Options) (*Cluster, error) {
	c := &Cluster{version: cmp.Or(o.Version, Version())}
	var err error
	if c.classpath, err = Classpath(c.version); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "kafkatest-"); err != nil {
		return nil, err
	}
	if err = c.configure(o); err == nil {
		err = c.startAll()
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) configure(o Options) error {
	brokers := max(o.Nodes, 1)
	controllerID := 0
	if brokers > 1 {
		controllerID = brokers
	}
	controller, err := freeAddress()
	if err != nil {
		return err
	}
	replicas := strconv.Itoa(min(brokers, 3))
	clusterID := newClusterID()

	for id := range max(brokers, controllerID+1) {
		n := &node{dir: filepath.Join(c.dir, strconv.Itoa(id)), classpath: c.classpath}
		c.nodes = append(c.nodes, n)
		var roles, listeners, advertised []string
		interBroker := "PLAINTEXT"
		if id < brokers {
			roles = append(roles, "broker")
			if listeners, advertised, err = c.brokerListeners(id, o); err != nil {
				return err
			}
			if o.Advertise != nil {
				interBroker = "DIRECT"
			}
		}
		if id == controllerID {
			roles = append(roles, "controller")
			listeners = append(listeners, "CONTROLLER://"+controller)
		}
		properties := []string{
			"node.id={node}",
			"process.roles=" + strings.Join(roles, ","),
			"listeners=" + strings.Join(listeners, ","),
			"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,DIRECT:PLAINTEXT,CONTROLLER:PLAINTEXT," +
				"SSL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT",
			"inter.broker.listener.name=" + interBroker,
			"controller.listener.names=CONTROLLER",
			fmt.Sprintf("controller.quorum.voters=%d@%s", controllerID, controller),
			"log.dirs=" + filepath.Join(n.dir, "data"),
			"log.index.size.max.bytes=65536",
			"auto.create.topics.enable=false",
			"offsets.topic.replication.factor=" + replicas,
			"transaction.state.log.replication.factor=" + replicas,
			"transaction.state.log.min.isr=1",
			"share.coordinator.state.topic.replication.factor=" + replicas,
			"share.coordinator.state.topic.min.isr=1",
		}
		if advertised != nil {
			properties = append(properties, "advertised.listeners="+strings.Join(advertised, ","))
		}
		// In a properties file the last line for a key wins.
		text := strings.Join(append(properties, o.Properties...), "\n") + "\n"
		if err := n.configure(clusterID, strings.ReplaceAll(text, "{node}", strconv.Itoa(id))); err != nil {
			return err
		}
	}
	return nil
}

// brokerListeners chooses a broker's ports, and notes broker 0's as the cluster's addresses.
func (c *Cluster) brokerListeners(id int, o Options) (listeners, advertised []string, err error) {
	bound, err := freeAddress()
	if err != nil {
		return nil, nil, err
	}
	public, direct := bound, bound
	var others []string
	if o.Advertise != nil {
		public = o.Advertise(id, bound)
		if direct, err = freeAddress(); err != nil {
			return nil, nil, err
		}
		others = append(others, "DIRECT://"+direct)
	}
	if id == 0 {
		c.addr, c.direct = public, direct
		others = append(others, o.Listeners...)
	}
	return slices.Concat([]string{"PLAINTEXT://" + bound}, others), slices.Concat([]string{"PLAINTEXT://" + public}, others), nil
}

func (c *Cluster) startAll() error {
	errs := make([]error, len(c.nodes))
	var wg sync.WaitGroup
	for i, n := range c.nodes {
		wg.Go(func() { errs[i] = n.start() })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// Addr returns broker 0's advertised address, as host:port.
func (c *Cluster) Addr() string { return c.addr }

// DirectAddr returns an address of broker 0 whose clients never pass through what Options.Advertise put in front.
func (c *Cluster) DirectAddr() string { return c.direct }

// Kill ends a broker as a power cut would, and keeps its data.
func (c *Cluster) Kill(node int) { c.nodes[node].kill() }

// Restart kills a broker if it is running, and starts it on the same ports with its data.
func (c *Cluster) Restart(node int) error {
	c.Kill(node)
	return c.nodes[node].start()
}

// Stop kills every node and deletes its data. It may be called more than once.
func (c *Cluster) Stop() {
	for _, n := range c.nodes {
		n.kill()
	}
	os.RemoveAll(c.dir)
}
