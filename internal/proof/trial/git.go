package trial

import (
	"os"
	"path/filepath"
	"strings"

	"goalpost/internal/guard/shell"
)

// ownSettings end the private repository's configuration. The copy's files have the originals'
// sizes and times, but not their inodes.
const ownSettings = "\n[core]\n\tbare = false\n\tworktree = ..\n\tfsmonitor = false\n\tcheckStat = minimal\n\ttrustctime = false\n"

// gitFolder returns a private .git for the repository whose top is dir, or nil. It has that
// repository's references and index, and borrows its objects.
func (p *plan) gitFolder(dir string) *node {
	common, dotGit := p.site.opts.Shell.GitFolder(dir), filepath.Join(dir, gitName)
	if common == "" {
		return nil
	}
	own := common
	if named, ok := strings.CutPrefix(readSmall(dotGit), "gitdir:"); ok {
		if named = shell.Resolve(shell.Absolute(strings.TrimSpace(named), dir, "")); shell.Within(named, common) {
			own = named
		}
	}
	store := filepath.Join(common, "objects")
	n := folder(gitName, textFile("config", readSmall(filepath.Join(common, "config"))+ownSettings))
	n.ignored = true
	if p.mounted { // the copy covers the objects' own path
		const borrowed = "borrowed"
		n.put(p.borrow(store, filepath.Join(dotGit, borrowed), true))
		store = "../" + borrowed
	} else {
		p.keepReadable(store)
	}
	n.put(folder("objects", folder("info", textFile("alternates", filepath.ToSlash(store)+"\n"))))
	clone := func(dir string, names ...string) {
		for _, name := range names {
			cloned, _ := p.cloneWithin(filepath.Join(dir, name), p.left)
			n.put(cloned)
		}
	}
	clone(common, "refs", "packed-refs", "reftable", "shallow", "info")
	clone(own, "HEAD", "index")
	entries, _ := os.ReadDir(own) // git will say what it lacks
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			clone(own, entry.Name())
		}
	}
	return n
}
