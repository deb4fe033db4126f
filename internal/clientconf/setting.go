package clientconf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kplan/internal/desired"
	"kplan/internal/lazy"
	"kplan/internal/lists"
	"kplan/internal/words"
)

// A rule judges one value. It returns "" for a good one, and otherwise what the setting takes, in
// words that complete "must be".
type rule func(value string) string

func anyText(string) string { return "" }

func nonEmpty(value string) string {
	if value == "" {
		return "more than empty text"
	}
	return ""
}

func integer(low, high int64) rule {
	return func(value string) string {
		switch n, err := strconv.ParseInt(value, 10, 64); {
		case err == nil && low <= n && n <= high:
			return ""
		case low <= math.MinInt32 && errors.Is(err, strconv.ErrSyntax):
			return "a whole number"
		}
		return fmt.Sprintf("a whole number from %d to %d", low, high)
	}
}

func decimal(low, high float64) rule {
	return func(value string) string {
		if n, err := strconv.ParseFloat(value, 64); err == nil && low <= n && n <= high {
			return ""
		}
		if high == math.MaxFloat64 {
			return "a number"
		}
		return fmt.Sprintf("a number from %v to %v", low, high)
	}
}

// exactly takes one of the choices as it is spelt.
func exactly(choices ...string) rule {
	return func(value string) string {
		if slices.Contains(choices, value) {
			return ""
		}
		return words.Either(choices)
	}
}

// oneOf takes one of the choices in any letter case.
func oneOf(choices ...string) rule {
	return func(value string) string {
		if slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) }) {
			return ""
		}
		return words.Either(choices)
	}
}

// listOf takes items between commas, or nothing.
func listOf(item rule) rule {
	return func(value string) string {
		for _, text := range items(value) {
			if want := item(text); want != "" {
				return "a list with commas between its items, each of them " + want
			}
		}
		return ""
	}
}

func items(list string) []string {
	if list == "" {
		return nil
	}
	return lists.Map(strings.Split(list, ","), strings.TrimSpace)
}

func matching(expr, want string) rule {
	compiled := lazy.Regexp(`^(?:` + expr + `)$`)
	return func(value string) string {
		if compiled().MatchString(value) {
			return ""
		}
		return want
	}
}

// library holds the facts about one family of clients.
type library struct {
	// title names the library in the middle of a sentence.
	title    string
	settings map[string]rule
	// aliases maps a setting's other names to the one in settings.
	aliases map[string]string
	// defaults holds only those that a check or a plan depends on.
	defaults map[string]string
	// assignors maps what partition.assignment.strategy may list to the names on the wire.
	assignors map[string]string
	// producerOnly are settings that a consumer accepts and ignores.
	producerOnly []string
	// addOns are settings that well-known plug-ins, language bindings and older releases read. One that
	// ends in a dot stands for every name under it.
	addOns []string
	// counterparts maps the other library's settings to this one's for the same purpose.
	counterparts map[string]string
}

func (l *library) canonical(name string) string { return cmp.Or(l.aliases[name], name) }

// libraries returns the named library and the other one. The tables are built on first use.
func libraries(name desired.Library) (own, other func() *library) {
	if name == desired.Librdkafka {
		return librdkafka, java
	}
	return java, librdkafka
}
