package plaintext

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// windowsPunctuation is what Windows-1252 has from 0x80 to 0x9F, where it differs from Latin-1. Its
// five unused bytes stand for the controls of the same number, so that any bytes can be encoded again.
var windowsPunctuation = [32]rune{
	'€', 0x81, '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', 0x8D, 'Ž', 0x8F,
	0x90, '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', 0x9D, 'ž', 'Ÿ',
}

// IsWindows1252 reports whether text is better taken for that than for UTF-8 with some stray bytes.
func IsWindows1252(data []byte) bool {
	marked := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	if utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 || slices.ContainsFunc([]string{"\uFEFF", "\xFF\xFE", "\xFE\xFF"}, marked) {
		return false
	}
	var sequences, strays int
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if data = data[size:]; size > 1 {
			sequences++
		} else if r == utf8.RuneError {
			strays++
		}
	}
	return strays > 3*sequences
}

// FromWindows1252 decodes any bytes.
func FromWindows1252(data []byte) string {
	var text strings.Builder
	for _, b := range data {
		if 0x80 <= b && b < 0xA0 {
			text.WriteRune(windowsPunctuation[b-0x80])
		} else {
			text.WriteRune(rune(b))
		}
	}
	return text.String()
}

// ToWindows1252 returns a character's byte, if it has one.
func ToWindows1252(r rune) (b byte, ok bool) {
	if i := slices.Index(windowsPunctuation[:], r); i >= 0 {
		return byte(0x80 + i), true
	}
	return byte(r), r < 0x80 || 0xA0 <= r && r <= 0xFF
}
