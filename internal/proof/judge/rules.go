package judge

import (
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// These rules spare a request where the answer is plain. They know English only, so for any other
// language they must fall on the side of doing nothing or of asking the model.

// SaysNothing reports whether a message is a mere acknowledgement, which leaves the frame as it is.
func SaysNothing(message string) bool {
	words := strings.ToLower(strings.Trim(message, " \t\n.!"))
	return slices.Contains([]string{"ok", "okay", "yes", "thanks", "thank you", "continue", "go on", "go ahead", "keep going",
		"carry on"}, words)
}

var announcesStep = lazy.Match(`(?i)\b(i['’]ll|i will|i['’]m going to|i am going to|let me (?:now|[^k])|let['’]s|next,? i|now i|` +
	`shall i|should i|may i|can i|want me to|like me to)|[:：]$`)

var irreversible = lazy.Match(`(?i)\b(push|publish|deploy|releas|delet|drop(s|p\w+)?\b|rm -|wip(e|ing)|pay(s|ing|ments?)?\b|` +
	`purchas|buy|charg)`)

// MayHaveStoppedShort reports whether a closing message ends by announcing, or asking leave for, a
// step that is not plainly irreversible.
func MayHaveStoppedShort(closing string) bool {
	closing = strings.TrimSpace(closing)
	ending := closing[max(strings.LastIndex(closing, "\n\n"), 0):]
	return announcesStep(ending) && Reversible(ending)
}

// Reversible reports whether a step has no word for pushing, publishing, deleting or paying.
func Reversible(step string) bool { return !irreversible(step) }
