// Package plaintext turns outside bytes into text that is safe to store, show and send.
package plaintext

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file as people save it (UTF-8, Windows-1252, or UTF-16 with a byte order mark; any
// line ends) as UTF-8 with \n line ends. Invalid bytes become U+FFFD.
func Decode(data []byte) string {
	if utf8.Valid(data) && bytes.IndexByte(data, '\r') < 0 && !bytes.HasPrefix(data, []byte("\uFEFF")) {
		return string(data)
	}
	if IsWindows1252(data) {
		return lineEnds.Replace(FromWindows1252(data))
	}
	// These decoders replace what they cannot read, so they never fail.
	decoded, _, _ := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	return lineEnds.Replace(string(decoded))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Clean removes terminal escapes and every control character but \n and \t, so that text from a
// model or a command stays text on a terminal.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, lineEnds.Replace(ansi.Strip(strings.ToValidUTF8(text, "\uFFFD"))))
}

// Reveal is for text that the user is to approve. Clean would drop all that lies within an escape,
// which may be a command. Here only the control characters give way, each to U+FFFD.
func Reveal(text string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

func isControl(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Line returns text on one line of at most limit characters.
func Line(text string, limit int) string {
	line := strings.Join(strings.Fields(Clean(text)), " ")
	if utf8.RuneCountInString(line) <= limit {
		return line
	}
	return string([]rune(line)[:max(limit-1, 0)]) + "…"
}

// Clip keeps about limit bytes of text: its first third and its end, with a mark between them.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit/3], text[len(text)-(limit-limit/3):]
	return strings.ToValidUTF8(head, "") + "\n[…]\n" + strings.ToValidUTF8(tail, "")
}

// Tagged sets text apart as data in a prompt. The text cannot close the tag. The name is optional.
func Tagged(tag, name, text string) string {
	opening := "<" + tag + ">"
	if name != "" {
		opening = fmt.Sprintf("<%s name=%q>", tag, name)
	}
	return opening + "\n" + strings.ReplaceAll(strings.TrimRight(text, "\n"), "</"+tag, `<\/`+tag) + "\n</" + tag + ">"
}

// Paragraphs joins the parts that are not empty, with a blank line between them.
func Paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
