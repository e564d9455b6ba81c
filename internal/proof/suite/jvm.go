package suite

import (
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

var (
	mavenModule = lazy.Regexp(`<(?:module|subproject)>\s*([^<]*?)\s*</`)
	xmlComment  = lazy.Regexp(`(?s)<!--.*?-->`)
	jvmTest     = lazy.Match(`(^|/)src/\w*[tT]est/`)
)

// hasJVMTests looks at every file, since a package may have any name, such as "example".
func (t *tree) hasJVMTests(dir string) bool {
	return dir == "." || slices.ContainsFunc(t.Files, func(file string) bool { return inside(file, dir) && jvmTest(file) })
}

// wrapper returns the project's own script for a build tool, if it has one.
func (t *tree) wrapper(dir, script, program string) string {
	if top := nearest(dir, func(around string) bool { return t.has(around, script) }); top != "" {
		return t.launch(dir, program, t.launch(dir, script, quote(relative(dir, top)+"/"+script)))
	}
	return t.launch(dir, program, program)
}

func mavenSuite(t *tree) (commands []string) {
	modules := map[string][]string{}
	listed := map[string]bool{}
	for _, dir := range t.folders("pom.xml") {
		for _, m := range mavenModule().FindAllStringSubmatch(xmlComment().ReplaceAllString(t.read(dir, "pom.xml"), ""), -1) {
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
		commands = append(commands, inFolder(dir, t.wrapper(dir, "mvnw", "mvn")+options+" test"))
	}
	return commands
}

func gradleSuite(t *tree) (commands []string) {
	settings := []string{"settings.gradle", "settings.gradle.kts"}
	for _, dir := range t.projects(append(settings, "build.gradle", "build.gradle.kts")...) {
		member := !t.has(dir, settings...) && t.enclosed(dir, settings...)
		if member || t.has(dir, "pom.xml") || !t.hasJVMTests(dir) {
			continue
		}
		task := "test"
		if t.below(dir, multiplatformTest) != nil {
			task = "check" // Kotlin Multiplatform has a task for each target, and none named test.
		}
		commands = append(commands, inFolder(dir, t.wrapper(dir, "gradlew", "gradle")+" "+task+" --continue"))
	}
	return commands
}

var multiplatformTest = lazy.Match(`(^|/)src/commonTest/`)
