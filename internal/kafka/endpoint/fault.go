package endpoint

import "fmt"

// Cause is the kind of a Fault.
type Cause string

// The causes that may pass by themselves.
const (
	UnknownHost Cause = "unknown host"
	Refused     Cause = "connection refused"
	Unreachable Cause = "unreachable"
	NoAnswer    Cause = "no answer"
	Dropped     Cause = "connection lost"
	// CredentialsDelayed means that a token endpoint or AWS could not be asked.
	CredentialsDelayed Cause = "credentials not available"
)

// The causes that need a change of settings.
const (
	NotKafka           Cause = "not a Kafka broker"
	TLSRequired        Cause = "TLS required"
	TLSNotOffered      Cause = "TLS not offered"
	TLSRejected        Cause = "TLS handshake failed"
	UnknownCA          Cause = "unknown certificate authority"
	WrongHostName      Cause = "wrong host name"
	InvalidCertificate Cause = "invalid certificate"
	ClientCertificate  Cause = "client certificate required"
	SASLRequired       Cause = "SASL required"
	SASLNotOffered     Cause = "SASL not offered"
	WrongMechanism     Cause = "wrong SASL mechanism"
	LoginRejected      Cause = "login rejected"
	LoginFailed        Cause = "login not possible"
	SecretExposed      Cause = "secret without TLS"
)

// Fault is a failure to connect to a broker or to stay connected.
type Fault struct {
	Address string
	// Advertised is true if the address came from the cluster and not from the settings.
	Advertised bool
	Cause      Cause
	// Detail gives the reason and the fix in full sentences.
	Detail string
	err    error
}

func (f *Fault) Error() string {
	text := fmt.Sprintf("broker %s: %s. %s", f.Address, f.Cause, f.Detail)
	if f.Advertised && (f.Cause == UnknownHost || f.Cause == Refused || f.Cause == Unreachable || f.Cause == NotKafka || f.Cause == WrongHostName) {
		text += " The bootstrap address worked, and the cluster advertised this one: if the broker is up, " +
			"its advertised.listeners must give an address that works from this machine."
	}
	return text
}

// Unwrap returns the client's own error. Its text may quote a server, so print the Fault instead.
func (f *Fault) Unwrap() error { return f.err }

// Permanent reports whether retrying is pointless.
func (f *Fault) Permanent() bool {
	switch f.Cause {
	case UnknownHost, Refused, Unreachable, NoAnswer, Dropped, CredentialsDelayed:
		return false
	}
	return true
}

// finding is what is wrong with an address, whichever request met it.
type finding struct {
	cause  Cause
	detail string
}

func found(cause Cause, detail string, args ...any) *finding {
	return &finding{cause, fmt.Sprintf(detail, args...)}
}
