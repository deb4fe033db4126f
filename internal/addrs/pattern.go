package addrs

import (
	"regexp"
	"slices"
	"strings"

	"kplan/internal/lists"
	"kplan/internal/sets"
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
	return lists.Filter(names, glob.MatchString)
}

// SelectAll returns the names that any of the patterns means, and the patterns that mean none.
func SelectAll(patterns []Pattern, names []string) (matched sets.Set[string], unmatched []string) {
	for _, p := range patterns {
		found := p.Select(names)
		if matched.Add(found...); len(found) == 0 {
			unmatched = append(unmatched, string(p))
		}
	}
	return matched, unmatched
}
