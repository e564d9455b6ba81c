package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/storage/workspace/disk"
)

// Ignored files are disposable if an install, a build or a test run makes them again.
var (
	// toolFolders are disposable wherever they are.
	toolFolders = strings.Fields(`node_modules bower_components __pycache__ __pypackages__ .venv .tox .nox .eggs
		.mypy_cache .pytest_cache .ruff_cache .hypothesis .gradle .pnpm-store .yarn .npm .next .nuxt .svelte-kit .angular .astro
		.docusaurus .turbo .nx .parcel-cache .vite .nyc_output .sass-cache .dart_tool .stack-work .zig-cache .ccache .direnv
		.terraform .vscode-test`)
	// outputFolders and outputEndings are disposable where a rule ignores them, but not inside a folder of data.
	outputFolders = strings.Fields(`_build .build dist-newstyle .output zig-out pods deriveddata venv coverage htmlcov
		test-results playwright-report storybook-static _site .cache`)
	outputEndings = strings.Fields(`.pyc .pyo .class .jar .war .o .a .so .d .rlib .dylib .dll .exe .pdb .wasm .whl .vsix .map
		.tsbuildinfo .eslintcache .coverage .lcov .gcda .gcno .prof .log .pid .tmp .swp .swo .ds_store .egg-info`)
	// doubtfulFolders mostly hold output, but people keep files of their own under the same names.
	doubtfulFolders = strings.Fields(`build builds dist out target obj debug release vendor deps cache tmp .tmp temp log logs`)
	// sourceEndings are those that builds seldom leave at the top of such a folder.
	sourceEndings = strings.Fields(`.py .go .rs .rb .php .java .kt .swift .ts .tsx .sh .sql`)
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

func isDoubtful(name string, isFolder bool) bool {
	return isFolder && slices.Contains(doubtfulFolders, strings.ToLower(name))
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
// Of a doubtful folder, that is the source files at its top.
func Irreplaceable(root string, ignored []string) (files []IgnoredFile) {
	for _, name := range ignored {
		info, err := os.Lstat(filepath.Join(root, name))
		if err != nil || isOutput(base(name), info.IsDir()) {
			continue
		}
		if isDoubtful(base(name), info.IsDir()) {
			entries, _ := os.ReadDir(filepath.Join(root, name)) // what cannot be listed cannot be copied
			for _, e := range entries {
				if e.Type().IsRegular() && slices.Contains(sourceEndings, path.Ext(e.Name())) && !strings.HasSuffix(e.Name(), ".d.ts") {
					files = append(files, IgnoredFile{join(name, e.Name()), name})
				}
			}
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
