package acp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
)

const (
	// maxMessageBytes is the longest line that the SDK reads.
	maxMessageBytes = 10 << 20
	// maxJunkLines in a row are forgiven, since agents print banners and stray logs.
	maxJunkLines = 20
	exitGrace    = 2 * time.Second
)

// process is a running agent and the connection to it.
type process struct {
	*shell.Program
	messages *shell.Messages
	conn     *sdk.Connection

	mu        sync.Mutex
	heardAt   time.Time
	junk      string // the first line since the last message, if it was not one
	junkLines int
}

func startProcess(sh *shell.Shell, dir string, argv, environ []string, handle sdk.MethodHandler) (*process, error) {
	program, err := sh.Launch(dir, argv, environ)
	if err != nil {
		return nil, err
	}
	p := &process{Program: program, heardAt: time.Now()}
	p.messages = program.Messages(maxMessageBytes, p.sift)
	p.conn = sdk.NewConnection(handle, program.Input, p.messages)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	return p, nil
}

// sift returns a line that is a message, and notes any other.
func (p *process) sift(line []byte) []byte {
	var message struct{ JSONRPC string }
	valid := json.Unmarshal(line, &message) == nil && message.JSONRPC != ""
	p.mu.Lock()
	defer p.mu.Unlock()
	if valid {
		p.heardAt, p.junk, p.junkLines = time.Now(), "", 0
		return line
	}
	if p.junkLines++; p.junk == "" {
		p.junk = plaintext.Line(string(line[:min(len(line), 1000)]), 200)
	}
	return nil
}

// touch starts the agent's patience afresh.
func (p *process) touch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heardAt = time.Now()
}

// trouble returns an error if the agent has ended, writes only junk, or has been silent for too long.
func (p *process) trouble(patience time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The end of its output does not show this while a detached child holds it open.
	if p.gone() {
		return errors.New("it ended")
	}
	if p.junkLines > maxJunkLines {
		return errors.New("it does not speak the Agent Client Protocol")
	}
	if time.Since(p.heardAt) > patience {
		return fmt.Errorf("it has sent nothing for %s", patience)
	}
	return nil
}

func (p *process) gone() bool {
	select {
	case <-p.conn.Done():
		return true
	default:
		return p.Ended()
	}
}

// stop ends the agent and all that it has started, after a moment in which it may save its session.
func (p *process) stop() {
	p.Stop(exitGrace)
	<-p.conn.Done()
}

// codeAuthRequired is the protocol's error for an agent that nobody is logged in to.
const codeAuthRequired = -32000

// fail stops the agent, and returns a request's error with all that is known of its cause.
func (p *process) fail(err error) error {
	died := p.gone()
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	refusal, answered := errors.AsType[*sdk.RequestError](err)
	switch {
	case errors.Is(p.messages.Err(), bufio.ErrTooLong):
		err = fmt.Errorf("it wrote a line of more than %d MB", maxMessageBytes>>20)
	case answered && refusal.Code == codeAuthRequired:
		return fmt.Errorf("it needs a login (%s). Log in with the agent's own program, or set its key", plaintext.Line(refusal.Message, 300))
	case died:
		err = fmt.Errorf("it ended (%s)", p.Ending())
	case answered:
		return errors.New(plaintext.Line(refusal.Message+" "+string(refusal.Data), 1000))
	}
	if p.junk != "" {
		err = fmt.Errorf("%w. Its output was not a message: %s", err, p.junk)
	}
	return p.Stderr.Explain(err)
}
