package endpoint

import (
	"kplan/internal/desired"
	"kplan/internal/kafka/endpoint/clientfile"
)

// Describe returns a cluster's public settings. It opens no key store and needs no credentials.
// Every error is a diag.Diagnostics.
func Describe(c desired.Cluster) (desired.Public, error) {
	file, diags := readFile(c)
	if diags.HasErrors() {
		return desired.Public{}, diags
	}
	p := desired.Public{Mechanism: file.Mechanism()}
	if c.SASL != nil {
		p.Mechanism = c.SASL.Mechanism
	}
	encrypted := c.TLS != nil || file.Protocol().Encrypted() || impliesTLS(p.Mechanism, file)
	protocol := clientfile.Plaintext
	switch {
	case encrypted && p.Mechanism != "":
		protocol = clientfile.SASLSSL
	case encrypted:
		protocol = clientfile.SSL
	case p.Mechanism != "":
		protocol = clientfile.SASLPlaintext
	}
	p.Protocol = string(protocol)
	p.Brokers, diags = bootstrap(c, file)
	return p, append(diags, file.CheckProtocol()...).Err()
}
