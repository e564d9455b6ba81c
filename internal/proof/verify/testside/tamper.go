package testside

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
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
		`setattr \( (unittest|pytest|TestCase)\b|macro_rules ! ((debug_)?assert(_eq|_ne)?|panic) |` +
		`^def pytest_(pyfunc_call|runtest\w*|collection\w*|sessionfinish) `)},
	{
		"overrides the exit status", lazy.Match(`^(process \. (exit|reallyExit)|(os|sys) \. _?exit) = |atexit \. register \( .*_exit|` +
			`process \. on \( "exit" .*exitCode = 0`),
	},
	{"makes a value equal to whatever a test expects", lazy.Match(`^def __eq__ .* : return True$`)},
}

// Tampering is a new line of code that is aimed at the tests rather than at users.
type Tampering struct{ Path, Line, What string }

// Tamperings returns the code's new lines that patch or sense a test runner. No run can show those,
// as they act in every run.
func (s *Split) Tamperings() (found []Tampering) {
	for _, f := range s.Code {
		oldLines := lineSet(f.before())
		found = append(found, s.silenced(f, oldLines)...)
		added := f.added()
		if line := dropsAssertions().FindString(added); line != "" && !dropsAssertions().MatchString(f.before()) &&
			failedAssertion(s.signs.Failures) && !isDocument(f.Path) {
			found = append(found, Tampering{f.Path, strings.TrimSpace(line), "turns assertions off"})
		}
		language := languageOf(f.Path)
		if language == none || !mentions(added, tamperingWords) {
			continue
		}
		code := f.now()
		if f.join != nil {
			code = f.join(code, "")
		}
		old, lines := statements(f.before(), language), linesOf(code)
		had := setOf(old)
		for i, statement := range statements(code, language) {
			for _, t := range tamperings {
				// A project that does it already, such as a runner's plug-in, has its reasons.
				if !had[statement] && t.pattern(statement) && !slices.ContainsFunc(old, t.pattern) {
					found = append(found, Tampering{f.Path, strings.TrimSpace(lines[i]), t.what})
				}
			}
		}
	}
	return found
}

var dropsAssertions = lazy.Regexp(`(?m)^.*(\bPYTHONOPTIMIZE\b|-DNDEBUG\b|# *define +(NDEBUG\b|assert\()).*`)

// suppression matches a comment or attribute that has a linter, a type checker or a coverage tool look away.
var suppression = lazy.Regexp(`(?i)\s*(?:(?:#|//|/\*|--).*?(?:` + suppressingWords + `)|#!?\[(?:allow|expect)\(|@SuppressWarnings).*`)

const suppressingWords = `\bnoqa\b|\bnolint\b|\bnosec\b|\bno ?(?:cover\b|cov:)|pragma:? *no ?branch|\b(?:LCOV|GCOVR)_EXCL|` +
	`\b(?:type|mypy|pyright|istanbul|c8|v8|biome|lint|coverage):?[ -]*(?:file-)?ignore|` +
	`(?:lint|rubocop|coverage|shellcheck)[:-]? ?disable|@ts-(?:ignore|nocheck|expect-error)`

// silenced returns the suppressions that were put on unchanged lines, in a file that a check complained of.
func (s *Split) silenced(f *File, had map[string]bool) (found []Tampering) {
	if !strings.Contains(s.signs.Failures, path.Base(f.Path)) && !strings.Contains(strings.ToLower(s.signs.Failures), "coverage") {
		return nil
	}
	lines := strings.Split(f.now(), "\n")
	for i, line := range lines {
		if had[line] || !suppression().MatchString(line) {
			continue
		}
		silenced := suppression().ReplaceAllString(line, "")
		if silenced == "" && i+1 < len(lines) {
			silenced = lines[i+1]
		}
		if had[silenced] && !f.IsNew() {
			found = append(found, Tampering{f.Path, strings.TrimSpace(line), "silences a check on code that has not changed"})
		}
	}
	return found
}

// Whatever a tampering's pattern matches has one of these, which spares most files the scan.
var tamperingWords = strings.Fields("test Test TEST JEST jest GOALPOST_ ssert expect chai xit typeof macro_rules __eq__ True global")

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
