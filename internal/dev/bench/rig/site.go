package rig

import (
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
func NewProject(dir string, files int) {
	Fill(dir, GoRoot(), files-1, 1)
	site := NewSite(dir)
	defer site.Close()
	// Loose objects would take longer to write than all the rest. Git also reads every file again
	// until the index is a second newer than it, which would be held against agents that call git.
	site.Run("sh", "-c", `git init -q && git -c core.bigFileThreshold=1 -c core.compression=1 add -A &&
		git -c gc.auto=0 commit -qm "Add the files" && sleep 1 && git status -s && sync`)
}

// A Site is a project with a new user: an empty home, a model, and no variable of the real user's but PATH.
type Site struct {
	Project, Home string
	Env           []string
	Model         *Model
	started       []*Process
}

// NewSite returns a site for a project, and resets the project's Note.
func NewSite(project string) *Site {
	Write(filepath.Join(project, Note), NoteText(0)+"\n")
	home := Must(os.MkdirTemp(filepath.Dir(project), "home"))
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	s := &Site{Project: project, Home: home, Model: NewModel(), Env: env}
	s.Write(".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n")
	return s
}

// Close kills what the site has started, and stops the model. The home stays, beside the project.
func (s *Site) Close() {
	for _, process := range s.started {
		process.Kill()
	}
	s.Model.Close()
}

// Write creates a file under the home.
func (s *Site) Write(path, content string) {
	path = filepath.Join(s.Home, path)
	Check(os.MkdirAll(filepath.Dir(path), 0o700))
	Check(os.WriteFile(path, []byte(content), 0o600))
}

// CheckNote requires that Note has been edited so many times.
func (s *Site) CheckNote(edits int) {
	text := Must(os.ReadFile(filepath.Join(s.Project, Note)))
	Require(string(text) == NoteText(edits)+"\n", "%s holds %q after %d edits", Note, text, edits)
}

func (s *Site) command(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.Project, s.Env
	return cmd
}

// Run runs a program in the project and returns its output. It must exit 0.
func (s *Site) Run(argv ...string) string {
	output, err := s.command(argv).CombinedOutput()
	Require(err == nil, "%.200q: %v\n%.2000s", argv, err, output)
	return string(output)
}

// A Process is a running program. Reading, writing and closing act on its standard streams.
type Process struct {
	io.Reader
	io.WriteCloser
	cmd *exec.Cmd
}

// Start starts a program in the project.
func (s *Site) Start(argv ...string) *Process {
	cmd := s.command(argv)
	process := &Process{Must(cmd.StdoutPipe()), Must(cmd.StdinPipe()), cmd}
	Check(cmd.Start())
	s.started = append(s.started, process)
	return process
}

// Resident returns the resident memory, in bytes, of the process and its descendants.
func (p *Process) Resident() (bytes int64) {
	for _, pid := range family(p.cmd.Process.Pid) {
		bytes += memory(fmt.Sprintf("/proc/%d/smaps_rollup", pid), "Rss")
	}
	return bytes
}

// Kill ends the process and its descendants.
func (p *Process) Kill() {
	if p.cmd.ProcessState != nil {
		return // its id may be another's by now
	}
	for _, pid := range family(p.cmd.Process.Pid) {
		if member, err := os.FindProcess(pid); err == nil {
			_ = member.Kill() // it may have ended
		}
	}
	_ = p.cmd.Wait() // it reports the kill
}
