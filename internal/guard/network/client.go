package network

import (
	"context"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
)

// RoundTrip makes a request of the server's own as a command's would be made: to an admitted host,
// and through the user's proxy. A client calls it again for each redirect.
func (g *Gate) RoundTrip(request *http.Request) (*http.Response, error) {
	host, port := normal(request.URL.Hostname()), portOf(request.URL)
	if err := g.admit(host, port); err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, ForceAttemptHTTP2: true}
	via, err := g.usersProxy()(request.URL)
	switch {
	case err != nil:
		return nil, err
	case via != nil && !g.isLocal(host):
		transport.Proxy = http.ProxyURL(via)
	default:
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return g.dial(host, port) }
	}
	return transport.RoundTrip(request)
}

// usersProxy returns a function that names the user's proxy for an address, or nil for none.
func (a *Access) usersProxy() func(*url.URL) (*url.URL, error) {
	users := httpproxy.Config{
		HTTPProxy:  firstSet(a.getenv, "http_proxy HTTP_PROXY all_proxy ALL_PROXY"),
		HTTPSProxy: firstSet(a.getenv, "https_proxy HTTPS_PROXY all_proxy ALL_PROXY http_proxy HTTP_PROXY"),
		NoProxy:    firstSet(a.getenv, "no_proxy NO_PROXY"),
	}
	return users.ProxyFunc()
}
