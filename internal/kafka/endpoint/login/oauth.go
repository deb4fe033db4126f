package login

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint/certs"
	"kplan/internal/textfile"
)

// tokenSource returns a bearer token that is fit for a new login.
type tokenSource func(context.Context) (desired.Secret, error)

func newOAuth(s Settings, site *certs.Client, used *secrets) (sasl.Mechanism, diag.Diagnostics) {
	var source tokenSource
	var diags diag.Diagnostics
	switch {
	case s.Token != "" && s.TokenEndpoint != "":
		diags = invalid(s, "OAUTHBEARER takes a token or a token endpoint, not both.")
	case s.Token != "":
		source = func(context.Context) (desired.Secret, error) { return s.Token, nil }
	case s.TokenFile != "":
		source = func(context.Context) (desired.Secret, error) { return readToken(s.TokenFile) }
	case s.TokenEndpoint == "" || s.ClientID == "" || s.ClientSecret == "":
		diags = invalid(s, "OAUTHBEARER needs a token, or a token endpoint with a client id and a client secret. Something is missing or empty.")
	default:
		source, diags = newTokenEndpoint(s, site, used)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Extensions)) {
		if !validExtension(name, s.Extensions[name]) {
			diags = append(diags, invalid(s, `The extension %q cannot be sent. A name consists of letters and is not "auth"; a value is printable ASCII.`, name)...)
		}
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := source(ctx)
		if err != nil {
			return oauth.Auth{}, err
		}
		// A token that came from a file usually ends in a newline.
		text := strings.TrimSpace(string(token))
		if !printable(text) || strings.Contains(text, " ") {
			return oauth.Auth{}, failure(true, `The bearer token is empty, or holds spaces or characters that no token has. Give the token alone, without "Bearer".`)
		}
		used.add(desired.Secret(text))
		return oauth.Auth{Token: text, Extensions: s.Extensions}, nil
	}), diags
}

func readToken(path string) (desired.Secret, error) {
	data, err := textfile.Small(path)
	if err != nil {
		return "", failure(true, "The token file cannot be read: %v.", err)
	}
	return desired.Secret(data), nil
}

// validExtension follows RFC 7628, section 3.1.
func validExtension(name, value string) bool {
	notLetter := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	return name != "" && name != "auth" && !strings.ContainsFunc(name, notLetter) && printable(value)
}

func printable(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
