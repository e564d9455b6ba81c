// Package slash parses what a user types into a composer, and reads a project's own commands.
package slash

import (
	"strconv"
	"strings"
	"unicode"

	"goalpost/protocol"
)

// Kind is what a typed text asks for.
type Kind string

// The built-in commands have their own names as kinds.
const (
	Message     Kind = "message" // Text is the message
	Shell       Kind = "shell"   // Text is the script
	Custom      Kind = "custom"  // Name is the command and Text its arguments
	GoalMode    Kind = "goal"
	GoalStart   Kind = "goal start" // Text is the objective
	GoalStatus  Kind = "goal status"
	GoalList    Kind = "goal list"
	GoalPause   Kind = "goal pause"
	GoalStop    Kind = "goal stop"
	GoalResume  Kind = "goal resume" // Text is a goal's id, if one was given
	GoalVerify  Kind = "goal verify"
	GoalClear   Kind = "goal clear"
	GoalCommit  Kind = "goal commit" // Text is a goal's id, if one was given
	GoalPR      Kind = "goal pr"     // likewise
	Diff        Kind = "diff"        // likewise
	Frame       Kind = "frame"
	Checkpoints Kind = "checkpoints"
	Rewind      Kind = "rewind"
	Fork        Kind = "fork"
	Runs        Kind = "runs"
	RunsAttach  Kind = "runs attach" // Text is a run's id, if one was given
	Help        Kind = "help"
)

// Command is a parsed text.
type Command struct {
	Kind       Kind
	Name, Text string
	// Background goes with GoalStart, and Checkpoint with Rewind.
	Background bool
	Checkpoint protocol.CheckpointParams
	// Unfinished goes with GoalCommit and GoalPR.
	Unfinished bool
}

// Builtin lists the built-in commands.
func Builtin() []protocol.SlashCommand {
	command := func(kind Kind, arguments, description string) protocol.SlashCommand {
		return protocol.SlashCommand{Name: string(kind), Arguments: arguments, Description: description}
	}
	return []protocol.SlashCommand{
		command(GoalMode, "[--bg] [objective]", "Set a goal, or show the present one"),
		command(GoalStatus, "", "Show every criterion's state"),
		command(GoalList, "", "List the project's goals"),
		command(GoalPause, "", "Finish the step under way, run the checks and pause"),
		command(GoalStop, "", "Kill what runs now; the goal can be resumed"),
		command(GoalResume, "[id]", "Continue, or start a complete goal over"),
		command(GoalVerify, "", "Run the criteria again now"),
		command(GoalClear, "", "End the goal and forget it"),
		command(GoalCommit, "[id]", "Commit just the goal's own change"),
		command(GoalPR, "[id]", "Commit it on a new branch, push that and open a pull request"),
		command(Diff, "[id]", "Show the goal's own change"),
		command(Frame, "", "Show the task, its constraints and its items"),
		command(Checkpoints, "", "List the checkpoints"),
		command(Rewind, "[N|undo]", "Return the files or the conversation to a checkpoint"),
		command(Fork, "", "Continue in a copy of this session"),
		command(Runs, "", "List the background runs"),
		command(RunsAttach, "[id]", "Watch a background run and answer it"),
		command(Help, "", "List the commands"),
	}
}

// Parse reads a typed text. Command words may be in any letter case.
func Parse(text string) (Command, error) {
	trimmed := strings.TrimSpace(text)
	if script, found := strings.CutPrefix(trimmed, "!"); found {
		return Command{Kind: Shell, Text: strings.TrimSpace(script)}, nil
	}
	first, rest := cutWord(trimmed)
	name, slashed := strings.CutPrefix(first, "/")
	if !slashed || !validName(name) { // a path such as /etc/hosts begins a message
		return Command{Kind: Message, Text: text}, nil
	}
	switch kind := Kind(strings.ToLower(name)); kind {
	case GoalMode:
		return parseGoal(rest)
	case Diff:
		return Command{Kind: Diff, Text: rest}, nil
	case Rewind:
		return parseRewind(rest)
	case Runs:
		word, id := cutWord(rest)
		switch strings.ToLower(word) {
		case "", "list":
			return Command{Kind: Runs}, nil
		case "attach":
			return Command{Kind: RunsAttach, Text: id}, nil
		}
		return Command{}, protocol.Invalid("/runs takes nothing, or attach and an id")
	case Frame, Checkpoints, Fork, Help:
		if rest != "" {
			return Command{}, protocol.Invalid("/%s takes no arguments", kind)
		}
		return Command{Kind: kind}, nil
	}
	return Command{Kind: Custom, Name: name, Text: rest}, nil
}

// parseGoal takes a control word as one only when it stands alone: "/goal stop the leak" is an objective.
func parseGoal(arguments string) (Command, error) {
	if command, isShipping := parseShipping(arguments); isShipping {
		return command, nil
	}
	word, rest := cutWord(arguments)
	switch kind := Kind("goal " + strings.ToLower(word)); {
	case word == "":
		return Command{Kind: GoalMode}, nil
	case kind == GoalResume && !strings.ContainsFunc(rest, unicode.IsSpace):
		return Command{Kind: kind, Text: rest}, nil
	case rest == "" && (kind == GoalStatus || kind == GoalList || kind == GoalPause || kind == GoalStop || kind == GoalVerify || kind == GoalClear):
		return Command{Kind: kind}, nil
	}
	if control := MeantControl(arguments); control != "" {
		return Command{}, protocol.Invalid("did you mean /goal %s, which acts on this conversation's goal? To make %q the objective, put -- before it", control, arguments)
	}
	start := Command{Kind: GoalStart, Text: arguments}
	if word == "--bg" {
		start.Background, start.Text = true, rest
		word, rest = cutWord(rest)
	}
	if word == "--" {
		start.Text = rest
	}
	return start, nil
}

// parseShipping reads diff, commit or pr, with at most an id and --unfinished: "commit the lock file" is an objective.
func parseShipping(arguments string) (Command, bool) {
	word, rest := cutWord(strings.ToLower(arguments))
	command := Command{Kind: map[string]Kind{"diff": Diff, "commit": GoalCommit, "pr": GoalPR}[word]}
	command.Text, command.Unfinished = strings.TrimSpace(strings.ReplaceAll(rest, "--unfinished", "")), strings.Contains(rest, "--unfinished")
	return command, command.Kind != "" && !strings.ContainsFunc(command.Text, unicode.IsSpace)
}

func parseRewind(argument string) (Command, error) {
	command := Command{Kind: Rewind}
	number, err := strconv.Atoi(argument)
	switch {
	case strings.EqualFold(argument, "undo"):
		command.Checkpoint.Undo = true
	case err == nil && number > 0:
		command.Checkpoint.Number = number
	case argument != "":
		return Command{}, protocol.Invalid("/rewind takes a checkpoint's number or undo, not %q", argument)
	}
	return command, nil
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_:", r)
	})
}
