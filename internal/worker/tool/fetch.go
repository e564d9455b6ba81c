package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"goalpost/internal/guard/permit"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker/tool/webpage"
)

const (
	maxPageBytes = 5 << 20
	// fetchTimeout includes the time that the user takes to allow a host.
	fetchTimeout = 2 * time.Minute
)

// fetch takes a prompt as other agents' tools do. The whole page answers any.
func (in invocation) fetch(a struct{ URL, Prompt string }) (step, error) {
	planned := step{title: a.URL, requests: []permit.Request{{Path: a.URL}}}
	address, err := url.Parse(strings.TrimSpace(a.URL))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return planned, errors.New("url must be a whole address that starts with https:// or http://")
	}
	planned.run = func(context.Context) (Result, error) {
		// It changes nothing, so a halt drops it like a wait.
		ctx, cancel := context.WithTimeout(in.Halt, fetchTimeout)
		defer cancel()
		gate := in.Shell.OpenGate()
		context.AfterFunc(ctx, gate.Close)
		return in.get(ctx, &http.Client{Transport: gate}, address)
	}
	return planned, nil
}

func (b *Box) get(ctx context.Context, client *http.Client, address *url.URL) (Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return Result{}, err
	}
	request.Header.Set("User-Agent", "goalpost")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	response, err := client.Do(request)
	if err != nil {
		return Result{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	if err != nil {
		return Result{}, err
	}
	kind := response.Header.Get("Content-Type")
	if isBinary(data) || strings.HasPrefix(kind, "application/pdf") {
		return Result{}, fmt.Errorf("this is not text but %s; download it with bash", kind)
	}
	text := plaintext.Decode(data)
	if strings.Contains(kind, "html") {
		text = webpage.Text(text, response.Request.URL)
	}
	if len(data) > maxPageBytes {
		text += fmt.Sprintf("\n[Only the first %d MB were read. For all of it, download it with bash.]", maxPageBytes>>20)
	}
	text = b.Shell.Redact(plaintext.Clean(text)) // before it is cut, so that no part of a secret is left
	if response.StatusCode >= http.StatusBadRequest {
		return Result{Text: "The server answered " + response.Status + "\n" + plaintext.Clip(text, 1000), Failed: true}, nil
	}
	return Result{Text: text}, nil
}
