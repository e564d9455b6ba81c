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
		workspace := nearest(dir, func(around string) bool { return t.has(around, "go.work") })
		used := workspace != "" && slices.ContainsFunc(goWorkPath().FindAllStringSubmatch(t.read(workspace, "go.work"), -1),
			func(m []string) bool { return path.Join(workspace, m[1]) == dir })
		if isThirdParty(dir+"/") && !used || (dir != "." || len(modules) > 1) && t.below(dir, goTestFile, modules...) == nil {
			continue
		}
		command := t.launch(dir, "go", "go") + " test ./..."
		if workspace != "" && !used {
			command = "GOWORK=off " + command
		}
		commands = append(commands, inFolder(dir, command))
	}
	return commands
}
