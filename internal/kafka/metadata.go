package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka/endpoint"
)

// OffsetsTopic holds the groups. The leader of each of its partitions coordinates some of them.
const OffsetsTopic = "__consumer_offsets"

// ErrNoLeader says that a partition is offline.
var ErrNoLeader = errors.New("the partition has no leader")

// Broker is a broker as the cluster advertises it.
type Broker struct {
	ID      int32
	Address string
}

func brokerAt(id int32, host string, port int32) Broker {
	return Broker{id, endpoint.AddressOf(kgo.BrokerMetadata{Host: host, Port: port})}
}

type clusterInfo struct {
	id      string
	brokers []Broker
}

// Topic is a topic's metadata.
type Topic struct {
	// Err is kerr.UnknownTopicOrPartition for a topic that does not exist.
	Err    error
	ID     addrs.TopicID
	Access acl.Access
	// Leaders is indexed by partition. One without a leader has no address.
	Leaders []Broker
	// Replicas is the replication factor.
	Replicas int
}

// Topics asks for the topics' metadata, and learns the cluster's id and brokers with it. It does not
// use kadm, whose answer may come from a cache, which holds no authorised operations.
func (c *Client) Topics(ctx context.Context, names ...string) (map[string]*Topic, error) {
	req := metadataRequest(names)
	req.IncludeTopicAuthorizedOperations = true
	resp, err := req.RequestWith(ctx, c.Any())
	if err != nil {
		return nil, err
	}
	cluster, topics := c.readMetadata(resp, names)
	if c.onlyID != "" && cluster.id != c.onlyID {
		return nil, fmt.Errorf("wrong cluster: the files are for the cluster %q, and the one at %s is %q; check the address, or change `id` in the cluster block",
			c.onlyID, c.endpoint.Brokers()[0], cluster.id)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cluster = cluster
	return topics, nil
}

// RecentTopics is Topics from a cache, if that has them all. Access may not be set.
func (c *Client) RecentTopics(ctx context.Context, names ...string) (topics map[string]*Topic, err error) {
	if sole, known := c.bootstrap.state(names...); sole != nil {
		if len(known) == len(names) {
			return known, nil
		}
		return c.Topics(ctx, names...)
	}
	err = c.Insist(ctx, func() error {
		req := metadataRequest(names)
		resp, err := c.routed.RequestCachedMetadata(ctx, req, time.Minute)
		if err == nil {
			_, topics = c.readMetadata(resp, names)
		}
		return c.explain(ctx, "", req, err)
	})
	return topics, err
}

func metadataRequest(topics []string) *kmsg.MetadataRequest {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = make([]kmsg.MetadataRequestTopic, len(topics)) // Nil would ask for all.
	for i := range topics {
		req.Topics[i].Topic = &topics[i]
	}
	return req
}

func (c *Client) readMetadata(resp *kmsg.MetadataResponse, names []string) (*clusterInfo, map[string]*Topic) {
	cluster, byID := &clusterInfo{}, map[int32]Broker{}
	if resp.ClusterID != nil {
		cluster.id = *resp.ClusterID
	}
	for _, b := range resp.Brokers {
		byID[b.NodeID] = brokerAt(b.NodeID, b.Host, b.Port)
		cluster.brokers = append(cluster.brokers, byID[b.NodeID])
	}
	topics := make(map[string]*Topic, len(names))
	for _, name := range names {
		topics[name] = &Topic{Err: fmt.Errorf("the broker's reply left out the topic %q", name)}
	}
	for _, t := range resp.Topics {
		if t.Topic == nil {
			continue
		}
		topic := &Topic{ID: t.TopicID, Access: acl.Access(t.AuthorizedOperations), Leaders: make([]Broker, len(t.Partitions))}
		topic.Err = Need{Topic: *t.Topic, OnTopic: acl.Describe}.Code(t.ErrorCode)
		for _, p := range t.Partitions {
			if p.Partition >= 0 && int(p.Partition) < len(topic.Leaders) {
				topic.Leaders[p.Partition] = byID[p.Leader]
			}
			topic.Replicas = len(p.Replicas)
		}
		topics[*t.Topic] = topic
	}
	c.bootstrap.learn(resp, topics, c.endpoint.Brokers())
	return cluster, topics
}

// Cluster returns the cluster's id and brokers, asking only if no earlier reply has told them.
func (c *Client) Cluster(ctx context.Context) (id string, brokers []Broker, err error) {
	c.mu.Lock()
	known := c.cluster != nil
	c.mu.Unlock()
	if !known {
		if _, err := c.Topics(ctx); err != nil {
			return "", nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cluster.id, c.cluster.brokers, nil
}
