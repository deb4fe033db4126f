package endpoint

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/kafka/endpoint/clientfile"
	"kplan/internal/words"
)

// bootstrap returns the cluster's addresses, or else the file's, each once.
func bootstrap(c desired.Cluster, file clientfile.File) ([]string, diag.Diagnostics) {
	servers := clientfile.Servers{List: strings.Join(c.BootstrapServers, ","), Pos: c.Pos}
	if len(c.BootstrapServers) == 0 {
		servers = file.Servers()
	}
	var brokers []string
	var diags diag.Diagnostics
	for _, given := range strings.FieldsFunc(servers.List, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		address, ok := parseAddress(given, servers.DefaultPort)
		switch {
		case !ok && strings.ContainsAny(servers.List, "@="):
			// A URL with user info, or a connection string.
			return nil, diag.Diagnostics{diag.Errorf(diag.Pos{File: servers.Pos.File, Line: servers.Pos.Line}, "Invalid broker address",
				"An address is host:port and nothing else. Credentials belong in a sasl block or a properties file.")}
		case !ok:
			diags = append(diags, diag.Errorf(servers.Pos, "Invalid broker address", "%q is not host:port, as in kafka-1:9092 or [::1]:9092.", given))
		case !slices.Contains(brokers, address):
			brokers = append(brokers, address)
		}
	}
	if len(brokers) == 0 && len(diags) == 0 {
		diags = append(diags, diag.Errorf(c.Pos, "No broker address",
			"kplan has no default address. Set bootstrap_servers in a cluster block, pass -bootstrap-server, or give a properties file with bootstrap.servers."))
	}
	return brokers, diags
}

// parseAddress returns host:port. Like Kafka's clients it accepts a protocol in front, as in
// SASL_SSL://kafka-1:9093, which decides nothing.
func parseAddress(given, defaultPort string) (string, bool) {
	if protocol, rest, found := strings.Cut(given, "://"); found && clientfile.Protocol(strings.ToUpper(protocol)).Known() {
		given = rest
	}
	host, port, err := net.SplitHostPort(given)
	if err != nil && defaultPort != "" {
		host, port, err = net.SplitHostPort(given + ":" + defaultPort)
	}
	if err != nil || !validHost(host) {
		return "", false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), err == nil && number > 0
}

func validHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || host != "" && words.Plain(host, ".-_")
}

// AddressOf returns host:port, or "" for a request that reached no broker.
func AddressOf(b kgo.BrokerMetadata) string {
	if b.Host == "" {
		return ""
	}
	return net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
}

// hostOf returns the host of a host:port address.
func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

// isLoopback reports whether traffic to a host stays on this machine.
func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
