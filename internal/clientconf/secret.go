package clientconf

import (
	"slices"
	"strings"

	"kplan/internal/lazy"
)

// IsSecret reports whether a property's value is a credential. It goes by the words in the name,
// so that it also covers the settings of plug-ins, and errs towards yes.
func IsSecret(property string) bool {
	name := dotted(property)
	for _, word := range []string{"password", "passwd", "passphrase", "secret", "jaas", "user.info"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	// The last three hold PEM text and token claims, which the libraries themselves keep out of logs.
	return slices.ContainsFunc([]string{
		"token", "credentials", ".pwd", ".key", "apikey", "accesskey", "privatekey", ".key.pem", ".authorization",
		"keystore.certificate.chain", "truststore.certificates", "sasl.oauthbearer.config",
	}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

var secretValue = lazy.Regexp(`://[^/@\s]*:[^/\s]*@|PRIVATE KEY-----`)

// holdsSecret also finds a private key, or a password in a URL, under a harmless name.
func holdsSecret(name, value string) bool { return IsSecret(name) || secretValue().MatchString(value) }
