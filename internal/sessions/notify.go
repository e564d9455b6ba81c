package sessions

import (
	"context"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/notify"
	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// notifyPatience is how long the session stays busy for the [notify] command, so that whoever follows it
// hears of a quick failure. It is short because the command may itself be waiting to act on the session.
const notifyPatience = time.Second

// notifyIfNews runs the user's [notify] command if the goal has ended or come to need them since an earlier state.
func notifyIfNews(d *Driver, earlier *goal.State) {
	if d.active() && d.state.Pending == nil { // as nearly always
		return
	}
	was, _ := describe.Notice(earlier.View("", nil), nil)
	if is, _ := describe.Notice(d.state.View("", nil), nil); is != was {
		notifyUser(d, nil)
	}
}

// notifyUser runs that command for the goal, and for the prompts of its turn if it waits for any.
func notifyUser(d *Driver, prompts []protocol.Prompt) {
	s, view := d.s, d.view()
	key, notice := describe.Notice(view, prompts)
	if key == "" {
		return
	}
	cfg, err := s.host.configOf(s.Project)
	if err != nil || len(cfg.Notify.Command) == 0 {
		return
	}
	if len(prompts) > 0 {
		view.Pending = &prompts[0]
	}
	ended := make(chan struct{})
	s.host.background.Go(func() {
		defer close(ended)
		if err := notify.Run(context.Background(), cfg, s.host.Environ, view, notice); err != nil {
			s.log.Warn("cannot notify", zap.Error(err))
			_ = s.owning(func() error { // if the session has moved on to another process, the log has it
				s.conversation.Say(protocol.ItemWarning, "%s", s.toolsets.current.redact(err.Error()))
				return nil
			})
		}
	})
	s.launch(&operation{parallel: true}, func(op *operation) error {
		select {
		case <-ended:
		case <-op.ctx.Done():
		case <-time.After(notifyPatience):
		}
		return nil
	})
}
