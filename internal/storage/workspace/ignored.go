package workspace

import (
	"context"

	"goalpost/internal/storage/workspace/objects"
)

// Ignored lists the files and folders that the ignore rules kept out of this process's latest
// snapshot. It does not look into those folders.
func (w *Workspace) Ignored(ctx context.Context) (files, folders []string, err error) {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	var visit func(dir string, f *folder)
	visit = func(dir string, f *folder) {
		for _, e := range f.entries {
			switch {
			case e.sub != nil:
				visit(join(dir, e.name), e.sub)
			case e.state != ignored || !e.matches || w.excluded[join(dir, e.name)]:
			case e.mode.Type() == objects.Folder:
				folders = append(folders, join(dir, e.name))
			default:
				files = append(files, join(dir, e.name))
			}
		}
	}
	if w.top != nil && w.top.sub != nil {
		visit("", w.top.sub)
	}
	return files, folders, nil
}
