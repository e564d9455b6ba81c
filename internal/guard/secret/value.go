package secret

import (
	"os"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

// isWordByte is true for what tokens and most names are made of.
func isWordByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

func hasByte(text string, is func(byte) bool) bool {
	for i := range len(text) {
		if is(text[i]) {
			return true
		}
	}
	return false
}

// turns counts the changes between letters and digits, and from small letters to capitals. Words
// have few, and generated text has one at almost every second place.
func turns(text string) (count int) {
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if isLetter(a) && isDigit(b) || isDigit(a) && isLetter(b) || isLower(a) && isUpper(b) {
			count++
		}
	}
	return count
}

// isGenerated reports whether a value looks like a machine's work, as keys and hashes do.
func isGenerated(value string) bool {
	if len(value) < 16 || strings.ContainsAny(value, " \t") {
		return false
	}
	if !hasByte(value, isDigit) { // a name in camel case has a turn for each word
		return turns(value) >= len(value)/4+2
	}
	return turns(value) >= min(max(len(value)/5, 5), 16)
}

// isDistinctive reports whether a value is unlikely to occur in ordinary text by chance.
func isDistinctive(value string) bool {
	odd := hasByte(value, func(c byte) bool { return !isLetter(c) && !strings.ContainsRune(" _-.", rune(c)) })
	return len(value) >= 12 || len(value) >= 7 && (odd && hasByte(value, isLetter) || turns(value) >= 2) || len(value) >= 9 && odd
}

// dummyWords are what dummy keys and default passwords are put together from.
var dummyWords = strings.Fields(`a abc access admin any anything api app auth bar baz client db default demo dev development
	empty fake false foo guest here ignored insecure is jwt key lm llama local localhost mariadb me minio mock mongo my
	mysql n needed nil no none not null oauth off ollama on only p pass passwd password postgres postgresql pw pwd
	rabbitmq real redis required root sample secret sk some string studio super tbd test testing the thing todo token true
	undefined unset unused used user username value vllm x yes basic`)

// isPlaceholder reports whether a value only stands for a secret: a reference, a hint or a dummy.
func isPlaceholder(value string) bool {
	if len(value) < 4 || isReference(value) || strings.Count(value, value[:1]) >= len(value)-3 {
		return true
	}
	if isGenerated(value) {
		return false
	}
	lower := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(value), "%40", "@"), "p@ss", "pass")
	hints := []string{"your", "change", "replace", "placeholder", "dummy", "example", "insert", "xxxx", "****", "...", "…"}
	hinted := slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
	return turns(value) < 3 && hinted || len(value) < 20 && isDummy(lower)
}

// isDummy reports whether text has nothing but dummy words, and digits that count or repeat.
func isDummy(text string) bool {
	if text = strings.TrimLeft(text, " _-./"); text == "" {
		return true
	}
	if rest := strings.TrimLeft(text, "0123456789"); rest != text {
		digits := text[:len(text)-len(rest)]
		return (strings.HasPrefix("1234567890", digits) || strings.Trim(digits, digits[:1]) == "") && isDummy(rest)
	}
	return slices.ContainsFunc(dummyWords, func(word string) bool { return strings.HasPrefix(text, word) && isDummy(text[len(word):]) })
}

// isReference reports whether a value is filled in from elsewhere, by a shell, a template or a format.
func isReference(value string) bool {
	switch {
	case strings.Contains(value, Mark):
		return true
	case turns(value) >= 3: // A generated password may have any sign in it.
		return false
	case value[0] == '$' && !hasByte(value[1:], func(c byte) bool { return !isWordByte(c) }):
		return !hasByte(value, isLower) || !hasByte(value, isDigit)
	}
	return strings.ContainsAny(value, "{(<[%") && isTemplate(value)
}

var isTemplate = lazy.Match(`([$#]\{|\{\{|[$%]\()[\w .:/|-]+([)}]|$)|^[<{\[%][\w .'-]+[>}\]%]$`)

// isPath reports whether a value names a file, and is not base64 that happens to begin with a slash.
func isPath(value string) bool {
	if rest, absolute := strings.CutPrefix(value, "/"); absolute {
		top, _, deeper := strings.Cut(rest, "/")
		if deeper && len(top) >= 3 && !hasByte(top[1:], func(c byte) bool { return !isLower(c) }) {
			return true
		}
		_, err := os.Lstat(value)
		return err == nil
	}
	return strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") ||
		len(value) > 2 && value[1:3] == `:\`
}
