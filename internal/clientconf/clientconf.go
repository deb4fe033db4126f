// Package clientconf checks an application's Kafka client settings and writes them out.
package clientconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kplan/plan"
)

// Check fills in what the properties of g.Client mean for a plan.
func Check(g *plan.Desired) plan.Diagnostics {
	c := g.Client
	level := c.Properties["isolation.level"].Value
	c.ReadCommitted = level == "read_committed" || level == "" && c.Library == plan.Librdkafka
	reset := c.Properties["auto.offset.reset"].Value
	c.StartsAtEnd = reset == "" || reset == "latest"
	return nil
}

// IsSecret reports whether a property's value is a credential.
func IsSecret(property string) bool {
	return strings.Contains(property, "password") || strings.Contains(property, "secret") || property == "sasl.jaas.config"
}

// Format is a kind of file that Render writes.
type Format string

// The formats.
const (
	Properties Format = "properties"
	Env        Format = "env"
	JSON       Format = "json"
)

// ParseFormat reads the name of a format.
func ParseFormat(name string) (Format, error) {
	if f := Format(name); f == Properties || f == Env || f == JSON {
		return f, nil
	}
	return "", fmt.Errorf("%q is not a format; use properties, env or json", name)
}

// Extension is the usual end of a file's name, with its dot.
func (f Format) Extension() string { return "." + string(f) }

// Render writes the group's settings.
func Render(g *plan.Desired, brokers []string, f Format) ([]byte, plan.Diagnostics) {
	if f != Properties {
		return nil, plan.Diagnostics{plan.Errorf(g.Pos, "Unsupported format", "Use properties.")}
	}
	out := fmt.Appendf(nil, "bootstrap.servers=%s\ngroup.id=%s\n", strings.Join(brokers, ","), g.Name)
	if g.Client != nil {
		for _, name := range slices.Sorted(maps.Keys(g.Client.Properties)) {
			if !IsSecret(name) {
				out = fmt.Appendf(out, "%s=%s\n", name, g.Client.Properties[name].Value)
			}
		}
	}
	return out, nil
}
