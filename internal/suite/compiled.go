package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"goalpost/internal/lazy"
)

// matches reports whether the globs take in a path, or a folder around it. Those that start with "!" take it out again.
func matches(globs []string, name string) (in bool) {
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		if slices.ContainsFunc(upwards(name), func(around string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), around) }) {
			in = !negated
		}
	}
	return in
}

// lists is matches for the path itself.
func lists(globs []string, name string) (in bool) {
	for _, glob := range globs {
		if glob, negated := strings.CutPrefix(glob, "!"); doublestar.MatchUnvalidated(path.Clean(glob), name) {
			in = !negated
		}
	}
	return in
}

var (
	goTestFile = lazy.Match(`_test\.go$`)
	goWorkPath = lazy.Regexp(`(?m)^\s*(?:use\s+)?"?([^\s"()]+)"?\s*(?://.*)?$`)
)

// goSuite gives each module its command, since ./... ends at a module's edge.
func goSuite(t *tree) (commands []string) {
	modules := t.folders("go.mod")
	for _, dir := range modules {
		inWorkspace, used := false, false
		if i := slices.IndexFunc(upwards(dir), func(around string) bool { return t.has(around, "go.work") }); i >= 0 {
			inWorkspace = true
			for _, m := range goWorkPath().FindAllStringSubmatch(t.read(upwards(dir)[i], "go.work"), -1) {
				used = used || path.Join(upwards(dir)[i], m[1]) == dir
			}
		}
		if foreign(dir+"/") && !used || (dir != "." || len(modules) > 1) && t.below(dir, goTestFile, modules...) == nil {
			continue
		}
		command := t.launch(dir, "go", "go") + " test ./..."
		if inWorkspace && !used {
			command = "GOWORK=off " + command
		}
		commands = append(commands, in(dir, command))
	}
	return commands
}

type cargoManifest struct {
	Package   map[string]any
	Workspace *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
	}
}

func (t *tree) cargoManifest(dir string) (manifest cargoManifest) {
	_ = toml.Unmarshal([]byte(t.read(dir, "Cargo.toml")), &manifest) // Cargo will say what is wrong with it.
	return manifest
}

func cargoSuite(t *tree) (commands []string) {
	for _, dir := range t.projects("Cargo.toml") {
		if t.cargoManifest(dir).Workspace == nil && slices.ContainsFunc(upwards(dir)[1:], func(around string) bool {
			workspace, name := t.cargoManifest(around).Workspace, relative(around, dir)
			return workspace != nil && (!matches(workspace.Exclude, name) || slices.Contains(workspace.Members, name))
		}) {
			continue
		}
		cargo := t.launch(dir, "cargo", "cargo")
		if words := t.checkedWith("cargo"); len(words) > 1 && words[0] == "cargo" && strings.HasPrefix(words[1], "+") {
			cargo += " " + words[1]
		}
		if t.checkedWith("nextest") == nil {
			commands = append(commands, in(dir, cargo+" test --workspace --no-fail-fast"))
			continue
		}
		// Such tests may need a process each. nextest leaves out those in the documentation.
		commands = append(commands, in(dir, cargo+" nextest run --workspace --no-fail-fast"))
		if slices.ContainsFunc(t.below(dir, rustLibrary), func(name string) bool { return strings.Contains(t.read(dir, name), "```") }) {
			commands = append(commands, in(dir, cargo+" test --workspace --no-fail-fast --doc"))
		}
	}
	return commands
}

var (
	rustLibrary = lazy.Match(`(^|/)src/.*\.rs$`)
	mavenModule = lazy.Regexp(`<(?:module|subproject)>\s*([^<]*?)\s*</`)
	// mavenUnused matches what lists modules that a plain run leaves out.
	mavenUnused = lazy.Regexp(`(?s)<!--.*?-->`)
	jvmTestRoot = lazy.Regexp(`(^|/)src/(\w*[tT]est)/`)
)

// hasJVMTests looks at every file, since a package may have any name, such as "example".
func (t *tree) hasJVMTests(dir string) bool {
	return dir == "." || slices.ContainsFunc(t.Files, func(file string) bool { return inside(file, dir) && jvmTestRoot().MatchString(file) })
}

// wrapper returns the project's own script for a build tool, if it has one.
func (t *tree) wrapper(dir, script, program string) string {
	for _, around := range upwards(dir) {
		if t.has(around, script) {
			return t.launch(dir, program, t.launch(dir, script, quote(relative(dir, around)+"/"+script)))
		}
	}
	return t.launch(dir, program, program)
}

func mavenSuite(t *tree) (commands []string) {
	modules := map[string][]string{}
	listed := map[string]bool{}
	for _, dir := range t.folders("pom.xml") {
		for _, m := range mavenModule().FindAllStringSubmatch(mavenUnused().ReplaceAllString(t.read(dir, "pom.xml"), ""), -1) {
			modules[dir] = append(modules[dir], m[1])
			listed[path.Join(dir, strings.TrimSuffix(m[1], "pom.xml"))] = true
		}
	}
	for _, dir := range t.projects("pom.xml") {
		if listed[dir] || strings.Contains("/"+dir, "/src/") || modules[dir] == nil && !t.hasJVMTests(dir) {
			continue
		}
		options := " -B -q --fail-at-end"
		if modules[dir] != nil {
			options += " -Dmaven.test.failure.ignore" // Otherwise the modules that depend on a failing one are skipped.
		}
		commands = append(commands, in(dir, t.wrapper(dir, "mvnw", "mvn")+options+" test"))
	}
	return commands
}

func gradleSuite(t *tree) (commands []string) {
	settings := []string{"settings.gradle", "settings.gradle.kts"}
	for _, dir := range t.projects(append(settings, "build.gradle", "build.gradle.kts")...) {
		member := !t.has(dir, settings...) && slices.ContainsFunc(upwards(dir), func(around string) bool { return t.has(around, settings...) })
		if member || t.has(dir, "pom.xml") || !t.hasJVMTests(dir) {
			continue
		}
		task := "test"
		if t.below(dir, multiplatformTest) != nil {
			task = "check" // Kotlin Multiplatform has a task for each target, and none named test.
		}
		commands = append(commands, in(dir, t.wrapper(dir, "gradlew", "gradle")+" "+task+" --continue"))
	}
	return commands
}

var (
	multiplatformTest = lazy.Match(`(^|/)src/commonTest/`)
	dotnetProject     = lazy.Match(`\.(cs|fs|vb)proj$`)
	dotnetTestName    = lazy.Match(`(Tests?|Specs)\.\w+$`)
	dotnetTestText    = lazy.Match(`(?i)"(Microsoft\.NET\.Test\.Sdk|xunit(\.v3)?|NUnit3TestAdapter|MSTest(\.Sdk[^"]*)?|TUnit)"|<IsTestProject>true`)
)

func dotnetSuite(t *tree) (commands []string) {
	for _, name := range t.below(".", dotnetProject) {
		if text := t.read(".", name); (dotnetTestName(name) || dotnetTestText(text)) && !strings.Contains(text, "<IsTestProject>false") {
			commands = append(commands, t.launch(".", "dotnet", "dotnet")+" test "+quote("./"+name))
		}
	}
	return commands
}

var cmakeTests = lazy.Match(`(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)

func cmakeSuite(t *tree) (commands []string) {
	for _, dir := range t.projects("CMakeLists.txt") {
		if slices.ContainsFunc(upwards(dir)[1:], func(around string) bool { return t.has(around, "CMakeLists.txt") }) ||
			!slices.ContainsFunc(t.below(dir, cmakeFile), func(name string) bool { return cmakeTests(t.read(dir, name)) }) {
			continue
		}
		// A build folder is tied to the path of its sources, so one that a check names is the only one that is reused.
		build, configure := `"$build"`, `build=$(mktemp -d) && cmake -S . -B "$build"`
		if named := option(t.checkedWith("ctest"), "--test-dir"); isRelative(quote(named)) && dir == "." {
			build = quote(named)
			configure = "cmake -S . -B " + build
		}
		commands = append(commands, in(dir, configure+" && cmake --build "+build+" && ctest --output-on-failure --test-dir "+build))
	}
	return commands
}

var (
	cmakeFile  = lazy.Match(`(^|/)CMakeLists\.txt$|\.cmake$`)
	makeTarget = lazy.Regexp(`(?m)^(?:[\w.-]+ +)*(tests?|check)(?: +[\w.-]+)* *::?(?:[^=]|$)`)
	// makeDelegates matches a Makefile that runs the tests of projects in its folders.
	makeDelegates = lazy.Match(`(?i)\b(go|cargo|dotnet|deno)\)? test|\b(pytest|unittest|tox|npm|pnpm|yarn|mvnw?|gradlew?|rspec|phpunit|ctest)\b|` +
		`make\)? +-C.*\btest`)
)

// makeSuite is the last resort: beside another kind of project, a Makefile mostly runs the same tests again.
func makeSuite(t *tree, others []string) []string {
	text := t.read(".", "GNUmakefile", "makefile", "Makefile")
	if slices.ContainsFunc(others, func(command string) bool { return !strings.HasPrefix(command, "cd ") || makeDelegates(text) }) {
		return nil
	}
	for _, target := range []string{"test", "tests", "check"} {
		if slices.ContainsFunc(makeTarget().FindAllStringSubmatch(text, -1), func(m []string) bool { return m[1] == target }) {
			return []string{t.launch(".", "make", "make") + " -k " + target}
		}
	}
	return nil
}
