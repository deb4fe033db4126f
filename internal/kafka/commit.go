package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/snapshot"
)

// Offset is one partition's new commit.
type Offset struct {
	addrs.Partition
	snapshot.Commit
}

// Commit is one OffsetCommit request.
type Commit struct {
	Group string
	// Offsets is sorted by partition.
	Offsets []Offset
	// Topics holds the planned ids, with which a broker from 4.2 on refuses a recreated topic.
	Topics map[string]addrs.TopicID
}

// Committer is the member that a commit comes from.
type Committer struct {
	MemberID, InstanceID string
	// Generation is a classic group's generation, or a KIP-848 member's epoch.
	Generation int32
}

// Outsider commits without being a member, which the coordinator allows only in an empty group.
var Outsider = Committer{Generation: -1}

// ErrNoReply stands for a partition that the reply to a write left out.
var ErrNoReply = errors.New("the coordinator's reply left out the partition")

// Send sends the commit once, and returns the partitions that were not acknowledged.
func (c Commit) Send(ctx context.Context, line *Line, from Committer) Failures[addrs.Partition] {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.MemberID, req.Generation = c.Group, from.MemberID, from.Generation
	if from.InstanceID != "" {
		req.InstanceID = &from.InstanceID
	}
	names := map[addrs.TopicID]string{}
	partitions, first := make([]kmsg.OffsetCommitRequestTopicPartition, len(c.Offsets)), 0
	for i := range c.Offsets {
		o := &c.Offsets[i]
		// With any other leader epoch, a consumer may take the offset for a truncated one and move it.
		partitions[i] = kmsg.OffsetCommitRequestTopicPartition{Partition: o.Number, Offset: o.Offset, Metadata: &o.Metadata, LeaderEpoch: -1, Timestamp: -1}
		if i+1 == len(c.Offsets) || c.Offsets[i+1].Topic != o.Topic {
			req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: o.Topic, TopicID: c.Topics[o.Topic], Partitions: partitions[first : i+1]})
			names[c.Topics[o.Topic]], first = o.Topic, i+1
		}
	}
	resp, err := req.RequestWith(ctx, line)
	if err != nil {
		return FailAll(c.Offsets, err)
	}
	failed, replies := Failures[addrs.Partition]{}, 0
	for _, t := range resp.Topics {
		if t.Topic == "" {
			t.Topic = names[t.TopicID]
		}
		need := Need{Group: c.Group, OnGroup: acl.Read, Topic: t.Topic, OnTopic: acl.Read}
		for _, reply := range t.Partitions {
			failed.Set(addrs.Partition{Topic: t.Topic, Number: reply.Partition}, need.Code(reply.ErrorCode))
			replies++
		}
	}
	if replies != len(c.Offsets) {
		return FailAll(c.Offsets, ErrNoReply)
	}
	return failed
}

// FailAll gives every offset the same error.
func FailAll(offsets []Offset, err error) Failures[addrs.Partition] {
	failed := make(Failures[addrs.Partition], len(offsets))
	for _, o := range offsets {
		failed.Set(o.Partition, err)
	}
	return failed
}
