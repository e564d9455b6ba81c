package sessions

import (
	"fmt"
	"time"

	"go.uber.org/zap"

	"goalpost/internal/goal"
	"goalpost/internal/sessions/brief"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// apply steps the goal, stores the result, and only then acts on it and announces it.
func (s *Session) apply(event goal.Event) error {
	next, effects, err := goal.Step(*s.goal, time.Now(), event)
	if err != nil {
		return err
	}
	if next.Active() && !s.goal.Active() {
		if err := s.claimTree(next.ID); err != nil {
			return err
		}
	}
	return s.commit(&next, effects)
}

// count applies an event that usually changes only counters, and then stores it a little later.
func (s *Session) count(event goal.Event) {
	next, effects, _ := goal.Step(*s.goal, time.Now(), event) // such events fit every state
	if len(effects) > 0 {
		_ = s.commit(&next, effects)
		return
	}
	s.goal, s.unsavedGoal = &next, true
	s.saveLater()
}

func (s *Session) commit(next *goal.State, effects []goal.Effect) error {
	// The log and the report come first, so that whoever sees the new state finds them.
	report, err := s.writeDocuments(next, effects)
	if err == nil {
		err = s.saveGoal(next)
	}
	if err != nil {
		s.fail(err)
		return err
	}
	s.goal = next
	s.perform(effects, report)
	return nil
}

func (s *Session) writeDocuments(state *goal.State, effects []goal.Effect) (report string, err error) {
	redact := func(text string) string { return text }
	if s.kit != nil {
		redact = s.kit.shell.Redact
	}
	for _, effect := range effects {
		switch effect := effect.(type) {
		case goal.LogIteration:
			err = s.host.Home.AppendProgress(state.ID, redact(brief.ProgressEntry(state, effect)))
		case goal.WriteReport:
			report = redact(brief.Report(state, s.filesOf(state)))
			err = store.WriteFile(s.host.Home.ReportPath(state.ID), []byte(report))
		}
		if err != nil {
			return "", fmt.Errorf("cannot store the goal: %w", err)
		}
	}
	return report, nil
}

func (s *Session) perform(effects []goal.Effect, report string) {
	state := s.goal
	for _, effect := range effects {
		switch effect := effect.(type) {
		case goal.Run:
			s.runStage(effect)
		case goal.Halt:
			s.eachGoalJob(func(j *job) { j.halt() })
		case goal.Kill:
			s.eachGoalJob(func(j *job) { j.kill() })
		case goal.Announce:
			s.say(protocol.ItemNotice, "%s", effect.Text)
		case goal.LogIteration:
			s.say(protocol.ItemNotice, "%s", brief.IterationNotice(state, effect))
		case goal.WriteReport:
			s.windDown(report)
		}
	}
	s.releaseTreeIfIdle() // before the news, so that whoever hears it can start another goal
	s.publishGoal()
}

// windDown follows every stop: nothing of the goal's stays running, and its trees stay stored.
func (s *Session) windDown(report string) {
	state := s.goal
	switch {
	case state.Status == protocol.StatusComplete:
		s.show(protocol.Item{Kind: protocol.ItemReport, Text: report})
	case state.Status == protocol.StatusBlocked && state.Pending != nil:
		s.say(protocol.ItemNotice, "Blocked until you answer.") // the prompt, which every client shows, is the reason
	default:
		s.say(protocol.ItemNotice, "%s: %s", state.Label(), state.Reason.Text)
	}
	s.eachGoalJob(func(j *job) {
		if j.aside {
			j.kill()
		}
	})
	s.standDown()
	if err := s.retainTrees(state); err != nil {
		s.log.Warn("cannot retain the goal's trees", zap.Error(err))
	}
}

// standDown has a stopped goal's worker briefed afresh on resuming, and ends the commands that it
// left running. They outlive a pause for a message, after which the work usually goes straight on.
func (s *Session) standDown() {
	k, why := s.kit, s.goal.Reason
	if k == nil {
		return
	}
	k.briefed = briefing{}
	if why == nil || why.Code != protocol.ReasonMessage {
		s.afterJobs(func() error { k.shell.KillJobs(); return nil })
	}
}

// armTimeLimit makes the time limit fall even inside a long request or an external agent's turn.
func (s *Session) armTimeLimit() {
	if s.timeLimit != nil {
		s.timeLimit.Stop()
		s.timeLimit = nil
	}
	if s.lock == nil || s.goal == nil || !s.goal.Stage.AsksModel() {
		return
	}
	if left, runs := s.goal.TimeLeft(); runs {
		s.timeLimit = time.AfterFunc(time.Until(s.goal.UpdatedAt.Add(left))+time.Millisecond, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.lock != nil && s.goalActive() {
				s.count(goal.Admit{})
			}
		})
	}
}
