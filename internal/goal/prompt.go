package goal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"goalpost/internal/text/describe"
	"goalpost/protocol"
)

// The choices of a blocked goal's prompts.
const (
	ChoiceMend     = "mend"
	ChoiceContinue = "continue"
	ChoiceAllow    = "allow"
	ChoiceAccept   = "accept"
	ChoiceStop     = "stop"
)

func (m *machine) ask(prompt protocol.Prompt) {
	m.Serial++
	prompt.ID = fmt.Sprintf("%s-%d", m.ID, m.Serial)
	m.Pending = &prompt
}

// block stops the goal with a prompt, to which it adds the choice of stopping for good. With locked
// criteria, the answer goes to a working turn.
func (m *machine) block(code protocol.ReasonCode, prompt protocol.Prompt) {
	if m.Approval != "" {
		m.Stage = StageWork
	}
	prompt.AcceptsText = true
	prompt.Choices = append(prompt.Choices, protocol.Choice{ID: ChoiceStop, Label: "Stop"})
	m.ask(prompt)
	m.stop(protocol.Reason{Code: code, Text: prompt.Text})
}

func (m *machine) askQuestion(question string) {
	m.block(protocol.ReasonNeedsUser, protocol.Prompt{
		Kind: protocol.PromptQuestion, Text: cmp.Or(question, "The worker is blocked and did not say why."),
	})
}

func (m *machine) askAboutCriteria(problem string) {
	m.block(protocol.ReasonCriteriaProblem, protocol.Prompt{
		Kind: protocol.PromptCriteriaProblem, Text: problem,
		Choices: []protocol.Choice{{ID: ChoiceMend, Label: "Unlock and mend"}, {ID: ChoiceContinue, Label: "Keep going"}},
	})
}

func (m *machine) askAboutTests(diff string) {
	m.block(protocol.ReasonNeedsUser, protocol.Prompt{
		Kind: protocol.PromptTestChange, Detail: diff,
		Text:    describe.TestQuestion(m.Weakenings()),
		Choices: []protocol.Choice{{ID: ChoiceAllow, Label: "Allow the change"}, {ID: ChoiceContinue, Label: "Have it restored"}},
	})
}

func (m *machine) askAboutFinding() {
	m.Note = Note{Kind: NoteFinding, Text: m.Finding.Text}
	m.block(protocol.ReasonNeedsUser, protocol.Prompt{
		Kind: protocol.PromptQuestion, Detail: m.Finding.Evidence(),
		Text:    "The checks pass, but the judge doubts the work: " + m.Note.Text,
		Choices: []protocol.Choice{{ID: ChoiceAccept, Label: "Accept the code"}, {ID: ChoiceContinue, Label: "Send it back"}},
	})
}

// Answered is the user's answer to a blocked goal: a choice, their own words, or both. The words reach the worker through the inbox.
type Answered struct {
	PromptID, Choice string
	InWords          bool
	Setting          Setting
}

func (e Answered) apply(m *machine) error {
	if err := e.fits(&m.State); err != nil {
		return err
	}
	if e.Choice == ChoiceStop {
		m.Pending = nil
		m.stop(*reason(protocol.ReasonStopped, "You stopped the goal. %s", m.Reason.Text))
		return nil
	}
	why, prompt := *m.Reason, m.Pending
	m.wake(e.Setting)
	switch {
	case e.Choice == ChoiceMend || e.Choice == "" && why.Code == protocol.ReasonCriteriaProblem:
		m.unlock(why.Text)
	case e.Choice == ChoiceAllow:
		for _, change := range m.Weakenings() {
			m.AllowedChanges = append(slices.Clip(m.AllowedChanges), change.Key)
		}
		m.advance(StageCheck)
	case e.Choice == ChoiceAccept:
		m.AcceptedTree, m.Note = m.Evidence.Tree, Note{}
		m.advance(StageCheck)
	case m.Stage == StageApproval:
		m.lock(ApprovalUser)
	default:
		if e.Choice != "" {
			m.tellNotGranted(prompt)
		}
		m.advance(m.Stage)
	}
	return nil
}

// tellNotGranted tells the worker that the user went on without granting what it had asked. Otherwise it
// would only ask again.
func (m *machine) tellNotGranted(prompt *protocol.Prompt) {
	if prompt == nil || m.Note.Kind != "" {
		return
	}
	m.Note.Kind = map[protocol.PromptKind]NoteKind{
		protocol.PromptQuestion: NoteUnanswered, protocol.PromptCriteriaProblem: NoteKeepGoing, protocol.PromptTestChange: NoteRestore,
	}[prompt.Kind]
}

func (e Answered) fits(s *State) error {
	if s.Pending != nil && s.Pending.Kind == protocol.PromptApproval {
		return errors.New("the goal is waiting for its criteria to be approved: use goal/approve")
	}
	if s.Status != protocol.StatusBlocked {
		return errors.New("the goal is not waiting for an answer")
	}
	var prompt protocol.Prompt
	if s.Pending != nil {
		prompt = *s.Pending
	}
	if e.PromptID != "" && e.PromptID != prompt.ID {
		return errors.New("that question has already been answered")
	}
	prompt.AcceptsText = true
	return prompt.Validate(e.Choice, e.InWords)
}
