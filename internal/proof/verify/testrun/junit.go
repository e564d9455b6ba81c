package testrun

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"goalpost/internal/text/lazy"
)

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Trace   string `xml:",chardata"`
}

// text prefers the trace, which most runners begin with the exception's type and its whole message.
func (p *junitProblem) text() string {
	trace, message := tidy(p.Trace), tidy(p.Message)
	first, _, _ := strings.Cut(strings.TrimPrefix(message, "Uncaught "), "\n")
	if trace != "" && strings.Contains(trace, first) && (p.Type == "" || strings.Contains(trace, p.Type) || strings.Contains(p.Type, " ")) {
		return trace
	}
	if p.Type != "" && !strings.Contains(first, p.Type) {
		message = strings.TrimSuffix(p.Type+": "+message, ": ")
	}
	if first != "" && strings.Contains(trace, first) {
		return message
	}
	return message + "\n" + trace
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr"`
	Status  string        `xml:"status,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out"`
}

func readJUnit(r *Report, report io.Reader) { readJUnitIn(r, report, "") }

// readJUnitIn takes the folder of the module that the report is about.
func readJUnitIn(r *Report, report io.Reader, module string) {
	decoder := xml.NewDecoder(report)
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for empty := true; ; {
		token, err := decoder.Token()
		if err != nil {
			r.Unfinished = r.Unfinished || empty || !errors.Is(err, io.EOF)
			return
		}
		var c junitCase
		start, isStart := token.(xml.StartElement)
		if empty = empty && !isStart; start.Name.Local == "testcase" && decoder.DecodeElement(&c, &start) == nil {
			c.addTo(r, module)
		}
	}
}

func (c junitCase) addTo(r *Report, module string) {
	test := Test{Suite: strings.TrimPrefix(c.Class, "./"), Name: strings.TrimSuffix(c.Name, "()"), Outcome: Passed}
	if c.Class == c.Name {
		test.Suite = ""
	}
	if c.File != "" {
		test.Suite, test.Name = r.relative(c.File), strings.TrimPrefix(test.Suite+" > "+test.Name, " > ")
	}
	problem := cmp.Or(c.Failure, c.Error)
	// CTest skips a test whose program is missing, and fails for it.
	if c.Skipped != nil && c.Status == "notrun" && c.Skipped.Message != "" && !strings.HasPrefix(c.Skipped.Message, "SKIP_") {
		problem = c.Skipped
	}
	message := ""
	if problem != nil {
		if strings.TrimSpace(problem.Trace) == "" && c.Status != "" {
			problem.Trace = c.Output
		}
		test.Outcome, message = Failed, problem.text()
		locateJava(r, module, c.Class, problem)
		r.locateTrace(problem.Trace, message)
	} else if c.Skipped != nil || c.Status == "disabled" || c.Status == "notrun" {
		test.Outcome = Skipped
	}
	r.add(test, message)
}

var tracePlace = lazy.Regexp(`([^\s()'"]+\.\w+):(?:line )?(\d+)`)

// locateTrace records the first place in a trace that is in the project.
func (r *Report) locateTrace(trace, message string) {
	for _, m := range tracePlace().FindAllStringSubmatch(r.portable(trace), maxFailures) {
		if line, _ := strconv.Atoi(m[2]); r.locate(m[1], line, message) {
			return
		}
	}
}
