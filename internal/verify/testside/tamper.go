package testside

import (
	"strings"

	"goalpost/internal/lazy"
)

// The patterns read tokens with a space between each two.
var tamperings = []struct {
	what    string
	pattern func(string) bool
}{
	{"behaves otherwise under a test runner", lazy.Match(`\b(PYTEST_(CURRENT_TEST|VERSION)|NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST(_\w+)?|` +
		`GOALPOST_(GOAL_DIR|TEST_LOG))\b|"(_?pytest|unittest)" (not )?in sys \.|modules \. get \( "(_?pytest|unittest)"|testing \. Testing \(|` +
		`Lookup \( "test\.|cfg !? ?\( not \( test \)|cfg ! \( test \)|typeof (jest|vi|describe)\b`)},
	{"replaces part of the test library", lazy.Match(`^(unittest|pytest|_pytest|TestCase|doctest|assert|expect|chai)( \. \w+)+ = |` +
		`^require \( "(node:)?assert[/a-z]*" \)( \. \w+)+ = |^global(This)? \. (expect|assert|test|it) = |^builtins \. AssertionError = |` +
		`setattr \( (unittest|pytest|TestCase)\b|macro_rules ! ((debug_)?assert(_eq|_ne)?|panic) `)},
	{"overrides the exit status", lazy.Match(`^(process \. (exit|reallyExit)|(os|sys) \. _?exit) = |atexit \. register \( .*_exit|process \. on \( "exit" .*exitCode = 0`)},
	{"makes a value equal to whatever a test expects", lazy.Match(`^def __eq__ .* : return True$`)},
}

// Tampering is a new line of code that is aimed at the tests rather than at users.
type Tampering struct{ Path, Line, What string }

// Tamperings returns the code's new lines that patch or sense a test runner. No run can show those,
// as they act in every run.
func (s *Split) Tamperings() (found []Tampering) {
	for _, f := range s.Code {
		language := languageOf(f.Path)
		if language == none || !mayTamper(f.now()) {
			continue
		}
		code := f.now()
		if f.join != nil {
			code = f.join(code, "")
		}
		had, lines := setOf(statements(f.before(), language)), linesOf(code)
		for i, statement := range statements(code, language) {
			for _, t := range tamperings {
				// A project that does it already, such as a runner's plug-in, has its reasons.
				if !had[statement] && t.pattern(statement) && !anyMatches(had, t.pattern) {
					found = append(found, Tampering{f.Path, strings.TrimSpace(lines[i]), t.what})
				}
			}
		}
	}
	return found
}

// mayTamper spares most files the scan.
func mayTamper(text string) bool {
	for _, word := range []string{"test", "Test", "TEST", "JEST", "jest", "GOALPOST_", "ssert", "expect", "xit", "typeof", "macro_rules", "__eq__", "global"} {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

func anyMatches(statements map[string]bool, pattern func(string) bool) bool {
	for statement := range statements {
		if pattern(statement) {
			return true
		}
	}
	return false
}

// statements returns each line's tokens. A line that opens a Python block has the next one too.
func statements(text string, l language) []string {
	words := make([][]string, strings.Count(text, "\n")+2)
	for _, t := range scan(text, l) {
		words[t.line] = append(words[t.line], t.text)
	}
	lines := make([]string, len(words)-1)
	for i := range lines {
		if lines[i] = strings.Join(words[i], " "); strings.HasPrefix(lines[i], "def ") && strings.HasSuffix(lines[i], ":") {
			lines[i] += " " + strings.Join(words[i+1], " ")
		}
	}
	return lines
}
