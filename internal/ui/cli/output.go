package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/term"

	"goalpost/internal/config/platform"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/paint"
)

// stream is standard output or standard error. It keeps its first failure for the program's end, so
// that a goal goes on when only its log cannot be written.
type stream struct {
	to io.Writer
	// unread is closed when the stream's reader has gone, as head(1) does.
	unread chan struct{}

	once    sync.Once
	failure error
}

func newStream(to io.Writer) *stream { return &stream{to: to, unread: make(chan struct{})} }

func (s *stream) Write(data []byte) (int, error) {
	n, err := s.to.Write(data)
	if platform.Current.Is(err, syscall.EPIPE) {
		s.once.Do(func() { close(s.unread) })
	} else if err != nil {
		s.once.Do(func() { s.failure = err })
	}
	return n, err
}

// terminalOf returns the descriptor of a file, and whether that is a terminal.
func terminalOf(file any) (int, bool) {
	f, ok := file.(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}

func isTerminal(file any) bool {
	_, terminal := terminalOf(file)
	return terminal
}

// interactive reports whether somebody is there to see a question and answer it.
func (a *app) interactive() bool { return isTerminal(a.Stdin) && isTerminal(a.Stdout) && !a.json }

func (a *app) say(text string) {
	palette := paint.Palette(isTerminal(a.Stdout)) && paint.For(a.Getenv)
	fmt.Fprintln(a.out, palette.Marks(plaintext.Clean(text)))
}

// show prints a result: as the protocol's JSON with --json, and as text without.
func (a *app) show(value any, text string) error {
	if !a.json {
		a.say(text)
		return nil
	}
	data, err := wire.Marshal(value)
	if err == nil {
		fmt.Fprintf(a.out, "%s\n", data)
	}
	return err
}
