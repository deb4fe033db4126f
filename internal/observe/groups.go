package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/addrs"
	"kplan/internal/kafka"
	"kplan/internal/lists"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
	"kplan/internal/work"
)

var errLeftOut = errors.New("the coordinator's reply left out the group")

// groupsPerRequest keeps replies small enough to decode while the broker works on the next.
const groupsPerRequest = 500

// groupSet holds an entry for every group that was asked about: what was read of it, or its Err.
type groupSet = map[string]*snapshot.Group

// Groups describes the groups and reads their commits. It fails only if none could be reached.
func Groups(ctx context.Context, c *kafka.Client, names []string, stable bool) (map[string]*snapshot.Group, error) {
	return readGroups(ctx, c, names, func(names []string) groupSet {
		var commits groupSet
		var wg sync.WaitGroup
		wg.Go(func() { commits = fetchCommits(ctx, c, names, stable) })
		groups := describe(ctx, c, names)
		wg.Wait()
		shares := lists.Filter(names, func(name string) bool { return groups[name].Type == addrs.ShareGroup })
		maps.Copy(commits, fetchShareOffsets(ctx, c, shares))
		for name, g := range groups {
			f := commits[name]
			g.Commits, g.Unstable, g.LeaderEpochs, g.Err = f.Commits, f.Unstable, f.LeaderEpochs, cmp.Or(g.Err, f.Err)
			// Some services call an idle group dead, though they keep its commits.
			if g.State == snapshot.Missing && len(f.Commits)+len(f.Unstable) > 0 {
				g.State, g.Type = snapshot.Empty, addrs.ConsumerGroup
			}
			g.Coordinator = f.Coordinator
		}
		return groups
	})
}

// Describe is Groups without the commits.
func Describe(ctx context.Context, c *kafka.Client, name string) (*snapshot.Group, error) {
	groups, err := readGroups(ctx, c, []string{name}, func(names []string) groupSet { return describe(ctx, c, names) })
	if err != nil {
		return nil, err
	}
	return groups[name], groups[name].Err
}

// Commits is Groups without the descriptions: only Commits, Unstable and Err are set. It reads with
// require_stable. The types say which groups are share groups.
func Commits(ctx context.Context, c *kafka.Client, types map[string]addrs.GroupType) (map[string]*snapshot.Group, error) {
	return readGroups(ctx, c, sets.SortedKeys(types), func(names []string) groupSet {
		groups := fetchCommits(ctx, c, names, true)
		shares := lists.Filter(names, func(name string) bool { return types[name] == addrs.ShareGroup })
		maps.Copy(groups, fetchShareOffsets(ctx, c, shares))
		return groups
	})
}

// readGroups calls read with the names in chunks, and again with those whose error may pass.
func readGroups(ctx context.Context, c *kafka.Client, names []string, read func([]string) groupSet) (groupSet, error) {
	all := make(groupSet, len(names))
	failures := c.RetryGroups(ctx, names, func(names []string) kafka.Failures[string] {
		chunks := slices.Collect(slices.Chunk(names, groupsPerRequest))
		results := make([]groupSet, len(chunks))
		work.Each(chunks, len(chunks), func(i int, chunk []string) { results[i] = read(chunk) })
		failed := kafka.Failures[string]{}
		for _, groups := range results {
			for name, g := range groups {
				all[name] = g
				failed.Set(name, g.Err)
			}
		}
		return failed
	})
	unreachable := 0
	for name, err := range failures {
		fail(all, err, name)
		if kafka.IsUnreachable(err) || kafka.IsUnsupported(err) {
			unreachable++
		}
	}
	if unreachable == len(names) {
		return all, failures.First()
	}
	return all, nil
}

// askCoordinators sends a request about some groups, and has read decode each coordinator's reply.
func askCoordinators[R kmsg.Response](ctx context.Context, c *kafka.Client, req kmsg.Request, read func(R) []*snapshot.Group) groupSet {
	names := kafka.GroupsOf(req)
	groups := make(groupSet, len(names))
	if len(names) == 0 {
		return groups
	}
	for _, shard := range c.Sharded(ctx, req) {
		if shard.Err != nil {
			fail(groups, shard.Err, kafka.GroupsOf(shard.Req)...)
		} else {
			add(groups, shard.Meta.NodeID, kafka.GroupsOf(shard.Req), read(shard.Resp.(R)))
		}
	}
	return groups
}

// add enters a coordinator's reply about the groups that it was asked for.
func add(groups groupSet, coordinator int32, asked []string, reply []*snapshot.Group) {
	for _, g := range reply {
		g.Coordinator, groups[g.Name] = coordinator, g
	}
	for _, name := range asked {
		if groups[name] == nil {
			fail(groups, errLeftOut, name)
		}
	}
}

func fail(groups groupSet, err error, names ...string) {
	for _, name := range names {
		groups[name] = &snapshot.Group{Name: name, Err: describing(name).Explain(err)}
	}
}

func describing(group string) kafka.Need {
	return kafka.Need{Group: group, OnGroup: acl.Describe}
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
