package certs

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
	"software.sslmate.com/src/go-pkcs12"

	"kplan/internal/desired"
	"kplan/internal/lists"
)

var errStorePassword = errors.New("the store's password is missing or wrong")

// isJKS tells the two formats apart by content. Java does too: keytool writes PKCS12 whatever the
// file is called, and a client whose store type is left at JKS reads it.
func isJKS(data []byte) bool { return bytes.HasPrefix(data, []byte{0xFE, 0xED, 0xFE, 0xED}) }

// storeTrusted returns a store's trusted certificates and, as Java does, those of its own keys.
func storeTrusted(data []byte, password desired.Secret) ([]*x509.Certificate, error) {
	if isJKS(data) {
		return jksTrusted(data, password)
	}
	if certs, err := pkcs12.DecodeTrustStore(data, string(password)); err == nil {
		return certs, nil
	}
	// DecodeTrustStore refuses a file that also serves as the key store.
	_, leaf, others, err := pkcs12.DecodeChain(data, string(password))
	if err != nil {
		return nil, pkcs12Error(err, "a JKS or PKCS12 trust store as keytool writes it")
	}
	return append(others, leaf), nil
}

// storeIdentities returns a store's key pairs. keyPassword opens JKS keys, and defaults to the
// store's; keytool gives a PKCS12 key no password of its own.
func storeIdentities(data []byte, password, keyPassword desired.Secret) ([]tls.Certificate, error) {
	if isJKS(data) {
		return jksIdentities(data, password, cmp.Or(keyPassword, password))
	}
	key, leaf, others, err := pkcs12.DecodeChain(data, string(password))
	if err != nil {
		return nil, pkcs12Error(err, "a JKS key store, or a PKCS12 one with a single key")
	}
	pair, err := keyPair(key, append([]*x509.Certificate{leaf}, others...))
	return []tls.Certificate{pair}, err
}

func pkcs12Error(err error, wanted string) error {
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return errStorePassword
	}
	return fmt.Errorf("it is not %s; for a PEM file, set the store's type to PEM (%w)", wanted, err)
}

// jksPassword encodes a password for the keystore package, which takes each byte for a character.
func jksPassword(password desired.Secret) ([]byte, error) {
	encoded, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	if err != nil {
		return nil, errors.New("a JKS password must be within ISO 8859-1; convert the store to PKCS12")
	}
	return encoded, nil
}

func openJKS(data []byte, password desired.Secret) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	encoded, err := jksPassword(password)
	if err != nil {
		return store, err
	}
	// The password only checks a JKS file's integrity, and Java skips that check when given none. The
	// library cannot, so the digest that ends the file is replaced by the one for no password.
	if body := data[:max(0, len(data)-sha1.Size)]; password == "" {
		digest := sha1.Sum(slices.Concat([]byte("Mighty Aphrodite"), body))
		data = slices.Concat(body, digest[:])
	}
	switch err := store.Load(bytes.NewReader(data), encoded); {
	case err == nil:
		return store, nil
	case err.Error() == "got invalid digest": // The library has no typed error for it.
		return store, errStorePassword
	default:
		return store, fmt.Errorf("the JKS file is damaged (%w)", err)
	}
}

func jksTrusted(data []byte, password desired.Secret) ([]*x509.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var trusted []keystore.Certificate
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, entry.Certificate)
		} else if chain, err := store.GetPrivateKeyEntryCertificateChain(alias); err == nil && len(chain) > 0 {
			trusted = append(trusted, chain[0])
		}
	}
	return parseCertificates(jksContents(trusted))
}

func jksIdentities(data []byte, password, keyPassword desired.Secret) ([]tls.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var pairs []tls.Certificate
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		pair, err := jksIdentity(store, alias, keyPassword)
		if err != nil {
			return nil, fmt.Errorf("entry %q: %w", alias, err)
		}
		pairs = append(pairs, pair)
	}
	if len(pairs) == 0 {
		return nil, errors.New("it holds no private key")
	}
	return pairs, nil
}

func jksIdentity(store keystore.KeyStore, alias string, keyPassword desired.Secret) (tls.Certificate, error) {
	encoded, err := jksPassword(keyPassword)
	if err != nil {
		return tls.Certificate{}, err
	}
	entry, err := store.GetPrivateKeyEntry(alias, encoded)
	if err != nil {
		return tls.Certificate{}, errKeyPassword
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	chain, err := parseCertificates(jksContents(entry.CertificateChain))
	if err != nil {
		return tls.Certificate{}, err
	}
	return keyPair(key, chain)
}

func jksContents(certs []keystore.Certificate) [][]byte {
	return lists.Map(certs, func(cert keystore.Certificate) []byte { return cert.Content })
}
