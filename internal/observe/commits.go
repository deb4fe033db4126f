package observe

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/snapshot"
)

// fetchCommits returns groups in which only the commits are set.
func fetchCommits(ctx context.Context, c *kafka.Client, names []string, stable bool) groupSet {
	req := kmsg.NewPtrOffsetFetchRequest()
	req.RequireStable = stable
	req.Groups = lists.Map(names, func(name string) kmsg.OffsetFetchRequestGroup {
		return kmsg.OffsetFetchRequestGroup{Group: name, MemberEpoch: -1}
	})
	return askCoordinators(ctx, c, req, readCommits)
}

func readCommits(resp *kmsg.OffsetFetchResponse) (groups []*snapshot.Group) {
	for _, fetched := range resp.Groups {
		g := &snapshot.Group{Name: fetched.Group, Commits: snapshot.Commits{}}
		if fetched.ErrorCode != kerr.GroupIDNotFound.Code {
			g.Err = describing(g.Name).Code(fetched.ErrorCode)
		}
		for _, t := range fetched.Topics {
			g.Commits.AddTopic(t.Topic, len(t.Partitions), func(i int) (int32, snapshot.Commit) {
				reply := &t.Partitions[i]
				switch {
				case reply.ErrorCode == kerr.UnstableOffsetCommit.Code:
					g.Unstable.Add(addrs.Partition{Topic: t.Topic, Number: reply.Partition})
				case reply.ErrorCode != 0:
					g.Err = kafka.Need{Topic: t.Topic, OnTopic: acl.Describe}.Code(reply.ErrorCode)
				case reply.Offset >= 0:
					g.LeaderEpochs = g.LeaderEpochs || reply.LeaderEpoch >= 0
					return reply.Partition, snapshot.Commit{Offset: reply.Offset, Metadata: text(reply.Metadata)}
				}
				return reply.Partition, snapshot.Commit{Offset: addrs.None}
			})
		}
		groups = append(groups, g)
	}
	return groups
}

// fetchShareOffsets is fetchCommits for share groups, whose commits are their start offsets.
func fetchShareOffsets(ctx context.Context, c *kafka.Client, names []string) groupSet {
	req := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, name := range names {
		req.Groups = append(req.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
	}
	return askCoordinators(ctx, c, req, readShareOffsets)
}

func readShareOffsets(resp *kmsg.DescribeShareGroupOffsetsResponse) (groups []*snapshot.Group) {
	for _, fetched := range resp.Groups {
		g := &snapshot.Group{Name: fetched.GroupID, Commits: snapshot.Commits{}}
		if fetched.ErrorCode != kerr.GroupIDNotFound.Code {
			g.Err = describing(g.Name).Code(fetched.ErrorCode, fetched.ErrorMessage)
		}
		for _, t := range fetched.Topics {
			g.Commits.AddTopic(t.Topic, len(t.Partitions), func(i int) (int32, snapshot.Commit) {
				reply := &t.Partitions[i]
				if reply.ErrorCode != 0 {
					g.Err = kafka.Need{Topic: t.Topic, OnTopic: acl.Describe}.Code(reply.ErrorCode, reply.ErrorMessage)
				}
				return reply.Partition, snapshot.Commit{Offset: max(reply.StartOffset, addrs.None)}
			})
		}
		groups = append(groups, g)
	}
	return groups
}
