// Package secret finds passwords, keys and tokens in text, and blanks them.
//
// It knows a secret in two ways. Values are learnt from where secrets are kept: the environment
// (variable.go) and files (files.go). They are then found anywhere, also cut or encoded (known.go).
// Any other secret is found by its shape (shape.go). What is only a placeholder or an ordinary word
// is left alone (value.go), and a file that was shown with blanks can be edited (view.go).
package secret

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Mark stands in the place of a secret.
const Mark = "[redacted]"

// Sources are where a Redactor learns secrets. Any of them may be empty.
type Sources struct {
	Environ []string
	// Keys name the variables that hold a secret whatever they are called, as model keys do.
	Keys []string
	// Project is searched for secret files. UserHome has package managers' settings and credentials.
	Project, UserHome string
	// Files are further files of settings, which need not exist.
	Files []string
}

// Redactor blanks secrets. It follows the files among its sources as they appear and change, and
// never forgets a value. It is safe for concurrent use.
type Redactor struct {
	known   *known
	files   func() *files
	blanked atomic.Bool
}

// New returns a Redactor. It calls sources, and reads files, only when it is first used.
func New(sources func() Sources) *Redactor {
	r := &Redactor{known: &known{}}
	r.files = sync.OnceValue(func() *files {
		from := sources()
		for _, pair := range from.Environ {
			name, value, _ := strings.Cut(pair, "=")
			r.known.add(name, inVariable(name, value, from.Keys)...)
		}
		return newFiles(from, r.known)
	})
	return r
}

// Redact returns text with a Mark in place of each secret. Lines keep their numbers.
func (r *Redactor) Redact(text string) string { return r.View(text).Text }

// RedactTyped is for text with the user's own words in it. It blanks only the values that are known,
// since the work may be to put a new one in its place. It does not wait for the depths of a large
// project to be searched, so that no first request does.
func (r *Redactor) RedactTyped(text string) string {
	r.files().near.look()
	return r.view(text, r.known.find(text)).Text
}

// Learn makes known values of the secrets in a text that have a shape, except those that are also in shared.
func (r *Redactor) Learn(text, shared string) {
	for _, at := range shapesIn(text) {
		if value := text[at.start:at.end]; !strings.Contains(shared, value) {
			r.known.add("password", value)
		}
	}
}

// View returns text as it may be shown, with the way back.
func (r *Redactor) View(text string) View {
	if text != "" {
		r.files().look()
	}
	return r.view(text, append(r.known.find(text), shapesIn(text)...))
}

// Prepare searches the project now, so that the next text need not wait for that.
func (r *Redactor) Prepare() { r.files().look() }

// HasBlanked reports whether a Mark in some text may be this Redactor's.
func (r *Redactor) HasBlanked() bool { return r.blanked.Load() }

func (r *Redactor) view(text string, spans []span) View {
	if len(spans) > 0 {
		r.blanked.Store(true)
	}
	return newView(text, merged(spans))
}

// span is the place of a secret in a text.
type span struct{ start, end int }

// merged sorts spans, and joins those that overlap.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := spans[:0]
	for _, next := range spans {
		if last := len(joined) - 1; last >= 0 && next.start < joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}
