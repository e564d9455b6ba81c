package slash

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Dir holds a project's own commands, one Markdown file each.
const Dir = ".goalpost/commands"

const maxFileBytes = 100 << 10

// File is one of a project's own commands.
type File struct {
	protocol.SlashCommand
	template string
}

// ReadFiles returns a project's commands. The error names the files that cannot be used; the list
// is good all the same. No file is read through a link that leaves the project.
func ReadFiles(project string) ([]File, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []File
	problems := []error{err}
	for _, entry := range entries {
		// Editors and macOS leave hidden files beside the real ones.
		if !strings.EqualFold(path.Ext(entry.Name()), ".md") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file, err := readFile(root, entry.Name())
		if err != nil {
			problems = append(problems, fmt.Errorf("%s/%s: %w", Dir, entry.Name(), err))
			continue
		}
		files = append(files, file)
	}
	return files, errors.Join(problems...)
}

func readFile(root *os.Root, filename string) (File, error) {
	name := strings.TrimSuffix(filename, path.Ext(filename))
	if slices.ContainsFunc(Builtin(), func(c protocol.SlashCommand) bool { return strings.EqualFold(c.Name, name) }) {
		return File{}, fmt.Errorf("the name %s is reserved, so rename this file", strings.ToLower(name))
	}
	if !validName(name) {
		return File{}, errors.New("a command's name has only letters, digits, - and _, so rename this file")
	}
	if info, err := root.Stat(path.Join(Dir, filename)); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return File{}, cmp.Or(err, errors.New("it must be a file of at most 100 KB"))
	}
	data, err := root.ReadFile(path.Join(Dir, filename))
	description, template := plaintext.SplitFrontMatter(strings.TrimSpace(plaintext.Decode(data)))
	if err == nil && template == "" {
		err = errors.New("it is empty")
	}
	firstLine, _, _ := strings.Cut(template, "\n")
	command := protocol.SlashCommand{Name: name, Description: plaintext.Line(cmp.Or(description, strings.TrimLeft(firstLine, "# ")), 100)}
	if strings.Contains(template, placeholder) {
		command.Arguments = "[arguments]"
	}
	return File{command, template}, err
}

const placeholder = "$ARGUMENTS"

// Expand returns the message that the command stands for. With no $ARGUMENTS in it, the arguments follow.
func (f File) Expand(arguments string) string {
	if strings.Contains(f.template, placeholder) {
		return strings.ReplaceAll(f.template, placeholder, arguments)
	}
	return strings.TrimSpace(f.template + "\n\n" + arguments)
}
