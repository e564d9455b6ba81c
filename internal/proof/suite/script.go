package suite

import (
	"maps"
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

type role int

const (
	prepares role = iota
	lints
	tests
	// delegates is for a piece that runs other packages' scripts. Those are run one by one instead.
	delegates
)

// A piece is a part of a package's script that can run apart from the rest.
type piece struct {
	text string
	role role
	// isScript means that text calls a script, and so needs no package's programs on the path.
	isScript bool
	// altered means that the script does not run the piece as it now stands.
	altered bool
	// runner is the test runner, if the piece is one call of a known one, with these paths.
	// It is plain if no option changes which tests run.
	runner string
	paths  []string
	plain  bool
	// scripts are those that it delegates, and dir the package that it names by folder.
	scripts []string
	dir     string
}

var (
	jsRunner = lazy.Regexp(`(?:^|[ /])(jest|vitest|mocha|ava|tape?|uvu|jasmine|borp|karma|` +
		`playwright test|bun test|(?:node|tsx)(?: -\S+)* --test)(?: run)?(?: |$)`)
	jsLinter = lazy.Match(`^(?:npx )?(?:eslint|xo|standard|semistandard|prettier|biome|oxlint|stylelint|tsd|knip|publint|` +
		`(?:vue-)?tsc .*--noEmit)\b`)
	// stopsEarly matches the options that end a run at its first failure, or keep it from ever ending.
	stopsEarly = lazy.Regexp(` (?:--bail|-b|--fail-fast|--watch|--watchAll)(?:[= ](?:\d+|true|false))?( |$)`)
	harmless   = lazy.Match(`^(?:--(?:run|coverage\S*|silent|verbose|ci|colors?|passWithNoTests|runInBand|exit|reporters?=\S+)|-i)$`)
	lintScript = lazy.Match(`lint|format|prettier|types?(?:$|:|-?check)`)
	testScript = lazy.Match(`(?:^|[:-])(?:tests?|unit|type-?check)(?:$|[:-])`)
	fansOut    = lazy.Match(`(?:^| )(?:turbo|nx|lerna|wsrun|ultra|lage) |^(?:npm|pnpm|yarn|bun) (?:\S+ )*?` +
		`(?:-r|--recursive|recursive|-w|-ws|-F|-C|--(?:workspaces?|filter|prefix|cwd|dir)|workspaces?)(?:[ =]|$)`)
	mochaSettings = strings.Fields(".mocharc.js .mocharc.cjs .mocharc.json .mocharc.jsonc .mocharc.yml .mocharc.yaml test/mocha.opts")
)

// pieces takes a script apart, as far as is needed to keep one failure from hiding another. around are the scripts that call it.
func (p *pkg) pieces(script string, around []string) (pieces []piece) {
	if slices.Contains(around, script) || idleScript(p.scripts[script]) {
		return nil
	}
	around = append(slices.Clip(around), script)
	if p.scripts["pre"+script] != "" {
		pieces = p.pieces("pre"+script, around)
	}
	dir := p.dir
	for _, link := range links(p.scripts[script]) {
		steps, exact := parse(link, dir)
		switch called := p.called(steps); {
		case exact && steps == nil:
			after, _ := parse(link+" && :", dir)
			dir = after[0].dir
			pieces = append(pieces, piece{text: link, dir: dir})
		case exact && called != nil && dir == p.dir:
			for _, name := range called {
				pieces = append(pieces, p.pieces(name, around)...)
			}
		default:
			pieces = append(pieces, p.classify(link, steps, exact))
		}
	}
	// A change of folder that led to another package's script has done its work.
	if slices.ContainsFunc(pieces, func(piece piece) bool { return piece.role == delegates && piece.dir != "" }) {
		pieces = slices.DeleteFunc(pieces, func(piece piece) bool { return piece.role == prepares && piece.dir != "" })
	}
	// The script's name tells what a program of the project's own is for.
	if last := len(pieces) - 1; last >= 0 && pieces[last].role == prepares && count(pieces, tests, delegates) == 0 {
		if lintScript(script) {
			pieces[last].role = lints
		} else if testScript(script) {
			pieces[last].role = tests
		}
	}
	if count(pieces, delegates) > 0 || count(pieces, tests) > 0 && count(pieces, tests, lints) > 1 ||
		slices.ContainsFunc(pieces, func(piece piece) bool { return piece.altered }) {
		return pieces
	}
	whole := piece{}
	for _, piece := range pieces {
		if piece.role != prepares {
			whole = piece
		}
	}
	if whole.role == lints && count(pieces, prepares) > 0 && !lintScript(script) && !testScript(script) {
		whole.role = prepares // It builds something too.
	}
	whole.text, whole.isScript, whole.plain = p.call(script), true, whole.plain && len(pieces) == 1
	return []piece{whole}
}

func count(pieces []piece, roles ...role) int {
	return len(slices.DeleteFunc(slices.Clone(pieces), func(piece piece) bool { return !slices.Contains(roles, piece.role) }))
}

func (p *pkg) call(script string) string {
	tool := p.launch(p.dir, p.tool, p.tool)
	if script == "test" && p.tool != "bun" {
		return tool + " test"
	}
	return tool + " run " + quote(script)
}

// scriptCall returns the script that the words run, and its arguments, if all that they do is run one.
func scriptCall(words []string) (script string, args []string) {
	if len(words) < 2 || !isPackageManager(words[0]) {
		return "", nil
	}
	own := words[1:]
	if i := slices.Index(own, "--"); i >= 0 {
		own, args = own[:i], own[i+1:]
	}
	own = slices.DeleteFunc(slices.Clone(own), func(word string) bool { return word == "-s" || word == "--silent" })
	switch {
	case len(own) == 2 && (own[0] == "run" || own[0] == "run-script"):
		return unquote(own[1]), args
	case len(own) != 1 || words[0] == "bun" && own[0] == "test":
		return "", nil
	case own[0] == "t":
		return "test", args
	case own[0] == "test" || words[0] != "npm":
		return unquote(own[0]), args
	}
	return "", nil
}

// called returns the package's own scripts that a lone step runs just as they are.
func (p *pkg) called(steps []step) (scripts []string) {
	if len(steps) != 1 || steps[0].env != nil {
		return nil
	}
	words := steps[0].words
	if script, args := scriptCall(words); p.scripts[script] != "" && args == nil {
		return []string{script}
	}
	if !slices.Contains([]string{"run-s", "npm-run-all"}, words[0]) {
		return nil
	}
	for _, word := range words[1:] {
		before := len(scripts)
		for _, name := range slices.Sorted(maps.Keys(p.scripts)) {
			if lists([]string{strings.ReplaceAll(unquote(word), ":", "/")}, strings.ReplaceAll(name, ":", "/")) {
				scripts = append(scripts, name)
			}
		}
		if len(scripts) == before && !slices.Contains([]string{"-s", "--serial", "--sequential", "--silent"}, word) {
			return nil
		}
	}
	return scripts
}

// classify says what one link of a script is for.
func (p *pkg) classify(link string, steps []step, exact bool) piece {
	found := piece{text: link}
	for _, s := range steps {
		line := strings.Join(s.words, " ")
		script, _ := scriptCall(s.words)
		named := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,='", r) })
		named = slices.DeleteFunc(named, func(word string) bool {
			return !testScript(word) || strings.ContainsAny(word, "/*") || word[0] == '-'
		})
		switch runner := jsRunner().FindStringSubmatchIndex(line); {
		case exact && len(named) > 0 && runner == nil && (fansOut(line) || script != "" && s.dir != p.dir):
			found = piece{role: delegates, scripts: named}
			if to := option(s.words, "--prefix", "--cwd", "--dir", "-C"); to != "" || s.dir != p.dir {
				found.dir = path.Join(s.dir, to)
			}
		case runner != nil && exact:
			found.role, found.runner, found.plain = tests, line[runner[2]:runner[3]], runner[0] == 0 && s.env == nil && s.dir == p.dir
			for _, word := range strings.Fields(line[runner[1]:]) {
				if !strings.HasPrefix(word, "-") {
					found.paths = append(found.paths, unquote(word))
				} else if !harmless(word) {
					found.plain = false
				}
			}
			for stopsEarly().MatchString(found.text) {
				found.text = stopsEarly().ReplaceAllString(found.text, "$1")
			}
			if found.runner == "mocha" && strings.Contains(p.read(s.dir, mochaSettings...), "bail") {
				found.text += " --no-bail"
			}
			found.altered = found.text != link
		case runner != nil || testScript(script) && !lintScript(script):
			found.role = tests
		case jsLinter(line) && exact:
			found.role = lints
		}
	}
	return found
}

// command runs pieces one after the other, as a script of the package would.
func (p *pkg) command(pieces []piece) string {
	var texts []string
	for _, piece := range pieces {
		texts = append(texts, piece.text)
	}
	text := strings.Join(texts, " && ")
	switch {
	case !slices.ContainsFunc(pieces, func(piece piece) bool { return !piece.isScript }):
		return text
	case p.tool == "pnpm":
		return "pnpm -c exec " + quote(text)
	case p.tool == "yarn" && slices.ContainsFunc(upwards(p.dir), func(dir string) bool { return p.has(dir, ".yarnrc.yml") }):
		return "yarn exec " + quote(text)
	}
	return "npm exec -c " + quote(text)
}
