package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

const liveInterval = 120 * time.Millisecond

// liveLine is a terminal's last line, redrawn in place. A nil one does nothing.
type liveLine struct {
	out     io.Writer
	fd      int
	palette paint.Palette
	began   time.Time
	frame   int
	tool    string
	drawn   bool
}

// running names the tool call under way, until that call ends.
func (l *liveLine) running(step *protocol.ToolStep) {
	if l == nil {
		return
	}
	if l.tool = ""; step.State == protocol.ToolRunning {
		l.tool = plaintext.Line(step.Name+" "+step.Title, 200)
	}
}

func (l *liveLine) draw(m *client.Mirror) {
	parts := []string{"working"}
	if g := m.Goal; g != nil && g.Status == protocol.StatusActive {
		parts = []string{describe.Line(g), activity(g)}
	} else if m.Wait() != nil {
		parts = []string{describe.Wait(m.Wait())}
	}
	parts = append(parts, time.Since(l.began).Truncate(time.Second).String())
	if l.tool != "" {
		parts = append(parts, l.tool)
	}
	l.frame++
	line := l.palette.Accent(paint.Spinner(l.frame)) + " " + l.palette.Dim(strings.Join(parts, " · "))
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(l.fd); err == nil && width > 0 {
		line = ansi.Truncate(line, width-1, "…")
	}
	fmt.Fprint(l.out, "\r"+line+ansi.EraseLineRight)
	l.drawn = true
}

func (l *liveLine) erase() {
	if l != nil && l.drawn {
		fmt.Fprint(l.out, "\r"+ansi.EraseLineRight)
		l.drawn = false
	}
}
