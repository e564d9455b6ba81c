package model

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"golang.org/x/net/http/httpproxy"
)

// maxErrorBytes bounds what is read of a reply that is not a stream.
const maxErrorBytes = 64 << 10

// connection sends requests to one endpoint through its provider's SDK.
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
//
// The SDKs' NewClient functions read the process's environment and credential files, so the clients
// are made from options alone.
func (c connection) send(ctx context.Context, method, path string, body [][]byte) (*http.Response, error) {
	var refusal *fault
	exchange := func(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		setBody(request, body)
		response, err := next(request)
		if err != nil || response.StatusCode < http.StatusMultipleChoices {
			return response, err
		}
		// Compatible servers word their errors in more ways than the SDKs can read.
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		refusal = describedFault(response.StatusCode, response.Header, string(text))
		return nil, refusal
	}
	var response *http.Response
	var err error
	if c.api == apiAnthropic {
		sdk := anthropic.Client{Options: []anthropicoption.RequestOption{
			anthropicoption.WithBaseURL(c.address.String()), anthropicoption.WithHTTPClient(c.client),
			anthropicoption.WithMaxRetries(0), anthropicoption.WithMiddleware(exchange),
		}}
		if c.key != "" {
			sdk.Options = append(sdk.Options, anthropicoption.WithAPIKey(c.key))
		}
		if c.address.Hostname() != anthropicHost {
			sdk.Options = append(sdk.Options, c.gatewayOptions()...)
		}
		err = sdk.Execute(ctx, method, path, nil, &response)
	} else {
		sdk := openai.Client{Options: []openaioption.RequestOption{
			openaioption.WithBaseURL(c.address.String()), openaioption.WithHTTPClient(c.client),
			openaioption.WithMaxRetries(0), openaioption.WithMiddleware(exchange), openaioption.WithAPIKey(c.key),
		}}
		err = sdk.Execute(ctx, method, path, nil, &response)
	}
	switch {
	case refusal != nil:
		return nil, refusal
	case err != nil:
		return nil, networkFault(err)
	}
	return response, nil
}

// gatewayOptions suit the servers that copy Anthropic's API, many of which know only its first
// version and the header that it had for the key. Our requests are valid in either version.
func (c connection) gatewayOptions() []anthropicoption.RequestOption {
	options := []anthropicoption.RequestOption{anthropicoption.WithHeader("Anthropic-Version", "2023-06-01")}
	if c.key != "" {
		options = append(options, anthropicoption.WithHeader("X-Api-Key", c.key))
	}
	return options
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
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = bytes.NewReader(piece)
		}
		return io.NopCloser(io.MultiReader(readers...)), nil
	}
	request.Body, _ = request.GetBody()
}
