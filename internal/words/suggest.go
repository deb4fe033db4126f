package words

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

// maxSuggested is the longest name, in bytes, for which near ones are sought.
const maxSuggested = 256

// DidYouMean returns a sentence, with a leading space, that offers up to three of the known names
// that are close to the given one. It returns "" when none is close.
func DidYouMean[Name ~string](given Name, known []Name) string {
	distances := map[string]int{}
	folded, limit := strings.ToLower(string(given)), min(3, 1+len(given)/4)
	for _, name := range known {
		if name == given || len(given) > maxSuggested || max(len(name)-len(given), len(given)-len(name)) > limit {
			continue
		}
		if d := levenshtein.Distance(folded, strings.ToLower(string(name)), nil); d <= limit {
			distances[strconv.Quote(string(name))] = d
		}
	}
	if len(distances) == 0 {
		return ""
	}
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return " Did you mean " + strings.Join(near[:min(len(near), 3)], " or ") + "?"
}
