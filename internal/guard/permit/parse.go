package permit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxWork bounds the bytes of a script, of the scripts inside it and of the words they expand to.
	maxWork = 8 << 20
	// maxDepth bounds wrappers within wrappers.
	maxDepth = 32
	maxSteps = 20_000
)

var errTooBig = errors.New("the command is too long or too deeply nested to judge: put it in a file")

// scope is what is known of the shell's state at one point of a script.
type scope struct {
	dir    string
	values map[string]string
	// input is the text that the present command reads, or unknown. It is "" for no text or a file.
	input string
}

// reader turns a script into steps, in the order of the text. It follows cd and assignments as
// if every command ran once, which is a guess: ReadOnly never rests on it.
type reader struct {
	scope
	steps       []step
	source      string
	work, depth int
	launched    bool
	assumed     bool // of the words expanded since the present command began
	err         error
}

// parse returns a script's steps. With a syntax error it still returns all that might run.
func parse(script string, start scope) ([]step, error) {
	if start.values == nil {
		start.values = map[string]string{}
	}
	r := &reader{scope: start}
	if isUnknown(script) {
		r.err = errors.New("the command contains a NUL byte")
	}
	r.script(written(script))
	return r.steps, r.err
}

// spend reports whether reading may go on.
func (r *reader) spend(work int) bool {
	if r.work += work; r.work > maxWork || r.depth > maxDepth || len(r.steps) > maxSteps {
		r.err = errTooBig
	}
	return !errors.Is(r.err, errTooBig)
}

func (r *reader) add(kind stepKind, words ...string) *step {
	r.steps = append(r.steps, step{kind: kind, words: words, dir: r.dir, assumed: r.assumed, launched: r.launched})
	return &r.steps[len(r.steps)-1]
}

func (r *reader) script(source string) {
	if !r.spend(len(source)) {
		return
	}
	source = strings.ToValidUTF8(source, "\uFFFD") // bash takes any bytes, but the parser does not
	outer := r.source
	r.source = source
	defer func() { r.source = outer }()
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			r.err = errors.Join(r.err, err)
			r.roughly(source)
			return
		}
		r.walk(stmt)
	}
}

// roughly reads a script that does not parse. Most likely bash will reject it too, and the model
// should see that rather than a prompt; but if bash accepts it, its commands have been judged.
func (r *reader) roughly(source string) {
	r.add(sideEffect, source)
	separates := func(c rune) bool { return strings.ContainsRune("\n;&|(){}`", c) }
	for line := range strings.FieldsFuncSeq(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(source), separates) {
		words := strings.Fields(line)
		for len(words) > 0 && (syntax.IsKeyword(words[0]) || isAssignment(words[0])) {
			words = words[1:]
		}
		r.run(words)
		if at := slices.Index(words, "-c"); at >= 0 {
			r.run(words[at+1:]) // the quotes that made this one word are gone
		}
	}
}

// subshell runs read, and then forgets what it did to the folder and the variables.
func (r *reader) subshell(read func()) {
	outer := r.scope
	if r.spend(16 * len(r.values)) {
		r.values = maps.Clone(r.values)
		read()
	}
	r.scope = outer
}

func (r *reader) statements(stmts []*syntax.Stmt) {
	r.subshell(func() {
		for _, stmt := range stmts {
			r.walk(stmt)
		}
	})
}

func (r *reader) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool { return r.spend(0) && r.visit(node) })
}

// visit reads one node, and reports whether its children remain to be read.
func (r *reader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		r.statement(node)
	case *syntax.CallExpr:
		r.call(node)
	case *syntax.Subshell:
		r.statements(node.Stmts)
	case *syntax.CmdSubst:
		r.statements(node.Stmts)
	case *syntax.ProcSubst:
		r.statements(node.Stmts)
	case *syntax.BinaryCmd:
		if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
			return true
		}
		r.statements([]*syntax.Stmt{node.X})
		r.subshell(func() {
			r.input = r.output([]*syntax.Stmt{node.X}, unknown)
			r.walk(node.Y)
		})
	default:
		r.noteState(node)
		return true
	}
	return false
}

// noteState follows variables, and notes the syntax that can alter or run more than it shows.
// Arithmetic is such: bash evaluates a subscript, and any command in it, inside a variable's value.
func (r *reader) noteState(node syntax.Node) {
	risky := false
	switch node := node.(type) {
	case *syntax.Assign:
		if risky = node.Name == nil || node.Index != nil || node.Array != nil; !risky && !node.Naked {
			r.assign(node.Name.Value, r.assigned(node))
		}
	case *syntax.WordIter:
		if node.Name != nil {
			r.assign(node.Name.Value, unknown+"$"+node.Name.Value)
		}
	case *syntax.ParamExp:
		risky = node.Excl || node.Index != nil || node.Slice != nil || node.Exp != nil &&
			(node.Exp.Op == syntax.OtherParamOps || node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull)
	case *syntax.BinaryTest:
		risky = strings.HasPrefix(node.Op.String(), "-")
	case *syntax.UnaryTest:
		risky = node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.CoprocClause,
		*syntax.DeclClause, *syntax.FuncDecl:
		risky = true
	case *syntax.ExtGlob:
		risky = strings.ContainsAny(node.Pattern.Value, "$`<>") // the parser does not look inside
	}
	if risky {
		r.add(sideEffect, r.text(node))
	}
}

func (r *reader) statement(stmt *syntax.Stmt) {
	outer := r.input
	defer func() { r.input = outer }()
	for _, redirect := range stmt.Redirs {
		r.walk(redirect)
		r.redirect(redirect)
	}
	if stmt.Cmd != nil {
		r.walk(stmt.Cmd)
	}
}

func (r *reader) redirect(redirect *syntax.Redirect) {
	r.assumed = false
	target := r.word(redirect.Word)
	if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") {
		r.add(sideEffect, redirect.N.Value) // it sets a variable
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		r.input = r.document(redirect.Hdoc)
	case syntax.WordHdoc:
		r.input = target
	case syntax.DplIn:
	case syntax.RdrIn:
		if r.add(redirection, "<", target); target == unknown+piped {
			r.input = unknown
		}
	default:
		if target != unknown+piped && (redirect.Op != syntax.DplOut || strings.Trim(target, "0123456789-") != "") {
			r.add(redirection, ">", target)
		}
	}
}

func (r *reader) call(call *syntax.CallExpr) {
	for _, arg := range call.Args {
		r.walk(arg)
	}
	r.assumed = false
	words := r.fields(call.Args[:min(1, len(call.Args))])
	if r.assumed {
		r.add(sideEffect, r.text(call)) // the program is a guess
	}
	words = append(words, r.fields(call.Args[min(1, len(call.Args)):])...)
	assumed := r.assumed
	for _, assign := range call.Assigns {
		r.walk(assign)
	}
	r.assumed = assumed
	r.run(words)
}

// assign records a variable. Names in capitals are those that programs and the shell obey.
func (r *reader) assign(name, value string) {
	if len(value) > maxValueBytes {
		value = unknown + substitution
	}
	r.values[name] = value
	if !inertVariable(name) {
		r.add(sideEffect, name+"="+value)
	}
}

func inertVariable(name string) bool {
	lowerCase := syntax.ValidName(name) && strings.ToLower(name) == name && !strings.HasSuffix(name, "_proxy")
	return lowerCase || strings.HasPrefix(name, "LC_") || oneOf(name, "LANG TZ CI NO_COLOR COLUMNS IFS")
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && syntax.ValidName(name)
}

// text returns a node as it was written.
func (r *reader) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(r.source))
	text := r.source[min(int(node.Pos().Offset()), end):end]
	r.spend(len(text))
	return text
}
