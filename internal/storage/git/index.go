package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
)

// An Entry is one file of an index.
type Entry struct {
	Path string
	Blob
	// Tag is M if the file has a conflict, h if it is assumed unchanged, S or s if it is marked skip-worktree, and otherwise H.
	Tag byte
}

// SkipsWorktree reports whether git does not look for the file in the working tree, as outside a sparse checkout.
func (e Entry) SkipsWorktree() bool { return e.Tag == 'S' || e.Tag == 's' }

// Entries lists the index.
func (g Git) Entries(ctx context.Context) ([]Entry, error) {
	records, err := g.List(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(records))
	for i, record := range records {
		about, path, _ := strings.Cut(record, "\t") // "H 100644 ID 0"
		entries[i] = Entry{path, Blob{about[2:8], about[9 : len(about)-2]}, about[0]}
	}
	return entries, nil
}

// Stage puts files in the index, and takes out those whose blob is zero. An entry that is put in has no marks or times.
func (g Git) Stage(ctx context.Context, files Blobs) error {
	var gone, present []string
	for path, file := range files {
		if file == (Blob{}) {
			gone = append(gone, path)
		} else {
			present = append(present, fmt.Sprintf("%s %s\t%s", file.Mode, file.ID, path))
		}
	}
	if err := g.Feed(ctx, gone, "update-index", "-z", "--force-remove", "--stdin"); err != nil {
		return err
	}
	return g.Feed(ctx, present, "update-index", "-z", "--index-info")
}

// OnCopyOfIndex returns git for a copy of the index from, which spares it reading every file. The copy
// keeps its date, which is returned: by that git knows which files may have changed unseen.
func (g Git) OnCopyOfIndex(from, to string) (_ Git, date time.Time, err error) {
	g = g.With("GIT_INDEX_FILE=" + to)
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return g, date, nil
	} else if err != nil {
		return g, date, err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return g, date, err
	} else if !bytes.HasPrefix(data, []byte("DIRC")) { // it may be a link to what the sandbox hides
		return g, date, fmt.Errorf("%s is not a git index", from)
	}
	date = info.ModTime()
	return g, date, errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, date, date))
}
