package suite

import (
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

var cmakeTests = lazy.Match(`(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)

func cmakeSuite(t *tree) (commands []string) {
	for _, dir := range t.projects("CMakeLists.txt") {
		if t.enclosed(dir, "CMakeLists.txt") ||
			!slices.ContainsFunc(t.below(dir, cmakeFile), func(name string) bool { return cmakeTests(t.read(dir, name)) }) {
			continue
		}
		// A build folder is tied to the path of its sources, so one that a check names is the only one that is reused.
		build, configure := `"$build"`, `build=$(mktemp -d) && cmake -S . -B "$build"`
		if named := option(t.checkedWith("ctest"), "--test-dir"); isRelative(quote(named)) && dir == "." {
			build = quote(named)
			configure = "cmake -S . -B " + build
		}
		commands = append(commands, inFolder(dir, configure+" && cmake --build "+build+" && ctest --output-on-failure --test-dir "+build))
	}
	return commands
}

var cmakeFile = lazy.Match(`(^|/)CMakeLists\.txt$|\.cmake$`)

var (
	makeTarget = lazy.Regexp(`(?m)^(?:[\w.-]+ +)*(tests?|check)(?: +[\w.-]+)* *::?(?:[^=]|$)`)
	// makeDelegates matches a Makefile that runs the tests of projects in its folders.
	makeDelegates = lazy.Match(`(?i)\b(go|cargo|dotnet|deno)\)? test|make\)? +-C.*\btest|` +
		`\b(pytest|unittest|tox|npm|pnpm|yarn|mvnw?|gradlew?|rspec|phpunit|ctest)\b`)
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
