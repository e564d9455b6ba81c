package tool

import (
	"context"
	"fmt"
	"os"
	"strings"

	"goalpost/internal/model/picture"
	"goalpost/internal/worker/tool/revise"
)

const (
	pageLines = 2000
	// maxLineBytes cuts lines that no person wrote, such as minified code.
	maxLineBytes = 4000
)

type readArguments struct {
	Path          string
	Offset, Limit int
	EndLine       int
}

func (in invocation) read(a readArguments) (step, error) {
	if a.EndLine > 0 {
		a.Limit = max(a.EndLine-max(a.Offset, 1)+1, 1)
	}
	return in.fileStep(a.Path, false, func(_ context.Context, path string) (Result, error) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return in.readFolder(path, a)
		}
		data, _, err := load(path)
		if err != nil {
			return Result{}, err
		}
		if picture.Is(data) {
			image, err := picture.New(data)
			return Result{Text: "The image " + in.display(path) + " is attached.", Images: []picture.Image{image}}, err
		}
		text, _, err := decode(data)
		if err != nil {
			return Result{}, err
		}
		in.seen.note(path, data)
		// Redacted before lines are cut, so that no part of a secret is left.
		return page(strings.ToValidUTF8(in.Shell.Redact(revise.ToLF(text)), "\uFFFD"), a, in.MaxOutput)
	})
}

func (in invocation) readFolder(path string, a readArguments) (Result, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return Result{}, err
	}
	var listing strings.Builder
	for _, entry := range entries {
		listing.WriteString(entry.Name())
		if entry.IsDir() {
			listing.WriteByte('/')
		}
		listing.WriteByte('\n')
	}
	return page(listing.String(), a, in.MaxOutput)
}

// page returns the lines that were asked for, as many as fit, and says where to go on.
func page(text string, a readArguments, maxBytes int) (Result, error) {
	if text == "" {
		return Result{Text: "(empty)"}, nil
	}
	total := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	first, limit := max(a.Offset, 1), a.Limit
	if a.Offset < 0 {
		first = max(total+a.Offset+1, 1)
	}
	if first > total {
		return Result{}, fmt.Errorf("offset %d is past the end: there are %d lines", first, total)
	}
	if limit <= 0 {
		limit = pageLines
	}
	var out strings.Builder
	number, last := 0, first-1
	for line := range strings.Lines(text) {
		if number++; number < first {
			continue
		}
		if longest := min(maxLineBytes, maxBytes); len(line) > longest {
			line = fmt.Sprintf("%s[… line cut: it has %d bytes. For more use bash: sed -n %dp FILE | cut -b %d-]\n",
				strings.ToValidUTF8(line[:longest], ""), len(line), number, longest+1)
		}
		if number-first >= limit || number > first && out.Len()+len(line) > maxBytes {
			break
		}
		out.WriteString(line)
		last = number
	}
	if last < total {
		fmt.Fprintf(&out, "[Lines %d-%d of %d. Go on with offset %d.]", first, last, total, last+1)
	}
	return Result{Text: out.String()}, nil
}
