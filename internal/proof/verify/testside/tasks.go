package testside

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// tasks are the scripts of a package.json, or the rules of a Makefile, through which a measure gets its number.
type tasks struct {
	// names has them by their manifest's path, and texts their old commands.
	names map[string]map[string]bool
	texts []string
}

// tasksOf finds the tasks that a measure calls, itself or through one another. A build is none: changing it may be the work.
func (s *Split) tasksOf(measure []string) tasks {
	found, recipes := tasks{names: map[string]map[string]bool{}}, map[string]map[string]string{}
	for _, file := range s.oldFiles() {
		if (path.Base(file) == "package.json" || isMakefile(file)) && !inDependency(file) {
			recipes[file], found.names[file] = recipesOf(file, s.text(s.old, file)), map[string]bool{}
		}
	}
	lines := strings.Split(strings.Join(measure, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		for _, at := range operand().FindAllStringIndex(strings.ReplaceAll(lines[i], ":", "_"), -1) {
			lead, name, rest := lines[i][:at[0]], lines[i][at[0]:at[1]], lines[i][at[1]:]
			if !namedAsMeasure(name) && (buildsOnly(name) || leavesTheNumber(rest) || times(lead)) {
				continue
			}
			for file, byName := range recipes {
				calls := runsPackage(lead) && !isMakefile(file) || isMakefile(file) && runsMake(strings.ToLower(lead))
				if text, has := byName[name]; has && calls && !found.names[file][name] {
					found.names[file][name], found.texts = true, append(found.texts, text)
					lines = append(lines, strings.Split(text, "\n")...)
				}
			}
		}
	}
	return found
}

// recipesOf returns a manifest's commands by the name of their task.
func recipesOf(file, text string) map[string]string {
	if !isMakefile(file) {
		return scriptsOf(text)
	}
	recipes := map[string]string{}
	for _, rule := range makeParts(text) {
		_, recipes[rule.key], _ = strings.Cut(text[rule.start:rule.end], "\n")
	}
	return recipes
}

// restored returns a manifest's new text with the tasks as they were.
func (t tasks) restored(file, old, now string) string {
	names := t.names[file]
	if len(names) == 0 {
		return now
	} else if isMakefile(file) {
		return joinAround(func(text string) []span {
			return slices.DeleteFunc(makeParts(text), func(rule span) bool { return !names[rule.key] })
		})(now, old)
	}
	manifest, scripts, were := decode(now), scriptsOf(now), scriptsOf(old)
	if scripts == nil {
		return old
	}
	for name := range names {
		for _, step := range []string{name, "pre" + name, "post" + name} { // npm runs those too
			if scripts[step] = were[step]; were[step] == "" {
				delete(scripts, step)
			}
		}
	}
	if maps.Equal(scripts, scriptsOf(now)) {
		return now
	}
	return withScripts(manifest, scripts)
}
