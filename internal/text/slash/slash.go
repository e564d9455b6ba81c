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
	GoalResume  Kind = "goal resume"
	GoalVerify  Kind = "goal verify"
	GoalClear   Kind = "goal clear"
	GoalEdit    Kind = "goal edit" // Text is the new objective, if one was given
	GoalUndo    Kind = "goal undo"
	GoalCommit  Kind = "goal commit"
	GoalPR      Kind = "goal pr"
	Diff        Kind = "diff"
	Model       Kind = "model"
	ModelList   Kind = "model list" // Text is a provider, if one was given
	Compact     Kind = "compact"
	Frame       Kind = "frame"
	Checkpoints Kind = "checkpoints"
	Rewind      Kind = "rewind"
	Fork        Kind = "fork"
	Runs        Kind = "runs"
	RunsAttach  Kind = "runs attach"
	Help        Kind = "help"
)

// Command is a parsed text.
type Command struct {
	Kind       Kind
	Name, Text string
	// ID is that of the goal or the run that the command names, if it does.
	ID string
	// Start and Resume hold the flags of GoalStart and GoalResume, and Checkpoint goes with Rewind.
	Start      protocol.StartParams
	Resume     protocol.ResumeParams
	Checkpoint protocol.CheckpointParams
	// Unfinished goes with GoalCommit and GoalPR.
	Unfinished bool
	// Worker is what GoalStart, GoalResume or Model chooses.
	Worker protocol.Worker
	// Resembles is the control with which an objective begins, as in "pause until noon".
	Resembles string
}

// Builtin lists the built-in commands.
func Builtin() []protocol.SlashCommand {
	command := func(kind Kind, arguments, description string) protocol.SlashCommand {
		return protocol.SlashCommand{Name: string(kind), Arguments: arguments, Description: description}
	}
	return []protocol.SlashCommand{
		command(GoalMode, "[objective] [flags]", "Set a goal, or show the present one"),
		command(GoalStatus, "", "Show every criterion's state"),
		command(GoalList, "", "List the project's goals"),
		command(GoalPause, "", "Finish the step under way, run the checks and pause"),
		command(GoalStop, "", "Kill what runs now; the goal can be resumed"),
		command(GoalResume, "[id] [flags]", "Continue, or start a complete goal over"),
		command(GoalVerify, "", "Run the criteria again now"),
		command(GoalClear, "", "End the goal and forget it"),
		command(GoalEdit, "[objective]", "Change the objective, and keep the work so far"),
		command(GoalUndo, "", "Bring back the goal that was cleared or replaced"),
		command(GoalCommit, "[id]", "Commit just the goal's own change"),
		command(GoalPR, "[id]", "Commit it on a new branch, push that and open a pull request"),
		command(Diff, "[id]", "Show the goal's own change"),
		command(Model, "[PROVIDER/NAME]", "Show the model, or switch it for this conversation"),
		command(ModelList, "[provider]", "List a provider's models"),
		command(Compact, "", "Replace the model's memory of the conversation with a summary"),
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
		return Command{Kind: Diff, ID: rest}, nil
	case Model:
		return parseModel(rest)
	case Rewind:
		return parseRewind(rest)
	case Runs:
		word, id := cutWord(rest)
		switch strings.ToLower(word) {
		case "", "list":
			return Command{Kind: Runs}, nil
		case "attach":
			return Command{Kind: RunsAttach, ID: id}, nil
		}
		return Command{}, protocol.Invalid("/runs takes nothing, or attach and an id")
	case Compact, Frame, Checkpoints, Fork, Help:
		if rest != "" {
			return Command{}, protocol.Invalid("/%s takes no arguments", kind)
		}
		return Command{Kind: kind}, nil
	}
	return Command{Kind: Custom, Name: name, Text: rest}, nil
}

func parseModel(text string) (Command, error) {
	if word, provider := cutWord(text); strings.EqualFold(word, "list") {
		return Command{Kind: ModelList, Text: provider}, nil
	}
	a := newArguments()
	if err := a.read(text); err != nil {
		return Command{}, err
	}
	if a.prose != firstWord(a.prose) || a.prose != "" && a.options.Model+a.options.Agent != "" {
		return Command{}, protocol.Invalid("/model takes one PROVIDER/NAME or --agent NAME, and --effort")
	}
	a.options.Model += a.prose
	return Command{Kind: Model, Worker: a.options.Worker()}, nil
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
