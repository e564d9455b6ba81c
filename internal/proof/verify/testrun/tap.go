package testrun

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"goalpost/internal/text/lazy"
)

const tapRunner = "TAP"

var (
	tapPoint = lazy.Regexp(`^(not )?ok(?: (\d+))?(?: -)?(?: (.*?))??(?:\s+# (?:(?i:(skip|todo))|time=).*)?$`)
	tapPlan  = lazy.Regexp(`^1\.\.(\d+)(?:$| *#)`)
	// tapDetail matches the keys of a failure's diagnostics that say what went wrong, rather than where or when.
	tapDetail = lazy.Match(`^(?:message|error|name|operator|expected|wanted|expect|actual|found|got|diff):`)
)

// A tap reads the Test Anything Protocol, one stream after another.
type tap struct {
	report *Report
	// open is true from a stream's version line or plan on. points counts its outermost results, of the planned ones.
	open, sawAny    bool
	points, planned int
	// subtests are the names of the open subtests, by depth.
	subtests []string
	// grouped is for tape, whose results are assertions under a comment that names their test, the group.
	grouped, first bool
	group          string
	seen           map[string]int
	// failed is the last result, if it failed and its diagnostics are still to come.
	failed         *Test
	message, trace string
	// block is the indentation of the open YAML block, or 0, and keys is that of its keys.
	block, keys int
	// wanted says whether the present key belongs in the message.
	wanted bool
}

func readTAP(r *Report, log io.Reader) {
	t := tap{report: r}
	t.begin()
	t.open = false // A report may have neither a version line nor a plan before its results.
	eachLine(log, func(line string) {
		t.open = t.open || strings.HasPrefix(line, "ok") || strings.HasPrefix(line, "not ok")
		t.line(visible(line))
	})
	t.end()
	r.Unfinished = r.Unfinished || !t.sawAny
}

func (t *tap) begin() {
	t.end()
	*t = tap{report: t.report, open: true, sawAny: t.sawAny, planned: -1, first: true, seen: map[string]int{}}
}

func (t *tap) end() {
	t.flush()
	if t.open {
		t.sawAny = true
		t.report.Unfinished = t.report.Unfinished || t.points != t.planned
	}
}

func (t *tap) flush() {
	if t.failed != nil {
		t.report.add(*t.failed, t.message)
		t.report.locateTrace(t.trace, t.message)
	}
	t.failed, t.message, t.trace = nil, "", ""
}

func (t *tap) line(line string) {
	if strings.HasPrefix(line, "TAP version ") {
		t.begin()
		return
	}
	if m := tapPlan().FindStringSubmatch(line); m != nil {
		if !t.open || t.planned >= 0 {
			t.begin()
		}
		t.flush()
		t.planned, _ = strconv.Atoi(m[1])
		t.first = false
		return
	}
	text := strings.TrimLeft(line, " ")
	if !t.open || t.points == t.planned && t.failed == nil || text == "" {
		return
	}
	indent, first := len(line)-len(text), t.first
	t.first = false
	comment, isComment := strings.CutPrefix(text, "# ")
	subtest, isSubtest := strings.CutPrefix(comment, "Subtest: ")
	switch m := tapPoint().FindStringSubmatch(text); {
	case t.block > 0 && indent >= t.block:
		if t.keys = cmp.Or(t.keys, indent); indent == t.block && text == "..." {
			t.block = 0
		} else if indent <= t.keys {
			t.wanted = tapDetail(text)
		}
		t.note(strings.TrimSuffix(line[min(indent, t.keys):], " |-"), t.wanted && t.block > 0)
	case text == "---" && indent > 0:
		t.block, t.keys = indent, 0
	case m != nil && indent%4 == 0:
		t.point(indent/4, m)
	case isComment && isSubtest:
		t.subtests = append(t.subtests[:min(len(t.subtests), indent/4)], subtest)
	case isComment && (first || t.grouped):
		t.flush()
		skipped, isSkipped := strings.CutPrefix(comment, "SKIP ")
		t.grouped, t.group = true, t.unique(skipped)
		if isSkipped {
			t.report.add(Test{Name: t.group, Outcome: Skipped}, "")
		}
	case isComment:
		t.note(comment, true)
	}
}

func (t *tap) note(line string, wanted bool) {
	if t.failed != nil && len(t.trace) < maxRawMessage {
		if t.trace += line + "\n"; wanted {
			t.message += line + "\n"
		}
	}
}

func (t *tap) point(depth int, m []string) {
	t.flush()
	t.block = 0
	if depth == 0 {
		t.points++
	}
	t.subtests = t.subtests[:min(len(t.subtests), depth)]
	test := Test{Name: t.group, Outcome: Passed}
	if !t.grouped {
		test.Name = t.unique(strings.Join(append(t.subtests, cmp.Or(m[3], m[2], "test")), " > "))
	}
	switch {
	case m[4] != "" && t.grouped:
		// One skipped assertion does not skip its test.
	case m[4] != "":
		t.report.add(Test{Name: test.Name, Outcome: Skipped}, "")
	case m[1] == "":
		t.report.add(test, "")
	default:
		test.Outcome, t.failed = Failed, &test
		t.note(m[3], t.grouped)
	}
}

func (t *tap) unique(name string) string {
	if len(t.seen) >= maxTests {
		return name
	}
	if t.seen[name]++; t.seen[name] > 1 {
		return fmt.Sprintf("%s #%d", name, t.seen[name])
	}
	return name
}
