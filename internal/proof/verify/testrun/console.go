package testrun

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"goalpost/internal/text/lazy"
)

// console reads what a command prints: build errors, places, runners' summaries and an excerpt.
type console struct {
	// report gets the build errors and places.
	report *Report
	// summary gets the counts, which matter only if no hook saw the run.
	summary      Report
	total, lines int
	// tap has a report of its own, which likewise matters only if no hook saw the run.
	tap tap
	// rustError is the message whose place is on the next line.
	rustError string
	// pythonFrame is the last place in a traceback, whose message comes below it.
	pythonFrame []string
	// goErrors are the Go compiler's, by package, and goPackage is the one whose errors are being printed.
	goErrors  notes
	goPackage string
	// denoBroken are the files that Deno could not load, which its report leaves out.
	denoBroken   []string
	all, telling excerpt
	last         string
	diagnostics  int
}

var (
	// buildError matches compilers: Go, TypeScript, Maven, and the form of gcc, clang, javac and mypy.
	buildError = lazy.Regexp(`^(?:vet: )?(\S+\.go):(\d+):\d+: (.+)|^(\S+\.[cm]?tsx?)[(:](\d+)[,:]\d+(?:\):| -) error (.+)|` +
		`^\[ERROR\] (\S+\.(?:java|kt)):\[(\d+),\d+\] (.+)|^(\S+\.\w+):(\d+):(?:\d+:)? (?:fatal )?error: (.+)`)
	otherPlace  = lazy.Regexp(`^(\S+\.\w+):(\d+):(?:\d+:)? +(\S.*)|^thread '.*' .*?panicked at (\S+):(\d+):\d+:()`)
	rustPlace   = lazy.Regexp(`^ *--> (\S+):(\d+):\d+$`)
	pythonFrame = lazy.Regexp(`^  File "(.+)", line (\d+)`)
	passing     = lazy.Match(`^(?:=== (?:RUN|PAUSE|CONT|NAME)|\s*--- (?:PASS|SKIP)|PASS\b|ok  \t|\?   \t|` +
		`\s*(?:✓|✔|√|ok \d+ |# Subtest: |duration_ms: |type: '|---$|\.\.\.$)|` +
		` +(?:Compiling|Download(?:ed|ing)) |\[INFO\] |.*(?: \.\.\. ok$| PASSED\b))`)
	// diagnostic matches the usual form, TypeScript's, the arrow of Rust and Ruff, ESLint's table and ShellCheck's heading.
	diagnostic = lazy.Match(`^\s*(?:\[\w+\] )?[^\s:]*[A-Za-z][^\s:]*\.[A-Za-z]\w*(?::\[?\d+[:, ]|\(\d+,\d+\):)|^ *--> \S+:\d+|` +
		`^ +\d+:\d+ +(?:error|warning) |^In \S+ line \d+:$`)
	counted   = lazy.Regexp(`(\d+) (\w+)`)
	summaries = sync.OnceValue(func() (all []*regexp.Regexp) {
		for _, runner := range runners {
			all = append(all, regexp.MustCompile(cmp.Or(runner.summary, `^\b$`))) // That matches nothing.
		}
		return all
	})
)

// Lines longer or later than this are not searched for places and counts, so that a flood of output costs little.
const (
	maxParsedLine  = 1000
	maxParsedLines = 300_000
)

func newConsole(r *Report) *console {
	printed := *r
	return &console{report: r, goErrors: notes{}, tap: tap{report: &printed}}
}

func (c *console) line(line string) {
	line = visible(line)
	c.all.add(line)
	if strings.TrimSpace(line) != "" {
		c.last = line
	}
	if c.tap.open || strings.HasPrefix(line, "TAP version ") || strings.HasPrefix(line, "1..") {
		c.tap.line(line)
	}
	if c.lines++; len(line) > maxParsedLine || c.lines > maxParsedLines {
		c.telling.add(line)
		return
	}
	if !passing(line) {
		c.telling.add(line)
	}
	c.findPlace(line)
	if strings.Contains(line, ":") && diagnostic(line) {
		c.diagnostics++
	}
	for i, summary := range summaries() {
		if m := summary.FindStringSubmatch(line); m != nil {
			c.summary.addRunner(runners[i].name)
			c.tally(summary.SubexpNames(), m)
		}
	}
}

func (c *console) findPlace(line string) {
	rustError := c.rustError
	c.rustError = ""
	switch {
	case strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "# ["):
		c.goPackage, _, _ = strings.Cut(line[2:], " ")
		c.goPackage = strings.TrimSuffix(c.goPackage, "_test")
	case strings.HasSuffix(line, " (uncaught error)") && strings.HasPrefix(line, "./"):
		c.denoBroken = append(c.denoBroken[:min(len(c.denoBroken), maxFailures)], strings.TrimSuffix(line[2:], " (uncaught error)"))
	case strings.HasPrefix(line, "error[") || strings.HasPrefix(line, "error: "):
		c.rustError = line
	case rustError != "" && rustPlace().MatchString(line):
		c.report.BuildErrors++
		c.locate(append(rustPlace().FindStringSubmatch(line), rustError))
	case strings.HasPrefix(line, `  File "`):
		c.pythonFrame = pythonFrame().FindStringSubmatch(line)
	case c.pythonFrame != nil && !strings.HasPrefix(line, " "):
		c.locate(append(c.pythonFrame, line))
		c.pythonFrame = nil
	case strings.Contains(line, ":"):
		if m := buildError().FindStringSubmatch(line); m != nil {
			c.report.BuildErrors++
			c.locate(m)
			if m[1] != "" {
				c.goErrors.add(c.goPackage, line)
			}
		} else if m := otherPlace().FindStringSubmatch(line); m != nil {
			c.locate(m)
		}
	}
}

// locate takes a match whose groups come in threes: file, line and message.
func (c *console) locate(match []string) {
	for i := 1; i+2 < len(match); i += 3 {
		if line, err := strconv.Atoi(match[i+1]); err == nil {
			if match[i+2] == "" {
				match[i+2] = match[0]
			}
			c.report.locate(match[i], line, match[i+2])
		}
	}
}

// tally adds up a summary line. A group named "counts" holds phrases such as "3 passed". Any
// other is named for what it counts, and stands for one if it is not a number.
func (c *console) tally(names, groups []string) {
	for i, name := range names {
		if name == "counts" {
			for _, m := range counted().FindAllStringSubmatch(groups[i], -1) {
				c.tally([]string{m[2]}, m[1:])
			}
			continue
		}
		n, err := strconv.Atoi(groups[i])
		if err != nil && groups[i] != "" {
			n = 1
		}
		switch name {
		case "total":
			c.total += n
		case "passed":
			c.summary.Passed += n
		case "failed", "error", "errors":
			c.summary.Failed += n
		case "skipped", "ignored", "todo", "xfailed", "xpassed":
			c.summary.Skipped += n
		}
	}
}

// excerptBytes is how much of each end of the output is kept. Shorter output is kept as it is.
const excerptBytes = 4000

// excerpt keeps the start and the end of a text.
type excerpt struct {
	head, tail []byte
	cut        bool
}

func (e *excerpt) add(line string) {
	if len(e.head) < excerptBytes {
		e.head = append(append(e.head, line...), '\n')
		return
	}
	e.tail = append(append(e.tail, line...), '\n')
	if len(e.tail) > 4*excerptBytes {
		e.tail, e.cut = append(e.tail[:0], e.tail[len(e.tail)-2*excerptBytes:]...), true
	}
}

func (e *excerpt) String() string {
	gap := ""
	if e.cut {
		gap = "[…]\n"
	}
	return strings.Trim(strings.ToValidUTF8(string(e.head)+gap+string(e.tail), ""), "\n")
}

func (c *console) output() string {
	if len(c.all.head) < excerptBytes || len(c.telling.head) == 0 {
		return c.all.String()
	}
	return c.telling.String()
}
