package sessions

import (
	"cmp"

	"goalpost/internal/config"
	"goalpost/internal/model"
	"goalpost/internal/worker/acp"
	"goalpost/protocol"
)

// choice returns what is in force of the worker that was chosen in the session. What a process was
// started with outranks a choice that was made before.
func (t *toolsets) choice() protocol.Worker {
	chosen, client := t.s.stored.Worker, t.s.host.Client
	if !t.choseHere && (client.Model != "" || client.Agent != "") {
		chosen.Model, chosen.Agent = "", ""
	}
	if !t.choseHere && client.Effort != "" {
		chosen.Effort = ""
	}
	return chosen
}

// options returns the client's options. A worker that was chosen for the session or its goal stays until another is.
func (t *toolsets) options() protocol.Options {
	options := t.s.host.Client.With(t.choice())
	if state := t.s.Driver.state; state != nil && options.Model == "" && options.Agent == "" {
		options.Model, options.Agent = state.Setting.ChosenModel, state.Setting.ChosenAgent
		options.Effort = cmp.Or(options.Effort, state.Setting.ChosenEffort)
	}
	return options
}

// Options returns the options with which the session's next turn would be taken.
func (s *Session) Options() (options protocol.Options, err error) {
	s.locked(func() { err, options = s.catchUp(), s.toolsets.options() })
	return options, err
}

// Choose changes the session's worker, from its next turn on.
func (s *Session) Choose(chosen protocol.Worker) error {
	_, err := s.Choosing(chosen, func() (view *protocol.Goal, err error) {
		s.locked(func() {
			if s.Driver.active() {
				err = protocol.Invalid("the goal is at work. Send /goal pause, choose again, and then /goal resume")
			} else if err = s.toolsets.checkWorker(); err == nil {
				err = s.stored.markUsed("")
			}
		})
		return nil, err
	})
	return err
}

// Choosing changes the session's worker for a command and all that follows. If the command fails, nothing is changed.
func (s *Session) Choosing(chosen protocol.Worker, command func() (*protocol.Goal, error)) (*protocol.Goal, error) {
	if chosen == (protocol.Worker{}) {
		return command()
	}
	release, err := s.Own()
	if err != nil {
		return nil, err
	}
	defer release()

	s.mu.Lock()
	before, choseBefore := s.stored.Worker, s.toolsets.choseHere
	s.stored.Worker = protocol.Options{}.With(s.toolsets.choice()).With(chosen).Worker()
	s.toolsets.choseHere = true
	s.mu.Unlock()
	view, err := command()

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.stored.Worker, s.toolsets.choseHere = before, choseBefore
		return nil, err
	}
	defer s.publish()
	return view, s.stored.save()
}

// checkWorker finds what is wrong with the worker's name or key, without disturbing a turn that runs.
func (t *toolsets) checkWorker() error {
	cfg, err := config.Load(t.s.Project, t.s.host.Getenv, t.options())
	switch {
	case err != nil:
	case cfg.Agent != "":
		_, err = acp.New(acp.Options{Name: cfg.Agent, Config: cfg, Root: t.s.Root}) // the program starts only with a turn
	default:
		_, err = model.New(cfg, cfg.Model)
	}
	return err
}
