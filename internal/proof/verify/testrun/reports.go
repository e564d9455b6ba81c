package testrun

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// namedReports returns the files that Options.Reports names, with the times at which they were written.
func (run *Recording) namedReports() map[string]time.Time {
	written := map[string]time.Time{}
	for _, glob := range run.opts.Reports {
		names, _ := doublestar.Glob(os.DirFS(run.opts.Output), path.Clean(filepath.ToSlash(glob)), doublestar.WithNoFollow())
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(run.opts.Output, name)); err == nil && info.Mode().IsRegular() {
				written[name] = info.ModTime()
			}
		}
	}
	return written
}

// readNamedReports reads those that this run wrote, each in the format that its start shows.
func readNamedReports(r *Report, run *Recording) (found bool) {
	for name, written := range run.namedReports() {
		if written.Before(run.started) || written.Equal(run.oldReports[name]) {
			continue
		}
		if file, err := os.Open(filepath.Join(run.opts.Output, name)); err == nil {
			report := bufio.NewReader(file)
			start, _ := report.Peek(1000)
			readerFor(start)(r, report)
			file.Close()
			found = true
		}
	}
	return found
}

func readerFor(start []byte) func(*Report, io.Reader) {
	switch {
	case !bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")):
		return readTAP
	case bytes.Contains(start, []byte("<TestRun")):
		return readTRX
	}
	return readJUnit
}
