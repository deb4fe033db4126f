package clientfile

import (
	"cmp"
	"slices"
	"strings"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint/login"
	"kplan/internal/lists"
	"kplan/internal/words"
)

const iamJava = "software.amazon.msk.auth.iam."

// Mechanism returns the SASL mechanism, which is GSSAPI by default, or "" if the file does not ask for SASL.
func (f File) Mechanism() desired.Mechanism {
	if p := f.Protocol(); p != SASLPlaintext && p != SASLSSL {
		return ""
	}
	return cmp.Or(desired.Mechanism(strings.ToUpper(f.entries.get("sasl.mechanism", "sasl.mechanisms").value)), desired.GSSAPI)
}

// SASL returns the login settings, or nil if the file does not ask for SASL.
func (f File) SASL() (*login.Settings, diag.Diagnostics) {
	if on, diags := f.uses(subjectSASL, SASLPlaintext, SASLSSL); !on {
		return nil, diags
	}
	d := saslDecoder{decoder: decoder{f.entries, f.entries.refuse(subjectSASL)}}
	mechanism := cmp.Or(f.entries.get("sasl.mechanism", "sasl.mechanisms"), f.entries.get("security.protocol"))
	d.settings.Mechanism, d.settings.Pos = f.Mechanism(), mechanism.pos
	if diags := d.findModule(f.dialect); diags.HasErrors() {
		return nil, append(d.diags, diags...)
	}
	switch d.settings.Mechanism {
	case desired.Plain, desired.Scram256, desired.Scram512:
		d.handlers()
		d.password()
	case desired.OAuthBearer:
		d.bearer()
	case desired.GSSAPI:
		if f.entries.get("sasl.username").value+d.module.options.get("username").value != "" {
			return nil, mechanism.invalid("Without another sasl.mechanism it means Kerberos, which takes no user name. Set sasl.mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")
		}
		d.handlers()
		d.kerberos()
	case desired.AWSMSKIAM:
		d.handlers(iamJava + "IAMClientCallbackHandler")
		d.class(iamJava + "IAMLoginModule")
		d.iam()
	default:
		return nil, mechanism.unsupported("It speaks " + login.Mechanisms + ".")
	}
	d.leftOverOptions()
	return &d.settings, d.diags
}

type saslDecoder struct {
	decoder
	// jaas is where the module is written: sasl.jaas.config, or a JAAS file.
	jaas   entry
	module loginModule
	// asked lists the JAAS options that the mechanism knows.
	asked    []string
	settings login.Settings
}

// findModule reads sasl.jaas.config. A Java file that gives no credentials of its own falls back
// on the JAAS file of KAFKA_OPTS, as Kafka's tools do.
func (d *saslDecoder) findModule(client dialect) diag.Diagnostics {
	d.jaas = d.entries.get("sasl.jaas.config")
	ownCredentials := d.entries.get("sasl.username", "sasl.kerberos.keytab", "sasl.kerberos.principal", oauthPrefix+"client.credentials.client.id")
	var diags diag.Diagnostics
	switch path := jaasFile(); {
	case d.jaas.value != "":
		var err error
		if d.module, err = parseJAAS(d.jaas.value, d.jaas.pos); err != nil {
			return d.jaas.invalid("In JAAS syntax, " + err.Error() + ".")
		}
	case path != "" && client == java && ownCredentials.value == "":
		d.jaas = entry{key: "KafkaClient", pos: diag.Pos{File: path}}
		d.module, diags = readJAASFile(path, d.settings.Pos)
	default:
		return nil
	}
	d.settings.Pos = d.jaas.pos
	return diags
}

// bearer reads OAUTHBEARER, whose callback handler says where the token comes from.
func (d *saslDecoder) bearer() {
	const (
		iamHandler     = iamJava + "IAMOAuthBearerLoginCallbackHandler"
		strimziHandler = "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler"
	)
	d.handlers(oauthJava+"OAuthBearerLoginCallbackHandler", oauthJava+"secured.OAuthBearerLoginCallbackHandler", iamHandler, strimziHandler)
	d.class(oauthJava + "OAuthBearerLoginModule")
	switch handler := d.entries.get("sasl.login.callback.handler.class").value; {
	case isClass(handler, iamHandler):
		d.settings.IAMBearer = true
		d.iam()
	case isClass(handler, strimziHandler):
		d.strimzi()
	default:
		d.oauth()
	}
}

// isClass also accepts a class that a shaded jar has moved under another package.
func isClass(name string, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return name == class || strings.HasSuffix(name, "."+class) })
}

// handlers refuses callback handlers other than those whose work kplan does itself.
func (d *saslDecoder) handlers(builtIn ...string) {
	for _, name := range []string{"sasl.login.callback.handler.class", "sasl.client.callback.handler.class"} {
		if e := d.entries.get(name); e.value != "" && !isClass(e.value, builtIn...) {
			d.report(e.unsupported(noPlugins))
		}
	}
}

func (d *saslDecoder) class(classes ...string) {
	if d.module.class != "" && !isClass(d.module.class, classes...) {
		d.report(d.jaas.unsupported("For " + string(d.settings.Mechanism) + " the login module must be " + strings.Join(classes, " or ") + "."))
		d.module.options = nil
	}
}

// option returns a JAAS option, unless one of the given top-level keys has a value.
func (d *saslDecoder) option(name string, keys ...string) string {
	d.asked = append(d.asked, name)
	if e := d.entries.get(keys...); e.value != "" {
		return e.value
	}
	return d.module.options.get(name).value
}

func (d *saslDecoder) isTrue(option string) bool { return strings.EqualFold(d.option(option), "true") }

// ignore removes the JAAS options of those names, which blanks separate.
func (d *saslDecoder) ignore(names string) {
	d.module.options = slices.DeleteFunc(d.module.options, func(e entry) bool { return slices.Contains(strings.Fields(names), e.key) })
}

// take removes and returns the JAAS options whose names start with the prefix.
func (d *saslDecoder) take(prefix string) (taken entries) {
	taken, d.module.options = lists.Split(d.module.options, func(e entry) bool { return strings.HasPrefix(e.key, prefix) })
	return taken
}

// leftOverOptions refuses JAAS options that nothing asked for. It does not name them: after a
// stray quote, a name is part of a password.
func (d *saslDecoder) leftOverOptions() {
	for _, e := range d.module.options {
		// serviceName is Kerberos's, and often left in files for other mechanisms.
		if !slices.Contains(d.asked, e.key) && e.key != "serviceName" {
			d.report(d.jaas.unsupported("It has an option other than " + strings.Join(d.asked, ", ") + "." + words.DidYouMean(e.key, d.asked)))
			return
		}
	}
}

func (d *saslDecoder) password() {
	// Both modules only hand over the name and password, so Java takes either for either mechanism.
	d.class("org.apache.kafka.common.security.plain.PlainLoginModule", "org.apache.kafka.common.security.scram.ScramLoginModule")
	s := &d.settings
	s.Username = d.option("username", "sasl.username")
	s.Password = desired.Secret(d.option("password", "sasl.password"))
	s.DelegationToken = d.isTrue("tokenauth")
	// A broker's list of accounts, which comes along when its entry is copied, means nothing to a client.
	d.take("user_")
}

// kerberos reads Krb5LoginModule's options, or librdkafka's keys.
func (d *saslDecoder) kerberos() {
	d.class("com.sun.security.auth.module.Krb5LoginModule")
	s := &d.settings
	s.ServiceName = d.option("serviceName", "sasl.kerberos.service.name")
	s.Principal = d.option("principal", "sasl.kerberos.principal")
	s.Krb5Conf = javaProperty("java.security.krb5.conf")
	keytab, cache := d.option("keyTab", "sasl.kerberos.keytab"), d.option("ticketCache")
	useKeytab, useCache := d.isTrue("useKeyTab"), d.isTrue("useTicketCache")
	switch {
	case keytab != "" && (useKeytab || d.module.class == ""):
		s.Keytab = strings.TrimPrefix(keytab, "file:")
	case useCache:
		s.TicketCache = strings.TrimPrefix(cache, "file:")
	case d.module.options != nil:
		d.report(d.jaas.invalid(`Kerberos needs useKeyTab=true with keyTab="PATH", or useTicketCache=true.`))
	}
	// These concern prompts, logs, renewal and what Java keeps in its Subject.
	d.ignore("storeKey doNotPrompt debug renewTGT renewTicket refreshKrb5Config client isInitiator useFirstPass tryFirstPass storePass clearPass")
}

func (d *saslDecoder) iam() {
	s := &d.settings
	s.Profile, s.RoleARN = d.option("awsProfileName"), d.option("awsRoleArn")
	s.Role = login.Role{
		SessionName:     d.option("awsRoleSessionName"),
		ExternalID:      d.option("awsRoleExternalId"),
		STSRegion:       d.option("awsStsRegion"),
		AccessKeyID:     d.option("awsRoleAccessKeyId"),
		SecretAccessKey: desired.Secret(d.option("awsRoleSecretAccessKey")),
		SessionToken:    desired.Secret(d.option("awsRoleSessionToken")),
	}
	// These tune the Java module's logging and retries.
	d.ignore("awsDebugCreds awsMaxRetries awsMaxBackOffTimeMs")
}
