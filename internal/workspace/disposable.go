package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/workspace/disk"
)

// Ignored files are disposable if an install, a build or a test run makes them again.
var (
	// toolFolders are disposable wherever they are.
	toolFolders = strings.Fields(`node_modules bower_components __pycache__ __pypackages__ .venv .tox .nox .eggs
		.mypy_cache .pytest_cache .ruff_cache .hypothesis .gradle .pnpm-store .yarn .npm .next .nuxt .svelte-kit .angular .astro
		.docusaurus .turbo .nx .parcel-cache .vite .nyc_output .sass-cache .dart_tool .stack-work .zig-cache .ccache .direnv
		.terraform .vscode-test`)
	// outputFolders and outputEndings are disposable where a rule ignores them, but not inside a folder of data.
	outputFolders = strings.Fields(`build builds _build .build dist dist-newstyle out .output target obj debug release zig-out
		vendor deps pods deriveddata venv coverage htmlcov test-results playwright-report storybook-static _site
		cache .cache tmp .tmp temp log logs`)
	outputEndings = strings.Fields(`.pyc .pyo .class .jar .war .o .a .so .d .rlib .dylib .dll .exe .pdb .wasm .whl .vsix .map
		.tsbuildinfo .eslintcache .coverage .lcov .gcda .gcno .prof .log .pid .tmp .swp .swo .ds_store .egg-info`)
	// toolMarks are the files by which tools mark a folder as their own.
	toolMarks = []string{"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"}
	// programMagic begins a compiled program: ELF, and Mach-O for one processor or several.
	programMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
)

// isOutput reports whether an ignored name is that of dependencies, a cache or build output.
func isOutput(name string, isFolder bool) bool {
	name = strings.ToLower(name)
	return slices.Contains(outputEndings, path.Ext(name)) ||
		isFolder && (slices.Contains(toolFolders, name) || slices.Contains(outputFolders, name))
}

func isToolMark(name string) bool { return slices.Contains(toolMarks, name) }

func isCompiled(dir disk.Folder, name string, info disk.Info) bool {
	if gitMode(info.Mode) != programFile {
		return false
	}
	file, _, err := dir.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [4]byte
	_, err = file.ReadAt(start[:], 0)
	return err == nil && slices.Contains(programMagic, string(start[:]))
}

// An IgnoredFile is a file or link under an ignored name, which is its own or a folder's. Where a
// folder is a repository's .git, or has too many names to list, it stands for its files.
type IgnoredFile struct{ Path, Under string }

// Irreplaceable lists what is not disposable under the ignored names of the working tree at root.
func Irreplaceable(root string, ignored []string) (files []IgnoredFile) {
	for _, name := range ignored {
		if info, err := os.Lstat(filepath.Join(root, name)); err != nil || isOutput(base(name), info.IsDir()) {
			continue
		}
		l := lister{Workspace: &Workspace{root: root}, room: MaxReserveNames}
		l.holding(name)
		for _, file := range l.files {
			files = append(files, IgnoredFile{file.path, name})
		}
	}
	return files
}

// Database returns the path of the SQLite database that a file belongs to, or else its own. Such
// files move together or not at all, since a mixture is corrupt.
func Database(path string) string {
	for _, ending := range []string{"-wal", "-shm", "-journal"} {
		path = strings.TrimSuffix(path, ending)
	}
	return path
}
