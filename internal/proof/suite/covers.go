package suite

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// Covers reports whether a run of a that passes has surely run all that b would. It overlooks the options that
// only matter after a failure, and lets a do more: afterwards, or as part of a package's script. When in doubt, it has not.
func Covers(a, b string, p Project) bool {
	t := &tree{Project: p}
	rest := t.canonical(b)
	for _, s := range t.canonical(a) {
		if len(rest) > 0 && rest[0].equal(s) {
			rest = rest[1:]
		} else if !s.scripted {
			break
		}
	}
	return len(rest) == 0
}

// canonical returns each step in one spelling. A command that is more than a chain of steps is its own text.
func (t *tree) canonical(command string) []step {
	steps, exact := t.expand(command, ".", nil, 0)
	if !exact || steps == nil {
		return []step{{words: []string{command}}}
	}
	for i, s := range steps {
		steps[i].words = t.plain(s)
	}
	return steps
}

func (s step) equal(other step) bool { return s.dir == other.dir && s.String() == other.String() }

// changesShell matches a step that bears on those after it.
var changesShell = lazy.Match(`^(?:\.|source|export|unset|set|exit|exec|eval|trap|pushd|popd|alias|shopt|umask|ulimit|conda)$`)

// expand is parse with packages' scripts in place of their calls.
func (t *tree) expand(script, dir string, env []string, depth int) (all []step, exact bool) {
	steps, exact := parse(script, dir)
	for _, s := range steps {
		s.env, s.scripted = slices.Concat(env, s.env), depth > 0
		texts := t.scriptTexts(s)
		if exact = exact && depth < 10 && !changesShell(s.words[0]); !exact {
			return nil, false
		}
		if texts == nil {
			all = append(all, s)
		}
		for _, text := range texts {
			inner, ok := t.expand(text, s.dir, s.env, depth+1)
			if !ok {
				inner = []step{{dir: s.dir, env: s.env, words: []string{"script", quote(text)}}}
			}
			all = append(all, inner...)
		}
	}
	return all, exact
}

var scriptShell = lazy.Regexp(`^(?:npm exec -c|pnpm -c exec|yarn exec) '([^']*)'$`)

// scriptTexts returns the shell texts that a step has a package manager run.
func (t *tree) scriptTexts(s step) (texts []string) {
	if m := scriptShell().FindStringSubmatch(strings.Join(s.words, " ")); m != nil {
		return m[1:]
	}
	script, args := scriptCall(s.words)
	if script == "" {
		return nil
	}
	scripts := t.pkg(s.dir).scripts
	// Only npm runs the scripts before and after in every version.
	if scripts[script] == "" || s.words[0] != "npm" && (args != nil || scripts["pre"+script]+scripts["post"+script] != "") {
		return nil
	}
	texts = []string{scripts["pre"+script], strings.Join(append([]string{scripts[script]}, args...), " "), scripts["post"+script]}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

var (
	packageProgram = lazy.Regexp(`^(?:npx |(?:pnpm|npm) exec (?:-- )?|(?:\./)?node_modules/\.bin/)(jest|vitest|mocha|ava|tsc)\b`)
	cargoPackage   = lazy.Match(`^(-p|--package)`)
	pytestModule   = lazy.Regexp(`^((?:\S+ run (?:--frozen )?)?\S*?)\bpython3? -m pytest\b`)
)

// idleOptions are, by how a command starts, the options that change only what it prints or what it does after a failure.
var idleOptions = []struct{ start, options string }{
	{"go test", "-v -json -count=1 -failfast"},
	{"pytest", "-q -qq -v -vv --quiet --verbose -ra -rA --no-header --tb=short --tb=long --tb=line --tb=no --color=no " +
		"-x --exitfirst --maxfail=0 --maxfail=1 --continue-on-collection-errors"},
	{"-m unittest", "-v -q --verbose -f --failfast"},
	{"cargo test", "-q --quiet --no-fail-fast"},
	{"cargo nextest", "--no-fail-fast"},
	{"mvn", "-B -q -ntp --batch-mode --quiet -fae --fail-at-end"},
	{"mvnw", "-B -q -ntp --batch-mode --quiet -fae --fail-at-end"},
	{"gradle", "-q --quiet --console=plain --continue"},
	{"gradlew", "-q --quiet --console=plain --continue"},
	{"jest", "--verbose --silent --bail"},
	{"vitest", "--silent --reporter=verbose --reporter=dot"},
	{"mocha", "--bail -b --no-bail"},
	{"make", "-s -k"},
}

// plain returns a step's words without what makes no difference to its tests.
func (t *tree) plain(s step) []string {
	if slices.ContainsFunc(s.words, func(word string) bool { return strings.ContainsAny(word, " \t\n") }) {
		return s.words
	}
	line := packageProgram().ReplaceAllString(strings.Join(s.words, " "), "$1")
	line = strings.Replace(pytestModule().ReplaceAllString(line, "${1}pytest"), "uv run --frozen ", "uv run ", 1)
	words := strings.Fields(line)
	if words[0] == "python" {
		words[0] = "python3"
	}
	if len(words) > 1 && words[0] == "cargo" {
		// The whole workspace is what Cargo tests anyway, unless its root is a package among others or says otherwise.
		m := t.cargoManifest(s.dir)
		if m.Workspace == nil && s.dir == "." || m.Workspace != nil && m.Package == nil && m.Workspace.DefaultMembers == nil {
			if !slices.ContainsFunc(words, cargoPackage) {
				words = slices.DeleteFunc(words, func(word string) bool { return word == "--workspace" || word == "--all" })
			}
		}
	}
	for _, idle := range idleOptions {
		start := strings.Fields(idle.start)
		at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == start[0] })
		if at < 0 || !slices.Equal(words[at+1:min(len(words), at+len(start))], start[1:]) {
			continue
		}
		options := strings.Fields(idle.options)
		end := slices.IndexFunc(words[at:], func(word string) bool { return word == "--" || word == "-args" })
		if end += at; end < at {
			end = len(words)
		}
		own := slices.DeleteFunc(slices.Clone(words[at:end]), func(word string) bool { return slices.Contains(options, word) })
		return slices.Concat(words[:at], own, words[end:])
	}
	return words
}
