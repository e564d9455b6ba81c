//go:build unix

package faults

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"mark and CRLF": func(text string) string { return "\ufeff" + crlf(text) },
		"UTF-16 LE":     utf16(unicode.LittleEndian),
		"UTF-16 BE":     utf16(unicode.BigEndian),
		"blank lines":   func(text string) string { return "\n \n" + text + "\n\n\t\n" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const text = "Größe: 日本語, العربية, 😀\nSecond line"
			p := broken(t)
			p.Env = append(p.Env, "GOALPOST_MODEL=")
			writeFile(t, filepath.Join(p.Home, "config.toml"), save("# 設定\nmodel = \"openai/modèle\"\n[permissions]\nmode = \"full\"\n"))
			p.Write("AGENTS.md", save("Rules. "+text))
			p.Write("notes.txt", save("Notes. "+text))
			p.Write(".goalpost/commands/review.md", save("---\ndescription: Review\n---\nReview $ARGUMENTS. "+text))
			p.Run("run", "/review this", "--attach", "notes.txt").Expect(0)
			request := p.Model.WorkerRequests()[0]
			for _, want := range []string{"Rules. ", "Notes. ", "Review this. "} {
				if !request.Contains(want+text) || request.Model != "modèle" || request.Contains("\ufeff") || request.Contains("description:") {
					t.Fatalf("want %q from the model modèle, got from %s:\n%s", want+text, request.Model, request.Text())
				}
			}
		})
	}
}
