package suite

import (
	"strings"

	"goalpost/internal/text/lazy"
)

var (
	rspecFile    = lazy.Match(`^spec/.*_spec\.rb$`)
	minitestFile = lazy.Match(`^test/(.*/)?(test_[^/]*|[^/]*_test|spec_[^/]*)\.rb$`)
)

func rubySuite(t *tree) (commands []string) {
	dirs := append(t.projects("Gemfile", "Rakefile", ".rspec"), ".")
	for _, dir := range outermostFirst(dirs) {
		bundle := ""
		if t.has(dir, "Gemfile") || t.enclosed(dir, "Gemfile") {
			bundle = "bundle exec "
		}
		if t.below(dir, rspecFile) != nil {
			command := t.launch(dir, "rspec", bundle+"rspec")
			if strings.Contains(t.read(dir, ".rspec"), "--fail-fast") {
				command += " --no-fail-fast"
			}
			commands = append(commands, inFolder(dir, command))
		}
		switch {
		case t.below(dir, minitestFile) == nil:
		case t.has(dir, "bin/rails"):
			commands = append(commands, inFolder(dir, t.launch(dir, "rails", "bin/rails")+" test"))
		case t.has(dir, "Rakefile"):
			commands = append(commands, inFolder(dir, t.launch(dir, "rake", bundle+"rake")+" test"))
		}
	}
	return commands
}
