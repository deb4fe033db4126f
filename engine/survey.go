package engine

import (
	"context"
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/observe"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

// survey is what a use case has read of one cluster so far.
type survey struct {
	cluster  addrs.ClusterName
	observer observe.Observer
	world    plan.World
	listing  listing
	// warnings name what has been left out.
	warnings diag.Diagnostics
}

// listing says whether a command makes do with a list of groups that lacks some. The snapshot then says why.
type listing bool

const wholeList, someWillDo listing = false, true

func newSurvey(clusters *Clusters, cluster addrs.ClusterName) *survey {
	return &survey{cluster: cluster, observer: clusters.observer()}
}

func (s *survey) snapshot() *snapshot.Cluster { return s.world.Snapshots[s.cluster] }

func (s *survey) id(group string) addrs.GroupID {
	return addrs.GroupID{Cluster: s.cluster, Name: group}
}

// fill adds the look-ups to the snapshot.
func (s *survey) fill(ctx context.Context, lookups snapshot.Lookups) error {
	return s.observer.Fill(ctx, &s.world, snapshot.Needs{s.cluster: &lookups})
}

// leaveOut names the groups, if there are any, that a command passes over because each is as described.
func (s *survey) leaveOut(groups []string, each string) {
	if len(groups) > 0 {
		s.warnings = append(s.warnings, diag.Warningf(diag.Pos{}, "Groups left out", "A group that %s is left out: %s.", each, words.Some(groups)))
	}
}

// allGroups lists the cluster's groups, once. Most requests cannot name the group called "", so it is left out.
func (s *survey) allGroups(ctx context.Context) ([]string, error) {
	if s.snapshot() == nil || s.snapshot().AllGroups == nil {
		if err := s.fill(ctx, snapshot.Lookups{AllGroups: true, SomeWillDo: s.listing == someWillDo}); err != nil {
			return nil, err
		}
		if denied := s.snapshot().ListUnchecked; denied != nil {
			s.warnings = append(s.warnings, diag.Warningf(diag.Pos{}, "The list of groups is unchecked",
				"The groups of a coordinator that is offline would be missing, and kplan cannot see whether one is: %v.", denied))
		}
		if slices.Contains(s.snapshot().AllGroups, "") {
			s.leaveOut([]string{`"". To remove it, run ` + "`kplan delete -group ''`"}, "has an empty name")
		}
	}
	return slices.DeleteFunc(slices.Clone(s.snapshot().AllGroups), func(name string) bool { return name == "" }), nil
}

// without returns the groups less those that are as described, which it names as left out.
func (s *survey) without(groups []*snapshot.Group, described string, is func(*snapshot.Group) bool) []*snapshot.Group {
	left, rest := lists.Split(groups, is)
	s.leaveOut(lists.Map(left, func(g *snapshot.Group) string { return g.Name }), described)
	return rest
}
