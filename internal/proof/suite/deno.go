package suite

import (
	"goalpost/internal/text/lazy"
)

var (
	denoTestFile  = lazy.Match(`(^|[/_.])test\.[cm]?[jt]sx?$|__tests__/`)
	denoPlainTask = lazy.Regexp(`"test"\s*:\s*"deno( test\b[\w ./=,:-]*)"`)
	denoTestTask  = lazy.Match(`"test"\s*:\s*("|\{\s*"(command|description|dependencies)")`)
)

// denoSuite takes only the outermost projects, since deno test runs the members of a workspace.
func denoSuite(t *tree) (commands []string) {
	settings := []string{"deno.json", "deno.jsonc"}
	for _, dir := range t.projects(settings...) {
		switch task := denoPlainTask().FindStringSubmatch(t.read(dir, settings...)); {
		case t.enclosed(dir, settings...):
		case task != nil:
			// A task calls Deno by a path of its own, which no hook sees.
			commands = append(commands, inFolder(dir, t.launch(dir, "deno", "deno")+task[1]))
		case denoTestTask(t.read(dir, settings...)):
			commands = append(commands, inFolder(dir, t.launch(dir, "deno", "deno")+" task test"))
		case !t.has(dir, "package.json") && t.below(dir, denoTestFile) != nil:
			commands = append(commands, inFolder(dir, t.launch(dir, "deno", "deno")+" test -A"))
		}
	}
	return commands
}
