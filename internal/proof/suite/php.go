package suite

import (
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// phpSuite leaves out a folder that the settings around it name, as those of a framework name its components.
func phpSuite(t *tree) (commands []string) {
	settings := []string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"}
	for _, dir := range t.projects(settings...) {
		if anyAround(dir, func(around string) bool {
			named, name := phpDirectory().FindAllStringSubmatch(phpSuites().FindString(t.read(around, settings...)), -1), relative(around, dir)
			return slices.ContainsFunc(named, func(m []string) bool { return matches(m[1:], name+"/tests") || matches(m[1:], name+"/Tests") })
		}) {
			continue
		}
		program, usual := "phpunit", "phpunit"
		if strings.Contains(t.read(dir, "composer.json"), `"pestphp/pest"`) {
			program = "pest"
		}
		if top := nearest(dir, func(around string) bool { return t.onDisk(around, "vendor/bin/"+program) }); top != "" {
			usual = relative(dir, top+"/vendor/bin/"+program)
		} else if t.has(dir, "composer.json") && !t.Installed(program) {
			usual = "vendor/bin/" + program
		}
		commands = append(commands, inFolder(dir, t.launch(dir, program, usual)))
	}
	return commands
}

var (
	phpSuites    = lazy.Regexp(`(?s)<testsuite.*</testsuite>`)
	phpDirectory = lazy.Regexp(`<directory[^>]*>\s*([^<]*?)\s*<`)
)
