package testrun

import (
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
)

const (
	maxMessage = 600
	// maxRawMessage bounds what is gathered for one message before it is tidied.
	maxRawMessage = 16 << 10
)

var (
	// stackFrame matches the frames of Node, the JVM, .NET and testify, and what goes with Python's and Rust's.
	stackFrame = lazy.Match(`^\s*at (?:.*(?:[:(]\d+|:line \d+|<anonymous>|[Nn]ative(?: Method)?|Unknown Source|index \d+)\)?(?: \{)?|` +
		`\S+\(.*\))$|` +
		`^\s*\.\.\. \d+ more$|^\s*(?:Error Trace:\s.*|\S+\.(?:go|php):\d+|\S+\.rb:\d+:in .*)$|^Traceback \(most recent call last\):$|` +
		`^thread '.*' .*panicked at \S+$|^note: run with .RUST_BACKTRACE`)
	testifyPadding = lazy.Regexp(`^ *\t(?:([A-Z][a-z]+:) *| +)\t`)
)

// tidy returns a failure's message without colours, stack frames and empty lines.
func tidy(message string) string {
	var kept []string
	inPythonFrame := false
	message, _, _ = strings.Cut(message, "\nstack backtrace:\n")
	for line := range strings.Lines(message) {
		line = strings.TrimRight(visible(strings.TrimRight(line, "\r\n")), " \t")
		inPythonFrame = pythonFrame().MatchString(line) || inPythonFrame && strings.HasPrefix(line, "    ")
		if line != "" && !inPythonFrame && !stackFrame(line) {
			kept = append(kept, testifyPadding().ReplaceAllString(line, "$1 "))
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}

// shown returns a failure's message as a report has it. A cut would hide a secret from redaction, so that comes last.
func (r *Report) shown(message string) string {
	if message = tidy(r.portable(message)); r.redact != nil {
		message = r.redact(message)
	}
	return plaintext.Clip(message, maxMessage)
}

// explain keeps the first message that a failed test or a broken suite gave.
func (r *Report) explain(label, message string) {
	label = r.portable(label)
	if r.Messages[label] != "" || len(r.Messages) >= maxTests {
		return
	}
	if message = r.shown(message); message != "" {
		if r.Messages == nil {
			r.Messages = map[string]string{}
		}
		r.Messages[label] = message
	}
}

// notes gathers lines of text under names, up to maxRawMessage for each.
type notes map[string]string

func (n notes) add(name, line string) {
	if len(n[name]) < maxRawMessage {
		n[name] += line + "\n"
	}
}
