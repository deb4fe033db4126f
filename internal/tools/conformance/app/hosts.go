package app

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"kplan/internal/kafkatest"
)

//go:embed hosts
var sources embed.FS

// Hosts are the processes that run the applications of one cluster, other than those written in Go.
// Each starts on first use, after its libraries have been fetched into the user's cache folder.
type Hosts struct {
	JavaRelease string // of the plain Java client

	mu      sync.Mutex
	started map[host]func() (*kafkatest.JVM, error)
}

// A host is a kind of process.
type host int

const (
	plainJava host = iota
	frameworks
	node
	python2 // with kafka-python 2
	python3 // with kafka-python 3 and aiokafka
)

// Close kills the processes.
func (h *Hosts) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, get := range h.started {
		if process, err := get(); err == nil {
			process.Kill()
		}
	}
}

func (h *Hosts) process(which host) (*kafkatest.JVM, error) {
	h.mu.Lock()
	if h.started == nil {
		h.started = map[host]func() (*kafkatest.JVM, error){}
	}
	if h.started[which] == nil {
		h.started[which] = sync.OnceValues(func() (*kafkatest.JVM, error) { return h.launch(which) })
	}
	get := h.started[which]
	h.mu.Unlock()
	return get()
}

func (h *Hosts) launch(which host) (*kafkatest.JVM, error) {
	var cmd *exec.Cmd
	var err error
	switch which {
	case frameworks:
		cmd, err = frameworksCommand()
	case node:
		cmd, err = nodeCommand()
	case python2:
		cmd, err = pythonCommand("kafka-python==" + kafkaPython2Release)
	case python3:
		cmd, err = pythonCommand("kafka-python=="+kafkaPython3Release, "aiokafka=="+aiokafkaRelease)
	case plainJava:
		return kafkatest.StartJVM(h.JavaRelease)
	}
	if err != nil {
		return nil, err
	}
	return kafkatest.StartHost(cmd)
}

// cached returns a folder in the user's cache, which the command fills if it is not there yet.
func cached(name string, command func(src, out string) *exec.Cmd) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kplan-conformance", name)
	if err := kafkatest.BuildOnce(dir, sources, command); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return dir, nil
}

var (
	//go:embed hosts/node/host.js
	nodeScript string
	//go:embed hosts/python/host.py
	pythonScript string
)

func nodeCommand() (*exec.Cmd, error) {
	const name = "kafkajs@" + kafkaJSRelease
	dir, err := cached(name, func(_, out string) *exec.Cmd {
		return exec.Command("npm", "install", "--no-save", "--no-audit", "--ignore-scripts", "--prefix", out, name)
	})
	cmd := exec.Command("node", "-e", nodeScript)
	cmd.Dir = dir
	return cmd, err
}

func pythonCommand(requirements ...string) (*exec.Cmd, error) {
	dir, err := cached(strings.Join(requirements, "+"), func(_, out string) *exec.Cmd {
		return exec.Command("python3", append([]string{"-m", "pip", "install", "--target", out}, requirements...)...)
	})
	cmd := exec.Command("python3", "-c", pythonScript)
	cmd.Env = append(os.Environ(), "PYTHONPATH="+dir)
	return cmd, err
}

func frameworksCommand() (*exec.Cmd, error) {
	classpath, err := kafkatest.Classpath(frameworksKafkaRelease) // Connect comes with Kafka's tools
	if err != nil {
		return nil, err
	}
	spring, err := cached("spring-kafka-"+springRelease, func(src, out string) *exec.Cmd {
		return exec.Command("mvn", "-q", "-B", "-f", filepath.Join(src, "hosts", "java", "pom.xml"), "dependency:copy-dependencies",
			"-Dspring.version="+springRelease, "-DincludeScope=runtime", "-DexcludeGroupIds=org.apache.kafka,org.slf4j", "-DoutputDirectory="+out)
	})
	if err != nil {
		return nil, err
	}
	digest, err := kafkatest.Digest(sources)
	if err != nil {
		return nil, err
	}
	const and = string(os.PathListSeparator)
	classpath += and + filepath.Join(spring, "*")
	classes, err := cached("classes-"+digest, func(src, out string) *exec.Cmd {
		dir := filepath.Join(src, "hosts", "java")
		return exec.Command("javac", "--release", "25", "-cp", classpath, "-sourcepath", dir, "-d", out, filepath.Join(dir, "Frameworks.java"))
	})
	return exec.Command("java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-cp", classes+and+classpath, "Frameworks"), err
}

// javaAssignors leaves out Range, which is what Java's default list comes to.
var javaAssignors = map[Assignor]string{
	RoundRobin:  "RoundRobinAssignor",
	Sticky:      "StickyAssignor",
	Cooperative: "CooperativeStickyAssignor",
}

// startHosted describes a member to its host in Java's properties, which the other hosts translate.
func (h *Hosts) startHosted(which host, c Config) (Member, error) {
	process, err := h.process(which)
	if err != nil {
		return nil, err
	}
	properties := []string{fmt.Sprint("max.poll.records=", c.batchSize()), "app.client=" + string(c.Client), "app.assignor=" + string(c.Assignor)}
	properties = append(properties, fmt.Sprint("app.pause.ms=", c.Pause.Milliseconds()))
	for key, value := range c.properties() {
		properties = append(properties, key+"="+value)
	}
	if class := javaAssignors[c.Assignor]; class != "" && (which == plainJava || which == frameworks) {
		properties = append(properties, "partition.assignment.strategy=org.apache.kafka.clients.consumer."+class)
	}
	if c.MetadataAge > 0 {
		properties = append(properties, fmt.Sprint("metadata.max.age.ms=", c.MetadataAge.Milliseconds()))
	}
	return process.StartApp(kafkatest.AppConfig{
		Topics: c.Topics, Pattern: c.Pattern, Commit: c.Commit, Work: c.Work, Poison: c.Poison,
		Properties: properties, OnEvent: c.OnEvent,
	})
}
