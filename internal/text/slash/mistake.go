package slash

import (
	"slices"
	"strings"
	"unicode"

	"goalpost/protocol"
)

// Taken as an objective, "pause please", "statsu", "cancel" or "clear ID" would set an agent to work
// on it, and in a conversation would replace the present goal.

const (
	controls = "status list pause stop resume verify clear undo"
	// withID are the further controls that the command line gives an id.
	withID = " commit diff"
	// courtesies are the words that may surround a control without making it an objective.
	courtesies = "please pls thanks thank you kindly ok okay just now right for a moment minute bit here again " +
		"it this that the my current goal goals work working"
)

// synonyms stand for a control wherever a text begins with one.
var synonyms = map[string]string{
	"cancel": "stop", "abort": "stop", "halt": "stop", "continue": "resume",
	"edit": "edit", "edti": "edit", "eidt": "edit", "amend": "edit",
}

// loneWords do so only if they are the whole text.
var loneWords = map[string]string{
	"show": "status", "info": "status", "report": "status", "help": "status", "ls": "list", "kill": "stop", "restart": "resume",
	"rm": "clear", "delete": "clear", "reset": "clear",
	"lint": "", "clean": "", // a letter from a control, but more likely meant
}

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// essentials returns the words of a text in lower case, without punctuation and courtesies.
func essentials(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",.!?;:…", r) })
	return slices.DeleteFunc(words, func(word string) bool { return among(courtesies, word) })
}

// controlIn returns the control that a text is, if it is one. Only resume takes an id.
func controlIn(text string) (control, id string) {
	if words := essentials(text); len(words) == 1 && among(controls, words[0]) {
		return words[0], ""
	}
	if word, rest := cutWord(text); strings.EqualFold(word, "resume") && firstWord(rest) == rest {
		return "resume", rest
	}
	return "", ""
}

// leadingControl returns the control with which a text begins, in whichever word, or "".
func leadingControl(text string) string {
	switch words := essentials(text); {
	case len(words) == 0:
		return ""
	case among(controls, words[0]):
		return words[0]
	default:
		return synonyms[words[0]]
	}
}

// Mistaken is the error for an objective that is more likely meant as a control.
func Mistaken(control string) error {
	return protocol.Invalid("did you mean /goal %s, which acts on this conversation's goal? "+
		"To make your words a new objective, put -- before them", control)
}

// MeantControl returns the goal's control that an objective is more likely to be a slip for, or "".
func MeantControl(objective string) string {
	words := essentials(objective)
	if len(words) == 2 && among(controls+withID, words[0]) && isID(words[1]) {
		return words[0]
	}
	if len(words) != 1 {
		return ""
	}
	if control := leadingControl(objective); control != "" {
		return control
	}
	if len(strings.Fields(objective)) > 1 { // "parse it" is an objective
		return ""
	}
	if control, known := loneWords[words[0]]; known {
		return control
	}
	for control := range strings.FieldsSeq(controls + withID) {
		if withinOneSlip(words[0], control) {
			return control
		}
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
