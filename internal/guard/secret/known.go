package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"sync"
)

const (
	// block is the length of the parts by which values are looked up. Any piece of 7 bytes holds one.
	block = 4
	// A piece of a value is blanked from longPiece bytes on, from generatedPiece if it is not made
	// of words, and from cutPiece if it is the value's end and an ellipsis stands for the rest.
	longPiece, generatedPiece, cutPiece = 20, 12, 5
	// maxKnownBytes bounds the memory that a huge secret file can take.
	maxKnownBytes = 1 << 20
)

// known is the secret values that have been learnt.
type known struct {
	mu     sync.RWMutex
	values map[value]bool
	bytes  int
	blocks map[string][]place
	// filter has a bit for the hash of each block, so that most text costs no look into the map.
	filter [1 << 10]uint64
}

type value struct {
	text string
	// name is set for a password that is also an ordinary word. It is blanked only beside its name.
	name string
}

// place is where a block lies in a value.
type place struct {
	*value
	offset int
}

func hash(text string) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 2654435761 >> 16
}

// add learns the secrets that a variable or setting holds.
func (k *known) add(name string, secrets ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range secrets {
		if !isDistinctive(secret) {
			k.index(value{secret, name})
			continue
		}
		for _, form := range formsOf(secret) {
			k.index(value{text: form})
		}
	}
}

func (k *known) index(v value) {
	if len(v.text) < block || k.values[v] || k.bytes > maxKnownBytes {
		return
	}
	if k.values == nil {
		k.values, k.blocks = map[value]bool{}, map[string][]place{}
	}
	v = value{strings.Clone(v.text), strings.Clone(v.name)} // not the whole file that they are part of
	k.values[v], k.bytes = true, k.bytes+len(v.text)
	for next := 0; next < len(v.text); next += block {
		at := min(next, len(v.text)-block)
		part := v.text[at : at+block]
		k.blocks[part] = append(k.blocks[part], place{&v, at})
		k.filter[hash(part)/64] |= 1 << (hash(part) % 64)
	}
}

// formsOf returns a secret as programs commonly print it: plain, escaped, unescaped and in base64.
func formsOf(secret string) []string {
	forms := []string{secret}
	if hasByte(secret, func(c byte) bool { return !isWordByte(c) }) {
		quoted, _ := json.Marshal(secret) // A string always has an encoding.
		forms = append(forms, url.QueryEscape(secret), html.EscapeString(secret), html.UnescapeString(secret),
			string(quoted[1:len(quoted)-1]), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret),
			strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`).Replace(secret))
		if plain, err := url.PathUnescape(secret); err == nil && isDistinctive(plain) {
			forms = append(forms, plain)
		}
	}
	// Within longer base64, such as a Basic header's, a secret begins at one of three offsets.
	for skip := 0; skip < 3 && len(secret)-skip >= 9; skip++ {
		part := secret[skip:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3])))
	}
	// The settings of npm and Docker hold a password, or USER:PASSWORD, in base64.
	if data, err := base64.StdEncoding.DecodeString(secret); err == nil {
		plain := string(data)
		if plain = plain[strings.IndexByte(plain, ':')+1:]; isDistinctive(plain) && !isPlaceholder(plain) &&
			!hasByte(string(data), func(c byte) bool { return c <= ' ' || c > '~' }) {
			forms = append(forms, plain)
		}
	}
	return forms
}

// find returns the places of the known values in text, and of their pieces.
func (k *known) find(text string) (spans []span) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for at := 0; at+block <= len(text) && k.bytes > 0; at++ {
		if sum := hash(text[at:]); k.filter[sum/64]&(1<<(sum%64)) == 0 {
			continue
		}
		reached := at
		for _, p := range k.blocks[text[at:at+block]] {
			origin, start, end := at-p.offset, at, at+block
			for start > max(origin, 0) && text[start-1] == p.text[start-1-origin] {
				start--
			}
			for end < min(origin+len(p.text), len(text)) && text[end] == p.text[end-origin] {
				end++
			}
			if p.revealedBy(text[:start], text[start:end], text[end:]) {
				spans, reached = append(spans, span{start, end}), max(reached, end-block)
			}
		}
		at = reached
	}
	return spans
}

// revealedBy reports whether a piece of the value, between two texts, is the secret and no chance likeness.
func (v *value) revealedBy(before, piece, after string) bool {
	beginsWord := before == "" || !isAlnum(before[len(before)-1]) || strings.HasSuffix(before, `\n`)
	endsWord := after == "" || !isAlnum(after[0])
	switch {
	case v.name != "":
		return piece == v.text && endsWord && isNamed(before, after, v.name)
	case piece == v.text:
		return len(piece) >= generatedPiece || beginsWord && endsWord || turns(piece) >= 2
	case len(piece) >= longPiece, len(piece) >= generatedPiece && turns(piece) >= 3:
		return true
	case len(piece) < cutPiece || len(piece) < 2*cutPiece && turns(piece) == 0 && !isQuoted(before, after):
		return false
	}
	// Test runners shorten a long value to 'its beginning...its end', and output is cut with […].
	after, before = strings.TrimLeft(after[:min(len(after), 8)], "\n["), strings.TrimRight(before[max(len(before)-8, 0):], "\n]")
	return strings.HasPrefix(v.text, piece) && (strings.HasPrefix(after, "...") || strings.HasPrefix(after, "…")) ||
		strings.HasSuffix(v.text, piece) && (strings.HasSuffix(before, "...") || strings.HasSuffix(before, "…"))
}

// isQuoted reports whether what lies between two texts begins or ends a string or a password in a URL.
func isQuoted(before, after string) bool {
	return before != "" && strings.IndexByte(`'":=`, before[len(before)-1]) >= 0 || after != "" && strings.IndexByte(`'"@`, after[0]) >= 0
}

// isNamed reports whether what lies between two texts is given as the value of name, or as a URL's password.
func isNamed(before, after, name string) bool {
	lead := strings.TrimRight(before, ` '"=:>]`)
	return strings.HasSuffix(lead, name) && strings.ContainsAny(before[len(lead):], "=:>") ||
		strings.HasSuffix(lead, " password") && name == "password" || strings.HasSuffix(before, ":") && strings.HasPrefix(after, "@")
}
