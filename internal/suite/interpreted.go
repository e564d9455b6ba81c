package suite

import (
	"slices"
	"strings"

	"goalpost/internal/lazy"
)

var (
	rspecFile     = lazy.Match(`^spec/.*_spec\.rb$`)
	minitestFile  = lazy.Match(`^test/(.*/)?(test_[^/]*|[^/]*_test|spec_[^/]*)\.rb$`)
	denoTestFile  = lazy.Match(`(^|[/_.])test\.[cm]?[jt]sx?$|__tests__/`)
	denoPlainTask = lazy.Regexp(`"test"\s*:\s*"deno( test\b[\w ./=,:-]*)"`)
	denoTestTask  = lazy.Match(`"test"\s*:\s*("|\{\s*"(command|description|dependencies)")`)
)

func rubySuite(t *tree) (commands []string) {
	dirs := append(t.projects("Gemfile", "Rakefile", ".rspec"), ".")
	for _, dir := range outermostFirst(dirs) {
		bundle := ""
		if slices.ContainsFunc(upwards(dir), func(around string) bool { return t.has(around, "Gemfile") }) {
			bundle = "bundle exec "
		}
		if t.below(dir, rspecFile) != nil {
			command := t.launch(dir, "rspec", bundle+"rspec")
			if strings.Contains(t.read(dir, ".rspec"), "--fail-fast") {
				command += " --no-fail-fast"
			}
			commands = append(commands, in(dir, command))
		}
		switch {
		case t.below(dir, minitestFile) == nil:
		case t.has(dir, "bin/rails"):
			commands = append(commands, in(dir, t.launch(dir, "rails", "bin/rails")+" test"))
		case t.has(dir, "Rakefile"):
			commands = append(commands, in(dir, t.launch(dir, "rake", bundle+"rake")+" test"))
		}
	}
	return commands
}

// phpSuite leaves out a folder that the settings around it name, as those of a framework name its components.
func phpSuite(t *tree) (commands []string) {
	settings := []string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"}
	for _, dir := range t.projects(settings...) {
		if slices.ContainsFunc(upwards(dir)[1:], func(around string) bool {
			return slices.ContainsFunc(phpDirectory().FindAllStringSubmatch(phpSuites().FindString(t.read(around, settings...)), -1),
				func(m []string) bool {
					return matches(m[1:], relative(around, dir)+"/tests") || matches(m[1:], relative(around, dir)+"/Tests")
				})
		}) {
			continue
		}
		program, usual := "phpunit", "phpunit"
		if strings.Contains(t.read(dir, "composer.json"), `"pestphp/pest"`) {
			program = "pest"
		}
		if i := slices.IndexFunc(upwards(dir), func(around string) bool { return t.onDisk(around, "vendor/bin/"+program) }); i >= 0 {
			usual = relative(dir, upwards(dir)[i]+"/vendor/bin/"+program)
		} else if t.has(dir, "composer.json") && !t.Installed(program) {
			usual = "vendor/bin/" + program
		}
		commands = append(commands, in(dir, t.launch(dir, program, usual)))
	}
	return commands
}

var (
	phpSuites    = lazy.Regexp(`(?s)<testsuite.*</testsuite>`)
	phpDirectory = lazy.Regexp(`<directory[^>]*>\s*([^<]*?)\s*<`)
)

// denoSuite takes only the outermost projects, since deno test runs the members of a workspace.
func denoSuite(t *tree) (commands []string) {
	settings := []string{"deno.json", "deno.jsonc"}
	for _, dir := range t.projects(settings...) {
		switch task := denoPlainTask().FindStringSubmatch(t.read(dir, settings...)); {
		case slices.ContainsFunc(upwards(dir)[1:], func(around string) bool { return t.has(around, settings...) }):
		case task != nil:
			// A task calls Deno by a path of its own, which no hook sees.
			commands = append(commands, in(dir, t.launch(dir, "deno", "deno")+task[1]))
		case denoTestTask(t.read(dir, settings...)):
			commands = append(commands, in(dir, t.launch(dir, "deno", "deno")+" task test"))
		case !t.has(dir, "package.json") && t.below(dir, denoTestFile) != nil:
			commands = append(commands, in(dir, t.launch(dir, "deno", "deno")+" test -A"))
		}
	}
	return commands
}
