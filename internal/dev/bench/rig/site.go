package rig

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Note is the file that scripts edit. It begins as NoteText(0).
const Note = "note.txt"

// NoteText is the line in Note after a number of edits.
func NoteText(edits int) string { return "value=" + strconv.Itoa(edits) }

// NewProject makes a git repository of so many files: Note, and the rest from the Go installation.
func NewProject(dir string, files int) error {
	source, err := GoRoot()
	if err != nil {
		return err
	}
	if _, err := Fill(dir, source, files-1, 1); err != nil {
		return err
	}
	site, err := NewSite(dir)
	if err != nil {
		return err
	}
	defer site.Close()
	// Loose objects would take longer to write than all the rest. Git also reads every file again
	// until the index is a second newer than it, which would be held against agents that call git.
	_, err = site.Run("sh", "-c", `git init -q && git -c core.bigFileThreshold=1 -c core.compression=1 add -A &&
		git -c gc.auto=0 commit -qm "Add the files" && sleep 1 && git status -s && sync`)
	return err
}

// A Site is a project with a new user: an empty home, a model, and no variable of the real user's but PATH.
type Site struct {
	Project, Home string
	Env           []string
	Model         *Model
}

// NewSite returns a site for a project, and resets the project's Note.
func NewSite(project string) (*Site, error) {
	if err := os.WriteFile(filepath.Join(project, Note), []byte(NoteText(0)+"\n"), 0o644); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(filepath.Dir(project), "home")
	if err != nil {
		return nil, err
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	s := &Site{Project: project, Home: home, Model: NewModel(), Env: env}
	return s, s.Write(".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n")
}

// Close stops the model and removes the home.
func (s *Site) Close() {
	s.Model.Close()
	_ = os.RemoveAll(s.Home) // it lies in a scratch folder that is removed too
}

// Write creates a file under the home.
func (s *Site) Write(path, content string) error {
	path = filepath.Join(s.Home, path)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

// CheckNote returns an error unless Note has been edited so many times.
func (s *Site) CheckNote(edits int) error {
	text, err := os.ReadFile(filepath.Join(s.Project, Note))
	if err == nil && string(text) != NoteText(edits)+"\n" {
		return fmt.Errorf("%s holds %q after %d edits", Note, text, edits)
	}
	return err
}

func (s *Site) command(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.Project, s.Env
	return cmd
}

// Run runs a program in the project and returns its output. Any exit code but 0 is an error.
func (s *Site) Run(argv ...string) (string, error) {
	output, err := s.command(argv).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%.200q: %w\n%.2000s", argv, err, output)
	}
	return string(output), nil
}

// A Process is a running program. Reading, writing and closing act on its standard streams.
type Process struct {
	io.Reader
	io.WriteCloser
	cmd *exec.Cmd
}

// Start starts a program in the project.
func (s *Site) Start(argv ...string) (*Process, error) {
	cmd := s.command(argv)
	input, err1 := cmd.StdinPipe()
	output, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return &Process{output, input, cmd}, cmd.Start()
}

// Resident returns the memory of the process and its descendants.
func (p *Process) Resident() int64 { return Resident(p.cmd.Process.Pid) }

// Kill ends the process and its descendants.
func (p *Process) Kill() {
	for _, pid := range family(p.cmd.Process.Pid) {
		if member, err := os.FindProcess(pid); err == nil {
			_ = member.Kill() // it may have ended
		}
	}
	_ = p.cmd.Wait() // it reports the kill
}
