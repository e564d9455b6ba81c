package shell

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/guard/network"
)

// maxNotes bounds what the sandbox says about one command.
const maxNotes = 8

// confinement holds a sandboxed command to the rules that zones cannot express: which hosts it reaches,
// and what it does to repositories. It also records what the command writes.
type confinement struct {
	layout  *layout
	zones   zones
	scratch string
	gate    *network.Gate
	// git and writes are nil for a command that cannot write to the project.
	git    *gitVisit
	writes *writeLog
	// dismiss ends the supervisor, if there is one.
	dismiss func()

	mu          sync.Mutex
	notes       []string
	regainSight func()
}

// confine returns a confinement, which must be ended, and the variables that its command needs.
func (s *Shell) confine(all zones, scratch string, mayWrite bool) (*confinement, []string, error) {
	e := &confinement{layout: s.layout(), zones: all, scratch: scratch, dismiss: func() {}}
	e.gate = s.network().Open(e.note)
	supervised := Supervision().Seen
	if mayWrite {
		e.guardGit(s.git(), &s.writes)
	}
	if supervised && !s.network().Proxied() {
		return e, nil, nil
	}
	env, err := e.gate.Proxy(!supervised)
	if err != nil {
		e.end()
	}
	return e, env, err
}

// guardGit is for a command that may write to repositories, and must come before it starts.
func (e *confinement) guardGit(guard *gitGuard, writes *writeLog) {
	if e.git, e.writes = guard.visit(e.note), writes; !Supervision().Seen {
		e.loseSight()
	}
}

// loseSight is for a command that may write what the confinement does not see.
func (e *confinement) loseSight() {
	if e.writes == nil {
		return
	}
	e.git.loseSight()
	e.loseCount()
}

// loseCount is for one that may have another program write for it.
func (e *confinement) loseCount() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.writes != nil && e.regainSight == nil {
		e.regainSight = e.writes.loseSight()
	}
}

// end is called when the command's processes are gone.
func (e *confinement) end() {
	e.gate.Close()
	e.dismiss()
	if e.git != nil {
		e.git.end()
	}
	if e.regainSight != nil {
		e.regainSight()
	}
}

func (e *confinement) note(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.notes) < maxNotes && !slices.Contains(e.notes, text) {
		e.notes = append(e.notes, text)
	}
}

// report returns what the sandbox has to say about the command, in lines. e may be nil.
func (e *confinement) report() string {
	if e == nil {
		return ""
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	var text strings.Builder
	for _, note := range e.notes {
		fmt.Fprintf(&text, "[%s.]\n", note)
	}
	return text.String()
}

// Oversight says how far this system holds commands to the rules for hosts and repositories.
type Oversight struct {
	// Seen means that Goalpost sees each connection and each change to a file before it is made.
	Seen bool
	// Gap says in a phrase what cannot be enforced here, or is "".
	Gap string
}

// newNetwork reads only the settings that no command can write.
func (s *Shell) newNetwork() *network.Access {
	l := s.layout()
	open := slices.Concat(l.caches, l.Writable, []string{l.Root})
	getenv := environment{clean: s.opts.Environ}.get
	return network.New(network.Options{Judge: s.opts.Hosts, Getenv: getenv, Homes: l.UserHomes, Untrusted: func(path string) bool {
		return slices.ContainsFunc(open, func(dir string) bool { return Within(path, dir) || Within(Resolve(path), dir) })
	}})
}

// OpenGate returns a way out to the hosts that sandboxed commands may reach. It must be closed.
func (s *Shell) OpenGate() *network.Gate { return s.network().Open(func(string) {}) }
