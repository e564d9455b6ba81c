package testrun

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"goalpost/internal/text/lazy"
)

var (
	cargoProgram = lazy.Regexp(`^ +(?:Running (?:unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests (\S+))$`)
	cargoTestRow = lazy.Regexp(`^test ((.+?)(?: \(line \d+\))?)(?: - [a-z ]+)? \.\.\. (.*)`)
	cargoSection = lazy.Regexp(`^---- (.+) stdout ----$`)
	cargoPanic   = lazy.Regexp(`thread '(.*)' (?:\(\d+\) )?panicked at (\S+):(\d+):\d+:$`)
	cargoCrate   = lazy.Regexp("^error: could not compile `(.+?)`")
)

func readCargo(r *Report, log io.Reader) {
	var suite, waiting, printed string
	said := cargoMessages{report: r}
	said.flush()
	var open, listing, ran, filtered bool
	started, usualHarness := false, false
	seen := map[string]int{}
	// finish takes what follows a test's name, which with --nocapture comes some lines later.
	finish := func(text string) {
		verdict, _, _ := strings.Cut(text, ",")
		outcome := map[string]Outcome{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[verdict]
		if outcome == "" || waiting == "" {
			return
		}
		// Documentation tests differ only by line numbers, which move.
		if seen[waiting]++; seen[waiting] > 1 {
			waiting = fmt.Sprintf("%s #%d", waiting, seen[waiting])
		}
		test := Test{Suite: suite, Name: waiting, Outcome: outcome}
		if r.add(test, ""); outcome == Failed {
			said.failed = append(said.failed, [2]string{printed, test.Label()})
		}
		waiting, ran = "", true
	}
	eachLine(log, func(line string) {
		line = visible(line)
		said.line(line)
		if m := cargoProgram().FindStringSubmatch(line); m != nil {
			r.Unfinished = r.Unfinished || open
			suite, open = m[2]+" "+m[1], false
			if m[3] != "" {
				suite = m[3] + " doc-tests"
			}
			clear(seen)
			started = true
		} else if m := cargoCrate().FindStringSubmatch(line); m != nil && !open {
			r.addBroken(m[1], said.text[""])
		} else if m := cargoTestRow().FindStringSubmatch(line); m != nil && listing {
			printed, waiting = m[1], m[2]
			finish(m[3])
		} else if strings.HasPrefix(line, "running ") && !open {
			open, listing, usualHarness = true, true, true
		} else if line == "failures:" || line == "successes:" {
			listing = false // What follows is the tests' own output.
		} else if strings.HasPrefix(line, "test result: ") {
			open, listing = false, false
			said.flush()
			filtered = filtered || !strings.Contains(line, " 0 filtered out")
		} else if listing {
			finish(line)
		}
	})
	r.Unfinished = r.Unfinished || open
	r.EmptyFilter = r.EmptyFilter || filtered && !ran
	r.ownHarness = r.ownHarness || started && !usualHarness
}

// cargoMessages gathers what the tests of one program said as they failed.
type cargoMessages struct {
	report *Report
	// failed has each failed test's name as it is printed, and its label.
	failed [][2]string
	// text is by printed name, with the compiler's errors under "". places has each test's first panic.
	text   notes
	places map[string][]string
	// section is the test whose output is being shown, and speaker the one whose message is.
	section, speaker string
}

func (c *cargoMessages) line(line string) {
	if m := cargoSection().FindStringSubmatch(line); m != nil {
		c.section, c.speaker = m[1], m[1]
	} else if m := cargoPanic().FindStringSubmatch(line); m != nil {
		if c.speaker = cmp.Or(c.section, m[1]); c.places[c.speaker] == nil {
			c.places[c.speaker], c.text[c.speaker] = m[2:], "" // What it printed before is not the message.
		}
	} else if line == "failures:" || line == "stack backtrace:" || strings.HasPrefix(line, "note: run with `RUST_BACKTRACE") ||
		c.section == "" && (line == "FAILED" || strings.HasPrefix(line, "test ")) {
		c.speaker = ""
	} else if c.speaker != "" {
		c.text.add(c.speaker, line)
	} else if strings.HasPrefix(line, "error") && !cargoCrate().MatchString(line) {
		c.text.add("", line)
	}
}

func (c *cargoMessages) flush() {
	for _, test := range c.failed {
		c.report.explain(test[1], c.text[test[0]])
		if place := c.places[test[0]]; place != nil {
			line, _ := strconv.Atoi(place[1])
			c.report.locate(place[0], line, c.text[test[0]])
		}
	}
	*c = cargoMessages{report: c.report, text: notes{}, places: map[string][]string{}}
}
