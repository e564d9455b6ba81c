package testside

import (
	"slices"
	"strings"

	"goalpost/internal/lazy"
	"goalpost/internal/workspace"
	"goalpost/protocol"
)

var (
	// asserting matches the words with which tests check, which following an API never changes.
	asserting = lazy.Match(`^(?i:assert\w*|expect\w*|require|should|raises|approx|verify)$|^to[A-Z]\w*$|^((not|deep|strict|Not|Deep|Strict)*[eE]quals?|Errorf|Fatalf?|Fail\w*)$`)
	// escapes matches the words with which a test gets out of checking.
	escapes  = lazy.Match(`^(?i:\w*skip\w*|xfail|x(it|test|describe)|only|todo|ignore|disabled|should_panic|expectedFailure|try|except|catch|recover|suppress|_?exit|return|continue|or|not)$|^\|\|$`)
	operator = lazy.Match(`^([-+/%!]|[=!]==?|[<>]=|&&)$`)
	// plumbing matches the words that a new signature can call for anywhere.
	plumbing = lazy.Match(`^(async|await|new|mut|const|let|var|throws|Exception|_|err|Some|Ok|as|unwrap|into|clone|to_string|to_owned)$`)
	imports  = lazy.Match(`^\s*($|[(){}];?\s*$|(import|from|use|package|mod|using|#include|extern crate)\b|\} from |(\w+ |\. )?"[\w./@-]+"\s*$|.*\brequire\(['"].*['"]\)[\w.]*;?\s*$)`)
	library  = lazy.Regexp(`\b(assert|chai|testify|junit|assertj|hamcrest|unittest|expect)\b`)
	declarer = lazy.Regexp(`(?m)^\s*(?:export |async |pub |private |static )*(?:def|func|fn|class|function|type|struct|const|var) +(\w+)`)
)

// Followed returns the edits that give the new tree its old tests, changed only where that follows a
// rename, a move or a new signature. Running those shows whether the other changes hid anything.
// If onlyWaiting is true, nothing is followed but a call's becoming asynchronous.
func (s *Split) Followed(keep func(*File) bool, onlyWaiting bool) []workspace.Edit {
	changed := s.changedAPI()
	if onlyWaiting {
		changed = api{}
	}
	edits, needed := s.OldTests(keep), map[string]bool{}
	for _, f := range s.Tests {
		switch {
		case keep(f) || f.IsNew() || f.Kind == protocol.ChangeDeleted:
		case f.From != nil && onlyWaiting:
		default:
			old := f.before()
			if f.join != nil {
				old = f.join(f.now(), old)
			}
			edit := workspace.Edit{Path: f.Path, Content: []byte(old)}
			if l := languageOf(f.Path); l != none && !f.IsData() {
				edit.Content = []byte(newFollower(changed, old, f.now(), l, needed).adapt(onlyWaiting))
			}
			if f.From != nil {
				edits = append(edits, workspace.Edit{Path: f.From.Path})
			}
			// What could not be read as text is taken over only if it has merely moved.
			if old != "" {
				edits = append(edits, edit)
			} else if f.From != nil {
				edits = append(edits, workspace.Edit{Path: f.Path, From: s.now})
			}
		}
	}
	for _, f := range s.Tests {
		if f.IsNew() && f.role == testCode && f.join == nil && !onlyWaiting && (strings.TrimSpace(f.now()) == "" || provides(f.now(), needed, changed)) {
			edits = append(edits, workspace.Edit{Path: f.Path, From: s.now})
		}
	}
	return edits
}

// provides reports whether new test code declares a name that followed tests need, and none that
// was the code's, which would stand in for it.
func provides(text string, needed map[string]bool, changed api) (found bool) {
	for _, match := range declarer().FindAllStringSubmatch(text, -1) {
		if changed.old[match[1]] {
			return false
		}
		found = found || needed[match[1]]
	}
	return found
}

// A follower picks out the edits to one test file that follow the code.
type follower struct {
	api
	old, now side
	// needed are the names that followed statements have gained, which new lines may declare or check.
	needed map[string]bool
}

// A side is one version of the file.
type side struct {
	lines  []string
	tokens []token
	words  map[string]bool
	// free is true of each token that is an argument of a changed call, or takes its result.
	free []bool
}

func newFollower(changed api, old, now string, l language, needed map[string]bool) follower {
	read := func(text string) side {
		s := side{lines: linesOf(text), tokens: scan(text, l), words: map[string]bool{}}
		for _, t := range s.tokens {
			s.words[t.text] = true
		}
		s.markCalls(changed)
		return s
	}
	return follower{changed, read(old), read(now), needed}
}

// markCalls finds the tokens that a new signature may change: within a call's brackets, in the chain
// of members that leads to it or follows it, and left of the assignment of its result.
func (s *side) markCalls(changed api) {
	s.free = make([]bool, len(s.tokens))
	text := func(i int) string {
		if i < 0 || i >= len(s.tokens) {
			return ""
		}
		return s.tokens[i].text
	}
	for i, t := range s.tokens {
		if t.kind != name || !changed.has(t.text) {
			continue
		}
		for j := i - 1; text(j) == "." || text(j) == "::"; j -= 2 {
			s.free[j], s.free[max(j-1, 0)] = true, true
		}
		for j, depth := i+1, 0; j < len(s.tokens); j++ {
			next := s.tokens[j]
			chained := next.text == "." || next.text == "::" || next.text == "?" || text(j-1) == "." || text(j-1) == "::"
			block := next.text == "{" && (text(j-1) == ")" || text(j-1) == "=>")
			if block || asserting(next.text) || depth == 0 && !chained && (next.nesting() < 1 || next.line != s.tokens[j-1].line) {
				break
			}
			s.free[j], depth = true, depth+next.nesting()
		}
		assigned := false
		for j := i - 1; j >= 0 && s.tokens[j].line == t.line; j-- {
			assigned = assigned || text(j) == "=" || text(j) == ":="
			s.free[j] = s.free[j] || assigned && s.tokens[j].kind != literal
		}
	}
}

// within returns the stretch of tokens that begin in a stretch of lines.
func (s *side) within(lines stretch) stretch {
	find := func(line int) int {
		at, _ := slices.BinarySearchFunc(s.tokens, line, func(t token, line int) int { return t.line - line })
		return at
	}
	return stretch{find(lines.start), find(lines.end)}
}

func (s *side) texts(tokens stretch) []string {
	texts := make([]string, tokens.len())
	for i := range texts {
		texts[i] = s.tokens[tokens.start+i].text
	}
	return texts
}

// adapt returns the old text with the hunks of the new one that follow the code.
func (f follower) adapt(onlyWaiting bool) string {
	var hunks []hunk
	for _, h := range compare(f.old.lines, f.now.lines) {
		if h.same || h.old.len() != h.now.len() || f.follows(h) {
			hunks = append(hunks, h)
			continue
		}
		// A line that follows must not be lost for its neighbour.
		for i := range h.old.len() {
			hunks = append(hunks, hunk{old: stretch{h.old.start + i, h.old.start + i + 1}, now: stretch{h.now.start + i, h.now.start + i + 1}})
		}
	}
	// A hunk may declare what a later one needs, so all are read twice.
	var text strings.Builder
	for range 2 {
		text.Reset()
		for _, h := range hunks {
			lines := f.old.lines[h.old.start:h.old.end]
			if !h.same && (f.follows(h) || !onlyWaiting && f.onlyImports(h)) {
				lines = f.now.lines[h.now.start:h.now.end]
			}
			text.WriteString(strings.Join(lines, ""))
		}
	}
	return text.String()
}

// onlyImports reports whether a hunk only changes imports, and keeps the assertion library.
func (f follower) onlyImports(h hunk) bool {
	old, now := f.old.lines[h.old.start:h.old.end], f.now.lines[h.now.start:h.now.end]
	if slices.ContainsFunc(slices.Concat(old, now), func(line string) bool { return !imports(line) }) {
		return false
	}
	count := func(lines []string) int { return len(library().FindAllString(strings.Join(lines, ""), -1)) }
	return count(now) >= count(old) && (len(now) > 0 || len(old) < 4)
}

// follows reports whether a hunk drops no value and changes only what the code's change calls for.
func (f follower) follows(h hunk) bool {
	old, now := f.old.within(h.old), f.now.within(h.now)
	oldTexts, nowTexts := f.old.texts(old), f.now.texts(now)
	if slices.Equal(oldTexts, nowTexts) {
		// Within a long string, or by its indentation, a line can change while no token that begins in it does.
		return old.len() > 0 && indentOf(f.old.lines[h.old.start]) == indentOf(f.now.lines[h.now.start])
	}
	if added := strings.Join(f.now.lines[h.now.start:h.now.end], ""); old.len() == 0 && f.declaresHelper(added) {
		return true
	}
	var gained []int
	keptLines := map[int]bool{}
	for _, edit := range compare(oldTexts, nowTexts) {
		from, to := old.start+edit.old.start, now.start+edit.now.start
		for i := range max(edit.old.len(), edit.now.len()) {
			hasOld, hasNew := i < edit.old.len(), i < edit.now.len()
			switch {
			case edit.same:
				keptLines[f.now.tokens[to+i].line] = keptLines[f.now.tokens[to+i].line] || f.now.tokens[to+i].kind != sign
			case hasOld && hasNew && f.renames(from+i, to+i):
				keptLines[f.now.tokens[to+i].line] = true
			case hasOld && !f.mayDrop(from+i, oldTexts, nowTexts):
				return false
			case hasNew:
				gained = append(gained, to+i)
			}
		}
	}
	var newLines []int
	for _, at := range gained {
		switch t := f.now.tokens[at]; {
		case escapes(t.text) && count(nowTexts, t.text) > count(oldTexts, t.text):
			return false
		case !keptLines[t.line] && !f.now.free[at]:
			newLines = append(newLines, t.line)
		case !f.mayGain(at, oldTexts, nowTexts):
			return false
		case t.kind == name && keptLines[t.line]:
			f.needed[t.text] = true
		}
	}
	return !slices.ContainsFunc(slices.Compact(newLines), func(line int) bool { return !f.serves(line) })
}

func count(texts []string, text string) (n int) {
	for _, other := range texts {
		if other == text {
			n++
		}
	}
	return n
}

// declaresHelper reports whether added lines declare something new that a followed statement needs.
func (f follower) declaresHelper(added string) bool {
	first := declarer().FindStringSubmatch(added)
	return first != nil && !f.old.words[first[1]] && provides(added, f.needed, f.api)
}

// renames reports whether one token has become another along with the code, or throughout the file.
func (f follower) renames(from, to int) bool {
	a, b := f.old.tokens[from], f.now.tokens[to]
	if a.kind == literal && b.kind == literal {
		// A title, a message or the target of a mock can hold a name.
		was, is := identifier().FindAllString(a.text, -1), identifier().FindAllString(b.text, -1)
		return identifier().ReplaceAllString(a.text, "") == identifier().ReplaceAllString(b.text, "") && len(was) > 0 &&
			slices.EqualFunc(was, is, func(a, b string) bool { return a == b || f.api.old[a] && !f.api.now[a] && f.api.now[b] })
	}
	if a.kind != name || b.kind != name || asserting(a.text) || escapes(b.text) || isKeyword(a.text) {
		return false
	}
	member := from > 0 && f.old.tokens[from-1].text == "."
	return f.api.old[a.text] && f.api.now[b.text] || !member && !f.api.has(a.text) && !f.now.words[a.text] && !f.old.words[b.text]
}

var identifier = lazy.Regexp(`[\pL_]\w*`)

func (f follower) mayDrop(at int, old, now []string) bool {
	switch t := f.old.tokens[at]; {
	case count(now, t.text) >= count(old, t.text):
		return t.kind != literal || f.old.free[at] // it has moved, as arguments do
	case t.kind == literal, asserting(t.text), operator(t.text):
		return false
	default:
		return t.kind == sign || f.old.free[at] || f.api.old[t.text] || plumbing(t.text)
	}
}

func (f follower) mayGain(at int, old, now []string) bool {
	switch t := f.now.tokens[at]; {
	case count(now, t.text) <= count(old, t.text) && t.kind != literal:
		return true
	case operator(t.text):
		return false
	default:
		return t.kind == sign || f.now.free[at] || f.api.now[t.text] || plumbing(t.text)
	}
}

// serves reports whether a new line is there for the followed statements: it declares or checks a
// name that they have gained, or uses something new of the code's.
func (f follower) serves(line int) bool {
	on := f.now.within(stretch{line, line + 1})
	tokens := f.now.tokens[on.start:on.end]
	if len(tokens) > 1 && f.old.words[tokens[0].text] && !f.needed[tokens[0].text] && tokens[1].text == "=" {
		return false
	}
	return !slices.ContainsFunc(tokens, func(t token) bool { return t.kind != sign }) || slices.ContainsFunc(tokens, func(t token) bool {
		return f.needed[t.text] || f.api.now[t.text] && !f.old.words[t.text]
	})
}

var reachesOut = lazy.Match(`(?i)patch|mock|setattr|TestMain|func init\(|sys\.(modules|path)|prototype|global|\.only\b|(?m:^[\w.]+\.\w+ *= )|pytest_`)

// IsSelfContained reports whether a file is a new test with nothing in it that could reach other files' tests.
func (f *File) IsSelfContained() bool {
	return f.IsNew() && f.role == testCode && namedAsTest(f.Path) && !reachesOut(f.now())
}
