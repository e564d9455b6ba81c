package slash

import (
	"slices"
	"strings"
)

// MeantControl returns the goal's control that an objective is more likely to be a slip for, or "".
// Taken as an objective, "statsu", "cancel" or "clear ID" would set an agent to work on it, and in
// a conversation would replace the present goal.
func MeantControl(objective string) string {
	controls := []string{"status", "list", "pause", "stop", "resume", "verify", "clear", "commit", "diff"}
	word, rest := cutWord(strings.ToLower(objective))
	if rest != "" {
		if slices.Contains(controls, word) && isID(rest) {
			return word
		}
		return ""
	}
	switch word {
	case "lint", "clean": // a letter from a control, but more likely meant
		return ""
	case "show", "info", "report", "help":
		return "status"
	case "ls":
		return "list"
	case "cancel", "abort", "kill":
		return "stop"
	case "continue", "restart":
		return "resume"
	case "rm", "delete", "reset":
		return "clear"
	}
	if i := slices.IndexFunc(controls, func(control string) bool { return withinOneSlip(word, control) }); i >= 0 {
		return controls[i]
	}
	return ""
}

// isID wants a digit, which most ids have, so that "clear duplicates" stays an objective.
func isID(word string) bool {
	return len(word) == 10 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz234567") == "" && strings.ContainsAny(word, "234567")
}

// withinOneSlip reports whether two words differ at most by one letter, or by the order of two.
func withinOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && b == a[1:]+a[:1]
}
