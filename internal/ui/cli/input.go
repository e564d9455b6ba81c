package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// typedLine is a line from the terminal. Closed says that input has ended.
type typedLine struct {
	text   string
	closed bool
}

// lineReader reads a line only when asked to, so that the terminal is free for an editor between
// questions, and a job in the shell's background is not suspended for reading.
type lineReader struct {
	in      *bufio.Reader
	lines   chan typedLine
	reading bool
}

func newLineReader(in io.Reader) *lineReader {
	return &lineReader{in: bufio.NewReader(in), lines: make(chan typedLine, 1)}
}

// request makes the next line arrive on r.lines. Whoever receives it must clear r.reading.
func (r *lineReader) request() {
	if r.reading {
		return
	}
	r.reading = true
	go func() {
		text, err := r.in.ReadString('\n')
		r.lines <- typedLine{text: strings.TrimSpace(text), closed: err != nil}
	}()
}

// ask prints a question and returns the answer in lower case, or "" if there is none to be had.
func (r *lineReader) ask(ctx context.Context, out io.Writer, question string) string {
	fmt.Fprint(out, question+" ")
	r.request()
	select {
	case line := <-r.lines:
		r.reading = false
		return strings.ToLower(line.text)
	case <-ctx.Done():
		return ""
	}
}
