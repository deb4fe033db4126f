package app

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kplan/internal/kafkatest"
)

// A Client is a Kafka client library, or a framework on top of one.
type Client string

// The clients.
const (
	Java          Client = "java"
	Librdkafka    Client = "librdkafka"
	Franz         Client = "franz-go"
	Sarama        Client = "sarama"
	ShopifySarama Client = "shopify-sarama"
	KafkaGo       Client = "kafka-go"
	KafkaJS       Client = "kafkajs"
	KafkaPython2  Client = "kafka-python-2"
	KafkaPython3  Client = "kafka-python-3"
	Aiokafka      Client = "aiokafka"
	SpringRecord  Client = "spring-record"
	SpringBatch   Client = "spring-batch"
	Connect       Client = "connect"
	Transactional Client = "transactional"
)

// Output is the topic that a Transactional application writes to. It must exist.
const Output = "output"

// The releases of the clients that go.mod does not name.
const (
	kafkaJSRelease         = "2.2.4"
	kafkaPython2Release    = "2.3.3"
	kafkaPython3Release    = "3.0.13"
	aiokafkaRelease        = "0.15.0"
	springRelease          = "4.2.1"
	frameworksKafkaRelease = "4.4.0"
)

// A library says how a client is run: by start in this process, or else by a host.
type library struct {
	title string
	start func(Config) (Member, error)
	host  host
}

var libraries = map[Client]library{
	Java:          {title: "Java", host: plainJava},
	Librdkafka:    {title: "librdkafka " + librdkafkaRelease(), start: startLibrdkafka},
	Franz:         {title: "franz-go " + moduleRelease("github.com/twmb/franz-go"), start: startFranz},
	Sarama:        {title: "IBM/sarama " + moduleRelease("github.com/IBM/sarama"), start: startSarama},
	ShopifySarama: {title: "Shopify/sarama " + moduleRelease("github.com/Shopify/sarama"), start: startShopify},
	KafkaGo:       {title: "kafka-go " + moduleRelease("github.com/segmentio/kafka-go"), start: startKafkaGo},
	KafkaJS:       {title: "KafkaJS " + kafkaJSRelease, host: node},
	KafkaPython2:  {title: "kafka-python " + kafkaPython2Release, host: python2},
	KafkaPython3:  {title: "kafka-python " + kafkaPython3Release, host: python3},
	Aiokafka:      {title: "aiokafka " + aiokafkaRelease, host: python3},
	SpringRecord:  {title: "Spring Kafka " + springRelease + ", record listener", host: frameworks},
	SpringBatch:   {title: "Spring Kafka " + springRelease + ", batch listener", host: frameworks},
	Connect:       {title: "Kafka Connect " + frameworksKafkaRelease + " sink", host: frameworks},
	Transactional: {title: "Java " + frameworksKafkaRelease + ", transactional", host: frameworks},
}

// Title returns the client's name for readers, with its release unless the caller chooses that.
func (c Client) Title() string { return libraries[c].title }

// CanCommit reports whether the client has a style of commit. AutoCommit stands for
// its way of committing in the background; every client's defaults are one of the two.
func (c Client) CanCommit(style kafkatest.CommitStyle) bool {
	switch c {
	case KafkaJS, Transactional:
		return style == kafkatest.SyncCommit
	case Connect:
		return style == kafkatest.AutoCommit
	case Java, Franz, KafkaPython2, KafkaPython3:
		return true
	case Librdkafka, Sarama, ShopifySarama, KafkaGo, Aiokafka, SpringRecord, SpringBatch:
	}
	return style != kafkatest.AsyncCommit
}

// Start runs a member.
func (h *Hosts) Start(c Config) (Member, error) {
	if c.Assignor.Is848() {
		c.Heartbeat, c.Session = 0, 0
	}
	l := libraries[c.Client]
	switch {
	case !c.Client.CanCommit(c.Commit):
		return nil, fmt.Errorf("%s has no commit of the style %q", c.Client, c.Commit)
	case l.start != nil:
		return l.start(c)
	}
	return h.startHosted(l.host, c)
}

func librdkafkaRelease() string {
	_, version := kafka.LibraryVersion()
	return version
}

func moduleRelease(path string) string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == path {
				return strings.TrimPrefix(module.Version, "v")
			}
		}
	}
	return ""
}
