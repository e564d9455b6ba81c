package suite

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/lazy"
)

var (
	pythonManifests = append([]string{"setup.py", "requirements.txt", "Pipfile", "manage.py"}, pytestSettings...)
	pytestSettings  = []string{"pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"}

	pythonTest     = lazy.Match(`(^|/)(test_[^/]*|tests?|[^/]*_test)\.py$`)
	pythonTestText = lazy.Match(`(?m)^\s*(async )?def test|TestCase|^import (unit|py)test`)
	pythonSource   = lazy.Match(`^src/.*\.py$`)
	pytestStyle    = lazy.Match(`(?m)^(import pytest|from pytest|(async )?def test|class Test\w*:)`)
	unittestStyle  = lazy.Match(`(?m)unittest|^class \w+\(.*(Test|Case)`)
	pytestPaths    = lazy.Regexp(`(?m)^testpaths\s*=[ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)`)
	pytestStops    = lazy.Match(`(?m)^addopts\s*=(?:.|\n\s)*(?:[\s"'=]-[qvsl]*x[qvsl]*\b|--exitfirst|--maxfail)`)
	pytestImports  = lazy.Match(`(?m)^pythonpath\s*=`)
	pythonProgram  = lazy.Match(`^(python[\d.]*|pypy[\d.]*|pytest|py\.test|tox|nox)$`)
	// installsProject matches the tools that put the project's source on the path themselves.
	installsProject = lazy.Match(`\b(uv|poetry|pdm|hatch|rye) .*\brun `)
)

type pyproject struct {
	Project struct {
		Extras map[string][]any `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry map[string]any
		UV     struct {
			Workspace *struct{ Members, Exclude []string }
		}
	}
}

func (t *tree) pyproject(dir string) (manifest pyproject) {
	_ = toml.Unmarshal([]byte(t.read(dir, "pyproject.toml")), &manifest) // Its own tools will say what is wrong with it.
	return manifest
}

// pythonSuite runs each project's tests from its own folder, unless the settings around it list them.
func pythonSuite(t *tree) (commands []string) {
	dirs := slices.DeleteFunc(outermostFirst(append(t.folders(pythonManifests...), ".")), func(dir string) bool {
		return isNoProject(dir+"/") && !anyAround(dir, func(around string) bool {
			workspace := t.pyproject(around).Tool.UV.Workspace
			return workspace != nil && lists(workspace.Members, relative(around, dir)) && !lists(workspace.Exclude, relative(around, dir))
		})
	})
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		tests := t.pythonTests(dir)
		return tests == nil || anyAround(dir, func(around string) bool {
			paths, base := t.testPaths(around), relative(around, dir)
			return !isNoProject(around+"/") && !slices.ContainsFunc(tests, func(name string) bool { return !matches(paths, base+"/"+name) })
		})
	})
	for _, dir := range dirs {
		if tests := t.pythonTests(dir, dirs...); tests != nil {
			for _, command := range t.pythonCommands(dir, tests, dirs) {
				commands = append(commands, inFolder(dir, command))
			}
		}
	}
	return commands
}

// pythonTests leaves out a module that is merely named like a test. It reads no further once it has seen a real one.
func (t *tree) pythonTests(dir string, projects ...string) []string {
	names := t.below(dir, pythonTest, projects...)
	if !slices.ContainsFunc(names, func(name string) bool { return pythonTestText(t.read(dir, name)) }) {
		return nil
	}
	return names
}

func (t *tree) testPaths(dir string) []string {
	m := pytestPaths().FindStringSubmatch(t.read(dir, pytestSettings...))
	if m == nil {
		return nil
	}
	return strings.FieldsFunc(m[1], func(r rune) bool { return strings.ContainsRune("[]\"', \t\r\n", r) })
}

func (t *tree) pythonCommands(dir string, tests, projects []string) (commands []string) {
	start := t.pythonLaunch(dir)
	python, program := start.from(dir), platform.ProgramName(unquote(start.start.words[len(start.start.words)-1]))
	if program == "tox" || program == "nox" {
		if chosen := option(start.args, "-e", "-s", "--session"); chosen != "" {
			python += " -e " + quote(chosen)
		}
		return []string{python}
	}
	settings := t.read(dir, pytestSettings...)
	onPath := installsProject(python) || pytestImports(settings) || strings.Contains(python, "PYTHONPATH=")
	if !onPath && t.below(dir, pythonSource) != nil {
		python = `PYTHONPATH="src` + t.System.ListSeparator() + `$PYTHONPATH" ` + python
	}
	switch isPytest := strings.HasSuffix(program, "test"); {
	case isPytest || slices.Contains(start.args, "pytest") || t.usesPytest(dir, tests):
		if !isPytest {
			python += " -m pytest"
		}
		command := python + " -q --continue-on-collection-errors"
		if pytestStops(settings) {
			command += " --maxfail=0"
		}
		for _, other := range projects {
			if paths := t.testPaths(dir); inside(other, dir) && (paths == nil || matches(paths, relative(dir, other))) {
				command += " --ignore=" + quote(relative(dir, other))
			}
		}
		return []string{command}
	case t.has(dir, "manage.py"):
		return []string{python + " manage.py test"}
	}
	// unittest looks only into packages, so each folder that is not reached through them is a start of its own.
	var starts []string
	for _, test := range tests {
		if !unittestStyle(t.read(dir, test)) {
			continue
		}
		start := path.Dir(test)
		for start != "." && t.has(path.Join(dir, start), "__init__.py") {
			start = path.Dir(start)
		}
		starts = append(starts, start)
	}
	for _, start := range outermostFirst(starts) {
		commands = append(commands, strings.TrimSuffix(python+" -m unittest discover -s "+quote(start), " discover -s ."))
	}
	return commands
}

func (t *tree) usesPytest(dir string, tests []string) bool {
	return t.has(dir, "pytest.ini", "conftest.py", "tests/conftest.py") || strings.Contains(t.read(dir, pythonManifests...), "pytest") ||
		slices.ContainsFunc(tests, func(name string) bool { return pytestStyle(t.read(dir, name)) })
}

// pythonLaunch finds the nearest environment: a check's, a virtual one, or that of a lock file's tool.
// A check's bare python or pytest comes last, since one narrow test may pass without the project's dependencies.
func (t *tree) pythonLaunch(dir string) launch {
	at := func(dir, words string) launch { return launch{start: step{dir: dir, words: strings.Fields(words)}} }
	var bare []launch
	for _, around := range upwards(dir) {
		for _, l := range t.launches(around, pythonProgram) {
			program := l.start.words[0]
			isMatrix := program == "tox" || program == "nox"
			if len(l.start.words) > 1 || strings.Contains(program, "/") || isMatrix && around == dir {
				return l
			} else if !isMatrix {
				bare = append(bare, l)
			}
		}
		found := t.pythonEnvironment(around, dir)
		if found.words == nil {
			continue
		}
		if bare != nil {
			found.env = bare[0].start.env
		}
		return launch{start: found}
	}
	if bare != nil {
		return bare[0]
	}
	if !t.Installed("python3") || t.System == platform.Windows { // where python3 only opens the Store
		return at(dir, "python")
	}
	return at(dir, "python3")
}

// pythonEnvironment returns how to start the Python of an environment in dir, if there is one, for a project in or below it.
func (t *tree) pythonEnvironment(dir, project string) step {
	with := func(words ...string) step { return step{dir: dir, words: words} }
	activate, python := "bin/activate", "bin/python"
	if t.System == platform.Windows {
		activate, python = "Scripts/activate", "Scripts/python.exe"
	}
	for _, s := range t.checked {
		if s.dir != dir || len(s.words) < 2 {
			continue
		}
		if before, after, found := strings.Cut(s.words[1], activate); found && (s.words[0] == "." || s.words[0] == "source") {
			return with(before + python + after)
		} else if s.words[1] == "activate" && len(s.words) == 3 {
			return with(s.words[0], "run", "-n", s.words[2], "python")
		}
	}
	for _, folder := range []string{".venv", "venv", "env"} {
		if t.onDisk(dir, folder+"/"+python) {
			return with(folder + "/" + python)
		}
	}
	manifest := t.pyproject(dir)
	switch {
	case t.has(dir, "uv.lock") && t.Installed("uv"):
		words := []string{"uv", "run", "--frozen"}
		if manifest.Tool.UV.Workspace != nil {
			words = append(words, "--all-packages")
		}
		return with(slices.Concat(words, t.pyproject(project).pytestOption(), []string{"python"})...)
	case (t.has(dir, "poetry.lock") || manifest.Tool.Poetry != nil) && t.Installed("poetry"):
		return with("poetry", "run", "python")
	case t.has(dir, "pdm.lock") && t.Installed("pdm"):
		return with("pdm", "run", "python")
	case t.has(dir, "Pipfile") && t.Installed("pipenv"):
		return with("pipenv", "run", "python")
	}
	return step{}
}

// pytestOption names the group or extra that holds pytest, unless uv installs that one anyway.
func (p pyproject) pytestOption() []string {
	holding := func(sets map[string][]any) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(sets)), func(name string) bool {
			return !slices.ContainsFunc(sets[name], func(entry any) bool {
				requirement, _ := entry.(string)
				return strings.HasPrefix(requirement, "pytest")
			})
		})
	}
	switch groups, extras := holding(p.Groups), holding(p.Project.Extras); {
	case slices.Contains(groups, "dev"):
	case len(groups) > 0:
		return []string{"--group", quote(groups[0])}
	case len(extras) > 0:
		return []string{"--extra", quote(extras[0])}
	}
	return nil
}
