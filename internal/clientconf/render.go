package clientconf

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
)

// entry is one line of a rendered file.
type entry struct {
	name string
	desired.Property
}

// Render writes the settings of g.Client, which Check has passed or which is nil, as a file that the
// application loads. It adds the group's name, its protocol and the way to the cluster where the block
// has none, and leaves out secrets with a warning. The file is nil if there is an error.
func Render(g *desired.Group, cluster desired.Public, f Format) ([]byte, diag.Diagnostics) {
	client := cmp.Or(g.Client, &desired.Client{Library: desired.Java})
	var diags diag.Diagnostics
	report := func(d diag.Diagnostic) {
		d.Pos.Source = "" // The line may hold a secret.
		diags = append(diags, d.About(g.Address()))
	}
	fail := func(pos diag.Pos, detail string, args ...any) {
		report(diag.Errorf(pos, "Cannot render client settings", detail, args...))
	}

	properties := map[string]desired.Property{groupKey(g): {Value: g.Name, Pos: g.Pos}}
	if g.Protocol == addrs.KIP848 {
		properties["group.protocol"] = desired.Property{Value: string(g.Protocol), Pos: g.Pos}
	}
	maps.Copy(properties, client.Properties)
	// The block's own address wins: an application often reaches the cluster by another listener,
	// whose security may differ too.
	if properties["bootstrap.servers"].Value == "" && properties["metadata.broker.list"].Value == "" {
		if len(cluster.Brokers) == 0 {
			fail(g.Pos, "No broker's address is known. Set bootstrap_servers in the cluster block, or bootstrap.servers in the client block.")
		}
		addCluster(properties, cluster, client.Library, g.Pos)
	}
	if f == Spring && (client.Library == desired.Librdkafka || g.Type == addrs.ShareGroup) {
		fail(g.Pos, "Spring Boot's settings are for the Java client's consumers and Kafka Streams, and this group is for neither. "+
			"Choose another format for it.")
	}
	if trimmedBy(client.Library, g.Name) != g.Name {
		fail(g.Pos, "The client would trim the white space from the name %q, and join another group. Rename the group.", g.Name)
	}

	var entries []entry
	var secrets []string
	for _, name := range inLoadOrder(properties) {
		if p := properties[name]; name != groupKey(g) && holdsSecret(name, p.Value) {
			secrets = append(secrets, name)
		} else {
			entries = append(entries, entry{name, p})
		}
	}
	if len(secrets) > 0 {
		report(diag.Warningf(properties[secrets[0]].Pos, "Secrets left out",
			"Rendered files hold no secrets. Give the application these another way: %s.", strings.Join(secrets, ", ")))
	}
	for _, e := range entries {
		if (f == Properties || f == JSON) && e.name != groupKey(g) && variablePlaceholder().MatchString(e.Value) {
			report(diag.Warningf(e.Pos, "Placeholder left unfilled", "%s holds a placeholder, which a Kafka client "+
				"takes as it stands. Fill it in before the application loads the file, or use -format=spring.", e.name))
		}
	}

	file := f.encode(g, client.Library, entries, func(e entry, reason string) {
		fail(e.Pos, "The setting %q cannot be written in the format %s: %s.", e.name, f, reason)
	})
	if diags.HasErrors() {
		return nil, diags
	}
	return file, diags
}

// addCluster sets the brokers, and the security that the properties leave open. PLAINTEXT is every client's default.
func addCluster(properties map[string]desired.Property, c desired.Public, library desired.Library, pos diag.Pos) {
	set := func(name, value string) { properties[name] = desired.Property{Value: value, Pos: pos} }
	set("bootstrap.servers", strings.Join(c.Brokers, ","))
	protocol := strings.ToUpper(cmp.Or(properties["security.protocol"].Value, c.Protocol))
	if protocol != "" && protocol != "PLAINTEXT" && properties["security.protocol"].Value == "" {
		set("security.protocol", protocol)
	}
	mechanism := c.Mechanism
	if mechanism == desired.AWSMSKIAM && library == desired.Librdkafka {
		// That mechanism is a Java plug-in. Other clients give MSK their IAM token through OAUTHBEARER.
		mechanism = desired.OAuthBearer
	}
	own := cmp.Or(properties["sasl.mechanism"].Value, properties["sasl.mechanisms"].Value)
	if own == "" && mechanism != "" && strings.HasPrefix(protocol, "SASL_") {
		set("sasl.mechanism", string(mechanism))
	}
}

// groupKey is the setting that names the group.
func groupKey(g *desired.Group) string {
	if g.Type == addrs.StreamsGroup && (g.Client == nil || g.Client.Library != desired.Librdkafka) {
		return "application.id"
	}
	return "group.id"
}

// trimmedBy gives a value as the library sees it, however it was loaded.
func trimmedBy(library desired.Library, value string) string {
	if library == desired.Librdkafka {
		return strings.TrimLeft(value, " \t\n\v\f\r")
	}
	return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' })
}

// inLoadOrder sorts the names, but librdkafka must load a plug-in before it meets its settings.
func inLoadOrder(properties map[string]desired.Property) []string {
	names := slices.Sorted(maps.Keys(properties))
	if i := slices.Index(names, pluginPaths); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, pluginPaths)
	}
	return names
}
