package login

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"kplan/internal/textfile"
)

// kerberosClient reads krb5.conf, and the keytab or else the ticket cache.
func kerberosClient(s Settings) (_ *client.Client, err error) {
	// The library's parsers index past the end of a file that is cut short.
	defer func() {
		if recover() != nil {
			err = errors.New("krb5.conf, the keytab or the ticket cache is damaged; klist reads the same files")
		}
	}()
	if s.Keytab != "" && s.TicketCache != "" {
		return nil, errors.New("it takes a keytab or a ticket cache, not both")
	}
	conf, err := readKrb5Conf(s.Krb5Conf)
	if err != nil {
		return nil, err
	}
	if s.Keytab != "" {
		return fromKeytab(s.Keytab, s.Principal, conf)
	}
	return fromTicketCache(cmp.Or(s.TicketCache, os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())), s.Principal, conf)
}

func readKrb5Conf(path string) (*config.Config, error) {
	listed := append(filepath.SplitList(os.Getenv("KRB5_CONFIG")), "")
	path = cmp.Or(path, listed[0], "/etc/krb5.conf")
	data, err := textfile.Small(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name the Kerberos configuration with krb5_conf or KRB5_CONFIG", err)
	}
	// The library does not use this setting, yet refuses Fedora's and RHEL's value for it.
	unused := regexp.MustCompile(`(?m)^\s*dns_canonicalize_hostname\b.*$`)
	conf, err := config.NewFromString(unused.ReplaceAllString(strings.TrimPrefix(string(data), "\uFEFF"), ""))
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return conf, nil
}

// qualified gives a principal the default realm if it has none.
func qualified(principal string, conf *config.Config) string {
	if principal == "" || strings.Contains(principal, "@") {
		return principal
	}
	return principal + "@" + conf.LibDefaults.DefaultRealm
}

// fromKeytab needs no principal if the keytab holds only one.
func fromKeytab(path, principal string, conf *config.Config) (*client.Client, error) {
	data, err := textfile.Small(strings.TrimPrefix(path, "FILE:"))
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	// The library's error would quote the keys.
	if keys.Unmarshal(data) != nil || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("%s is not a keytab, or is empty or damaged", path)
	}
	var held []string
	for _, entry := range keys.Entries {
		held = append(held, entry.Principal.String())
	}
	held = slices.Compact(slices.Sorted(slices.Values(held)))
	if principal == "" && len(held) == 1 {
		principal = held[0]
	}
	principal = qualified(principal, conf)
	if !slices.Contains(held, principal) {
		return nil, fmt.Errorf("%s holds keys for %q; set principal to one of them", path, held)
	}
	user, realm, _ := strings.CutLast(principal, "@")
	// Active Directory does not answer the library's offer of FAST negotiation.
	return client.NewWithKeytab(user, realm, keys, conf, client.DisablePAFXFAST(true)), nil
}

func fromTicketCache(name, principal string, conf *config.Config) (*client.Client, error) {
	const remedy = "run kinit with KRB5CCNAME=FILE:PATH, or give a keytab"
	if kind, _, _ := strings.Cut(name, ":"); slices.Contains([]string{"KEYRING", "KCM", "API", "DIR", "MEMORY", "MSLSA"}, kind) {
		return nil, fmt.Errorf("the ticket cache is of the type %s, and kplan reads only files; %s", kind, remedy)
	}
	path := strings.TrimPrefix(name, "FILE:")
	data, err := textfile.Small(path)
	if err != nil {
		return nil, fmt.Errorf("there is no ticket cache to read (%w); %s", err, remedy)
	}
	var cache credentials.CCache
	if cache.Unmarshal(data) != nil {
		return nil, fmt.Errorf("%s is not a ticket cache; %s", path, remedy)
	}
	if !slices.ContainsFunc(cache.GetEntries(), func(ticket *credentials.Credential) bool { return ticket.EndTime.After(time.Now()) }) {
		return nil, fmt.Errorf("the tickets in %s have expired; run kinit", path)
	}
	c, err := client.NewFromCCache(&cache, conf, client.DisablePAFXFAST(true))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, remedy)
	}
	if wanted := qualified(principal, conf); wanted != "" && wanted != principalOf(c) {
		return nil, fmt.Errorf("%s holds the tickets of %s, not of %s; run kinit for that principal", path, principalOf(c), wanted)
	}
	return c, nil
}
