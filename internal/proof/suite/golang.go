package suite

import (
	"path"
	"slices"

	"goalpost/internal/text/lazy"
)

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
