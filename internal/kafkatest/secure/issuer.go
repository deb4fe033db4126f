package secure

import (
	"crypto/ecdsa"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	audience   = "kafka"
	issuerName = "test-issuer"
	keyID      = "only"
	tokenLife  = time.Hour
)

// Issuer is an OAuth server with the client credentials grant. Any client id is a User, and its
// secret that user's Password.
type Issuer struct {
	TokenURL, KeysURL string

	key      *ecdsa.PrivateKey
	requests atomic.Int64
}

// NewIssuer starts a server that stops when the test ends: https if it is given a certificate.
func NewIssuer(t testing.TB, certificate *tls.Certificate) *Issuer {
	t.Helper()
	i := &Issuer{key: newKey(t)}
	point, err := i.key.PublicKey.Bytes()
	must(t, err)

	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", i.serveToken)
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		encode := base64.RawURLEncoding.EncodeToString
		fmt.Fprintf(w, `{"keys":[{"kty":"EC","crv":"P-256","use":"sig","alg":"ES256","kid":%q,"x":%q,"y":%q}]}`, keyID, encode(point[1:33]), encode(point[33:]))
	})
	server := httptest.NewUnstartedServer(mux)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if certificate == nil {
		server.Start()
	} else {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
		server.StartTLS()
	}
	t.Cleanup(server.Close)
	i.TokenURL, i.KeysURL = server.URL+"/token", server.URL+"/keys"
	return i
}

// Requests counts the requests for a token, granted or not.
func (i *Issuer) Requests() int { return int(i.requests.Load()) }

// Token returns a token for the user without a request.
func (i *Issuer) Token(t testing.TB, user User) string {
	t.Helper()
	token, err := i.sign(user)
	must(t, err)
	return token
}

func (i *Issuer) sign(user User) (string, error) {
	now := time.Now()
	token := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.RegisteredClaims{
		Issuer: issuerName, Subject: string(user), Audience: jwt.ClaimStrings{audience},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(tokenLife)),
	})
	token.Header["kid"] = keyID
	return token.SignedString(i.key)
}

func (i *Issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	i.requests.Add(1)
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	if r.PostFormValue("grant_type") != "client_credentials" || secret != User(id).Password() {
		// Some servers repeat what they were sent, so tests of a client should meet one that does.
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "wrong secret "+secret+r.PostFormValue("client_secret"))
		return
	}
	token, err := i.sign(User(id))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%.0f}`, token, tokenLife.Seconds())
}
