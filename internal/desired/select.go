package desired

import (
	"slices"

	"kplan/internal/addrs"
	"kplan/internal/diag"
	"kplan/internal/sets"
	"kplan/internal/words"
)

// Selection holds the flags that choose among the groups and resets of a configuration.
type Selection struct {
	Target, Exclude, Replace, AssumeDone []addrs.Pattern
}

// Selected is a Selection resolved against a configuration.
type Selected struct {
	Groups []*Group
	// Replace and AssumeDone hold addresses. A group's own stands for its `start` and `delete`.
	Replace, AssumeDone sets.Set[string]
}

// Select applies the flags. A pattern that matches nothing is an error.
func Select(groups []*Group, s Selection) (Selected, diag.Diagnostics) {
	var addresses []string
	if len(s.Target)+len(s.Exclude)+len(s.Replace)+len(s.AssumeDone) > 0 {
		for _, g := range groups {
			addresses = append(addresses, g.Address())
			for _, r := range g.Resets {
				addresses = append(addresses, g.AddressOf(r.Name))
			}
		}
	}
	var diags diag.Diagnostics
	resolve := func(flag string, patterns []addrs.Pattern) sets.Set[string] {
		matched, unmatched := addrs.SelectAll(patterns, addresses)
		for _, p := range unmatched {
			diags = append(diags, diag.Errorf(diag.Pos{}, "Unknown address",
				"%s %q matches no group or reset in the files.%s Addresses look like billing, billing/INC-4211 and old:billing.", flag, p, words.DidYouMean(p, addresses)))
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
	for _, address := range sets.SortedKeys(selected.Replace) {
		if selected.AssumeDone[address] {
			diags = append(diags, diag.Errorf(diag.Pos{}, "Conflicting flags", "Both -replace and -assume-done match %q. Give it to only one.", address))
		}
	}
	return selected, diags
}

// narrow returns what -target and -exclude leave of a group, or nil.
func narrow(g *Group, target, exclude sets.Set[string]) *Group {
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
