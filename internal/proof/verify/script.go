package verify

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"goalpost/internal/text/lazy"
)

// parse returns nil for a script that does not parse.
func parse(script string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return file
}

func isBlank(script string) bool {
	file := parse(script)
	return file != nil && len(file.Stmts) == 0
}

var shellShebang = lazy.Match(`^\x{feff}?#!.*\b(ba|da|z)?sh\b`)

func isShellScript(name, text string) bool {
	if strings.HasPrefix(strings.TrimPrefix(text, "\ufeff"), "#!") {
		return shellShebang(text)
	}
	return slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(name))
}

func source(script string, node syntax.Node) string {
	return script[node.Pos().Offset():node.End().Offset()]
}

// questions returns the statements whose failure may be the answer that the script wants:
// those negated, those that are conditions, and those followed by "&& exit 1".
func questions(script string, file *syntax.File) (found []*syntax.Stmt) {
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Stmt:
			if n.Negated {
				found = append(found, n)
			}
		case *syntax.IfClause:
			found = append(found, n.Cond...)
		case *syntax.WhileClause:
			found = append(found, n.Cond...)
		case *syntax.BinaryCmd:
			if n.Op == syntax.AndStmt && givesUp(source(script, n.Y)) {
				found = append(found, n.X)
			}
		}
	}
	return found
}

var (
	givesUp = lazy.Match(`\b(exit|return) +[1-9]|^(false|fail|die)\b`)
	// closesEarly matches readers that may stop before their input ends.
	closesEarly = lazy.Match(`^(head\b|(e|f|z)?(grep|rg)\s(.*\s)?(-[a-zA-Z]*[qml]|--(quiet|silent|max-count))|sed\s.*[\d;/ ]q\b|` +
		`awk\s.*\bexit\b)`)
	search    = lazy.Match(`(^|\| )(git )?(e?grep|rg) `)
	complaint = lazy.Match(`(?i)error|usage|invalid|unknown|required|missing|must|cannot|not found|no such|denied|refus|unrecogni|unsupported`)
	endless   = lazy.Match(`^yes\b|/dev/(u?random|zero)|^tail\s.*-[fF]|^while\s+(true|:)`)
	// readsStatus matches scripts that look at a command's failure for themselves, and tools that cause failures.
	readsStatus = lazy.Match(`=\$\?|\$\?"? +(-(eq|ne|gt)|[!=]=?) |returncode|\.status\b|CalledProcessError|` +
		`\bgrep\b[^|;&\n]*\b(FAIL|[Ff]ail)|mutmut|mutants|stryker`)
)

// pipes is what a script's pipelines need so that none hides a failure.
type pipes struct {
	// strict is true if the script has a pipe, and pipefail would not turn an answer round.
	strict bool
	// closers are the readers that would kill an honest writer by stopping early.
	closers []*syntax.Stmt
}

func findPipes(script string) (p pipes) {
	file := parse(script)
	if file == nil {
		return p
	}
	unsafe := false
	for _, pipe := range pipesIn(file) {
		p.strict = true
		unsafe = unsafe || writerMayFail(source(script, pipe.X), source(script, pipe.Y))
		if _, simple := pipe.Y.Cmd.(*syntax.CallExpr); simple && closesEarly(source(script, pipe.Y)) {
			p.closers = append(p.closers, pipe.Y)
		}
	}
	// "! lint | grep -q unused" would pass under pipefail whenever lint fails.
	for _, question := range questions(script, file) {
		unsafe = unsafe || pipesIn(question) != nil
	}
	p.strict = p.strict && !unsafe
	return p
}

func pipesIn(root syntax.Node) (found []*syntax.BinaryCmd) {
	for node := range syntax.Preorder(root) {
		if n, ok := node.(*syntax.BinaryCmd); ok && (n.Op == syntax.Pipe || n.Op == syntax.PipeAll) {
			found = append(found, n)
		}
	}
	return found
}

// writerMayFail reports whether an honest writer to this reader ends with a failure: it is
// endless, it is a search that may find nothing, or its error message is what is looked for.
func writerMayFail(writer, reader string) bool {
	return endless(writer) ||
		search(writer) && (!strings.Contains(writer, " | ") || strings.HasPrefix(reader, "wc ")) ||
		strings.Contains(writer, "2>&1") && search(reader) && complaint(reader) && !Verifies(writer)
}

// strict returns the script that runs for a check: under pipefail, with readers that stop early
// made to read on, so that the writer ends with its own status and not with SIGPIPE.
func strict(check string) string {
	p := findPipes(check)
	if !p.strict {
		return check
	}
	inserts := map[uint]string{}
	for _, reader := range p.closers {
		inserts[reader.Cmd.Pos().Offset()] += "{ "
		inserts[reader.Cmd.End().Offset()] += " && cat >/dev/null; }"
	}
	script := []byte("set -o pipefail; ")
	for i := range uint(len(check)) {
		script = append(append(script, inserts[i]...), check[i])
	}
	if drained := string(script) + inserts[uint(len(check))]; parse(drained) != nil {
		return drained
	}
	return check
}

var countsMatches = lazy.Match(`^(git )?(e|f)?grep( .*)? (-[a-zA-Z]*c[a-zA-Z]*|--count)( |$)`)

// countingNone returns a measure in which `grep -c` does not fail for a count of 0, which is often the very target.
func countingNone(measure string) string {
	file := parse(measure)
	if file == nil {
		return measure
	}
	var counts []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		call, is := node.(*syntax.CallExpr)
		if is = is && countsMatches(source(measure, call)); is {
			counts = append(counts, call)
		}
		return !is
	})
	for _, call := range slices.Backward(counts) {
		from, to := call.Pos().Offset(), call.End().Offset()
		measure = measure[:from] + "{ " + measure[from:to] + " || [ $? = 1 ]; }" + measure[to:]
	}
	return measure
}

// expectsFailure reports whether a script plainly means for some tests to fail.
func expectsFailure(script string) bool {
	if readsStatus(script) {
		return true
	}
	file := parse(script)
	return file != nil && slices.ContainsFunc(questions(script, file), func(question *syntax.Stmt) bool {
		return question.Cmd != nil && Verifies(source(script, question.Cmd))
	})
}
