package endpoint

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/lists"
	"kplan/internal/sets"
)

// route is the way from this machine to a broker. It changes only where a connection goes: TLS and
// the login still use the broker's advertised name.
type route struct {
	// rewrites maps an advertised address, in lower case, to the one to dial.
	rewrites map[string]string
	// proxy is the SOCKS5 proxy's address, or empty.
	proxy  string
	dialer proxy.ContextDialer
}

func loadRoute(c desired.Cluster) (route, diag.Diagnostics) {
	// The block's line may hold the proxy's password.
	pos := diag.Pos{File: c.Pos.File, Line: c.Pos.Line}
	r := route{rewrites: map[string]string{}, dialer: &net.Dialer{}}
	var diags diag.Diagnostics
	for _, given := range sets.SortedKeys(c.RewriteAddresses) {
		advertised, fromOK := parseAddress(strings.ToLower(strings.TrimSpace(given)), "")
		reachable, toOK := parseAddress(strings.TrimSpace(c.RewriteAddresses[given]), "")
		if earlier, twice := r.rewrites[advertised]; !fromOK || !toOK {
			diags = append(diags, diag.Errorf(pos, "Invalid rewritten address",
				"%q cannot be rewritten to %q. Each side is host:port, as in kafka-1.internal:9093=localhost:19093.", given, c.RewriteAddresses[given]))
		} else if twice && earlier != reachable {
			diags = append(diags, diag.Errorf(pos, "Invalid rewritten address", "%s is rewritten to both %s and %s. Keep one of them.", advertised, earlier, reachable))
		}
		r.rewrites[advertised] = reachable
	}
	if c.Proxy != "" && !r.useProxy(c.Proxy) {
		diags = append(diags, diag.Errorf(pos, "Invalid proxy",
			"A proxy is socks5://HOST:PORT or socks5://USER:PASSWORD@HOST:PORT, with special characters in the password percent-encoded. kplan speaks no other kind."))
	}
	return r, diags
}

// useProxy reports whether the URL is a SOCKS5 proxy's. The libraries' errors would quote its password.
func (r *route) useProxy(given desired.Secret) bool {
	u, err := url.Parse(string(given))
	if err != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return false
	}
	var valid bool
	r.proxy, valid = parseAddress(u.Host, "1080")
	dialer, err := proxy.FromURL(u, proxy.Direct)
	if !valid || err != nil {
		return false
	}
	r.dialer, valid = dialer.(proxy.ContextDialer)
	return valid
}

// reachable returns the address to dial for a broker.
func (r route) reachable(address string) string {
	if rewritten, ok := r.rewrites[strings.ToLower(address)]; ok {
		return rewritten
	}
	return address
}

// advertised returns the broker that a bootstrap address leads to, if it is the forwarded port of
// just one. That broker's certificate is for its own name, and not for localhost.
func (r route) advertised(address string) string {
	brokers := lists.Filter(sets.SortedKeys(r.rewrites), func(broker string) bool { return strings.EqualFold(r.rewrites[broker], address) })
	if len(brokers) != 1 || r.reachable(address) != address {
		return address
	}
	return brokers[0]
}

func (r route) dial(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return r.dialer.DialContext(ctx, "tcp", r.reachable(address))
}

// isLocal reports whether traffic to a broker goes to loopback addresses only.
func (r route) isLocal(address string) bool {
	return isLoopback(hostOf(r.reachable(address))) && (r.proxy == "" || isLoopback(hostOf(r.proxy)))
}

// place names a broker and the way to it.
func (r route) place(address string) string {
	place := "broker " + address
	if reachable := r.reachable(address); reachable != address {
		place += " at " + reachable
	}
	if r.proxy != "" {
		place += " through the proxy " + r.proxy
	}
	return place
}

// proxyFault describes a failure before the proxy had connected to the broker.
func proxyFault(err error) *Fault {
	socks, ok := errors.AsType[*net.OpError](err)
	if !ok || socks.Op != "socks connect" {
		return nil
	}
	// The package exports no type for the proxy's answers.
	switch dial := dialFault(socks.Err); {
	case dial != nil && dial.Cause == OutOfFiles:
		return dial
	case dial != nil:
		return fault(ProxyFailed, "kplan cannot connect to the proxy (%v). Check its address, and that it is running.", socks.Err)
	case strings.Contains(socks.Err.Error(), "authentication"):
		return fault(ProxyLoginRejected, "The proxy did not let kplan in (%v). Check the user name and password in its URL.", socks.Err)
	}
	return fault(ProxyFailed, "The proxy did not connect to the broker (%v). Check that it speaks SOCKS5, and that it can resolve and reach that address.", socks.Err)
}
