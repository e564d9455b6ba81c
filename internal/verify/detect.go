package verify

import (
	"slices"

	"goalpost/internal/plaintext"
	"goalpost/internal/suite"
)

// detect returns the commands of the suite in a stored tree.
func (v *Verifier) detect(tree string) ([]string, error) {
	files, err := v.opts.Tree.Files(tree)
	if err != nil {
		return nil, err
	}
	read := func(name string) string {
		data, _ := v.opts.Tree.ReadFile(tree, name)
		return plaintext.Decode(data)
	}
	return suite.Find(suite.Project{Files: slices.Sorted(slices.Values(files)), Read: read, Root: v.opts.Root, Installed: v.installed}), nil
}
