package suite

import (
	"strings"

	"goalpost/internal/text/lazy"
)

var (
	dotnetProject  = lazy.Match(`\.(cs|fs|vb)proj$`)
	dotnetTestName = lazy.Match(`(Tests?|Specs)\.\w+$`)
	dotnetTestText = lazy.Match(`(?i)"(Microsoft\.NET\.Test\.Sdk|xunit(\.v3)?|NUnit3TestAdapter|MSTest(\.Sdk[^"]*)?|TUnit)"|` +
		`<IsTestProject>true`)
)

func dotnetSuite(t *tree) (commands []string) {
	for _, name := range t.below(".", dotnetProject) {
		if text := t.read(".", name); (dotnetTestName(name) || dotnetTestText(text)) && !strings.Contains(text, "<IsTestProject>false") {
			commands = append(commands, t.launch(".", "dotnet", "dotnet")+" test "+quote("./"+name))
		}
	}
	return commands
}
