package trial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace/disk"
)

const nodeModules = "node_modules"

// A size is an amount of files.
type size struct{ names, bytes int64 }

func (s size) atMost(other size) size {
	return size{min(s.names, other.names), min(s.bytes, other.bytes)}
}

// A clone behaves just as its original does, but every trial has to check it file by file. These
// say up to what size that is better than a mount, which cannot be removed, or than links.
var (
	// packagesBudget is for a folder of installed packages, or for one that is marked as a cache.
	packagesBudget = size{2_000, 64 << 20}
	// outputBudget is for any other folder that could be mounted, and for a single file.
	outputBudget = size{20_000, 512 << 20}
	// wholeBudget is for all clones of a trial together.
	wholeBudget = size{300_000, 4 << 30}
)

// environment returns the node for something that snapshots do not hold, or nil. copied is its
// place in the copy.
func (p *plan) environment(path, copied string) *node {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	isPackages := info.IsDir() && (info.Name() == nodeModules || exists(filepath.Join(path, venvFile)))
	isCache := info.IsDir() && !isPackages && isCacheFolder(path)
	budget := p.left
	switch {
	case p.mounted && (isPackages || isCache), isPackages && p.site.opts.Shell.Confines(shell.Command{}):
		budget = budget.atMost(packagesBudget)
	case p.mounted || !info.IsDir():
		budget = budget.atMost(outputBudget)
	}
	var n *node
	fits := false
	if _, large := p.site.large.Load(path); !large || !info.IsDir() {
		n, fits = p.cloneWithin(path, budget)
	}
	if !fits && info.IsDir() {
		p.site.large.Store(path, true)
	}
	switch {
	case fits && n == nil:
		return nil
	case fits:
		if isCache && !p.mounted {
			p.forgetUnitsThatKnowTheirPlace(path, n)
		}
	case !info.IsDir():
		n = p.borrow(path, path, false)
	case p.mounted:
		n = p.overlay(path, copied)
	case isCache:
		n = folder(info.Name())
	default:
		p.keepReadable(path)
		// Bundlers read these in each folder above a package's real place.
		p.keepReadable(filepath.Join(filepath.Dir(path), "package.json"))
		p.keepReadable(filepath.Join(filepath.Dir(path), "tsconfig.json"))
		n = p.linkPackages(path)
	}
	n.ignored = info.IsDir()
	return n
}

func isCacheFolder(path string) bool {
	return exists(filepath.Join(path, "CACHEDIR.TAG")) || exists(filepath.Join(path, ".rustc_info.json"))
}

// overlay shows a folder at its own path, with all that is written to it going to the copy.
func (p *plan) overlay(path, copied string) *node {
	p.view.Mounts = append(p.view.Mounts, shell.Mount{From: path, At: path, Upper: copied, Work: p.slot.work()})
	n := folder(filepath.Base(path))
	// Vite renames folders in its cache, which an ordinary user's overlay refuses for old ones.
	const viteCache = ".vite"
	if info, err := os.Lstat(filepath.Join(path, viteCache)); err == nil && info.IsDir() {
		n.put(folder(viteCache))
		p.view.Mounts = append(p.view.Mounts, shell.Mount{From: filepath.Join(copied, viteCache), At: filepath.Join(path, viteCache)})
	}
	return n
}

// cloneWithin returns the node for a clone of path, if that fits a budget. The node is nil if there
// is nothing that could be cloned.
func (p *plan) cloneWithin(path string, budget size) (n *node, fits bool) {
	dir, err := disk.OpenFolder(filepath.Dir(path))
	if err != nil {
		return nil, true
	}
	defer dir.Close()
	walk := cloning{left: budget, began: p.began}
	if n = walk.visit(dir, filepath.Base(path)); walk.spent() {
		return nil, false
	}
	if p.left.names, p.left.bytes = p.left.names-budget.names+walk.left.names, p.left.bytes-budget.bytes+walk.left.bytes; n != nil {
		n.original = path
	}
	return n, true
}

// cloning is a walk over what is to be cloned. It follows no link.
type cloning struct {
	left  size
	began time.Time
}

func (c *cloning) spent() bool { return c.left.names < 0 || c.left.bytes < 0 }

func (c *cloning) visit(dir disk.Folder, name string) *node {
	info, err := dir.Stat(name)
	// The bytecode of a redirected finder could pass for current.
	if err != nil || info.Mode == 0 || isFinder(name) && strings.HasSuffix(name, ".pyc") {
		return nil
	}
	if name == "incremental" { // most of Cargo's folder, and of no use at another path
		if _, err := dir.Stat(".fingerprint"); err == nil {
			return nil
		}
	}
	n := &node{Name: name, Mode: info.Mode, Source: info.Stamp(c.began)}
	if c.left.names--; !n.isFolder() {
		n.Cloned, c.left.bytes = true, c.left.bytes-info.Size
		return n
	}
	sub, err := dir.Folder(name)
	if err != nil {
		return n
	}
	defer sub.Close()
	names, _ := sub.Names() // commands could not list it either
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if c.spent() {
			break
		}
		if entry := c.visit(sub, name); entry != nil {
			n.Entries = append(n.Entries, entry)
		}
	}
	return n
}

// linkPackages returns a real folder with a link for each package in the one at path. What may
// name the project, or is meant to be written to, is cloned.
func (p *plan) linkPackages(path string) *node {
	n := folder(filepath.Base(path))
	n.original = path
	entries, _ := os.ReadDir(path) // commands could not list it either
	for _, entry := range entries {
		name, child := entry.Name(), filepath.Join(path, entry.Name())
		switch {
		case name == bytecodeFolder:
			continue
		case entry.IsDir() && holdsPackages(n.Name, name):
			n.put(p.linkPackages(child))
			continue
		case !entry.IsDir() || name[0] == '.' ||
			strings.HasSuffix(name, ".dist-info") && exists(filepath.Join(child, "direct_url.json")):
			if cloned, fits := p.cloneWithin(child, p.left.atMost(packagesBudget)); fits {
				n.put(cloned)
				continue
			} else if name == ".cache" || name == ".vite" {
				continue
			}
		}
		n.Entries = append(n.Entries, link(name, child))
	}
	return n
}

// holdsPackages reports whether a folder is on the way to packages or their programs, and not a package itself.
func holdsPackages(parent, name string) bool {
	switch parent {
	case nodeModules:
		return name[0] == '@' || name == ".pnpm" || name == ".bun" || name == ".bin"
	case ".pnpm", ".bun":
		return name == nodeModules
	case "lib", "lib64", "Lib":
		return name == sitePackages || strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy")
	case sitePackages:
		return false
	}
	return name == sitePackages || parent[0] != '@' && slices.Contains([]string{"lib", "lib64", "Lib", "bin", "Scripts"}, name)
}
