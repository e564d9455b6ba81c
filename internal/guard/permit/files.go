package permit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config"
	"goalpost/internal/guard/secret"
	"goalpost/internal/guard/shell"
)

// maxPathBytes is above what any system opens.
const maxPathBytes = 32 << 10

// use is what is done to a file.
type use int

const (
	// mentions is for an argument of a program whose use of it is not known.
	mentions use = iota
	reads
	writes
	// removes and moves act on a link itself and on all that a folder holds.
	removes
)

// touch is one use of one file, by a file tool or a command.
type touch struct {
	use       use
	byCommand bool
	// named is absolute but otherwise as it was written, and resolved is where that leads.
	named, resolved string
}

func newTouch(use use, named string, byCommand bool) touch {
	t := touch{use: use, byCommand: byCommand, named: named, resolved: shell.Resolve(named)}
	if dir, name := filepath.Split(named); use == removes && name != "" {
		t.resolved = filepath.Join(shell.Resolve(dir), name)
	}
	return t
}

// tools are the names in rules that cover the touch, the usual one first.
func (t touch) tools() []string {
	if t.use >= writes {
		return []string{"edit", "write"}
	}
	return []string{"read"}
}

func (e *evaluation) fileTool(r Request, use use) {
	if len(r.Path) > maxPathBytes {
		e.refuse("the path is too long")
		return
	}
	t := newTouch(use, shell.Absolute(r.Path, e.places.Root, e.places.UserHome), false)
	if r.Tool == "search" && !shell.Within(t.resolved, e.places.Root) && e.places.isAboveHidden(t.resolved) {
		e.refuse(quoted(t.resolved) + " has credentials or Goalpost's own files beneath it: search a narrower folder")
	}
	allowed := e.file(t, append(t.tools(), r.Tool))
	if use == writes && e.mode == config.ModeAsk && !allowed && shell.Within(t.resolved, e.places.Root) {
		e.question("the permission mode is ask", "edit(**)")
	}
}

// file judges one touch, and reports whether an allow rule covers it.
func (e *evaluation) file(t touch, tools []string) (allowed bool) {
	covers := func(rule rule, path string) bool {
		// A rule with no pattern is about a tool, not about the files that commands touch.
		return slices.ContainsFunc(tools, rule.names) && (rule.pattern != "" || !t.byCommand) &&
			rule.matchesPath(path, e.places)
	}
	if t.use != mentions {
		e.restrict(func(rule rule) bool { return covers(rule, t.resolved) || covers(rule, filepath.Clean(t.named)) })
	}
	if t.use <= reads && innermost(t.resolved, e.places.readable...) != "" {
		return true
	}
	if reason := e.places.forbid(t); reason != "" && (!t.byCommand || e.mode != config.ModeFull) {
		e.refuse(quoted(e.places.show(t.resolved)) + " " + reason)
	}
	allowed = slices.ContainsFunc(e.allow, func(rule rule) bool { return covers(rule, t.resolved) })
	if reason := e.places.doubt(t); reason != "" && !allowed {
		shown := e.places.show(t.resolved)
		e.question(quoted(shown)+" "+reason, tools[0]+"("+shown+")")
	}
	return allowed
}

// forbid says why no answer could allow a touch, or returns "".
func (p places) forbid(t touch) string {
	switch {
	case t.use == mentions:
	case p.private(t.resolved):
		return "belongs to Goalpost itself"
	case !t.byCommand && (isProcess(t.resolved) || shell.Within(t.resolved, "/.vol") || // where macOS has every file by its number
		shell.Within(t.resolved, "/dev") && !shell.Within(t.resolved, "/dev/shm")):
		// File tools run inside the server, whose environment and streams would show here.
		return "is part of a process or a device"
	}
	return ""
}

func isProcess(path string) bool {
	rest, found := strings.CutPrefix(path, "/proc/")
	return found && rest[0] >= '0' && rest[0] <= '9'
}

// doubt says why a touch needs the user's leave, or returns "".
func (p places) doubt(t touch) string {
	names := p.inProject(t.resolved)
	extra := innermost(t.resolved, p.Writable...) != ""
	switch {
	case p.credential(t.resolved) && !p.private(t.resolved):
		return "may hold credentials"
	case t.use == mentions:
		return ""
	case p.holdsSecret(t):
		return "may hold secrets"
	case p.leavesProject(t.named, t.resolved) && !extra:
		return "is reached by a path that leaves the project"
	case t.use == reads:
		return ""
	case t.use == removes && shell.Within(p.Root, t.resolved):
		return "holds the whole project"
	case slices.Contains(names, ".git") && !harmlessInGit(names, t.use):
		return "is part of git's own records"
	case slices.Contains(names, ".goalpost"):
		return "holds Goalpost's settings for this project"
	case slices.ContainsFunc(names, IsAgentSettings):
		return "holds a coding agent's settings, which can run programs outside the sandbox"
	case names == nil && !extra && (!t.byCommand || !p.isScratch(t.resolved)):
		return "is outside the project"
	}
	return p.loss(t)
}

// agentSettings are the files and folders in which a project can turn an agent's asking off, or give it programs to run.
var agentSettings = []string{
	".claude", ".mcp.json", ".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc",
	".kilo", ".kilocode", "kilo.json", "kilo.jsonc",
}

// IsAgentSettings reports whether a name, in lower case, is that of an external agent's settings.
func IsAgentSettings(name string) bool { return slices.Contains(agentSettings, name) }

// loss says what a rewind could not bring back after a touch that writes or removes, or returns "".
func (p places) loss(t touch) string {
	if p.unheld == nil || !shell.Within(t.resolved, p.Root) {
		return ""
	}
	if info, err := os.Lstat(t.resolved); err != nil || t.use == writes && !info.Mode().IsRegular() {
		return ""
	}
	switch file := p.unheld(t.resolved); file {
	case "":
		return ""
	case p.show(t.resolved):
		return "is not held by checkpoints, so a rewind could not bring it back"
	default:
		return "could not be brought back by a rewind, since checkpoints do not hold " + quoted(file)
	}
}

func (p places) holdsSecret(t touch) bool {
	named := secret.IsFile(p.show(t.resolved)) || secret.IsFile(p.show(filepath.Clean(t.named)))
	// The sandbox leaves these readable, since builds need the settings beside the tokens.
	mixed := []string{filepath.Join(p.UserHome, ".npmrc"), filepath.Join(p.UserHome, ".m2", "settings.xml")}
	if !named && !slices.Contains(mixed, t.resolved) {
		return false
	}
	info, err := os.Stat(t.resolved)
	if err != nil {
		return t.use == reads || !t.byCommand // `cp .env.example .env` gives nothing away
	}
	return !info.IsDir() // .env is also a name for a virtual environment
}

// harmlessInGit covers a stale lock, and the list of files to ignore.
func harmlessInGit(names []string, use use) bool {
	path := strings.Join(names, "/")
	return use == removes && strings.HasSuffix(path, ".lock") || strings.HasSuffix(path, ".git/info/exclude")
}
