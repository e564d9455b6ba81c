package workspace

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/diff"
	linediff "github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"goalpost/internal/storage/workspace/objects"
)

const (
	// diffTimeout bounds the search for one file's shortest diff; a longer one is still right.
	diffTimeout = time.Second
	// binaryProbe is how far into a file git looks for a zero byte.
	binaryProbe = 8000
)

// Patch returns the unified diff between two trees, for the given files or, if paths is nil, all.
// Each change has context lines around it. If maxBytes is positive, a longer diff is cut to it, and its last line says so.
func (t *Trees) Patch(from, to string, paths []string, context, maxBytes int) (string, error) {
	ids, release, err := t.open(from, to)
	if err != nil {
		return "", err
	}
	defer release()
	changes, err := t.changes(ids[0], ids[1])
	if err != nil {
		return "", err
	}
	if paths != nil {
		wanted := setOf(paths)
		changes = slices.DeleteFunc(changes, func(c change) bool { return !wanted[c.path] })
	}
	var out strings.Builder
	for i, c := range changes {
		if err := t.writePatch(&out, c, context); err != nil {
			return "", err
		}
		if maxBytes > 0 && out.Len() > maxBytes {
			note := fmt.Sprintf("[diff cut in file %d of %d]\n", i+1, len(changes))
			text := out.String()[:max(maxBytes-len(note), 0)]
			return text[:strings.LastIndexByte(text, '\n')+1] + note[:min(len(note), maxBytes)], nil
		}
	}
	return out.String(), nil
}

func (t *Trees) writePatch(out *strings.Builder, c change, context int) error {
	if strings.ContainsFunc(c.path, func(r rune) bool { return r < ' ' }) {
		c.path = strconv.Quote(c.path) // a name must not pass for lines of the diff
	}
	if c.from.Mode == objects.Gitlink || c.to.Mode == objects.Gitlink {
		fmt.Fprintf(out, "diff --git a/%s b/%[1]s\nThe file differs, and is too large or unreadable to show\n", c.path)
		return nil
	}
	patch := filePatch{change: c}
	var texts [2]string
	for i, e := range []objects.Entry{c.from, c.to} {
		if e.Mode == 0 {
			continue
		}
		data, err := t.store.Read(e.ID)
		if err != nil {
			return err
		}
		patch.binary = patch.binary || bytes.IndexByte(data[:min(len(data), binaryProbe)], 0) >= 0
		texts[i] = string(data)
	}
	if !patch.binary {
		for _, d := range linediff.DoWithTimeout(texts[0], texts[1], diffTimeout) {
			patch.chunks = append(patch.chunks, chunk{d})
		}
	}
	return diff.NewUnifiedEncoder(out, context).Encode(patch)
}

// filePatch, patchFile and chunk present one change to go-git's encoder.
type filePatch struct {
	change
	binary bool
	chunks []diff.Chunk
}

func (p filePatch) FilePatches() []diff.FilePatch { return []diff.FilePatch{p} }
func (p filePatch) Message() string               { return "" }
func (p filePatch) IsBinary() bool                { return p.binary }
func (p filePatch) Chunks() []diff.Chunk          { return p.chunks }

func (p filePatch) Files() (from, to diff.File) {
	if p.from.Mode != 0 {
		from = patchFile{p.path, p.from}
	}
	if p.to.Mode != 0 {
		to = patchFile{p.path, p.to}
	}
	return from, to
}

type patchFile struct {
	path  string
	entry objects.Entry
}

func (f patchFile) Hash() objects.ID        { return f.entry.ID }
func (f patchFile) Mode() filemode.FileMode { return filemode.FileMode(f.entry.Mode) }
func (f patchFile) Path() string            { return f.path }

type chunk struct{ edit diffmatchpatch.Diff }

func (c chunk) Content() string { return c.edit.Text }

func (c chunk) Type() diff.Operation {
	switch c.edit.Type {
	case diffmatchpatch.DiffInsert:
		return diff.Add
	case diffmatchpatch.DiffDelete:
		return diff.Delete
	}
	return diff.Equal
}
