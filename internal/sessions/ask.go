package sessions

import (
	"context"
	"errors"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// ask shows a prompt and waits for its answer. The goal's clock stands still meanwhile.
func (s *Session) ask(ctx context.Context, prompt protocol.Prompt) (protocol.AnswerParams, error) {
	prompt.ID = store.NewID()
	answered := make(chan protocol.AnswerParams, 1)
	s.mu.Lock()
	s.answers[prompt.ID] = answered
	s.setPrompts(append(slices.Clip(s.stored.Live.Prompts), prompt))
	s.mu.Unlock()

	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.closePrompt(prompt.ID)
		return protocol.AnswerParams{}, ctx.Err()
	}
}

func (s *Session) closePrompt(id string) {
	delete(s.answers, id)
	s.setPrompts(slices.DeleteFunc(slices.Clone(s.stored.Live.Prompts), func(p protocol.Prompt) bool { return p.ID == id }))
}

func (s *Session) setPrompts(prompts []protocol.Prompt) {
	live := s.stored.Live
	if s.goalActive() {
		_ = s.apply(goal.Asking{Change: len(prompts) - len(live.Prompts)}) // a failure has stopped the goal
	}
	live.Prompts = prompts
	s.setLive(live)
}

// AnswerPrompt settles one of the session's prompts.
func (s *Session) AnswerPrompt(answer protocol.AnswerParams) error {
	if err := checkMessage(answer.Text); err != nil {
		return err
	}
	return s.owning(func() error {
		prompts := s.stored.Live.Prompts
		index := slices.IndexFunc(prompts, func(p protocol.Prompt) bool { return p.ID == answer.PromptID })
		if index < 0 {
			return errors.New("that prompt is no longer open")
		}
		if err := prompts[index].Validate(answer.Choice, answer.Text); err != nil {
			return err
		}
		s.answers[answer.PromptID] <- answer
		s.closePrompt(answer.PromptID)
		return nil
	})
}
