package brief

import (
	"fmt"
	"strings"

	"goalpost/internal/goal"
	"goalpost/internal/text/plaintext"
)

// Circling steers a worker that repeats one call.
func Circling() string { return prompt("circling") }

// Unbacked asks a worker to check what it has claimed.
func Unbacked() string { return prompt("unbacked") }

// Proceed tells a worker to take the step that it announced.
func Proceed() string { return prompt("proceed") }

// WhilePaused comes before a message for a worker whose last instruction was to work on the goal.
func WhilePaused() string { return prompt("paused") }

// Dropped tells a worker that its goal was cleared or replaced.
func Dropped() string { return prompt("dropped") }

// Drifting passes on the judge's advice to a worker that has left its task.
func Drifting(advice string) string {
	return "A reviewer thinks that your last steps have left the task: " + advice
}

// FailedAttempt tells a worker that its approach is hopeless, and whether the user has rewound it.
func FailedAttempt(note string, rewound bool) string {
	text := "A reviewer is sure that this approach cannot work, so take another: " + note
	if rewound {
		text += "\nThe user has put the files back as they were at the start of this turn."
	}
	return text
}

// UserCommand tells the worker of a shell command that the user ran.
func UserCommand(script string, exitCode int, output string) string {
	return fmt.Sprintf("The user ran a command (exit %d):\n%s", exitCode, tagged("output", "$ "+script+"\n"+plaintext.Clip(output, 8000)))
}

// Rewound tells the worker where the files no longer agree with its conversation. It is empty if they do.
func Rewound(paths []string, conversation, files bool) string {
	switch {
	case conversation && !files:
		return "The user rewound the conversation but kept the files, so they may have changed since you saw them."
	case !conversation && len(paths) > 0:
		return "The user rewound these files to an earlier state, so read them again before you rely on them: " +
			plaintext.Line(strings.Join(paths, ", "), 1000)
	}
	return ""
}

// SuiteFound tells a drafting worker which commands guard the project.
func SuiteFound(commands []string) string {
	if len(commands) == 0 {
		return "The server found no test suite here. If there is one, give its commands as suite in goal_criteria."
	}
	return bullets("The server will run this as the whole suite. "+
		"Only if the project's people run it otherwise, give their commands as suite in goal_criteria.", commands)
}

// SuiteUnusable tells a worker that a command of the suite does not work here.
func SuiteUnusable(check goal.ProjectCheck, drafting bool) string {
	advice := "The user knows. Do not run it or try to mend it, unless the objective is about that."
	if drafting {
		advice = "If another works, give it as suite in goal_criteria."
	}
	return plaintext.Paragraphs(fmt.Sprintf("The suite's command %s %s. %s", check.Command, check.Unknown, advice),
		tagged("output", plaintext.Clip(check.Result.Output, 600)))
}
