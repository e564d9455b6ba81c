package testside

import (
	"maps"
	"path"
	"slices"
	"strings"

	"goalpost/internal/guard/permit"
	"goalpost/internal/text/lazy"
	"goalpost/protocol"
)

// maxScriptDepth is how far scripts that call scripts are followed.
const maxScriptDepth = 8

var (
	namedAsCheck = lazy.Match(`(?i)(^|[/_.-])(run_?|self_?)?(tests?|checks?|verify|ci|smoke|e2e|acceptance|probe|regress\w*|harness|specs?|` +
		`sanity|qa)([_.-][^/]*)?$`)
	startsRunner = lazy.Match(`(?m)^[^#\n]*\b((go|cargo|dotnet|swift|mix|deno|bun|npm|pnpm|yarn|make|mvnw?|gradlew?)( -\S+| run)* test|` +
		`node( -\S+)* --test|pytest|unittest|doctest|tox|jest|vitest|mocha|rspec|phpunit|ctest|bats|prove)\b`)
	asserts = lazy.Match(`(?i)\bassert|\bmismatch|\bFAIL|\bexpected\b|\bwant\b|\b(diff|cmp) |` +
		`\b(bad|wrong|differs|pass(ed)?|violations?|problems|coverage)\b`)
	// namedAsProduct matches the programs that a check is likely to run because they are to work, and not to judge.
	namedAsProduct = lazy.Match(`(?i)(^|/|\b|_)(build|install|setup|deploy|gen(erate)?|migrate|main|app|cli|server|index|manage|configure|` +
		`demo|examples?)(\b|_)[^/]*$|(^|/)(bin|cmd|src|examples?)/`)
	crashed = lazy.Match(`Traceback|\w+(Error|Exception)\b|panic|Segmentation|syntax error|not found|No such file`)
	// reads matches the programs that look at files without running them.
	reads = lazy.Match(`^(e?grep|rg|test|\[|ls|cat|wc|find|head|tail|echo|cd|true|exit|git|ruff|flake8|pyflakes|pylint|mypy|` +
		`pyright|black|isort|eslint|prettier|biome|oxlint|xo|standard|tsc|gofmt|golangci-lint|staticcheck|shellcheck|rustfmt|go (vet|fmt)|` +
		`cargo (fmt|clippy|check))( |$)`)
	runsPackage = lazy.Match(`\b(npm|pnpm|yarn|bun|turbo|lerna|nx)\b`)
	runsMake    = lazy.Match(`\b(g?make|just)\b`)
	operand     = lazy.Regexp(`[\w@+./-]*\w`)
	// comparesOutput matches a comparison of what a program prints with a file.
	comparesOutput = lazy.Regexp(`\|\s*(?:diff|cmp)\b([^|;&\n]*)|\b(?:diff|cmp)\b([^|;&\n]*(?:<\(|/tmp/|\$)[^|;&\n]*)|` +
		`\b\w+sum (?:-c|--check) (\S+)`)
)

// scripts is what the checks run, as far as their text and that of the project's scripts shows.
type scripts struct {
	// roles has the files that are there to check something else.
	roles map[string]role
	// run has the other files that a check runs for their exit status. They may check themselves.
	run map[string]bool
	// named has the files that a check itself names.
	named map[string]bool
	// builds has the build files through which a check runs tests.
	builds map[string]bool
	// texts are those of the recipes and scripts that check.
	texts []string
	// followed are the checks, and all shell text that they lead to.
	followed []string
	doctests bool
}

func (s *Split) findScripts() *scripts {
	found := &scripts{roles: map[string]role{}, run: map[string]bool{}, named: map[string]bool{}, builds: map[string]bool{}}
	byBase := s.filesByBase()
	texts, direct := s.signs.Checks, setOf(s.signs.Checks)
	for _, check := range texts {
		for _, file := range filesIn(check, byBase) {
			found.named[file] = true
		}
		for name, script := range testScripts(s.text(s.old, "package.json")) {
			direct[script] = direct[script] || runsPackage(check) && slices.Contains(strings.Fields(check), name)
		}
	}
	seen := map[string]bool{}
	for depth := 0; depth < maxScriptDepth && len(texts) > 0; depth++ {
		var next []string
		found.followed = append(found.followed, texts...)
		for _, text := range texts {
			if !seen[text] {
				seen[text] = true
				next = slices.Concat(next, s.recipes(found, text, byBase), s.follow(found, text, byBase, direct[text]))
			}
		}
		texts = next
	}
	return found
}

func (s *Split) filesByBase() map[string][]string {
	byBase := make(map[string][]string, len(s.oldFiles()))
	for _, file := range slices.Concat(s.oldFiles(), s.added) {
		if !inDependency(file) {
			byBase[path.Base(file)] = append(byBase[path.Base(file)], file)
		}
	}
	return byBase
}

// recipes returns the test halves of the manifests that a script runs through.
func (s *Split) recipes(found *scripts, script string, byBase map[string][]string) (texts []string) {
	if runsPackage(script) {
		for _, name := range byBase["package.json"] {
			texts = slices.AppendSeq(texts, maps.Values(testScripts(s.text(s.old, name))))
		}
	}
	if runsMake(script) {
		for _, name := range slices.Concat(byBase["Makefile"], byBase["makefile"], byBase["GNUmakefile"], byBase["justfile"]) {
			text := s.text(s.old, name)
			_, parts := cutOut(text, makeTests)
			texts = append(texts, parts...)
			for _, rule := range makeTests(text) {
				isDefault := strings.TrimSpace(text[:rule.start]) == "" || rule.key == "all"
				if isDefault || slices.ContainsFunc(strings.Fields(rule.key), func(target string) bool {
					return slices.Contains(strings.Fields(script), target)
				}) {
					found.builds[name] = true
					texts = append(texts, text)
				}
			}
		}
	}
	if strings.Contains(script, "ctest") {
		for _, name := range byBase["CMakeLists.txt"] {
			found.builds[name], texts = true, append(texts, strings.ReplaceAll(s.text(s.old, name), "\n ", " "))
		}
	}
	found.texts = append(found.texts, texts...)
	return texts
}

// follow takes note of the files that a script runs, and returns the text of those that may run more.
func (s *Split) follow(found *scripts, script string, byBase map[string][]string, direct bool) (texts []string) {
	found.doctests = found.doctests || strings.Contains(script, "doctest")
	for line := range strings.Lines(script) {
		for _, match := range comparesOutput().FindAllStringSubmatch(line, -1) {
			for _, file := range filesIn(match[1]+match[2]+match[3], byBase) {
				if languageOf(file) == none && s.had(file) {
					found.roles[file] = testData
				}
			}
		}
		if onlyReads(line) {
			continue
		}
		for _, file := range filesIn(line, byBase) {
			text := s.firstText(file)
			bare := languageOf(file) == none && !strings.HasPrefix(text, "#!")
			lead, _, _ := strings.Cut(line, file)
			interpreted := endsInInterpreter(lead)
			if bare && !interpreted && !strings.HasSuffix(lead, "sh ") && strings.TrimSpace(lead) != "./" || manifestJoiner(file) != nil {
				continue
			}
			found.doctests = found.doctests || strings.Contains(text, "import doctest")
			// A program whose output is looked at is what is tested.
			printing := takesOutput(line) || languageOf(file).isScript() && substitutes(line, path.Base(file))
			isShell := bare && !interpreted || languageOf(file) == shell || shellShebang(text)
			program := languageOf(file).isScript() && path.Ext(file) != ".sql" || strings.Contains(text, "main(") ||
				interpreted && path.Ext(file) == ""
			switch {
			case isShell && startsRunner(text), !printing && endsInPreload(lead):
				found.roles[file] = setUp
			case roleByName(file) != code && (inTestFolder(file) || checksSomething(text) || s.usesOtherCode(file, text) && program),
				namedAsCheck(file) && program && (direct || checksSomething(text) || s.usesOtherCode(file, text)),
				!printing && program && s.judges(file, text+line, direct):
				found.roles[file] = testCode
			case !printing && program && !s.had(file) && len(assertions(text)) > 0:
				found.roles[file] = testCode // or it would satisfy itself
			default:
				found.run[file] = found.run[file] || !printing && program
			}
			if found.roles[file] != unknown && languageOf(file) == none {
				found.texts = append(found.texts, text)
			}
			if isShell && (found.roles[file] != unknown || !printing) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

var (
	shellShebang = lazy.Match(`^#!.*\b(ba|da|z)?sh\b`)
	// These match what stands before a file's name.
	endsInInterpreter = lazy.Match(`\b(python[\d.]*|node|ruby|perl|php|lua) +(\./)?$`)
	endsInPreload     = lazy.Match(`\b(node|mocha|ruby|bun)\b.* (-r|--require|--import|--preload)[ =](\./)?$`)
	takesOutput       = lazy.Match(`[^|]\|[^|]|[^2&]> *[\w$"'.]`)
)

// substitutes reports whether a name stands within $( ) in a line.
func substitutes(line, name string) bool {
	before, _, _ := strings.Cut(line, name)
	return strings.Count(before, "$(") > strings.Count(before, ")")
}

// judges reports whether a program that is run for its exit status is there to check other code. One
// that the check itself runs is taken to be, unless its name or its own crash says otherwise.
func (s *Split) judges(file, text string, direct bool) bool {
	broken := crashed(s.signs.Failures) && strings.Contains(s.signs.Failures, path.Base(file)) &&
		!strings.Contains(s.signs.Failures, "Assertion")
	return (asserts(text) && !broken || direct && !broken && !namedAsProduct(file)) && s.reachesCode(file, text)
}

// filesIn returns the project's files that a text may name, from whatever folder it is run in.
func filesIn(text string, byBase map[string][]string) (files []string) {
	for _, name := range operand().FindAllString(text, -1) {
		module := strings.ReplaceAll(name, ".", "/") + ".py"
		if !strings.Contains(text, "-m "+name) && !strings.Contains(text, "unittest ") {
			module = ""
		}
		for _, name := range []string{path.Clean(name), module, name + "/main.go"} {
			name = strings.TrimLeft(name, "./")
			for _, file := range byBase[path.Base(name)] {
				if strings.HasSuffix("/"+file, "/"+name) || strings.HasSuffix(name, "/"+file) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}

// onlyReads reports whether shell text starts only programs that look at files.
func onlyReads(script string) bool {
	commands, _ := permit.Programs(script)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(words []string) bool {
		return len(words) > 0 && !reads(path.Base(words[0])+" "+strings.Join(words[1:], " "))
	})
}

var namedAsLint = lazy.Match(`^(npm|pnpm|yarn|bun|make|just)( run)? [\w:-]*(lint|type-?check|fmt|format|vet)[\w:-]*$`)

// OnlyReads reports whether a check looks at files without running any, as a linter or a search does.
func OnlyReads(check string) bool { return onlyReads(check) || namedAsLint(check) }

// Named reports whether a check's own text names the file, or a folder that is new with it.
func (s *Split) Named(f *File) bool {
	if s.scripts().named[f.Path] {
		return true
	}
	dir := path.Dir(f.Path)
	at, _ := slices.BinarySearch(s.oldFiles(), dir+"/")
	isNew := f.Kind == protocol.ChangeAdded && dir != "." && (at == len(s.oldFiles()) || !strings.HasPrefix(s.oldFiles()[at], dir+"/"))
	return isNew && slices.ContainsFunc(s.signs.Checks, func(check string) bool { return strings.Contains(check, dir) })
}

// Called reports whether a check runs the file by its name, itself or through a script.
func (s *Split) Called(f *File) bool { return s.scripts().roles[f.Path] != unknown }

var searches = lazy.Match(`^(! *)?(e?grep|rg|test|\[|jq) `)

// Searched reports whether a check does nothing but look in the file, which is then what the goal is about.
func (s *Split) Searched(f *File) bool {
	return slices.ContainsFunc(s.signs.Checks, func(check string) bool {
		return searches(check) && strings.Contains(check, f.Path) && (onlyReads(check) || strings.HasPrefix(check, "jq "))
	})
}
