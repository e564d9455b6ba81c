package suite

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"goalpost/internal/text/lazy"
)

// A pkg is a folder with a package.json.
type pkg struct {
	*tree
	dir     string
	scripts map[string]string
	// members are the globs of its workspace, if it is the root of one.
	members []string
	// tool is its package manager, and declared the packageManager field.
	tool, declared string
	jestSettings   string
}

func (t *tree) pkg(dir string) *pkg {
	var manifest struct {
		Scripts          map[string]string
		PackageManager   string
		Workspaces, Jest json.RawMessage
	}
	var listed struct{ Packages []string }
	// What can be read of a faulty file is used.
	_ = json.Unmarshal([]byte(t.read(dir, "package.json")), &manifest)
	_ = json.Unmarshal([]byte(t.read(dir, "lerna.json")), &listed)
	_ = json.Unmarshal(manifest.Workspaces, &listed)
	_ = json.Unmarshal(manifest.Workspaces, &listed.Packages)
	_ = yaml.Unmarshal([]byte(t.read(dir, "pnpm-workspace.yaml")), &listed)
	p := &pkg{tree: t, dir: dir, scripts: manifest.Scripts, members: listed.Packages, tool: "npm",
		declared: manifest.PackageManager, jestSettings: string(manifest.Jest)}
	name, _, _ := strings.Cut(p.declared, "@")
	for _, lock := range [][2]string{
		{"pnpm", "pnpm-lock.yaml"}, {"pnpm", "pnpm-workspace.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock"}, {"bun", "bun.lockb"},
		{"npm", "package-lock.json"},
	} {
		if name == "" && t.has(dir, lock[1]) {
			name = lock[0]
		}
	}
	if name == "" && dir != "." {
		p.tool = t.pkg(path.Dir(dir)).tool
	} else if isPackageManager(name) && t.Installed(name) {
		p.tool = name
	}
	return p
}

func (p *pkg) hasMember(dir string) bool {
	return p != nil && inside(dir, p.dir) && lists(p.members, relative(p.dir, dir)) && !strings.Contains(dir, "node_modules/")
}

var (
	isPackageManager = lazy.Match(`^(npm|pnpm|yarn|bun)$`)
	// A package's tests are the first of these scripts that it has, and so are its type checks.
	testScripts = []string{"test", "tests", "test:ci", "test:run", "test:unit", "test-unit", "test:lib", "unit"}
	typeScripts = []string{"typecheck", "type-check", "check-types", "test:typecheck"}
	idleScript  = lazy.Match(`^\s*(?:(?:echo\b[^&|;]*|exit \d|true|:)\s*(?:&&|;|$)\s*)*$`)
	jsTestFile  = lazy.Match(`(^|/)(__tests__|test)/.*\.[cm]?[jt]sx?$|[._](test|spec)\.[cm]?[jt]sx?$`)
)

func nodeSuite(t *tree) (commands []string) {
	all := map[string]*pkg{}
	var dirs []string
	for _, dir := range t.folders("package.json", "pnpm-workspace.yaml") {
		if !isNoProject(dir+"/") || anyAround(dir, func(around string) bool { return all[around].hasMember(dir) }) {
			all[dir], dirs = t.pkg(dir), append(dirs, dir)
		}
	}
	for _, family := range [][]string{testScripts, typeScripts} {
		w := walk{all: all, dirs: dirs, family: family, done: map[string]bool{}}
		for _, dir := range dirs {
			commands = append(commands, w.visit(all[dir], nil)...)
		}
	}
	return commands
}

// A walk gathers one family of scripts from all packages, each package once.
type walk struct {
	all          map[string]*pkg
	dirs, family []string
	done         map[string]bool
}

// visit returns the commands of a package and of those that it leads to. wanted are the scripts that a package around it asks for.
func (w walk) visit(p *pkg, wanted []string) (commands []string) {
	if w.done[p.dir] {
		return nil
	}
	w.done[p.dir] = true
	pieces := w.piecesOf(p, wanted)
	var prepared, beforeMembers []piece
	var members []*pkg
	for _, dir := range w.dirs {
		if p.hasMember(dir) {
			members = append(members, w.all[dir])
		}
	}
	for _, piece := range pieces {
		switch piece.role {
		case prepares:
			prepared = append(prepared, piece)
		case delegates:
			wanted, beforeMembers = append(slices.Clip(wanted), piece.scripts...), prepared
			if piece.dir != "" && p.has(piece.dir, "package.json") {
				members = append(members, p.pkg(piece.dir))
			}
		case lints, tests:
			commands = append(commands, inFolder(p.dir, p.command(append(slices.Clip(prepared), piece))))
		}
	}
	checksTypes := slices.Equal(w.family, typeScripts)
	if checksTypes && commands != nil && wanted == nil {
		for _, member := range members {
			w.done[member.dir] = true // One check at the root is meant for them all.
		}
	}
	if scripts := append(slices.Clip(wanted), w.family[0]); !checksTypes || wanted != nil {
		if command, taken := p.orchestrated(scripts[:max(1, len(wanted))], members); command != "" {
			commands = append(commands, inFolder(p.dir, p.command(append(beforeMembers, piece{text: command}))))
			for _, member := range taken {
				w.done[member.dir] = true
			}
			beforeMembers = nil
		}
	}
	for _, dir := range w.dirs {
		if other := w.all[dir]; inside(dir, p.dir) && !w.done[dir] && p.reaches(pieces, other, w) {
			w.done[dir] = true
		}
	}
	var theirs []string
	for _, member := range members {
		theirs = append(theirs, w.visit(member, wanted)...)
	}
	if beforeMembers != nil && theirs != nil {
		// The members need what the root builds first, and should not each build it again.
		theirs = []string{"(" + inFolder(p.dir, p.command(beforeMembers)) + ") && failed=0 && { (" +
			strings.Join(theirs, ") || failed=1; (") + ") || failed=1; exit $failed; }"}
	}
	commands = append(commands, theirs...)
	if commands == nil && !checksTypes && pieces == nil {
		return p.unscripted(w)
	}
	return commands
}

// piecesOf returns what a package's scripts do: the wanted ones that it has, or else its usual one.
func (w walk) piecesOf(p *pkg, wanted []string) (pieces []piece) {
	lacks := func(script string) bool { return idleScript(p.scripts[script]) }
	scripts := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(wanted))), lacks)
	for _, script := range scripts {
		pieces = append(pieces, p.pieces(script, nil)...)
	}
	usual := slices.DeleteFunc(slices.Clone(w.family), lacks)
	if len(usual) > 0 && !slices.ContainsFunc(scripts, func(script string) bool { return slices.Contains(w.family, script) }) {
		for _, own := range p.pieces(usual[0], nil) {
			if !slices.ContainsFunc(pieces, func(other piece) bool { return other.text == own.text }) {
				pieces = append(pieces, own)
			}
		}
	}
	return pieces
}

// unscripted finds tests for a runner that is built in, and so needs no script. A package around this one may run them already.
func (p *pkg) unscripted(w walk) []string {
	if anyAround(p.dir, func(around string) bool {
		return w.all[around] != nil && count(w.piecesOf(w.all[around], nil), tests) > 0
	}) {
		return nil
	}
	for _, name := range p.below(p.dir, jsTestFile, w.dirs...) {
		if text := p.read(p.dir, name); strings.Contains(text, "bun:test") {
			return []string{inFolder(p.dir, "bun test")}
		} else if strings.Contains(text, "node:test") {
			return []string{inFolder(p.dir, "node --test")}
		}
	}
	return nil
}

// orchestrated returns the command of Turborepo or Nx, and the members that it runs, where only that tool knows what
// to build first or has the tasks at all. Its cache is off, since a replayed task runs no tests.
func (p *pkg) orchestrated(scripts []string, members []*pkg) (command string, taken []*pkg) {
	scripts = slices.Compact(slices.Sorted(slices.Values(scripts)))
	taken = slices.DeleteFunc(slices.Clone(members), func(member *pkg) bool {
		return !slices.ContainsFunc(scripts, func(script string) bool { return member.scripts[script] != "" })
	})
	dependent := turboTask().FindAllStringSubmatch(p.read(p.dir, "turbo.json", "turbo.jsonc"), -1)
	needsBuild := slices.ContainsFunc(dependent, func(m []string) bool { return slices.Contains(scripts, m[1]) })
	for i, script := range scripts {
		scripts[i] = quote(script)
	}
	switch nx := p.read(p.dir, "nx.json"); {
	case needsBuild && len(taken) > 0:
		return "turbo run " + strings.Join(scripts, " ") + " --continue --force --env-mode=loose", taken
	case nx != "" && (len(taken) > 0 && strings.Contains(nx, "dependsOn") || p.below(p.dir, nxProject) != nil):
		return "nx run-many --targets=" + strings.Join(scripts, ",") + " --skip-nx-cache", taken
	}
	return "", nil
}

var (
	turboTask = lazy.Regexp(`"([^"]+)"\s*:\s*\{[^{}]*"dependsOn"\s*:\s*\[\s*"`)
	nxProject = lazy.Match(`/project\.json$`)

	runnerSettings = lazy.Match(`^(vitest|vite|jest)\.(config|workspace)\.\w+$|^bunfig\.toml$`)
	runnerProjects = lazy.Regexp(`\b(?:projects|workspace)"?\s*:\s*\[([^\]{]*)|(?:export default|defineWorkspace\(|^)\s*\[([^\]{]*)`)
	runnerLimits   = lazy.Match(`\b(include|exclude|dir|root|roots|rootDir|testMatch|testRegex|\w+IgnorePatterns|` +
		`projects|workspace|preset)"?\s*[:=]`)
	quoted = lazy.Regexp("['\"`](?:<rootDir>/)?([^'\"`]+)['\"`]")
)

func (p *pkg) runnerSettings() string {
	return p.jestSettings + p.read(p.dir, p.below(p.dir, runnerSettings)...)
}

// reaches reports whether one of a package's pieces surely runs the tests of another package, as that one's script would.
func (p *pkg) reaches(pieces []piece, other *pkg, w walk) bool {
	if !slices.ContainsFunc(pieces, func(piece piece) bool { return piece.runner != "" }) {
		return false
	}
	theirs := w.piecesOf(other, nil)
	if len(theirs) != 1 || theirs[0].runner == "" || !theirs[0].plain {
		return false
	}
	name, settings := relative(p.dir, other.dir), p.runnerSettings()
	return slices.ContainsFunc(pieces, func(ours piece) bool {
		if ours.runner != theirs[0].runner || !ours.plain {
			return false
		}
		if files := other.below(other.dir, jsTestFile); ours.paths != nil {
			return files != nil && !slices.ContainsFunc(files, func(file string) bool { return !matches(ours.paths, name+"/"+file) })
		}
		if m := runnerProjects().FindStringSubmatch(settings); m != nil {
			var globs []string
			for _, glob := range quoted().FindAllStringSubmatch(m[1]+m[2], -1) {
				globs = append(globs, glob[1])
			}
			return lists(globs, name) ||
				slices.ContainsFunc(other.below(other.dir, runnerSettings), func(file string) bool { return lists(globs, name+"/"+file) })
		}
		searches := slices.Contains([]string{"jest", "vitest", "bun test", "node --test"}, ours.runner)
		return searches && theirs[0].paths == nil && !runnerLimits(settings) && other.runnerSettings() == ""
	})
}
