package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func (h Home) progressPath(id string) string { return filepath.Join(h.GoalDir(id), "progress.md") }

// progressHeading opens each entry of the progress log.
const progressHeading = "## "

// AppendProgress adds an entry to a goal's progress log. Only its first line may be a heading.
func (h Home) AppendProgress(id, entry string) error {
	return appendFile(h.progressPath(id), entry+"\n")
}

// BeginProgress makes an empty progress log, so that it can be followed from the start.
func (h Home) BeginProgress(id string) error { return appendFile(h.progressPath(id), "") }

// ProgressTail returns the last entries of a goal's progress log, within 16 KB.
func (h Home) ProgressTail(id string, entries int) (string, error) {
	const window = 16 << 10
	file, err := os.Open(h.progressPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, max(size-window, 0), window))
	whole := strings.Split("\n"+string(data), "\n"+progressHeading)[1:]
	var tail strings.Builder
	for _, entry := range whole[max(len(whole)-entries, 0):] {
		tail.WriteString(progressHeading + entry + "\n")
	}
	return strings.TrimSpace(tail.String()), err
}
