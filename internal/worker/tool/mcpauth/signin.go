package mcpauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"goalpost/internal/config"
	"goalpost/internal/storage/store"
)

// userPatience is how long the user has for the browser.
const userPatience = 10 * time.Minute

// SignIn gets and stores tokens for a server whose variables are filled in. show is given the address for the user to open.
func (t Tokens) SignIn(ctx context.Context, server config.MCPServer, show func(address string)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", server.CallbackPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: "http://" + listener.Addr().String() + "/callback", RequestRefreshToken: true, Client: &http.Client{Timeout: patience},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return awaitBrowser(ctx, listener, args.URL, show)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g := grant{
				Versioned: store.Versioned{Version: grant{}.Newest()}, ClientID: client.ClientID, ClientSecret: client.ClientSecret,
				TokenURL: client.Endpoint.TokenURL, AuthStyle: client.Endpoint.AuthStyle, Token: *token,
			}
			return oauth2.StaticTokenSource(token), t.locked(func() error { return store.WriteJSON(t.path, g) })
		},
	}
	if server.CallbackPort != 0 { // as other clients have people register it
		settings.RedirectURL = fmt.Sprintf("http://localhost:%d/callback", server.CallbackPort)
	}
	switch {
	case server.ClientID == "":
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Goalpost", RedirectURIs: []string{settings.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	case server.ClientSecret == "":
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: server.ClientID}
	default:
		settings.PreregisteredClient = &oauthex.ClientCredentials{
			ClientID: server.ClientID, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: server.ClientSecret},
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}

	// The server's refusal of a request says where to sign in.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	refusal, err := settings.Client.Do(request) //nolint:bodyclose // Authorize closes it.
	if err != nil {
		return err
	}
	refusal.StatusCode = http.StatusUnauthorized // The user asked to sign in, whatever the server lets strangers do.
	return handler.Authorize(ctx, request, refusal)
}

// awaitBrowser returns what the authorization server sends the browser back with.
func awaitBrowser(ctx context.Context, listener net.Listener, address string, show func(string)) (*auth.AuthorizationResult, error) {
	asked, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	answers := make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != asked.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		const text = "You can close this page and go back to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		fmt.Fprint(w, text)
		_ = http.NewResponseController(w).Flush() // The page is only a courtesy.
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = callback.Serve(listener) }() // It returns only once it is closed.
	defer callback.Close()
	show(address)

	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-time.After(userPatience):
		return nil, errors.New("nobody signed in within ten minutes")
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
