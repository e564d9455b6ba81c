package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"goalpost/internal/text/plaintext"
)

const (
	maxSkills = 60
	// maxSkillHead is as much of a SKILL.md as is searched for its description.
	maxSkillHead        = 8 << 10
	maxSkillDescription = 500
)

// PersonalSkills returns the folder of the user's own skills, which a turn must be allowed to read.
func PersonalSkills(home string) string { return filepath.Join(home, "skills") }

// skills lists each skill's file and description. The model reads the file when it needs it. Of two
// with one name, the project's is listed.
func (l *loop) skills() (string, error) {
	var lines []string
	var errs []error
	listed := map[string]bool{}
	add := func(files fs.FS, folder, shownAt string) {
		found, _ := fs.Glob(files, path.Join(folder, "*", "SKILL.md")) // The pattern is well formed.
		for _, file := range found {
			name, shown := path.Base(path.Dir(file)), filepath.ToSlash(filepath.Join(shownAt, file))
			text, err := readStart(files, file, maxSkillHead)
			switch description, _ := plaintext.SplitFrontMatter(strings.TrimSpace(text)); {
			case listed[name] || strings.Contains(text, "\ndisable-model-invocation: true"):
			case err != nil:
				errs = append(errs, fmt.Errorf("%s is not used: %w", shown, err))
			case description == "":
				errs = append(errs, fmt.Errorf("%s is not used: its front matter has no description", shown))
			default:
				listed[name], lines = true, append(lines, "- "+shown+": "+plaintext.Line(description, maxSkillDescription))
			}
		}
	}
	for _, folder := range []string{".goalpost/skills", ".agents/skills", ".claude/skills"} {
		add(l.permittedFiles(), folder, "")
	}
	if l.Place.Home != "" {
		add(os.DirFS(PersonalSkills(l.Place.Home)), ".", PersonalSkills(l.Place.Home))
	}
	if len(lines) > maxSkills {
		lines, errs = lines[:maxSkills], append(errs, fmt.Errorf("there are %d skills; the model is told of the first %d", len(lines), maxSkills))
	}
	if len(lines) > 0 {
		lines = append([]string{"Skills. Before work that one describes, read its file and follow it:"}, lines...)
	}
	return strings.Join(lines, "\n"), errors.Join(errs...)
}
