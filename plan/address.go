package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pattern is a name or an address as a user gives it: literal, or a glob with * and ?.
type Pattern string

// IsGlob reports whether the pattern has a wildcard.
func (p Pattern) IsGlob() bool { return strings.ContainsAny(string(p), "*?") }

// Select returns the names that the pattern means. A literal name beats a glob, and wildcards
// match any character, so that a name is never split.
func (p Pattern) Select(names []string) []string {
	if slices.Contains(names, string(p)) {
		return []string{string(p)}
	}
	if !p.IsGlob() {
		return nil
	}
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	glob := regexp.MustCompile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(string(p), "?"))) + "$")
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !glob.MatchString(name) })
}

// Selection holds the flags that choose among the groups and resets of a configuration.
type Selection struct {
	Target, Exclude, Replace, AssumeDone []Pattern
}

// Selected is a Selection resolved against a configuration.
type Selected struct {
	Groups []*Desired
	// Replace and AssumeDone hold addresses. A group's own stands for its `start` and `delete`.
	Replace, AssumeDone Set[string]
}

// Select applies the flags. A pattern that matches nothing is an error.
func Select(groups []*Desired, s Selection) (Selected, Diagnostics) {
	var addresses []string
	if len(s.Target)+len(s.Exclude)+len(s.Replace)+len(s.AssumeDone) > 0 {
		for _, g := range groups {
			addresses = append(addresses, g.Address())
			for _, r := range g.Resets {
				addresses = append(addresses, g.AddressOf(r.Name))
			}
		}
	}
	var diags Diagnostics
	resolve := func(flag string, patterns []Pattern) (matched Set[string]) {
		for _, p := range patterns {
			found := p.Select(addresses)
			if len(found) == 0 {
				diags = append(diags, Errorf(Pos{}, "Unknown address",
					"%s %q matches no group or reset in the files.%s Addresses look like billing, billing/INC-4211 and old:billing.",
					flag, p, DidYouMean(string(p), addresses)))
			}
			matched.Add(found...)
		}
		return matched
	}
	target, exclude := resolve("-target", s.Target), resolve("-exclude", s.Exclude)
	selected := Selected{Replace: resolve("-replace", s.Replace), AssumeDone: resolve("-assume-done", s.AssumeDone)}
	for _, g := range groups {
		for _, r := range g.Resets {
			if selected.AssumeDone[g.Address()] {
				selected.AssumeDone.Add(g.AddressOf(r.Name))
			}
		}
		if narrowed := narrow(g, target, exclude); narrowed != nil {
			selected.Groups = append(selected.Groups, narrowed)
		}
	}
	for _, address := range SortedKeys(selected.Replace) {
		if selected.AssumeDone[address] {
			diags = append(diags, Errorf(Pos{}, "Conflicting flags", "Both -replace and -assume-done match %q. Give it to only one.", address))
		}
	}
	return selected, diags
}

// narrow returns what -target and -exclude leave of a group, or nil.
func narrow(g *Desired, target, exclude Set[string]) *Desired {
	if target == nil && exclude == nil {
		return g
	}
	if exclude[g.Address()] {
		return nil
	}
	whole := target == nil || target[g.Address()]
	narrowed := *g
	narrowed.Resets = slices.DeleteFunc(slices.Clone(g.Resets), func(r Reset) bool {
		return exclude[g.AddressOf(r.Name)] || !whole && !target[g.AddressOf(r.Name)]
	})
	if whole {
		return &narrowed
	}
	if len(narrowed.Resets) == 0 {
		return nil
	}
	narrowed.Config, narrowed.Prune, narrowed.Delete = nil, false, false
	narrowed.Subscriptions = slices.Clone(g.Subscriptions)
	for i := range narrowed.Subscriptions {
		narrowed.Subscriptions[i].Start = nil
	}
	return &narrowed
}

// Blame adds the cluster's label, if it has one, to an error that came from it.
func (c ClusterName) Blame(err error) error {
	if err == nil || c == DefaultCluster {
		return err
	}
	return fmt.Errorf("cluster %q: %w", c, err)
}
