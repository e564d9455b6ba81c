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

// readNamedReports reads those that this run wrote.
func readNamedReports(r *Report, run *Recording) (found bool) {
	for name, written := range run.namedReports() {
		if !written.Before(run.started) && !written.Equal(run.oldReports[name]) {
			found = r.readFile(filepath.Join(run.opts.Output, name), readAnyFormat) || found
		}
	}
	return found
}

// readAnyFormat reads a report in the format that its start shows.
func readAnyFormat(r *Report, file io.Reader) {
	report := bufio.NewReader(file)
	switch start, _ := report.Peek(1000); {
	case !bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")):
		readTAP(r, report)
	case bytes.Contains(start, []byte("<TestRun")):
		readTRX(r, report)
	default:
		readJUnit(r, report)
	}
}

// readFile takes in a log or a report, and says whether it could be opened.
func (r *Report) readFile(name string, read func(*Report, io.Reader)) bool {
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		read(r, file)
	}
	return err == nil
}
