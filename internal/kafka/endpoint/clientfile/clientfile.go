// Package clientfile reads the connection settings in the properties file of a Java or librdkafka
// client. Read is its entry point; the File's methods decode one subject each, so that a subject
// which a block replaces is never judged.
//
// Diagnostics carry a line's number but never its text.
package clientfile

import (
	"cmp"
	"slices"
	"strings"

	"kplan/internal/diag"
	"kplan/internal/textfile"
)

// File is a parsed properties file. The zero File sets nothing.
type File struct {
	entries entries
	dialect dialect
}

// Read parses a file. from is where it was named.
func Read(path string, from diag.Pos) (File, diag.Diagnostics) {
	data, err := textfile.Small(path)
	if err != nil {
		return File{}, diag.Diagnostics{diag.Errorf(from, "Unreadable properties file", "kplan cannot read the client's properties: %v.", err)}
	}
	f, diags := parse(path, data)
	return f, append(diags, f.refuseSpring()...)
}

// refuseSpring names a Spring Boot file, whose settings would otherwise be ignored. What they come
// to depends on the application's profiles, placeholders and class path.
func (f File) refuseSpring() diag.Diagnostics {
	spring := append(f.entries.under("spring.kafka."), f.entries.under("spring.cloud.stream.kafka.")...)
	// In YAML the first key is "spring" alone.
	first := cmp.Or(append(spring, f.entries.get("spring"))...)
	if first.key == "" || f.Servers().List != "" && first.key != "spring" {
		return nil
	}
	return diag.Diagnostics{diag.Errorf(first.pos, "Not a Kafka client's file",
		"These are a Spring Boot application's settings, and kplan reads a Kafka client's. Copy them to a file of their own: "+
			"spring.kafka.bootstrap-servers becomes bootstrap.servers, spring.kafka.security.protocol becomes security.protocol, "+
			"spring.kafka.ssl.trust-store-location becomes ssl.truststore.location, and each spring.kafka.properties.KEY becomes KEY.")}
}

// Servers is a file's list of bootstrap addresses, not yet validated.
type Servers struct {
	// List is separated by commas, and empty if the file has none.
	List string
	// DefaultPort is what the file's own client assumes where an address has no port, if anything.
	DefaultPort string
	Pos         diag.Pos
}

// Servers returns the bootstrap addresses.
func (f File) Servers() Servers {
	e := f.entries.get("bootstrap.servers", "metadata.broker.list")
	servers := Servers{List: e.value, Pos: e.pos}
	if f.dialect == librdkafka {
		servers.DefaultPort = "9092"
	}
	return servers
}

// Protocol is a value of security.protocol.
type Protocol string

// The protocols. A file that names none has the empty Protocol, which clients take for Plaintext.
const (
	Plaintext     Protocol = "PLAINTEXT"
	SSL           Protocol = "SSL"
	SASLPlaintext Protocol = "SASL_PLAINTEXT"
	SASLSSL       Protocol = "SASL_SSL"
)

// Known reports whether p is one of the four protocols.
func (p Protocol) Known() bool {
	return slices.Contains([]Protocol{Plaintext, SSL, SASLPlaintext, SASLSSL}, p)
}

// Encrypted reports whether p has TLS.
func (p Protocol) Encrypted() bool { return p == SSL || p == SASLSSL }

// Protocol returns the file's security.protocol, in upper case.
func (f File) Protocol() Protocol {
	return Protocol(strings.ToUpper(f.entries.get("security.protocol").value))
}

// Check reports the faults that no block can make up for: security keys that no client knows, an
// unknown protocol, and plug-ins.
func (f File) Check() diag.Diagnostics {
	var diags diag.Diagnostics
	for _, e := range f.entries {
		diags = append(diags, checkKey(e)...)
	}
	return slices.Concat(diags, f.CheckProtocol(), f.entries.refuse(subjectFile))
}

// CheckProtocol reports an unknown security.protocol.
func (f File) CheckProtocol() diag.Diagnostics {
	if p := f.Protocol(); p != "" && !p.Known() {
		return f.entries.get("security.protocol").invalid("It must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.")
	}
	return nil
}

// uses reports whether the protocol is one of those that turn a subject on. A file that names
// another protocol has turned the subject off, as it would for its own client. One that names none
// but has settings on the subject has more likely lost a line, and is refused.
func (f File) uses(s subject, protocols ...Protocol) (bool, diag.Diagnostics) {
	if p := f.Protocol(); p != "" {
		return slices.Contains(protocols, p), nil
	}
	for _, e := range f.entries {
		if keys()[e.key].subject == s && e.value != "" {
			return false, diag.Diagnostics{diag.Errorf(e.pos, "Missing security.protocol",
				"%s has no effect without security.protocol. Set that to %s or %s.", e.key, protocols[0], protocols[1])}
		}
	}
	return false, nil
}
