package verify

import (
	"slices"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/permit"
	"goalpost/internal/text/lazy"
)

var (
	isCheckLike = lazy.Match(`^(?:` +
		`pytest|py\.test|unittest|doctest|py_compile|compileall|tox|nox|mypy|pyright|ruff|flake8|pyflakes|pylint|pre-commit|` +
		`jest|vitest|mocha|ava|tap|tsc|vue-tsc|eslint|biome|oxlint|golangci-lint|staticcheck|gotestsum|shellcheck|bats|` +
		`rspec|rubocop|phpunit|phpstan|ctest|ninja|javac|rustc|gcc|g\+\+|cc|clang|clang\+\+|yamllint|actionlint|hadolint|` +
		`go(?: -C \S+)? (?:test|build|vet)|cargo(?: [+-]\S+)* (?:test|t|nextest|build|check|clippy)|` +
		`(?:npm|pnpm|yarn|bun|deno|composer)(?: \S+)*? (?:t|test|build|lint|check|typecheck|type-check|verify|ci:\S+|tsc|jest|vitest|` +
		`eslint)(?::\S+)?|(?:mvnw?|gradlew?|sbt)(?: \S+)*? (?:\S*:)?(?:test|verify|check|build|compile|package|assemble|install)|` +
		`(?:dotnet|swift|mix|zig|bazel|flutter|dart|stack|cabal|meson|playwright|vite|next|terraform) (?:test|build|compile|analyze|validate)|` +
		`(?:make|gmake|just|task|rake)(?: -\S+| -C \S+| \w+=\S*)*(?:$|(?: \S+)*? (?:all|ci|e2e|\S*(?:test|check|build|lint|verify|vet)\S*))|` +
		`cmake --build|(?:ba|z)?sh -n|node(?: -\S+)* (?:--test|--check|-c)|(?:ruby|perl) -c|php -l|python[\d.]* manage\.py (?:test|check)` +
		`)(?: |$)`)
	// testScript matches a script that is run, by its name.
	testScript = lazy.Match(`(?i)^(?:(?:(?:ba|z)?sh|python[\d.]*|node|tsx|ruby|perl|php)(?: -\S+)* |\./)(?:\S*[/_.-])?(?:run_?)?(?:tests?|` +
		`checks?|spec|verify|lint|build)(?:[/_.-]\S*)?(?: |$)`)
	flagsThatRunNothing = []string{"--help", "-h", "--version", "--collect-only", "--listTests", "--list", "-list", "--dry-run"}
)

// Verifies reports whether a command tests, builds or lints something.
func Verifies(command string) bool {
	commands, _ := permit.Programs(command)
	return slices.ContainsFunc(commands, func(words []string) bool {
		if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(flagsThatRunNothing, word) }) {
			return false
		}
		line := strings.TrimSpace(platform.ProgramName(words[0]) + " " + strings.Join(words[1:], " "))
		return isCheckLike(line) || testScript(line) ||
			strings.Contains(words[0], "/") && !strings.Contains(words[0], "/bin/") && testScript("./"+words[0])
	})
}

var (
	proseName = lazy.Match(`\.(md|markdown|rst|adoc|asciidoc|org)$|(^|/)(readme|changelog|changes|history|news|notice|licen[cs]e|copying|` +
		`authors|contributors|contributing|todo|notes)(\.txt)?$|(^|/)docs?/.*\.txt$`)
	// notProse holds text that tests read, or that is built.
	notProse = lazy.Match(`(^|/)(testdata|tests?|__tests__|fixtures?|__fixtures__|__snapshots__|golden|templates?|prompts?|resources)/|` +
		`(requirements|constraints|cmakelists)[^/]*\.txt$`)
)

// IsProse reports whether a file, by its project-relative path, is only there for people to read.
func IsProse(name string) bool {
	name = strings.ToLower(name)
	return proseName(name) && !notProse(name)
}
