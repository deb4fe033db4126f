package hcl

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/words"
)

var (
	clusterSchema = &schema{
		label:      optionalLabel,
		attributes: []string{"bootstrap_servers", "id", "properties_file", "proxy", "rewrite_addresses"},
		blocks:     []string{"tls", "sasl"},
	}
	tlsSchema = &schema{
		attributes: []string{"ca_file", "cert_file", "key_file", "key_password", "server_name", "insecure_skip_verify"},
		single:     true,
	}
	saslSchema = &schema{
		attributes: slices.Concat([]string{"mechanism"}, passwordAttributes, oauthAttributes, awsAttributes, kerberosAttributes),
		required:   []string{"mechanism"},
		single:     true,
	}
	stateSchema = &schema{label: optionalLabel, attributes: []string{"topic", "file", "owner"}}

	passwordAttributes = []string{"username", "password"}
	oauthAttributes    = []string{"token", "token_endpoint", "client_id", "client_secret", "scopes", "extensions"}
	awsAttributes      = []string{"profile", "role_arn", "region"}
	kerberosAttributes = []string{"principal", "keytab", "ticket_cache", "service_name", "krb5_conf"}

	mechanismAttributes = map[desired.Mechanism][]string{
		desired.Plain:       passwordAttributes,
		desired.Scram256:    passwordAttributes,
		desired.Scram512:    passwordAttributes,
		desired.OAuthBearer: oauthAttributes,
		desired.AWSMSKIAM:   awsAttributes,
		desired.GSSAPI:      kerberosAttributes,
	}
)

func clusterLabel(b *body) addrs.ClusterName {
	if len(b.block.Labels) == 0 {
		return addrs.DefaultCluster
	}
	return addrs.ClusterName(b.block.Labels[0])
}

func (d *decoder) decodeCluster(b *body) {
	cluster := desired.Cluster{
		Name:             clusterLabel(b),
		BootstrapServers: decodeServers(b),
		ID:               b.word("id"),
		PropertiesFile:   b.file("properties_file"),
		Proxy:            b.secret("proxy"),
		RewriteAddresses: b.settings("rewrite_addresses"),
		Pos:              d.pos(header(b.block)),
	}
	if tls := b.child("tls"); tls != nil {
		cluster.TLS = decodeTLS(tls)
	}
	if sasl := b.child("sasl"); sasl != nil {
		cluster.SASL = decodeSASL(sasl)
	}
	if first, taken := d.config.Clusters[cluster.Name]; taken {
		d.errorf(header(b.block), "Duplicate cluster", "This cluster is also declared at %s. Give another cluster a label of its own.", first.Pos)
		return
	}
	d.config.Clusters[cluster.Name] = cluster
}

func decodeServers(b *body) []string {
	const name = "bootstrap_servers"
	v, ok := b.value(name)
	if !ok {
		return nil
	}
	if v.Type() == cty.String {
		v = cty.TupleVal([]cty.Value{v})
	}
	var servers []string
	for _, entry := range b.list(name, v, toText) {
		for server := range strings.SplitSeq(entry, ",") {
			if server = strings.TrimSpace(server); server != "" {
				servers = append(servers, server)
			}
		}
	}
	if len(servers) == 0 && isSequence(v) && !b.failed {
		b.failEmpty(name)
	}
	return servers
}

func decodeTLS(b *body) *desired.TLS {
	tls := &desired.TLS{
		CAFile:             b.file("ca_file"),
		CertFile:           b.file("cert_file"),
		KeyFile:            b.file("key_file"),
		KeyPassword:        b.secret("key_password"),
		ServerName:         b.word("server_name"),
		InsecureSkipVerify: b.flag("insecure_skip_verify"),
		Pos:                b.pos(header(b.block)),
	}
	if !b.failed && tls.CertFile == "" && !b.unknown["cert_file"] && (tls.KeyFile != "" || tls.KeyPassword != "") {
		b.fail("cert_file", "Missing attribute", "A key is of no use without its certificate. Add cert_file.")
	}
	return tls
}

func decodeSASL(b *body) *desired.SASL {
	sasl := &desired.SASL{
		Mechanism:     desired.Mechanism(strings.ToUpper(b.word("mechanism"))),
		Username:      b.word("username"),
		Password:      b.secret("password"),
		Token:         b.secret("token"),
		TokenEndpoint: b.word("token_endpoint"),
		ClientID:      b.word("client_id"),
		ClientSecret:  b.secret("client_secret"),
		Scopes:        b.words("scopes"),
		Extensions:    b.settings("extensions"),
		Profile:       b.word("profile"),
		RoleARN:       b.word("role_arn"),
		Region:        b.word("region"),
		Principal:     b.word("principal"),
		Keytab:        b.file("keytab"),
		TicketCache:   b.file("ticket_cache"),
		ServiceName:   b.word("service_name"),
		Krb5Conf:      b.file("krb5_conf"),
		Pos:           b.pos(header(b.block)),
	}
	if b.failed || b.attribute("mechanism") == nil {
		return sasl
	}
	if mechanismAttributes[sasl.Mechanism] == nil {
		known := slices.Sorted(maps.Keys(mechanismAttributes))
		b.fail("mechanism", "Invalid value", "mechanism is %s, not %s.%s", either(known), quote(sasl.Mechanism), words.DidYouMean(sasl.Mechanism, known))
		return sasl
	}
	checkSASLFields(b, sasl)
	return sasl
}

func checkSASLFields(b *body, sasl *desired.SASL) {
	set := map[string]bool{
		"username": sasl.Username != "", "password": sasl.Password != "", "token": sasl.Token != "",
		"token_endpoint": sasl.TokenEndpoint != "", "client_id": sasl.ClientID != "", "client_secret": sasl.ClientSecret != "",
		"scopes": sasl.Scopes != nil, "extensions": sasl.Extensions != nil,
		"profile": sasl.Profile != "", "role_arn": sasl.RoleARN != "", "region": sasl.Region != "",
		"principal": sasl.Principal != "", "keytab": sasl.Keytab != "", "ticket_cache": sasl.TicketCache != "",
		"service_name": sasl.ServiceName != "", "krb5_conf": sasl.Krb5Conf != "",
	}
	what, allowed := string(sasl.Mechanism), mechanismAttributes[sasl.Mechanism]
	var required []string
	switch {
	case sasl.Mechanism == desired.AWSMSKIAM, sasl.Mechanism == desired.GSSAPI:
	case sasl.Mechanism != desired.OAuthBearer:
		required = allowed
	case set["token"], b.unknown["token"] && !set["token_endpoint"] && !b.unknown["token_endpoint"]:
		what, allowed = what+" with a token", []string{"token", "extensions"}
	default:
		what, required = what+" without a token", []string{"token_endpoint", "client_id", "client_secret"}
	}
	for _, name := range saslSchema.attributes {
		if set[name] && !slices.Contains(allowed, name) {
			b.fail(name, "Attribute does not fit the mechanism", "%s does not use %s. It takes %s.", what, name, either(allowed))
		} else if !set[name] && !b.unknown[name] && slices.Contains(required, name) {
			b.fail(name, "Missing attribute", "%s needs %s.", what, name)
		}
	}
}

// checkCluster reports a label that no cluster block has. The cluster without a label needs no block.
func (d *decoder) checkCluster(b *body, attribute string, name addrs.ClusterName) {
	if _, declared := d.config.Clusters[name]; declared || name == addrs.DefaultCluster {
		return
	}
	labels := slices.DeleteFunc(slices.Collect(maps.Keys(d.config.Clusters)), func(label addrs.ClusterName) bool { return label == addrs.DefaultCluster })
	b.fail(attribute, "Undeclared cluster", "No cluster block has the label %s.%s", quote(name), words.DidYouMean(name, labels))
}

func (d *decoder) decodeState(b *body) {
	name := clusterLabel(b)
	state := desired.State{Topic: b.topic("topic"), File: b.file("file"), Owner: b.word("owner"), Pos: d.pos(header(b.block))}
	if state.Topic != "" && state.File != "" {
		b.fail("file", "Conflicting attributes", "A ledger lives in a topic or in a file. Remove one of the two.")
	}
	d.checkCluster(b, "", name)
	if first, taken := d.config.States[name]; taken {
		d.errorf(header(b.block), "Duplicate state", "A cluster has one ledger, and this one's is declared at %s.", first.Pos)
		return
	}
	d.config.States[name] = state
}
