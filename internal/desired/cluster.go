package desired

import (
	"kplan/internal/addrs"
	"kplan/internal/diag"
)

// Cluster says how to reach a Kafka cluster. Paths are relative to the process, not to a file.
// What TLS and SASL say replaces what PropertiesFile says on the same subject.
type Cluster struct {
	Name             addrs.ClusterName
	BootstrapServers []string
	// ID, if set, is the only cluster id that kplan accepts at that address.
	ID             string
	PropertiesFile string
	// RewriteAddresses maps a broker's advertised address to the one that reaches it from here.
	RewriteAddresses map[string]string
	// Proxy is the URL of a SOCKS5 proxy, which may hold a password.
	Proxy Secret
	TLS   *TLS
	SASL  *SASL
	Pos   diag.Pos
}

// Public is what any client of a cluster must know, whatever its own credentials.
type Public struct {
	Brokers []string
	// Protocol is a value of security.protocol.
	Protocol string
	// Mechanism is empty without SASL.
	Mechanism Mechanism
}

// TLS is a tls block. An empty one turns TLS on, verified against the system's roots.
type TLS struct {
	CAFile, CertFile, KeyFile string
	KeyPassword               Secret
	ServerName                string
	InsecureSkipVerify        bool
	Pos                       diag.Pos
}

// Mechanism is a SASL mechanism, spelt as Kafka spells it.
type Mechanism string

// The mechanisms that kplan speaks.
const (
	Plain       Mechanism = "PLAIN"
	Scram256    Mechanism = "SCRAM-SHA-256"
	Scram512    Mechanism = "SCRAM-SHA-512"
	OAuthBearer Mechanism = "OAUTHBEARER"
	AWSMSKIAM   Mechanism = "AWS_MSK_IAM"
	GSSAPI      Mechanism = "GSSAPI"
)

// SASL is a sasl block. Which fields count depends on the mechanism.
type SASL struct {
	Mechanism Mechanism

	// PLAIN and SCRAM.
	Username string
	Password Secret

	// OAUTHBEARER: a token, or the client credentials that obtain one.
	Token                   Secret
	TokenEndpoint, ClientID string
	ClientSecret            Secret
	Scopes                  []string
	Extensions              map[string]string

	// AWS_MSK_IAM.
	Profile, RoleARN, Region string

	// GSSAPI: a keytab with its principal, or else a ticket cache. What is left empty takes the
	// defaults of Kerberos, and ServiceName that of Kafka.
	Principal, Keytab, TicketCache string
	ServiceName, Krb5Conf          string

	Pos diag.Pos
}

// Secret is a credential. Printing or marshalling it gives a placeholder; only a conversion to
// string gives the value.
type Secret string

const secretPlaceholder = "(sensitive)"

func (Secret) String() string { return secretPlaceholder }

// GoString hides the value from %#v.
func (Secret) GoString() string { return secretPlaceholder }

// MarshalText hides the value from encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(secretPlaceholder), nil }
