package testside

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// A joiner returns a file that has the code of one version and the test side of another. If their
// test sides are the same, that is the first version exactly.
type joiner func(code, tests string) string

// A span is a run of whole lines that belongs to the test side. Its key tells it from the others.
type span struct {
	key        string
	start, end int
}

// checkTask matches the names of the scripts, targets and tasks that check a project.
const checkTask = `(?i:test|check|verify|lint|spec|cover|e2e|smoke|regress|validate|\bci\b|\bqa\b)`

var (
	isCheckTask = lazy.Match(checkTask)
	isMakefile  = lazy.Match(`(?i)(^|/)((gnu)?makefile|justfile)$|\.mk$`)

	// Each pattern matches a span, and its first group is the key.
	toolSettings  = matching(`(?m)^(\[+(?:tool[.:]|coverage|tox|mypy|flake8|pylint|pycodestyle).*)\n(?:(?:[^\[\n].*)?\n)*`)
	cargoSettings = matching(`(?m)^(\[\[test\]\]|\[(?:workspace\.)?lints.*|\[profile\.test.*|\[alias\]|\[env\])\s*\n(?:(?:[^\[\n].*)?\n)*|` +
		`^((?:doc|auto)?tests?|harness|runner|debug-assertions|overflow-checks) *=.*\n`)
	mavenSettings = matching(`(?m)^.*<plugin>\s*(?:<groupId>.*\s*)?<artifactId>(.*(?:surefire|failsafe|jacoco).*)</artifactId>(?s:.*?)` +
		`</plugin>.*\n|^\s*<(skip\w*|maven\.test\.[\w.]*|surefire\.[\w.]*|test|(?:excludedG|g)roups)>.*\n`)
	gradleSettings = matching(`(?m)^((?:tasks\S*)?\b[tT]est\b\S*) *\{\s*\n(?:(?:[ \t].*)?\n)*?\}.*\n|^(test\.\w+).*\n`)
	viteSettings   = matching(`(?m)^  (test): \{\s*\n(?:(?:   .*)?\n)*?  \},?\s*\n`)
	npmSettings    = matching(`(?m)^(script-shell|node-options)\b.*\n`)
	cmakeTests     = matching(`(?mi)^[ \t]*((?:add_test|set_tests_properties|set_property\s*\(\s*TEST)\s*\(?\s*(?:NAME\s+)?[\w.-]*)` +
		`[^)]*\).*\n|^.*(NDEBUG).*\n`)
	makeParts    = matching(`(?m)^([\w./%$() -]+)::?(?:[^=\n].*)?\n(?:[ \t].*\n)*|^(?:export +)?(\w+) *[:?+]?=(?:.*\\\n)*.*\n`)
	examples     = matching(`(?m)^(?:[ \t]*\x60{3}.*\n)?[ \t]*(>>>) .*\n(?:[ \t]*(?:[^\s"'\x60].*|["'](?:[^"'\n].*)?)\n)*`)
	fenced       = matching(`(?m)^(\x60{3}).*\n(?:.*\n)*?\x60{3}.*\n`)
	assertions   = matching(`(?m)^[ \t]*((?:console\.)?assert|ASSERT|EXPECT|CHECK|expect\b).*\n`)
	pythonChecks = matching(`(?m)^(?:@.*\n)*((?:async )?def (?:_?self_?)?test\w*|class Test\w*|class \w+\(.*TestCase\))` +
		`.*\n(?:(?:[ \t].*)?\n)*`)
)

var packages = lazy.Match(`^\[+tool\.(poetry|setuptools|hatch|uv|pdm|flit|maturin|scikit-build|meson|cibuildwheel|versioneer)`)

// pythonSettings finds the sections of all tools but those that build and install the project.
func pythonSettings(text string) []span {
	return slices.DeleteFunc(toolSettings(text), func(s span) bool { return packages(s.key) && !isCheckTask(s.key) })
}

func pythonTests(text string) []span {
	return outermost(slices.Concat(pythonChecks(text), examples(text), assertions(text)))
}

var recipeCompares = lazy.Match(`(?m)^\t.*(\b(diff|cmp|\w+sum -c|grep -\w*q\w*|test -?\S+|exit 1)( |;|$)|\[ )`)

// makeTests finds the rules and variables that are named for checks, and the rules that compare something.
func makeTests(text string) []span {
	return slices.DeleteFunc(makeParts(text), func(s span) bool {
		return !isCheckTask(s.key) && !strings.Contains(s.key, "EXPECT") && !recipeCompares(text[s.start:s.end]) &&
			!startsRunner(text[s.start:s.end]) || s.key == ".PHONY"
	})
}

func hasExamples(text string) bool { return strings.Contains(text, ">>> ") }

// manifestJoiner returns nil for a file that is not a manifest with settings for tests in it.
func manifestJoiner(name string) joiner {
	switch base := path.Base(name); {
	case base == "package.json":
		return joinPackage
	case base == "pyproject.toml" || base == "setup.cfg":
		return joinAround(pythonSettings)
	case base == "Cargo.toml" || strings.Contains("/"+name, "/.cargo/config"):
		return joinAround(cargoSettings)
	case base == "pom.xml":
		return joinAround(mavenSettings)
	case strings.HasPrefix(base, "build.gradle"):
		return joinAround(gradleSettings)
	case strings.HasPrefix(base, "vite.config."):
		return joinAround(viteSettings)
	case base == ".npmrc":
		return joinAround(npmSettings)
	case base == "CMakeLists.txt":
		return joinAround(cmakeTests)
	case isMakefile(name):
		return joinAround(makeTests)
	}
	return nil
}

func matching(expression string) func(string) []span {
	pattern := lazy.Regexp(expression)
	return func(text string) (spans []span) {
		for _, at := range pattern().FindAllStringSubmatchIndex(text, -1) {
			found := span{start: at[0], end: at[1]}
			for i := 2; i < len(at) && found.key == ""; i += 2 {
				if at[i] >= 0 {
					found.key = strings.Join(strings.Fields(text[at[i]:at[i+1]]), " ")
				}
			}
			spans = append(spans, found)
		}
		return spans
	}
}

// outermost sorts spans, and drops those that begin inside another.
func outermost(spans []span) (kept []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, s := range spans {
		if len(kept) == 0 || s.start >= kept[len(kept)-1].end {
			kept = append(kept, s)
		}
	}
	return kept
}

var (
	rustAttribute = lazy.Match(`^#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case)\b)`)
	rustExamples  = matching("(?m)^[ \t]*//[/!] *(```).*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] *```\\s*?\n")
	rustItemName  = lazy.Regexp(`\b(mod|fn|use|impl|struct) +[\w:]+`)
)

// rustTests finds the items that are compiled only for tests, and the examples in documentation.
func rustTests(text string) []span {
	spans, tokens := rustExamples(text), scan(text, rust)
	for i := 0; i < len(tokens); i++ {
		start := tokens[i].at
		if tokens[i].text != "#" || !rustAttribute(text[start:min(start+60, len(text))]) {
			continue
		}
		for depth := 0; i < len(tokens)-1; i++ {
			if depth += tokens[i].nesting(); depth < 0 || depth == 0 && (tokens[i].text == "}" || tokens[i].text == ";") {
				break
			}
		}
		end := tokens[i].at + strings.IndexByte(text[tokens[i].at:], '\n') + 1
		start = strings.LastIndexByte(text[:start], '\n') + 1
		// Attributes such as #[ignore] may come first.
		for above := start; above > 0; start = above {
			if above = strings.LastIndexByte(text[:start-1], '\n') + 1; !strings.HasPrefix(strings.TrimSpace(text[above:start]), "#[") {
				break
			}
		}
		spans = append(spans, span{rustItemName().FindString(text[start:end]), start, end})
	}
	return outermost(spans)
}

const placeholder = "\x00"

// cutOut returns a text's lines with one placeholder for each span, and the spans' text.
func cutOut(text string, find func(string) []span) (lines, parts []string) {
	text = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
	done := 0
	for _, s := range find(text) {
		part := strings.TrimRight(text[s.start:s.end], "\n") + "\n"
		lines = append(slices.AppendSeq(lines, strings.Lines(text[done:s.start])), placeholder+s.key)
		parts, done = append(parts, part), min(s.start+len(part), s.end)
	}
	return slices.AppendSeq(lines, strings.Lines(text[done:])), parts
}

// joinAround joins by lines. Each span of the test side goes where the code has one of its key or,
// failing that, among the lines that it stood between.
func joinAround(find func(string) []span) joiner {
	return func(code, tests string) string {
		codeLines, codeParts := cutOut(code, find)
		testLines, parts := cutOut(tests, find)
		if slices.Equal(codeParts, parts) {
			return code
		}
		var joined strings.Builder
		for _, h := range compare(testLines, codeLines) {
			var moved []string
			for _, line := range h.old.of(testLines) {
				if strings.HasPrefix(line, placeholder) {
					moved, parts = append(moved, parts[0]), parts[1:]
				}
			}
			for _, line := range h.now.of(codeLines) {
				if !strings.HasPrefix(line, placeholder) {
					joined.WriteString(line)
				} else if len(moved) > 0 {
					joined.WriteString(moved[0])
					moved = moved[1:]
				}
			}
			joined.WriteString(strings.Join(moved, ""))
		}
		return joined.String()
	}
}

// describesPackage matches the keys of package.json that say what it is and needs. Any other configures some tool.
var describesPackage = lazy.Match(`(?i)dependencies|^(name|version|description|keywords|homepage|bugs|license|authors?|contributors|` +
	`maintainers|funding|` +
	`repository|files|main|module|browser(slist)?|bin|man|directories|type|types|typings|typesVersions|exports|imports|sideEffects|scripts|` +
	`engines|os|cpu|private|publishConfig|overrides|resolutions|pnpm|workspaces|packageManager|babel|contributes|activationEvents)$`)

type jsonObject = map[string]json.RawMessage

// decode returns nil for what is not a JSON object.
func decode(text string) (object jsonObject) {
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &object)
	return object
}

func scriptsOf(manifest string) (scripts map[string]string) {
	_ = json.Unmarshal(decode(manifest)["scripts"], &scripts) // npm will say what is wrong with them
	return scripts
}

var buildsOnly = lazy.Match(`(?i)build|compile|generate|install|prepare|start|serve`)

// testScripts returns the scripts of a package.json that check it, and those that they call but for builds.
func testScripts(manifest string) map[string]string {
	all, found := scriptsOf(manifest), map[string]string{}
	var add func(name string)
	add = func(name string) {
		found[name] = all[name]
		for other := range all {
			_, known := found[other]
			calls := regexp.MustCompile(`(run|yarn|pnpm|run-[sp])\b.* ` + regexp.QuoteMeta(other) + `( |$)`).MatchString
			if !known && !buildsOnly(other) && calls(all[name]) {
				add(other)
			}
		}
	}
	for name := range all {
		if isCheckTask(name) {
			add(name)
		}
	}
	return found
}

func joinPackage(code, tests string) string {
	joined, from := decode(code), decode(tests)
	if joined == nil {
		return code
	}
	own, taken := testScripts(code), testScripts(tests)
	same := maps.Equal(own, taken)
	for _, key := range slices.DeleteFunc(slices.AppendSeq(slices.Collect(maps.Keys(joined)), maps.Keys(from)), describesPackage) {
		same = same && string(joined[key]) == string(from[key])
		if joined[key] = from[key]; from[key] == nil {
			delete(joined, key)
		}
	}
	if same {
		return code
	}
	for name, script := range scriptsOf(code) {
		if _, isTest := own[name]; !isTest && taken[name] == "" {
			taken[name] = script
		}
	}
	return withScripts(joined, taken)
}

// withScripts returns the text of a package.json that has these scripts.
func withScripts(manifest jsonObject, scripts map[string]string) string {
	manifest["scripts"], _ = json.Marshal(scripts) // strings always encode
	data, _ := json.MarshalIndent(manifest, "", "  ")
	return string(data) + "\n"
}
