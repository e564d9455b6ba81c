package sessions

import (
	"context"
	"errors"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/storage/store"
	"goalpost/protocol"
)

// Prompts are the questions that a running operation has put to the user.
type Prompts struct {
	s       *Session
	waiting map[string]chan protocol.AnswerParams
}

// ask shows a prompt and waits for its answer. The goal's clock stands still meanwhile.
func (p *Prompts) ask(ctx context.Context, prompt protocol.Prompt) (protocol.AnswerParams, error) {
	prompt.ID = store.NewID()
	answered := make(chan protocol.AnswerParams, 1)
	p.s.locked(func() {
		p.waiting[prompt.ID] = answered
		p.set(append(slices.Clip(p.s.stored.Live.Prompts), prompt))
		if p.s.Driver.active() {
			notifyUser(p.s.Driver, []protocol.Prompt{prompt})
		}
	})
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		p.s.locked(func() { p.close(prompt.ID) })
		return protocol.AnswerParams{}, ctx.Err()
	}
}

func (p *Prompts) close(id string) {
	delete(p.waiting, id)
	p.set(slices.DeleteFunc(slices.Clone(p.s.stored.Live.Prompts), func(prompt protocol.Prompt) bool { return prompt.ID == id }))
}

func (p *Prompts) set(prompts []protocol.Prompt) {
	live := &p.s.stored.Live
	if p.s.Driver.active() {
		_ = p.s.Driver.apply(goal.Asking{Change: len(prompts) - len(live.Prompts)}) // a failure has stopped the goal
	}
	live.Prompts = prompts
	p.s.stored.saveLive()
}

// Answer settles a prompt.
func (p *Prompts) Answer(answer protocol.AnswerParams) error {
	if err := checkMessage(answer.Text); err != nil {
		return err
	}
	return p.s.owning(func() error { return p.settle(answer, nil) })
}

// openQuestion returns the id of a prompt that the user's next words would answer, if there is one.
func (p *Prompts) openQuestion() string {
	for _, prompt := range p.s.stored.Live.Prompts {
		if prompt.Kind == protocol.PromptQuestion {
			return prompt.ID
		}
	}
	return ""
}

// settle closes a prompt. Words that come with the answer join the inbox.
func (p *Prompts) settle(answer protocol.AnswerParams, attachments []protocol.Attachment) error {
	prompts := p.s.stored.Live.Prompts
	index := slices.IndexFunc(prompts, func(prompt protocol.Prompt) bool { return prompt.ID == answer.PromptID })
	if index < 0 {
		return errors.New("that prompt is no longer open")
	}
	words := p.s.toolsets.current.words(answer.Text, attachments, goal.OccasionAnswer)
	err := prompts[index].Validate(answer.Choice, words != nil)
	if err == nil && words != nil {
		_, err = p.s.conversation.Post(*words)
	}
	if err == nil {
		p.waiting[answer.PromptID] <- answer
		p.close(answer.PromptID)
	}
	return err
}
