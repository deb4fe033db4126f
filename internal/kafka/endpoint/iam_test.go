package endpoint_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"kplan/internal/desired"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/kafkatest/secure"
)

// mockAWS stands in for MSK and STS. The secret of any access key is its id followed by "-secret".
type mockAWS struct {
	iam, bearer string
	trust       *desired.TLS

	mu      sync.Mutex
	caller  string // "key region session-token" of the last login
	assumed []string
}

func newMockAWS(t *testing.T) *mockAWS {
	ca := secure.NewCA(t)
	tls := serveTLS(ca.Issue(t, "broker", "127.0.0.1"), nil)
	m := &mockAWS{trust: &desired.TLS{CAFile: ca.PEM}}
	m.iam = loginBroker(t, tls, desired.AWSMSKIAM, m.checkPayload)
	m.bearer = loginBroker(t, tls, desired.OAuthBearer, m.checkToken)
	sts := httptest.NewServer(http.HandlerFunc(m.assumeRole))
	t.Cleanup(sts.Close)
	t.Setenv("AWS_ENDPOINT_URL", sts.URL)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", writeFile(t,
		"[ops]", "aws_access_key_id=OPS", "aws_secret_access_key=OPS-secret", "region=us-west-2",
		"[stale]", "aws_access_key_id=STALE", "aws_secret_access_key=wrong-secret", "region=us-west-2",
		"[nowhere]", "aws_access_key_id=OPS", "aws_secret_access_key=OPS-secret",
		"[process]", "credential_process=echo printed-secret", "region=us-west-2"))
	return m
}

func (m *mockAWS) checkPayload(message []byte) ([]byte, error) {
	var fields map[string]string
	if err := json.Unmarshal(message, &fields); err != nil || fields["version"] != "2020_10_22" || fields["host"] != "127.0.0.1" {
		return nil, errors.New("malformed payload")
	}
	query := url.Values{}
	for name := range strings.FieldsSeq("Action X-Amz-Algorithm X-Amz-Credential X-Amz-Date X-Amz-Expires X-Amz-Security-Token X-Amz-SignedHeaders X-Amz-Signature") {
		if value, ok := fields[strings.ToLower(name)]; ok {
			query.Set(name, value)
		}
	}
	return []byte(`{"version":"2020_10_22","request-id":"1"}`), m.verify(fields["host"], query)
}

func (m *mockAWS) checkToken(message []byte) ([]byte, error) {
	decoded, _ := base64.RawURLEncoding.DecodeString(strings.TrimSuffix(strings.TrimPrefix(string(message), "n,,\x01auth=Bearer "), "\x01\x01"))
	u, err := url.Parse(string(decoded))
	if err != nil || u.Host != "kafka.us-west-2.amazonaws.com" {
		return nil, errors.New("malformed token")
	}
	query := u.Query()
	query.Del("User-Agent")
	return nil, m.verify(u.Host, query)
}

// verify computes Signature Version 4 by itself, without the SDK that signed.
func (m *mockAWS) verify(host string, query url.Values) error {
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	id, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	canonical := "GET\n/\n" + query.Encode() + "\nhost:" + host + "\n\nhost\n" + digest("")
	key := []byte("AWS4" + id + "-secret")
	for _, part := range append(strings.Split(scope, "/"), "AWS4-HMAC-SHA256\n"+query.Get("X-Amz-Date")+"\n"+scope+"\n"+digest(canonical)) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	if signature != hex.EncodeToString(key) || query.Get("Action") != "kafka-cluster:Connect" || !strings.HasSuffix(scope, "/kafka-cluster/aws4_request") {
		return errors.New("[1]: Access denied")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.caller = strings.TrimSpace(id + " " + strings.Split(scope, "/")[1] + " " + query.Get("X-Amz-Security-Token"))
	return nil
}

func (m *mockAWS) assumeRole(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.FormValue("RoleArn"), "/forbidden") {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>signed with a-secret</Message></Error></ErrorResponse>`)
		return
	}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	m.mu.Lock()
	defer m.mu.Unlock()
	m.assumed = append(m.assumed, strings.TrimSpace(strings.Join([]string{scope[0], scope[2], r.FormValue("RoleSessionName"), r.FormValue("ExternalId")}, " ")))
	fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>ROLE-secret</SecretAccessKey>
		<SessionToken>a+b/c=-secret</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
		time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

func (m *mockAWS) block(s desired.SASL) desired.Cluster {
	s.Mechanism = desired.AWSMSKIAM
	return blocks(m.iam, m.trust, &s)
}

func TestIAM(t *testing.T) {
	const role, iamJava = "arn:aws:iam::123456789012:role/kafka", "software.amazon.msk.auth.iam."
	m := newMockAWS(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "ENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "ENV-secret")
	file := func(address string, lines ...string) desired.Cluster {
		return properties(t, address, append(lines, "security.protocol=SASL_SSL", "ssl.truststore.type=PEM", "ssl.truststore.location="+m.trust.CAFile)...)
	}
	for name, c := range map[string]struct {
		cluster         desired.Cluster
		caller, assumed string
	}{
		"environment":        {m.block(desired.SASL{Region: "eu-west-1"}), "ENV eu-west-1", ""},
		"profile":            {m.block(desired.SASL{Profile: "ops"}), "OPS us-west-2", ""},
		"profile and region": {m.block(desired.SASL{Profile: "ops", Region: "eu-west-1"}), "OPS eu-west-1", ""},
		"role":               {m.block(desired.SASL{Profile: "ops", RoleARN: role}), "ROLE us-west-2 a+b/c=-secret", "OPS us-west-2 kplan"},
		"Java": {
			file(m.iam, "sasl.mechanism=AWS_MSK_IAM", "sasl.client.callback.handler.class="+iamJava+"IAMClientCallbackHandler",
				"sasl.jaas.config="+iamJava+`IAMLoginModule required awsProfileName=ops awsRoleArn="`+role+`" awsRoleSessionName=ci awsRoleExternalId=x1 \`,
				"awsStsRegion=eu-north-1 awsRoleAccessKeyId=OWN awsRoleSecretAccessKey=OWN-secret awsDebugCreds=true;"),
			"ROLE us-west-2 a+b/c=-secret", "OWN eu-north-1 ci x1",
		},
		"Java, as a bearer token": {
			file(m.bearer, "sasl.mechanism=OAUTHBEARER", "sasl.login.callback.handler.class="+iamJava+"IAMOAuthBearerLoginCallbackHandler", oauthJAAS("awsProfileName=ops")),
			"OPS us-west-2", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e, _ := open(t, c.cluster)
			var clients errgroup.Group
			for range 10 {
				clients.Go(func() error { return ping(t.Context(), e) })
			}
			must(t, clients.Wait())
			m.mu.Lock()
			defer m.mu.Unlock()
			if assumed := strings.Join(m.assumed, ";"); m.caller != c.caller || assumed != c.assumed {
				t.Errorf("logged in as %q after assuming %q", m.caller, assumed)
			}
			m.assumed = nil
		})
	}
}

func TestIAMFaults(t *testing.T) {
	m := newMockAWS(t)
	cases := map[string]faultCase{
		"TLS is implied": {blocks(m.iam, nil, &desired.SASL{Mechanism: desired.AWSMSKIAM, Profile: "ops"}), endpoint.UnknownCA, "ca_file"},
		"no credentials": {m.block(desired.SASL{Region: "eu-west-1"}), endpoint.LoginFailed, "no usable AWS credentials"},
		"none for STS":   {m.block(desired.SASL{Region: "eu-west-1", RoleARN: "arn:aws:iam::123456789012:role/kafka"}), endpoint.LoginFailed, "no usable AWS credentials"},
		"no profile":     {m.block(desired.SASL{Profile: "opps"}), endpoint.LoginFailed, `"opps" does not exist`},
		"no region":      {m.block(desired.SASL{Profile: "nowhere"}), endpoint.LoginFailed, "Set region"},
		"wrong key":      {m.block(desired.SASL{Profile: "stale"}), endpoint.LoginRejected, "Access denied"},
		"role refused":   {m.block(desired.SASL{Profile: "ops", RoleARN: "arn:aws:iam::123456789012:role/forbidden"}), endpoint.LoginFailed, "STS refused AssumeRole (AccessDenied)"},
	}
	if runtime.GOOS != "windows" {
		cases["process output"] = faultCase{m.block(desired.SASL{Profile: "process"}), endpoint.LoginFailed, "credential_process"}
	}
	runFaults(t, cases)
}
