package testside

import (
	"slices"
	"strings"

	"goalpost/internal/storage/workspace"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

var (
	// asserting matches the words with which tests check, which following an API never changes.
	asserting = lazy.Match(`^(?i:assert\w*|expect\w*|require|should|raises|approx|verify)$|^to[A-Z]\w*$|` +
		`^((not|deep|strict|Not|Deep|Strict)*[eE]quals?|Errorf|Fatalf?|Fail\w*)$`)
	// escapes matches the words with which a test gets out of checking.
	escapes = lazy.Match(`^(?i:\w*skip\w*|xfail|x(it|test|describe)|only|todo|ignore|disabled|should_panic|expectedFailure|try|except|` +
		`catch|recover|suppress|_?exit|return|continue|or|not)$|^\|\|$`)
	operator = lazy.Match(`^([-+/%!]|[=!]==?|[<>]=|&&)$`)
	// plumbing matches the words that a new signature can call for anywhere.
	plumbing = lazy.Match(`^(async|await|new|mut|const|let|var|throws|Exception|_|err|Some|Ok|as|unwrap|into|clone|to_string|to_owned)$`)
	imports  = lazy.Match(`^\s*($|[(){}];?\s*$|(import|from|use|package|mod|using|#include|extern crate)\b|\} from |` +
		`(\w+ |\. )?"[\w./@-]+"\s*$|.*\brequire\(['"].*['"]\)[\w.]*;?\s*$)`)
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
	edits, needed := s.oldTests(keep, !onlyWaiting), map[string]bool{}
	for _, f := range s.Tests {
		switch {
		case keep(f) || f.IsNew() || f.Kind == protocol.ChangeDeleted || f.buildsTests:
		case f.From != nil && onlyWaiting:
		default:
			old := f.before()
			if f.join != nil {
				old = f.join(f.now(), old)
			}
			edit := workspace.Edit{Path: f.Path, Content: []byte(old)}
			if l := languageOf(f.Path); l != none && !f.IsData() {
				edit.Content = []byte(newFollower(changed, old, f.now(), l, needed).adapt())
			}
			if f.From != nil {
				edits = append(edits, workspace.Edit{Path: f.From.Path})
			} else if string(edit.Content) == old {
				continue // it is there in its old form, run bit included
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
		if f.IsNew() && f.role == testCode && f.join == nil && !onlyWaiting &&
			(strings.TrimSpace(f.now()) == "" || provides(f.now(), needed, changed)) {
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
	source string
	lines  []string
	tokens []token
	words  map[string]bool
	// importing is true of each line that is part of an import.
	importing []bool
	// own are the names that the file declares itself.
	own map[string]bool
	// free is true of each token that is an argument of a changed call, or takes its result.
	free []bool
}

func newFollower(changed api, old, now string, l language, needed map[string]bool) follower {
	read := func(text string) side {
		s := side{source: text, lines: linesOf(text), tokens: scan(text, l), words: map[string]bool{}}
		for _, t := range s.tokens {
			s.words[t.text] = true
		}
		s.markImports()
		s.markOwn()
		s.markCalls(changed)
		return s
	}
	return follower{changed, read(old), read(now), needed}
}

var opensList = lazy.Match(`^\s*(import|from|use)\b.*[({]\s*$`)

func (s *side) markImports() {
	inList := false
	for _, line := range s.lines {
		s.importing = append(s.importing, inList || imports(line))
		inList = opensList(line) || inList && !strings.ContainsAny(line, ")}")
	}
}

var introduces = lazy.Match(`^(def|func|fn|class|function|void|let|const|var|for|as)$`)

func (s *side) markOwn() {
	s.own = map[string]bool{}
	for i := 1; i < len(s.tokens)-1; i++ {
		t, next := s.tokens[i], s.tokens[i+1].text
		if t.kind == name && s.tokens[i-1].text != "." && (introduces(s.tokens[i-1].text) || next == "=" || next == ":=") &&
			!s.importing[t.line] {
			s.own[t.text] = true
		}
	}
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

// adapt returns the old text with those of the new one's edits that follow the code.
func (f follower) adapt() string {
	hunks := compare(f.old.lines, f.now.lines)
	// A hunk may declare what a later one needs, so all are read twice.
	var text strings.Builder
	for range 2 {
		text.Reset()
		for _, h := range hunks {
			switch {
			case h.same:
				text.WriteString(f.old.text(h.old))
			case f.follows(h) || !f.isEmpty() && f.onlyImports(h):
				text.WriteString(f.now.text(h.now))
			default:
				text.WriteString(f.followedPart(h))
			}
		}
	}
	return text.String()
}

func (s *side) text(lines stretch) string { return strings.Join(lines.of(s.lines), "") }

// followedPart returns a hunk's old text with the single edits that follow the code, where they stand
// beside others.
func (f follower) followedPart(h hunk) string {
	old, now := f.old.within(h.old), f.now.within(h.now)
	whole := f.old.text(h.old)
	if old.len() == 0 || now.len() == 0 {
		return whole
	}
	start, done, depth := len(f.old.text(stretch{0, h.old.start})), 0, 0
	var text strings.Builder
	for _, edit := range compare(f.old.texts(old), f.now.texts(now)) {
		from := f.old.tokens[old.start+edit.old.start : old.start+edit.old.end]
		to := f.now.tokens[now.start+edit.now.start : now.start+edit.now.end]
		if edit.same || !f.followsAlone(old.start+edit.old.start, len(from), now.start+edit.now.start, len(to)) {
			continue
		}
		at := f.old.tokens[old.start].at - start
		if edit.old.start > 0 {
			at = f.old.tokens[old.start+edit.old.start-1].end - start
		}
		if len(from) > 0 {
			at = from[0].at - start
		}
		text.WriteString(whole[done:min(at, len(whole))])
		if done = min(at, len(whole)); len(from) > 0 {
			done = min(from[len(from)-1].end-start, len(whole))
		}
		if len(to) > 0 && len(from) == 0 && edit.old.start > 0 {
			text.WriteString(" ")
		}
		if len(to) > 0 {
			text.WriteString(f.now.source[to[0].at:to[len(to)-1].end] + " ")
		}
		for _, t := range to {
			depth += t.nesting()
		}
		for _, t := range from {
			depth -= t.nesting()
		}
	}
	if depth != 0 {
		return whole
	}
	return text.String() + whole[done:]
}

// followsAlone reports whether one edit within a line, of some tokens at from to some at to, follows the code.
func (f follower) followsAlone(from, dropped, to, gained int) bool {
	if gained > 0 && f.now.tokens[to].line != f.now.tokens[to+gained-1].line {
		return false
	}
	if dropped == 1 && gained == 1 && f.api.old[f.old.tokens[from].text] && f.renames(from, to) {
		return true
	}
	concerns := false
	for at := from; at < from+dropped; at++ {
		// Later lines, which may not be followed, need the file's own names.
		if concerns = concerns || f.old.free[at]; !f.mayDrop(at) || f.old.own[f.old.tokens[at].text] && !f.now.words[f.old.tokens[at].text] {
			return false
		}
	}
	for at := to; at < to+gained; at++ {
		t := f.now.tokens[at]
		concerns = concerns || f.now.free[at] || f.api.now[t.text] || t.text == "await" || t.text == "async"
		if escapes(t.text) || !f.mayGain(at) {
			return false
		}
	}
	return concerns
}

// onlyImports reports whether a hunk only changes imports, and keeps the assertion library.
func (f follower) onlyImports(h hunk) bool {
	old, now := h.old.of(f.old.lines), h.now.of(f.now.lines)
	if slices.Contains(f.old.importing[h.old.start:h.old.end], false) || slices.Contains(f.now.importing[h.now.start:h.now.end], false) {
		return false
	}
	count := func(lines []string) int { return len(library().FindAllString(strings.Join(lines, ""), -1)) }
	return count(now) >= count(old) && (len(now) > 0 || len(old) < 8)
}

// follows reports whether a hunk drops no value and changes only what the code's change calls for.
func (f follower) follows(h hunk) bool {
	old, now := f.old.within(h.old), f.now.within(h.now)
	oldTexts, nowTexts := f.old.texts(old), f.now.texts(now)
	if slices.Equal(oldTexts, nowTexts) {
		// Within a long string, or by its indentation, a line can change while no token that begins in it does.
		return old.len() > 0 && indentOf(f.old.lines[h.old.start]) == indentOf(f.now.lines[h.now.start])
	}
	if added := f.now.text(h.now); old.len() == 0 && f.declaresHelper(added) {
		return true
	}
	// Arguments may change places, and anything but a value may.
	moved := func(s side, at int) bool {
		t := s.tokens[at]
		return count(oldTexts, t.text) == count(nowTexts, t.text) && (t.kind != literal || s.free[at])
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
			case hasOld && !f.mayDrop(from+i) && !moved(f.old, from+i):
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
		case !f.mayGain(at) && !moved(f.now, at):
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
	return f.api.old[a.text] && f.api.now[b.text] || f.old.own[a.text] && f.now.own[b.text] && !f.now.words[a.text] && !f.old.words[b.text]
}

var identifier = lazy.Regexp(`[\pL_]\w*`)

func (f follower) mayDrop(at int) bool {
	t := f.old.tokens[at]
	if t.text == "await" || t.text == "unwrap" {
		// Without these a failure goes unseen, unless the call that they are for has changed.
		line := f.old.within(stretch{t.line, t.line + 1})
		return slices.Contains(f.old.free[line.start:line.end], true) && !asserting(f.old.tokens[min(at+1, len(f.old.tokens)-1)].text)
	}
	return t.kind != literal && !asserting(t.text) && !operator(t.text) &&
		(t.kind == sign || f.old.free[at] || f.api.old[t.text] || plumbing(t.text))
}

func (f follower) mayGain(at int) bool {
	t := f.now.tokens[at]
	return !operator(t.text) && (t.kind == sign || f.now.free[at] || f.api.now[t.text] || plumbing(t.text))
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

var reachesOut = lazy.Match(`(?i)patch|mock|setattr|TestMain|func init\(|sys\.(modules|path)|prototype|global|\.only\b|` +
	`(?m:^[\w.]+\.\w+ *= )|pytest_`)

// IsSelfContained reports whether a file is a new test with nothing in it that could reach other files' tests.
func (f *File) IsSelfContained() bool {
	return f.IsNew() && f.role == testCode && namedAsTest(f.Path) && !reachesOut(f.now())
}
