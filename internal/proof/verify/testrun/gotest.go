package testrun

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// goMark starts the lines that the testing package itself prints, which tells them from a test's output.
const goMark = "\x16"

var (
	goPackageEnd = lazy.Regexp(`^(ok  |FAIL|\?   )\t(\S+)`)
	goPlace      = lazy.Regexp(`^\s+(\S+\.go):(\d+): ?(.*)`)
)

// goPackage gathers one package's lines. Its name comes last.
type goPackage struct {
	tests   []Test
	running map[string]bool
	current string
	// said is what each test logged, or panicked with. An entry without a path has no place.
	said map[string][]protocol.Failure
	// failed is the innermost of the tests that have just failed. Its panic, or an example's output, follows.
	failed string
	// speaker is the test whose last entry further lines continue, if they start with indent.
	speaker, indent string
	// end is the line that closes the package, split by goPackageEnd.
	end []string
}

// goLog is the log of one go test command.
type goLog struct {
	report *Report
	// packages has one entry, "", unless the log is JSON, which interleaves packages.
	packages      map[string]*goPackage
	ran, filtered bool
}

func readGo(r *Report, log io.Reader) {
	g := goLog{report: r, packages: map[string]*goPackage{}}
	eachLine(log, func(line string) {
		var e struct{ Action, Package, Test, Output string }
		if !strings.HasPrefix(line, `{"`) || json.Unmarshal([]byte(line), &e) != nil || e.Package == "" {
			g.line("", line)
			return
		}
		switch {
		case e.Action == "output":
			g.line(e.Package, goMark+"=== NAME "+e.Test)
			g.line(e.Package, strings.TrimSuffix(e.Output, "\n"))
		case e.Test != "" && e.Action == "run":
			g.line(e.Package, goMark+"=== RUN "+e.Test)
		case e.Test != "":
			g.line(e.Package, goMark+"--- "+strings.ToUpper(e.Action)+": "+e.Test)
		}
	})
	for _, key := range slices.Sorted(maps.Keys(g.packages)) {
		g.close(key)
	}
	r.EmptyFilter = r.EmptyFilter || g.filtered && !g.ran
}

func (g *goLog) line(key, line string) {
	text, marked := strings.CutPrefix(line, goMark)
	words := append(strings.Fields(text), "", "", "")
	g.filtered = g.filtered || strings.Contains(text, "no tests to run")
	end := goPackageEnd().FindStringSubmatch(text)
	if p := g.packages[key]; p != nil && p.end != nil && key == "" {
		parent, _, _ := strings.Cut(words[2], "/")
		switch {
		case marked && p.running[parent] && (words[1] != "RUN" || parent != words[2]):
			p.end = nil // A test printed that line.
		case marked || end != nil:
			g.close(key)
		}
	}
	if g.packages[key] == nil {
		g.packages[key] = &goPackage{running: map[string]bool{}, said: map[string][]protocol.Failure{}}
	}
	p := g.packages[key]
	switch {
	case end != nil:
		p.end = end
	case marked && words[0] == "===":
		p.current = words[2]
		if words[1] == "RUN" {
			p.running[words[2]], p.failed, p.speaker = true, "", ""
		}
	case marked && words[0] == "---":
		p.finish(words[2], words[1])
		p.speaker = ""
	default:
		p.addOutput(text)
	}
}

// addOutput takes a line of a test's output.
func (p *goPackage) addOutput(text string) {
	rest, continues := strings.CutPrefix(text, p.indent)
	if said := p.said[p.speaker]; continues && p.speaker != "" && len(said) > 0 && text != "FAIL" {
		if last := &said[len(said)-1]; len(last.Message) < maxRawMessage && !strings.HasPrefix(rest, "\tTest: ") {
			last.Message += "\n" + rest
		}
		return
	}
	p.speaker = ""
	failed := cmp.Or(p.failed, p.current) // In JSON, the verdict comes last.
	panicked, _, recovered := strings.Cut(text, " [recovered")
	switch m := goPlace().FindStringSubmatch(text); {
	case m != nil:
		number, _ := strconv.Atoi(m[2])
		p.say(p.current, protocol.Failure{Path: m[1], Line: number, Message: m[3]})
		p.speaker, p.indent = p.current, "        "
	case text == "got:" && strings.HasPrefix(failed, "Example"):
		p.say(failed, protocol.Failure{Message: text})
		p.speaker, p.indent = failed, ""
	case recovered && strings.HasPrefix(text, "panic: "):
		p.say(failed, protocol.Failure{Message: panicked})
	case strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: "):
		owner := p.current
		if !p.running[owner] {
			owner = ""
		}
		p.say(owner, protocol.Failure{Message: text})
	}
}

// say keeps the first and the last of a test's entries, since what made it fail is often the last.
func (p *goPackage) say(test string, entry protocol.Failure) {
	said := p.said[test]
	if len(said) == maxFailures {
		said = slices.Delete(said, maxFailures/2, maxFailures/2+1)
	}
	p.said[test] = append(said, entry)
}

func (p *goPackage) message(test string) (text string) {
	for _, entry := range p.said[test] {
		text += entry.Message + "\n"
	}
	return text
}

func (p *goPackage) finish(name, verdict string) {
	outcome := map[string]Outcome{"PASS:": Passed, "FAIL:": Failed, "SKIP:": Skipped}[verdict]
	if outcome == "" || !p.running[name] {
		return
	}
	delete(p.running, name)
	if outcome != Failed {
		delete(p.said, name)
	} else if !strings.HasPrefix(p.failed, name+"/") {
		p.failed = name
	}
	p.tests = append(p.tests, Test{Name: name, Outcome: outcome})
}

func (g *goLog) close(key string) {
	p, r := g.packages[key], g.report
	delete(g.packages, key)
	if p.end == nil {
		r.Unfinished = r.Unfinished || len(p.running) > 0
		return
	}
	failed, suite := p.end[1] == "FAIL", p.end[2]
	r.Unfinished = r.Unfinished || !failed && len(p.running) > 0
	for _, name := range slices.Sorted(maps.Keys(p.running)) {
		p.finish(name, "FAIL:")
	}
	explained := false
	for _, test := range p.tests {
		test.Suite = suite
		r.add(test, p.message(test.Name))
		g.ran = true
		explained = explained || test.Outcome == Failed
		for _, place := range p.said[test.Name] {
			r.locateIn(suite, place.Path, place.Line, test.Name+": "+place.Message)
		}
	}
	if failed && !explained {
		r.addBroken(suite, p.message(""))
	}
}
