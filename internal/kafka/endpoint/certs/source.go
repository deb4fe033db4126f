package certs

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/textfile"
)

// Source is a place that holds certificates, a key, or both.
type Source struct {
	// Path names a PEM file or a key store. Certificates to trust may also be a directory of PEM files.
	Path string
	// Inline is PEM text, used where Path is empty.
	Inline desired.Secret
	// KeyStore says that Path is a JKS or PKCS12 file, which Password opens.
	KeyStore bool
	Password desired.Secret
	Pos      diag.Pos
}

// wrap names the source in an error about its content.
func (s Source) wrap(err error) error {
	if s.Path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.Path, err)
}

func (s Source) read() ([]byte, error) {
	if s.Path == "" {
		return unfoldPEM(string(s.Inline)), nil
	}
	if info, err := os.Stat(s.Path); err == nil && info.IsDir() && !s.KeyStore {
		return readDirectory(s.Path)
	}
	return textfile.Small(s.Path)
}

// readDirectory joins the files of an OpenSSL-style CA directory, whose entries are often links.
func readDirectory(dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var joined []byte
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := textfile.Small(path)
		if err != nil {
			return nil, err
		}
		joined = append(append(joined, data...), '\n')
		if len(joined) > textfile.MaxSmall {
			return nil, fmt.Errorf("the files in %s are larger than %d MiB", dir, textfile.MaxSmall>>20)
		}
	}
	return joined, nil
}

// trusted returns the certificates of a source that is used as a trust store.
func (s Source) trusted() ([]*x509.Certificate, error) {
	data, err := s.read()
	if err != nil {
		return nil, err
	}
	var certs []*x509.Certificate
	if s.KeyStore {
		certs, err = storeTrusted(data, s.Password)
	} else {
		certs, err = pemCertificates(data)
	}
	if err != nil {
		return nil, s.wrap(err)
	}
	if len(certs) == 0 {
		return nil, s.wrap(errors.New("it holds no certificate"))
	}
	return certs, nil
}

// identities returns the key pairs of one key store, or the one pair in some PEM sources.
func identities(sources []Source, keyPassword desired.Secret) ([]tls.Certificate, error) {
	var key crypto.PrivateKey
	var chain []*x509.Certificate
	for _, s := range sources {
		data, err := s.read()
		if err != nil {
			return nil, err
		}
		if s.KeyStore {
			pairs, err := storeIdentities(data, s.Password, keyPassword)
			if err != nil {
				return nil, s.wrap(err)
			}
			return pairs, nil
		}
		certs, err := pemCertificates(data)
		if err == nil && key == nil {
			key, err = pemKey(data, keyPassword)
		}
		if err != nil {
			return nil, s.wrap(err)
		}
		// The same file may be given as both the certificate and the key.
		if len(chain) == 0 {
			chain = certs
		}
	}
	pair, err := keyPair(key, chain)
	return []tls.Certificate{pair}, err
}

// keyPair joins a key to its chain, putting the key's own certificate first as TLS requires.
func keyPair(key crypto.PrivateKey, chain []*x509.Certificate) (tls.Certificate, error) {
	signer, signs := key.(crypto.Signer)
	switch {
	case key == nil:
		return tls.Certificate{}, errors.New("there is no private key")
	case !signs:
		return tls.Certificate{}, errors.New("the private key is of a kind that cannot sign")
	case len(chain) == 0:
		return tls.Certificate{}, errors.New("there is a private key but no certificate")
	}
	leaf := slices.IndexFunc(chain, func(cert *x509.Certificate) bool {
		public, ok := cert.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if leaf < 0 {
		return tls.Certificate{}, errors.New("the private key does not belong to the certificate")
	}
	pair := tls.Certificate{PrivateKey: key, Leaf: chain[leaf], Certificate: [][]byte{chain[leaf].Raw}}
	for i, cert := range chain {
		if i != leaf {
			pair.Certificate = append(pair.Certificate, cert.Raw)
		}
	}
	return pair, nil
}
