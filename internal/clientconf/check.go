// Package clientconf knows the settings of an application's own Kafka client, for the Java client
// and for librdkafka. It touches no disk or network.
//
// Check validates a group's client block and says what it means for a plan. Render writes the
// block as a file that the application loads.
package clientconf

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/target"
)

// Check validates g.Client, which must not be nil, by itself and against the rest of the group. It
// fills in the client's ReadCommitted, StartsAtEnd, AutoReset and Assignors. No finding holds a secret.
func Check(g *desired.Group) diag.Diagnostics {
	own, other := libraries(g.Client.Library)
	c := &checker{group: g, library: own(), other: other, set: make(map[string]property, len(g.Client.Properties))}
	for _, name := range slices.Sorted(maps.Keys(g.Client.Properties)) {
		c.checkProperty(name, g.Client.Properties[name])
	}
	c.checkCombinations()
	c.interpret()
	c.hideSecretLines()
	slices.SortStableFunc(c.diags, func(a, b diag.Diagnostic) int { return cmp.Compare(a.Pos.Line, b.Pos.Line) })
	return c.diags
}

type checker struct {
	group *desired.Group
	*library
	other func() *library
	// set holds the library's own settings by their canonical names, with the values trimmed.
	set   map[string]property
	diags diag.Diagnostics
}

// property is a setting as the block gives it or, failing that, as the library's default does.
type property struct {
	desired.Property
	name string
	// explicit is set when the block gives the value.
	explicit bool
	// opaque is set when nothing can be concluded from the value: it is invalid, or a placeholder.
	opaque bool
}

func (c *checker) get(name string) property {
	if p, ok := c.set[name]; ok {
		return p
	}
	return property{name: name, Value: c.defaults[name], Pos: c.group.Client.Pos}
}

// given reports whether the block has a value that counts. Java takes an empty one for none.
func (p property) given() bool { return p.explicit && p.Value != "" }

func (p property) number() (int64, bool) {
	n, err := strconv.ParseInt(p.Value, 10, 64)
	return n, err == nil && !p.opaque
}

// String is for settings that hold no secret.
func (p property) String() string {
	if p.explicit {
		return p.name + " (" + p.Value + ")"
	}
	return p.name + " (" + p.Value + " by default)"
}

// errorf and warningf name the group, since with for_each one line stands for many.
func (c *checker) errorf(pos diag.Pos, summary, detail string, args ...any) {
	c.diags = append(c.diags, diag.Errorf(pos, summary, detail, args...).About(c.group.Address()))
}

func (c *checker) warningf(pos diag.Pos, summary, detail string, args ...any) {
	c.diags = append(c.diags, diag.Warningf(pos, summary, detail, args...).About(c.group.Address()))
}

func (c *checker) isJava() bool { return c.group.Client.Library != desired.Librdkafka }

func (c *checker) isStreams() bool { return c.isJava() && c.group.Type == addrs.StreamsGroup }

func (c *checker) checkProperty(name string, given desired.Property) {
	key := c.canonical(name)
	judge, known := c.settings[key]
	if !known {
		c.checkUnknown(name, given.Pos)
		return
	}
	if key == "group.protocol" && c.isStreams() {
		judge = oneOf("classic", "streams")
	}
	p := property{name: name, explicit: true, Value: strings.TrimSpace(given.Value), Pos: given.Pos}
	if len(providersIn(c.group, p.Value)) > 0 || variablePlaceholder().MatchString(p.Value) {
		p.opaque = true
	} else if want := judge(p.Value); want != "" {
		p.opaque = true
		if holdsSecret(name, p.Value) {
			c.errorf(p.Pos, "Invalid client setting", "In %s, %s must be %s.", c.title, name, want)
		} else {
			c.errorf(p.Pos, "Invalid client setting", "In %s, %s must be %s. It is %q.", c.title, name, want, p.Value)
		}
	}
	if earlier, repeated := c.set[key]; repeated && earlier.Value != p.Value {
		c.errorf(p.Pos, "Client setting given twice", "%s and %s are two names for one setting, and their values differ. Remove one.",
			earlier.name, name)
	}
	c.set[key] = p
}

// interpret says what the settings mean for a plan.
func (c *checker) interpret() {
	client := c.group.Client
	isolation, reset := c.get("isolation.level").Value, c.get("auto.offset.reset")
	switch {
	case c.group.Type == addrs.ShareGroup:
		// The broker decides these for a share group.
		isolation = c.group.Config["share.isolation.level"]
		reset.Value, reset.explicit = c.group.Config["share.auto.offset.reset"]
		reset.Value = cmp.Or(reset.Value, "latest")
	case c.isStreams():
		if strings.HasPrefix(client.Properties["processing.guarantee"].Value, "exactly_once") {
			isolation = "read_committed"
		}
		if !reset.explicit {
			reset.Value = "earliest"
		}
	}
	client.ReadCommitted = strings.EqualFold(isolation, "read_committed")
	start := startOf(reset.Value)
	client.StartsAtEnd = start != nil && start.Kind == target.Latest
	client.AutoReset, client.Assignors = nil, nil
	if reset.explicit {
		client.AutoReset = start
	}
	if strategy := c.get("partition.assignment.strategy"); strategy.explicit {
		client.Assignors = c.wireNames(strategy)
	}
}

// startOf reads a value of auto.offset.reset in either library's words. It is nil for one that starts nowhere.
func startOf(value string) *target.Target {
	value = strings.ToLower(value)
	switch value {
	case "earliest", "smallest", "beginning":
		return &target.Target{Kind: target.Earliest}
	case "latest", "largest", "end":
		return &target.Target{Kind: target.Latest}
	}
	period, timed := strings.CutPrefix(value, "by_duration:")
	switch ago, err := target.ParseDuration(period); {
	case timed && err == nil:
		return &target.Target{Kind: target.Ago, Duration: ago}
	case timed && strings.Trim(period, "pdthms0.") == "":
		// No time ago, as in PT0S, is the end of the log.
		return &target.Target{Kind: target.Latest}
	}
	return nil
}

// wireNames is nil if any assignor is the application's own, whose name on the wire nobody knows.
func (c *checker) wireNames(strategy property) (names []string) {
	for _, item := range items(strategy.Value) {
		name, known := c.assignors[item]
		if !known {
			return nil
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// hideSecretLines drops the source of each line that holds a secret, whichever property on it a
// finding is about. A name that the library does not know may be a secret's.
func (c *checker) hideSecretLines() {
	if len(c.diags) == 0 {
		return
	}
	for name, p := range c.group.Client.Properties {
		if _, known := c.settings[c.canonical(name)]; known && !holdsSecret(name, p.Value) {
			continue
		}
		for i := range c.diags {
			if pos := &c.diags[i].Pos; pos.File == p.Pos.File && pos.Line == p.Pos.Line {
				pos.Source = ""
			}
		}
	}
}
