package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"goalpost/internal/guard/permit"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/lazy"
	"goalpost/internal/worker/tool/revise"
)

type patchArguments struct{ Input, Workdir string }

func (in invocation) applyPatch(a patchArguments) (step, error) {
	files, err := revise.ParsePatch(a.Input)
	if err != nil {
		return step{}, fmt.Errorf("nothing was changed: %w", err)
	}
	folder, err := in.workdir(a.Workdir)
	if err != nil {
		return step{}, err
	}
	planned := step{tool: "apply_patch", changes: true, run: func(context.Context) (Result, error) { return in.patch(files) }}
	var names []string
	// To the permission rules it is an edit of each file, and a move reads the file that it renames.
	touch := func(tool string, path *string) {
		*path = in.absoluteFrom(folder, *path)
		if request := (permit.Request{Tool: tool, Path: in.display(*path)}); !slices.Contains(planned.requests, request) {
			planned.requests, names = append(planned.requests, request), append(names, request.Path)
		}
	}
	for i := range files {
		file := &files[i]
		if touch("edit", &file.Path); file.MoveTo != "" {
			touch("read", &file.Path)
			touch("edit", &file.MoveTo)
		}
	}
	planned.paths = slices.Compact(names)
	planned.title, planned.file = strings.Join(planned.paths, ", "), planned.paths[0]
	return planned, nil
}

// The ways in which a script may hand a patch to apply_patch. Nothing else may stand around it, since no shell runs.
const (
	patcher      = `apply_?patch`
	hereDocument = `<<\s*['"\\]?\w+['"]?`
)

var (
	opensPatch = lazy.Regexp(`^\s*(cd +(?:[\w./~@+-]+|'[^']+'|"[^"$\x60]+")\s*(?:&&|;|\n)\s*)?(?:` + patcher + `\s*` + hereDocument +
		`|cat\s*` + hereDocument + `\s*\|\s*` + patcher + `|` + patcher + `\s+(\$?['"]|"\$\(cat\s*` + hereDocument + `))\s*$`)
	closesPatch = lazy.Match(`^\s*\w*\s*\)?['"]?\s*$`)

	errPatchNotAlone = errors.New("nothing was run: send apply_patch <<'EOF' as a call of its own, and other commands as further calls")
)

// patchInScript returns the patch that a script gives to apply_patch, which is no program here, and the folder that it is for.
func patchInScript(script string) (patch, folder string, err error) {
	isPatcher := func(words []string) bool { return words[0] == "apply_patch" || words[0] == "applypatch" }
	before, _, begun := strings.Cut(script, revise.BeginPatch)
	if !begun {
		return "", "", nil
	}
	commands, _ := permit.Commands(script) // the shell says what is wrong with a script that does not parse
	if !slices.ContainsFunc(commands, isPatcher) {
		return "", "", nil
	}
	opening, end := opensPatch().FindStringSubmatch(before), strings.LastIndex(script, revise.EndPatch)
	if opening == nil || end >= 0 && !closesPatch(script[end+len(revise.EndPatch):]) {
		return "", "", errPatchNotAlone
	}
	if opening[1] != "" {
		folder, commands = commands[0][len(commands[0])-1], commands[1:]
	}
	switch others := slices.DeleteFunc(commands, func(words []string) bool { return slices.Equal(words, []string{"cat"}) }); {
	case len(others) == 1 && opening[2] == "":
		return script, folder, nil
	case len(others) == 1 && len(others[0]) == 2: // the patch is a word, with the shell's quoting taken off
		return others[0][1], folder, nil
	}
	return "", "", errPatchNotAlone
}

// A stagedFile is a file as a patch is to leave it.
type stagedFile struct {
	path string
	data []byte
	// like is the file whose mode and owner it gets. It is nil for a new one.
	like            fs.FileInfo
	existed, exists bool
}

// staging holds a patch's outcome until all of it is known to apply.
type staging struct {
	invocation
	files []*stagedFile
}

func (in invocation) patch(files []revise.File) (Result, error) {
	staged := staging{invocation: in}
	var shown strings.Builder
	for _, file := range files {
		if err := staged.take(file); err != nil {
			return Result{}, fmt.Errorf("nothing was changed: %s: %w", in.display(file.Path), err)
		}
		fmt.Fprintf(&shown, "%s %s\n", file.Operation, in.display(file.Path))
		for _, hunk := range file.Hunks {
			shown.WriteString(Diff(hunk.Old, hunk.New))
		}
	}
	done, err := staged.commit()
	if err != nil {
		return Result{}, fmt.Errorf("%w. Only this much of the patch was applied:\n%s", err, done)
	}
	return Result{Text: "Success. Updated the following files:\n" + done, shown: shown.String()}, nil
}

func (s *staging) open(path string) (*stagedFile, error) {
	if i := slices.IndexFunc(s.files, func(f *stagedFile) bool { return shell.Resolve(f.path) == shell.Resolve(path) }); i >= 0 {
		return s.files[i], nil
	}
	data, info, err := s.loadToChange(path)
	if err == nil {
		err = checkWritable(path, info)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file := &stagedFile{path: path, data: data, like: info, existed: err == nil, exists: err == nil}
	s.files = append(s.files, file)
	return file, nil
}

func (s *staging) take(part revise.File) error {
	file, err := s.open(part.Path)
	if err != nil {
		return err
	}
	link, _ := os.Readlink(part.Path)
	switch {
	case part.Operation == revise.Add:
		file.exists = true
		file.data, err = s.rewritten(file.data, append(part.Hunks, revise.Hunk{})[0].New)
		return err
	case !file.exists:
		return errors.New("it does not exist")
	case link != "" && (part.Operation == revise.Delete || part.MoveTo != ""):
		return errors.New("it is a link; remove or move it with bash") // the rules have judged its target
	case part.Operation == revise.Delete:
		file.exists = false
		return nil
	case len(part.Hunks) > 0:
		file.data, err = revised(file.data, func(plain string) ([]revise.Change, error) {
			view := s.Secrets().View(plain)
			changes, err := revise.Locate(view.Text, part.Hunks)
			if err != nil {
				return nil, err
			}
			return s.unmasked(view, changes)
		})
	case part.MoveTo == "":
		return errors.New("it has no hunk")
	}
	if err != nil || part.MoveTo == "" || part.MoveTo == part.Path {
		return err
	}
	return s.move(file, part.MoveTo)
}

func (s *staging) move(file *stagedFile, path string) error {
	target, err := s.open(path)
	if err != nil {
		return err
	} else if target.exists {
		return fmt.Errorf("%s exists already; delete it first", s.display(path))
	}
	target.data, target.like, target.exists, file.exists = file.data, file.like, true, false
	return nil
}

// commit writes before it removes, so that a failure loses no file that was being moved. It lists what it did.
func (s *staging) commit() (done string, err error) {
	for _, file := range s.files {
		if file.exists {
			if err := s.save(file.path, file.data, file.like); err != nil {
				return done, err
			}
			done += map[bool]string{true: "M ", false: "A "}[file.existed] + s.display(file.path) + "\n"
		}
	}
	for _, file := range s.files {
		if file.existed && !file.exists {
			if err := os.Remove(file.path); err != nil {
				return done, err
			}
			done += "D " + s.display(file.path) + "\n"
		}
	}
	return done, nil
}
