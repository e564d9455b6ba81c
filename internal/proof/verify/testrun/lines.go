package testrun

import (
	"bytes"
	"io"
	"strings"

	"goalpost/internal/text/plaintext"
)

// maxLine is how much of a line is read. The rest is dropped.
const maxLine = 16 << 10

// lineWriter calls each for every line written to it.
type lineWriter struct {
	each    func(line string)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		text, whole := bytes.CutSuffix(piece, []byte("\n"))
		w.partial = append(w.partial, text[:min(len(text), maxLine-len(w.partial))]...)
		if whole {
			w.emit()
		}
	}
	return len(data), nil
}

func (w *lineWriter) emit() {
	w.each(strings.TrimSuffix(string(w.partial), "\r"))
	w.partial = w.partial[:0]
}

// flush passes on a last line that has no line end.
func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.emit()
	}
}

// eachLine reads as much of the log as can be read. A log that is cut short shows as an unfinished run.
func eachLine(log io.Reader, each func(line string)) {
	w := lineWriter{each: each}
	_, _ = io.Copy(&w, log)
	w.flush()
}

// visible returns a line without colours and control characters. Most lines have none.
func visible(line string) string {
	if strings.ContainsFunc(line, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' }) {
		return plaintext.Clean(line)
	}
	return line
}
