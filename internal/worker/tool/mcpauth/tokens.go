// Package mcpauth signs in to MCP servers with OAuth, and keeps the tokens in GOALPOST_HOME.
package mcpauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"goalpost/internal/storage/store"
)

// ErrSignIn is wrapped by the error of a request that only a new sign-in would allow.
var ErrSignIn = errors.New("it wants you to sign in")

// patience bounds a request to an authorization server.
const patience = 20 * time.Second

// Tokens are those of one server. They are its auth.OAuthHandler, which never asks the user anything.
type Tokens struct{ name, path string }

// For returns the tokens of a server. They are kept by its address, so that no other of that name gets them.
func For(home, name, url string) Tokens {
	return Tokens{name, filepath.Join(home, "mcp", fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(url))))}
}

// grant is the stored file: a token, and what renewing it takes.
type grant struct {
	store.Versioned
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Token        oauth2.Token     `json:"token"`
}

// Newest is the version of the file.
func (grant) Newest() int { return 1 }

func (t Tokens) load() (g grant, err error) {
	if err = store.ReadJSON(t.path, &g); errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return g, err
}

// locked keeps two processes from spending one refresh token.
func (t Tokens) locked(change func() error) error {
	if err := os.MkdirAll(filepath.Dir(t.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(t.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

// Forget deletes the tokens, and reports whether there were any.
func (t Tokens) Forget() (bool, error) {
	err := t.locked(func() error { return os.Remove(t.path) })
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// TokenSource implements auth.OAuthHandler. Before any sign-in, requests go without a token.
func (t Tokens) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	g, err := t.load()
	if err == nil && g.Token.AccessToken != "" && !g.Token.Valid() {
		g, err = t.renew(ctx, g.Token.AccessToken)
	}
	if err != nil || g.Token.AccessToken == "" {
		return nil, err
	}
	return oauth2.StaticTokenSource(&g.Token), nil
}

// Authorize implements auth.OAuthHandler, by renewing a token that was refused before its time.
func (t Tokens) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	defer response.Body.Close()
	if response.StatusCode == http.StatusForbidden {
		return fmt.Errorf("it does not allow this (%s)", strings.TrimSpace("HTTP 403 "+response.Header.Get("WWW-Authenticate")))
	}
	_, err := t.renew(ctx, strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	return err
}

// renew replaces a spent access token, unless another process has done so.
func (t Tokens) renew(ctx context.Context, spent string) (g grant, err error) {
	signIn := fmt.Errorf("%w: run `goalpost mcp login %s`", ErrSignIn, t.name)
	err = t.locked(func() (err error) {
		if g, err = t.load(); err != nil || g.Token.AccessToken != spent && g.Token.Valid() {
			return err
		}
		if g.Token.RefreshToken == "" {
			return signIn
		}
		// The answer may hold the only copy of the next refresh token, so it is waited for.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		client := oauth2.Config{
			ClientID: g.ClientID, ClientSecret: g.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.AuthStyle},
		}
		token, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
		if refusal, is := errors.AsType[*oauth2.RetrieveError](err); is && strings.HasPrefix(refusal.ErrorCode, "invalid_") {
			return signIn
		}
		if err != nil {
			return fmt.Errorf("its token cannot be renewed: %w", err)
		}
		g.Token = *token
		return store.WriteJSON(t.path, g)
	})
	return g, err
}
