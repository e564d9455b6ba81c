package workspace

import "goalpost/internal/storage/workspace/objects"

// Lend lets the git program read stored trees: until use returns, they stay in the bare repository that it is given.
func (t *Trees) Lend(trees []string, use func(repository string) error) error {
	_, release, err := t.open(trees...)
	if err != nil {
		return err
	}
	defer release()
	return use(t.storeDir)
}

// Mode returns the mode of a file in a tree: 0 if it has no such file, and objects.Gitlink if it was left out.
func (t *Trees) Mode(tree, path string) (objects.Mode, error) {
	ids, release, err := t.open(tree)
	if err != nil {
		return 0, err
	}
	defer release()
	found, _, err := t.store.Find(ids[0], path)
	file, _ := fileOrTree(found)
	return file.Mode, err
}

// NewModes lists the files that two trees both hold, with different modes.
func (t *Trees) NewModes(from, to string) (paths []string, err error) {
	ids, release, err := t.open(from, to)
	if err != nil {
		return nil, err
	}
	defer release()
	changes, err := t.changes(ids[0], ids[1])
	held := func(e objects.Entry) bool { return e.Mode != 0 && e.Mode != objects.Gitlink }
	for _, c := range changes {
		if held(c.from) && held(c.to) && c.from.Mode != c.to.Mode {
			paths = append(paths, c.path)
		}
	}
	return paths, err
}
