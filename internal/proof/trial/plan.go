package trial

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/objects"
)

const (
	gitName = ".git"
	// bytecodeFolder is never part of the project's copy: Python tells old bytecode only by the
	// size of its source and the second in which that was written.
	bytecodeFolder = "__pycache__"
	// maxNeighbours is how many names a folder above the repository may have for the copy to link to them.
	maxNeighbours = 200
)

// A plan says what the copy of one trial holds, and how commands get to see it.
type plan struct {
	site    *Site
	slot    *slot
	env     variables
	read    func(objects.ID) ([]byte, error)
	mounted bool
	// root is the project, resolved, and repository is the top of its repository, or else root.
	root, repository string
	// copied is root's place in the copy, and project is what it holds.
	copied  string
	project *node

	view      shell.View
	moves     moves // none if mounted
	variables []string
	// pythons are the user's environments that the project's own files may lead to.
	pythons []string
	// left is what may still be cloned.
	left size
	// began is a time before which all in the environment was built.
	began time.Time
}

func newPlan(site *Site, slot *slot, env variables, mounted bool, read func(objects.ID) ([]byte, error)) *plan {
	p := &plan{site: site, slot: slot, env: env, read: read, mounted: mounted, left: wholeBudget, began: time.Now()}
	p.root = shell.Resolve(site.opts.Root)
	p.repository = p.root
	if site.opts.Shell.GitFolder(p.root) != "" {
		for !exists(filepath.Join(p.repository, gitName)) && p.repository != filepath.Dir(p.repository) {
			p.repository = filepath.Dir(p.repository)
		}
	}
	p.copied = p.inCopy(p.root)
	if mounted {
		p.view = shell.View{Dir: p.root, Mounts: []shell.Mount{{From: p.copied, At: p.root}}}
		return p
	}
	p.view = shell.View{Dir: p.copied, Hidden: []string{p.root}, Writable: []string{slot.copy()}}
	p.moves.add(slot.copy(), slot.copy()) // it may lie within the project
	p.moves.add(p.root, p.copied)
	if given := filepath.Clean(site.opts.Root); given != p.root {
		p.moves.add(given, p.copied)
	}
	return p
}

const copyFolder = "copy"

// The folders at the top of the copy, beside those of the stores.
const (
	aboveFolder = "in" // stands for the folder above the repository
	cargoFolder = "cargo-target"
)

// inCopy returns the copy's place for a path in the repository or beside it.
func (p *plan) inCopy(path string) string {
	rel, _ := filepath.Rel(filepath.Dir(p.repository), path) // both are absolute
	return filepath.Join(p.slot.copy(), aboveFolder, rel)
}

// lay returns all that the copy is to hold, and completes the view.
func (p *plan) lay(tree workspace.Exported) *node {
	target := p.cargoTarget()
	p.project = p.stored(p.root, tree, p.clockFor(tree))
	p.project.Name, p.project.original = filepath.Base(p.root), p.root
	p.project.Mode |= 0o755 // an export does not know the top's
	inner := p.project
	for dir := filepath.Dir(p.root); ; dir = filepath.Dir(dir) {
		inner = p.around(dir, inner)
		if dir == filepath.Dir(p.repository) {
			break
		}
	}
	inner.Name = aboveFolder
	top := folder("", inner, target)
	if !p.mounted {
		for _, own := range p.ownStores(func(manifest string) []string { return p.project.holding(p.root, manifest) }, p.environment) {
			top.put(own)
		}
	}
	return top
}

// stored returns the node for a part of the tree, whose counterpart on the disk is path.
func (p *plan) stored(path string, e workspace.Exported, clock clock) *node {
	n := &node{Name: e.Name, Mode: e.Mode, ID: e.ID, Source: e.Stamp, Entries: make([]*node, 0, len(e.Entries))}
	clock.date(n, e)
	if e.Origin == workspace.Beside { // the tree has files in a folder that is ignored now
		n.ignored = true
		if beside, fits := p.cloneWithin(path, p.left); fits && beside != nil {
			defer fillIn(n, beside)
		}
	}
	for _, entry := range e.Entries {
		var next *node
		switch child := func() string { return filepath.Join(path, entry.Name) }; {
		case entry.Name == bytecodeFolder:
		case entry.Origin == workspace.Repository:
			next = p.gitFolder(path)
		case entry.Origin == workspace.Excluded:
			next = p.excluded(child())
		case entry.ID.IsZero() && (entry.Origin == workspace.Beside || slices.ContainsFunc(entry.Entries, ignoresItself)):
			next = p.environment(child(), p.inCopy(child()))
		case entry.Mode.Type() == objects.Folder:
			next = p.stored(child(), entry, clock.within(entry.Name))
		default:
			next = p.stored("", entry, clock)
		}
		if next != nil {
			n.Entries = append(n.Entries, next)
		}
	}
	if !p.mounted && e.Mode.Type() == objects.Folder && n.find(".rustc_info.json") != nil {
		p.forgetUnitsThatKnowTheirPlace(path, n)
	}
	return n
}

// ignoresItself is true of the .gitignore by which a virtual environment or a cache hides its folder.
func ignoresItself(e workspace.Exported) bool {
	return e.Name == ".gitignore" && e.Origin == workspace.Beside
}

// fillIn adds to a folder what it lacks of another.
func fillIn(n, other *node) {
	for _, entry := range other.Entries {
		if own := n.find(entry.Name); own == nil {
			n.put(entry)
		} else if own.isFolder() && entry.isFolder() {
			fillIn(own, entry)
		}
	}
}

// excluded keeps Goalpost's own folder in its place, if that is within the project.
func (p *plan) excluded(path string) *node {
	if !p.mounted {
		p.moves = slices.Insert(p.moves, 0, move{path, path})
		return nil
	}
	p.view.Mounts = append(p.view.Mounts, shell.Mount{From: path, At: path})
	return &node{Name: filepath.Base(path), Mode: objects.Folder | 0o700, ignored: true}
}

// around returns a folder above the project, with inner on the way to that. Without mounts it leads
// to the neighbours too.
func (p *plan) around(dir string, inner *node) *node {
	n := folder(filepath.Base(dir), inner)
	if p.mounted {
		if git := p.site.opts.Shell.GitFolder(dir); dir == p.repository && git != "" {
			p.view.Mounts = append(p.view.Mounts, shell.Mount{From: git, At: git, ReadOnly: true})
		}
		return n
	}
	inRepository := shell.Within(dir, p.repository)
	opened, err := os.Open(dir)
	if err != nil {
		return n
	}
	defer opened.Close()
	limit := maxNeighbours + 1
	if inRepository {
		limit = 0
	}
	names, _ := opened.Readdirnames(limit) // what cannot be listed cannot be reached
	if !inRepository && len(names) > maxNeighbours {
		return n
	}
	for _, name := range names {
		switch path := filepath.Join(dir, name); {
		case name == inner.Name || name == gitName && !inRepository:
		case name == gitName:
			n.put(p.gitFolder(dir))
		case name == nodeModules && inRepository: // it may link back to the project
			n.put(p.environment(path, p.inCopy(path)))
		case runtime.GOOS != "windows": // where links need a privilege
			n.put(link(name, path))
		}
	}
	return n
}

// borrow returns a node that shows a file or folder, as name, at a path of the project. It is
// read-only as far as mounts or the sandbox can make it.
func (p *plan) borrow(from, at string, isFolder bool) *node {
	name := filepath.Base(at)
	if !p.mounted {
		p.keepReadable(from)
		return link(name, from)
	}
	p.view.Mounts = append(p.view.Mounts, shell.Mount{From: from, At: at, ReadOnly: true})
	if isFolder {
		return folder(name)
	}
	return textFile(name, "")
}

func (p *plan) keepReadable(path string) {
	if shell.Within(path, p.root) {
		p.view.Readable = append(p.view.Readable, path)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readSmall returns the text of a small file that is not a link, or "".
func readSmall(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxRedirected {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
