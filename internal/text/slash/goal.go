package slash

import (
	"strings"

	"goalpost/protocol"
)

// parseGoal takes a control word as one only when it stands alone: "/goal stop the leak" is an objective.
func parseGoal(text string) (Command, error) {
	if command, isShipping := parseShipping(text); isShipping {
		return command, nil
	}
	word, rest := cutWord(text)
	switch strings.ToLower(strings.TrimSuffix(word, ":")) {
	case "":
		return Command{Kind: GoalMode}, nil
	case "edit":
		return parseEdit(rest)
	}
	start, a := Command{Kind: GoalStart}, newArguments()
	StartFlags(a.flags, &start.Start)
	if err := a.read(text); err != nil {
		return Command{}, err
	}
	if start.Text, start.Worker = a.prose, a.options.Worker(); a.literal {
		return start, nil
	}

	control, id := controlIn(a.prose)
	switch {
	case control == "resume":
		return parseResume(text, id)
	case control != "" && a.flags.NFlag() > 0:
		return Command{}, protocol.Invalid("/goal %s takes no flags. To make %q the objective, put -- before it", control, a.prose)
	case control != "":
		return Command{Kind: Kind("goal " + control)}, nil
	}
	if control := MeantControl(a.prose); control != "" {
		return Command{}, Mistaken(control)
	}
	start.Resembles = leadingControl(a.prose)
	return start, nil
}

// parseShipping reads diff, commit or pr, with at most an id and --unfinished: "commit the lock file" is an objective.
func parseShipping(text string) (Command, bool) {
	word, rest := cutWord(strings.ToLower(text))
	command := Command{Kind: map[string]Kind{"diff": Diff, "commit": GoalCommit, "pr": GoalPR}[word]}
	rest, command.Unfinished = strings.ReplaceAll(rest, "--unfinished", ""), strings.Contains(rest, "--unfinished")
	if len(essentials(rest)) > 0 {
		command.ID = strings.TrimSpace(rest)
	}
	return command, command.Kind != "" && firstWord(command.ID) == command.ID
}

func parseResume(text, id string) (Command, error) {
	resume, a := Command{Kind: GoalResume, ID: id}, newArguments()
	ResumeFlags(a.flags, &resume.Resume)
	if err := a.read(text); err != nil {
		return Command{}, err
	}
	if control, read := controlIn(a.prose); control == "" || read != id {
		return Command{}, protocol.Invalid("/goal resume takes an id, the limits, --allow-test-changes, --model, --effort and --agent")
	}
	resume.Worker = a.options.Worker()
	return resume, nil
}

func parseEdit(text string) (Command, error) {
	a := newArguments()
	StartFlags(a.flags, &protocol.StartParams{})
	if err := a.read(text); err != nil {
		return Command{}, err
	}
	if a.flags.NFlag() > 0 {
		return Command{}, protocol.Invalid("/goal edit takes no flags, but /goal resume takes new limits. %s", literalHint)
	}
	if !a.literal && len(essentials(a.prose)) == 0 { // "/goal edit the goal"
		return Command{Kind: GoalEdit}, nil
	}
	return Command{Kind: GoalEdit, Text: a.prose}, nil
}
