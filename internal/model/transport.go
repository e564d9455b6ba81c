package model

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// maxErrorBytes bounds what is read of a reply that is not a stream.
const maxErrorBytes = 64 << 10

// connection sends requests to one endpoint.
type connection struct {
	endpoint
	client *http.Client
}

func (e endpoint) connect() connection {
	variable := func(upper, lower string) string { return cmp.Or(e.getenv(upper), e.getenv(lower)) }
	proxy := (&httpproxy.Config{
		HTTPProxy: variable("HTTP_PROXY", "http_proxy"), HTTPSProxy: variable("HTTPS_PROXY", "https_proxy"),
		NoProxy: variable("NO_PROXY", "no_proxy"),
	}).ProxyFunc()
	return connection{e, &http.Client{
		// A redirect would take the key to another address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 8,
			ForceAttemptHTTP2:   true,
			// Without pings, retries would go on using a connection that died in silence.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}}
}

// send returns a successful response or a fault. The body is sent from its pieces with no copy.
func (c connection) send(ctx context.Context, method string, address *url.URL, body [][]byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, networkFault(err)
	}
	request.Header = c.header()
	setBody(request, body)
	response, err := c.client.Do(request)
	if err != nil {
		return nil, networkFault(err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	return nil, describedFault(response.StatusCode, response.Header, string(text))
}

func (e endpoint) header() http.Header {
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"goalpost"}}
	if e.key != "" {
		header.Set("Authorization", "Bearer "+e.key)
	}
	switch {
	case e.api != apiAnthropic:
	case e.address.Hostname() == anthropicHost:
		header.Set("Anthropic-Version", "2026-10-21")
	default:
		// Many servers that copy the API know only its first version, and the header that it had for
		// the key. Our requests are valid in either version.
		header.Set("Anthropic-Version", "2023-06-01")
		if e.key != "" {
			header.Set("X-Api-Key", e.key)
		}
	}
	maps.Copy(header, e.headers)
	return header
}

func setBody(request *http.Request, pieces [][]byte) {
	if pieces == nil {
		return
	}
	request.Header.Set("Content-Type", "application/json")
	// This is not sent. It lets net/http start again when the server has closed an idle connection,
	// as llama.cpp does after each stream.
	request.Header["Idempotency-Key"] = nil
	for _, piece := range pieces {
		request.ContentLength += int64(len(piece))
	}
	request.GetBody = func() (io.ReadCloser, error) {
		return io.NopCloser(new(net.Buffers(slices.Clone(pieces)))), nil
	}
	request.Body, _ = request.GetBody()
}
