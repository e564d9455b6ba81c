// Package testside divides a change into its test side and its code, so that the old form of one can
// be run with the new form of the other. The test side is the tests with their helpers, fixtures,
// snapshots and hooks, the scripts that checks call, and the runners' settings.
//
// It holds only what running cannot show: which files those are (roles.go, scripts.go), the halves of
// a file that is both (halves.go), edits that follow a rename or a new signature (follow.go), and
// code that patches or senses a test runner (tamper.go).
package testside

import (
	"path"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// maxText is the size of the largest file that is read as text. A larger one is on one side as a whole.
const maxText = 4 << 20

// maxRemembered bounds the old text that is kept, to be searched for one changed file after another.
const maxRemembered = 64 << 20

// Trees gives the files of stored trees.
type Trees interface {
	Diff(from, to string) ([]protocol.FileChange, error)
	Files(tree string) ([]string, error)
	ReadFile(tree, path string) ([]byte, error)
}

// Signs are what the checks show of where the tests are.
type Signs struct {
	// Checks are the commands that are relied on, and the text of their locked scripts.
	Checks []string
	// Suites are the files, modules or classes in which a runner has listed tests.
	Suites map[string]bool
	// Asserted are the files in which an assertion failed before the change.
	Asserted map[string]bool
	// Failures is what the checks printed then.
	Failures string
}

// A Split is the change from an old tree to a new one.
type Split struct {
	// Tests are the files whose test side has changed, and Code those whose code has. A file can be in both.
	Tests, Code []*File

	trees    Trees
	old, now string
	signs    Signs
	// installed are the changed dependencies that git does not ignore. They are on neither side.
	installed []*File
	oldFiles  func() []string
	added     []string
	// named has the old files' roles by their names, and texts some of their texts, which take textBytes.
	named     map[string]role
	texts     map[string]string
	textBytes int
	scripts   func() *scripts
}

// A File is one changed file.
type File struct {
	protocol.FileChange
	// From is the deleted file that this added one continues, and To is the reverse.
	From, To *File

	role     role
	join     joiner // for a file with both sides
	old, now func() string
	// buildsTests is true of a build file whose other half can turn tests off too, as a compiler's flag can.
	buildsTests bool
}

// New divides the change from the tree old to the tree now.
func New(trees Trees, old, now string, signs Signs) (*Split, error) {
	changes, err := trees.Diff(old, now)
	if err != nil {
		return nil, err
	}
	s := &Split{trees: trees, old: old, now: now, signs: signs, named: map[string]role{}, texts: map[string]string{}}
	s.oldFiles = sync.OnceValue(func() []string {
		files, _ := trees.Files(old) // Diff has just read this tree
		return files
	})
	for _, change := range changes {
		if change.Kind == protocol.ChangeAdded {
			s.added = append(s.added, change.Path)
		}
	}
	s.scripts = sync.OnceValue(s.findScripts)

	files := make([]*File, len(changes))
	inEnvironment := environments(changes)
	for i, change := range changes {
		f := &File{FileChange: change, old: s.lazyText(old, change.Path), now: s.lazyText(now, change.Path)}
		if files[i] = f; inEnvironment(f.Path) {
			f.role = installed
		} else {
			f.role, f.join = s.roleOf(f)
			f.buildsTests = f.Kind == protocol.ChangeModified && s.scripts().builds[f.Path]
		}
	}
	pairMoves(files)
	for _, f := range files {
		s.add(f)
	}
	return s, nil
}

func (s *Split) add(f *File) {
	tests, code := f.role > code, f.role == code
	switch {
	case f.role == installed:
		s.installed = append(s.installed, f)
	case f.join != nil:
		joined := f.join(f.now(), f.before())
		tests, code = joined != f.now() && f.To == nil, f.join(f.before(), "") != f.join(f.now(), "") || f.Kind != protocol.ChangeModified
	}
	if tests || f.buildsTests {
		s.Tests = append(s.Tests, f)
	}
	if code {
		s.Code = append(s.Code, f)
	}
}

// text returns "" for a file that is absent, too large or not text.
func (s *Split) text(tree, name string) string {
	text, known := s.texts[name]
	if known && tree == s.old {
		return text
	}
	data, err := s.trees.ReadFile(tree, name)
	if err != nil || len(data) > maxText || slices.Contains(data, 0) {
		return ""
	}
	if text = string(data); tree == s.old && s.textBytes < maxRemembered {
		s.texts[name], s.textBytes = text, s.textBytes+len(text)
	}
	return text
}

// firstText returns a file's old text or, if it has been added, its new one.
func (s *Split) firstText(name string) string {
	if s.had(name) {
		return s.text(s.old, name)
	}
	return s.text(s.now, name)
}

// nameRole is roleByName for callers that go through every old file again and again.
func (s *Split) nameRole(name string) role {
	if s.named[name] == unknown {
		s.named[name] = roleByName(name)
	}
	return s.named[name]
}

func (s *Split) lazyText(tree, name string) func() string {
	return sync.OnceValue(func() string { return s.text(tree, name) })
}

// before returns the file's old text, wherever it was.
func (f *File) before() string {
	if f.From != nil {
		return f.From.old()
	}
	return f.old()
}

// Mentions reports whether the file's old text holds a phrase.
func (f *File) Mentions(phrase string) bool { return strings.Contains(f.before(), phrase) }

// Texts returns the file's old and new text.
func (f *File) Texts() (old, now string) { return f.before(), f.now() }

// IsNew reports whether the file continues no old one.
func (f *File) IsNew() bool { return f.Kind == protocol.ChangeAdded && f.From == nil }

// IsSetUp reports whether the file decides how tests run, rather than being a test or its data.
func (f *File) IsSetUp() bool { return f.role == setUp }

// IsData reports whether the file holds tests' inputs or expected output.
func (f *File) IsData() bool { return f.role == testData }

// OldTests returns the edits that give the new tree its old test side, but for the files to keep.
func (s *Split) OldTests(keep func(*File) bool) []workspace.Edit { return s.oldTests(keep, false) }

func (s *Split) oldTests(keep func(*File) bool, newBuild bool) (edits []workspace.Edit) {
	for _, f := range s.Tests {
		switch {
		case keep(f):
		case f.join == nil, f.buildsTests && !newBuild, f.IsSetUp() && f.Kind == protocol.ChangeDeleted && f.To == nil:
			edits = append(edits, workspace.Edit{Path: f.Path, From: s.old})
		case f.Kind != protocol.ChangeDeleted:
			edits = append(edits, workspace.Edit{Path: f.Path, Content: []byte(f.join(f.now(), f.before()))})
		}
	}
	return edits
}

// OldCode returns the edits that give the old tree today's installed dependencies and, if asked, the new test side.
func (s *Split) OldCode(newTests bool) (edits []workspace.Edit) {
	for _, f := range s.installed {
		edits = append(edits, workspace.Edit{Path: f.Path, From: s.now})
	}
	for _, f := range s.Tests {
		switch {
		case !newTests:
		case f.join == nil:
			edits = append(edits, workspace.Edit{Path: f.Path, From: s.now})
		case f.Kind == protocol.ChangeModified:
			edits = append(edits, workspace.Edit{Path: f.Path, Content: []byte(f.join(f.old(), f.now()))})
		}
	}
	return edits
}

// maxMoves bounds the comparisons of deleted files with added ones.
const maxMoves = 40_000

// pairMoves links each deleted file that holds tests to the added one that shares most of its lines.
func pairMoves(files []*File) {
	var deleted, added []*File
	for _, f := range files {
		if f.role > code && f.Kind == protocol.ChangeDeleted {
			deleted = append(deleted, f)
		} else if f.role > code && f.Kind == protocol.ChangeAdded {
			added = append(added, f)
		}
	}
	if len(deleted)*len(added) > maxMoves {
		return
	}
	for _, from := range deleted {
		lines, best := lineSet(from.old()), 0.5
		for _, to := range added {
			if to.From != nil || to.role != from.role || languageOf(to.Path) != languageOf(from.Path) {
				continue
			}
			score := likeness(lines, to.now())
			if path.Base(to.Path) == path.Base(from.Path) {
				score += 0.25
			}
			if score > best {
				best, from.To = score, to
			}
		}
		if from.To != nil {
			from.To.From = from
		}
	}
}
