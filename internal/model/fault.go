package model

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
)

type faultKind int

const (
	// faultFinal is not cured by waiting: a bad key, a spent quota, a malformed request.
	faultFinal faultKind = iota
	faultOverflow
	// faultNative and faultImage are refusals of something that the history can do without.
	faultNative
	faultImage
	// faultUnparsed is a call that came as text.
	faultUnparsed
	faultRateLimit
	faultOverload
	faultServer
	faultCut
	faultUnreachable
)

// fault is why one attempt failed.
type fault struct {
	kind faultKind
	// status is the HTTP status, or 0 for a fault inside a stream or below HTTP.
	status int
	detail string
	// reset is when the provider says to try again, if it does.
	reset time.Time
	// window is the size of the context window, if an overflow names it.
	window int64
	// strange means that the answer was not that of a model server.
	strange bool
	// quirks are what a refusal shows of the server.
	quirks quirks
}

func (f *fault) Error() string {
	if f.status == 0 {
		return f.detail
	}
	return fmt.Sprintf("HTTP %d: %s", f.status, f.detail)
}

func declined(reason string) *fault {
	return &fault{detail: "the provider declined to answer: " + reason}
}

func networkFault(err error) *fault {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // without the address, which may hold a password
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	if untrusted || plain || errors.Is(err, http.ErrSchemeMismatch) {
		return &fault{detail: err.Error()}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return &fault{kind: faultUnreachable, detail: "cannot reach the server: " + err.Error()}
	}
	return &fault{kind: faultCut, detail: "the connection broke: " + err.Error()}
}

// What servers say, in lower case.
var (
	saysQuota = lazy.Match(`insufficient[_ ](quota|balance|credits|funds)|(spend|usage)_limit|` +
		`billing_(error|hard_limit|not_active)|credit[_ ]balance`)
	saysOverflow = lazy.Match(`context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|` +
		`maximum (prompt|model) length|token count.*exceeds|input tokens exceed|reduce the length|token limit|max_new_tokens. must be`)
	saysTooLarge = lazy.Match(`request too large for`)
	saysNative   = lazy.Match(`thinking.*(block|signature)|signature.*thinking|encrypted.content|type .reasoning.|` +
		`reasoning\w*.*(unsupported|not permitted)`)
	saysImage    = lazy.Match(`image|multimodal|\bvision`)
	hasVersion   = lazy.Match(`/v\d`)
	statedWindow = lazy.Regexp(`(?:(?:length|window|size|allowed|limit)(?: is| of)?(?: only)? \(?|\d (?:tokens )?> )(\d{3,9})\b`)
	statedDelay  = lazy.Regexp(`(?:try again|retry) in ((?:[\d.]+(?:ms|h|m|s))+)`)
)

// describedFault reads an error as servers send it: the body of a response, or with status 0, an
// event in a stream.
func describedFault(status int, header http.Header, body string) *fault {
	message, labels, code := readError(body)
	f := &fault{status: status, detail: cmp.Or(message, strings.TrimSpace(labels), http.StatusText(status), "no reason given")}
	if location := header.Get("Location"); location != "" {
		f.detail = "the server redirects to " + location
	}
	said := strings.ToLower(labels + " " + message)
	f.kind = classify(cmp.Or(status, code, statusOfLabel(said)), said)
	f.quirks = quirksIn(said + " " + gjson.Get(body, "error.param").Str)
	switch _, objection, ofTemplate := strings.Cut(message, "Jinja Exception: "); {
	case ofTemplate: // llama.cpp gives this as a server error, after an excerpt of the template
		f.kind, f.detail = faultFinal, "the model's chat template refuses the conversation: "+objection
		f.quirks = quirksIn(strings.ToLower(objection))
	case f.kind == faultOverflow && !saysTooLarge(said):
		if match := statedWindow().FindStringSubmatch(said); match != nil {
			f.window, _ = strconv.ParseInt(match[1], 10, 64)
		}
	case f.kind >= faultRateLimit && header.Get("X-Should-Retry") == "false":
		f.kind = faultFinal
	case f.kind >= faultRateLimit:
		f.reset = statedReset(header, said, f.kind == faultRateLimit, time.Now())
	}
	return f
}

// readError returns an error's message, its type and codes as words, and any HTTP status in it.
func readError(body string) (message, labels string, status int) {
	if !gjson.Valid(body) {
		return strings.TrimSpace(body), "", 0
	}
	found := gjson.Parse(body)
	for _, inner := range []string{"0", "error"} { // Gemini puts its error in an array
		if value := found.Get(inner); value.IsObject() || value.Str != "" {
			found = value
		}
	}
	message = cmp.Or(found.Str, found.Get("message").String(), found.Get("detail").String())
	if cause := found.Get("metadata.raw").String(); cause != "" { // OpenRouter's upstream
		message += ": " + cause
	}
	for _, label := range []string{"type", "code", "details.error_code"} {
		labels += found.Get(label).Str + " "
	}
	if message == "" && blank(labels) {
		message = found.Raw
	}
	if code := found.Get("code").Int(); code >= 400 && code < 600 {
		status = int(code)
	}
	return message, labels, status
}

// statusOfLabel gives an error inside a stream the status that it would have had outside.
func statusOfLabel(said string) int {
	switch {
	case strings.Contains(said, "rate_limit"), strings.Contains(said, "slow_down"):
		return http.StatusTooManyRequests
	case strings.Contains(said, "overloaded"), strings.Contains(said, "unavailable"):
		return http.StatusServiceUnavailable
	case strings.Contains(said, "server_error"), strings.Contains(said, "api_error"), strings.Contains(said, "timeout"):
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func classify(status int, said string) faultKind {
	switch {
	case saysQuota(said), status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden:
		return faultFinal
	case status == http.StatusRequestEntityTooLarge, saysTooLarge(said): // more than a minute's tokens
		return faultOverflow
	case saysNative(said): // gateways pass this on under any status
		return faultNative
	case status == http.StatusTooManyRequests:
		return faultRateLimit
	case status > http.StatusNotImplemented:
		return faultOverload
	case saysOverflow(said):
		return faultOverflow
	case saysImage(said) && (status < http.StatusInternalServerError || strings.Contains(said, "support")):
		return faultImage
	case status == http.StatusInternalServerError, status == http.StatusRequestTimeout, status == http.StatusConflict:
		return faultServer
	}
	return faultFinal
}

// statedReset returns the time that a provider names for the next attempt, or zero.
func statedReset(header http.Header, said string, rateLimited bool, now time.Time) time.Time {
	for _, stated := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"} {
		if delay, err := time.ParseDuration(stated); err == nil {
			return now.Add(delay)
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return date
	}
	if match := statedDelay().FindStringSubmatch(said); match != nil {
		if delay, err := time.ParseDuration(match[1]); err == nil {
			return now.Add(delay)
		}
	}
	// Each limit has a header for what remains and one for its reset. Those that are spent count.
	var latest time.Time
	for name := range header {
		if !rateLimited || !strings.Contains(name, "Ratelimit") || !strings.Contains(name, "Remaining") || header.Get(name) != "0" {
			continue
		}
		if reset := parseReset(header.Get(strings.Replace(name, "Remaining", "Reset", 1)), now); reset.After(latest) {
			latest = reset
		}
	}
	return latest
}

// parseReset reads a time (Anthropic), a duration (OpenAI) or Unix milliseconds (OpenRouter).
func parseReset(text string, now time.Time) time.Time {
	if delay, err := time.ParseDuration(text); err == nil {
		return now.Add(delay)
	}
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil && millis > now.UnixMilli() {
		return time.UnixMilli(millis)
	}
	reset, _ := time.Parse(time.RFC3339, text)
	return reset
}

// explain returns a fault as one safe line, without secrets and with a hint where one helps.
func (e endpoint) explain(f *fault) string {
	text := f.Error()
	const shortestKey = 8 // local servers take placeholders such as "x", which are part of many words
	for _, secret := range append([]string{e.key}, e.headerSecrets...) {
		if len(secret) >= shortestKey {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	text = plaintext.Line(text, 600)
	if hint := e.hint(f); hint != "" {
		text += " (" + hint + ")"
	}
	return text
}

func (e endpoint) hint(f *fault) string {
	switch {
	case strings.Contains(f.detail, workspaceHeader) && e.headers.Get(workspaceHeader) == "":
		return fmt.Sprintf(`use a key that belongs to one workspace, or add headers = { %s = "wrkspc_…" } under [providers.%s] in `+
			`config.toml; the id is in the Claude Console, under Settings, Workspaces`, workspaceHeader, e.provider)
	case f.status == http.StatusUnauthorized && e.keyVariable != "":
		return "check " + e.keyVariable
	case e.api == apiChat && strings.Contains(f.detail, "/responses"): // recent GPT models, behind a proxy
		return `set api = "responses" in the provider's table in config.toml, such as [providers.openai]`
	case (f.status == http.StatusNotFound || f.strange) && e.api != apiAnthropic && !hasVersion(e.address.Path):
		return fmt.Sprintf("the address may lack /v1: try %s://%s%s/v1", e.address.Scheme, e.address.Host, e.address.Path)
	case f.status == http.StatusNotFound && f.kind == faultFinal:
		return fmt.Sprintf("check the model's name and the address, %s%s", e.address.Host, e.address.Path)
	}
	return ""
}
