package platform

import (
	"errors"
	"path"
	"strings"
)

// isBatch reports whether a program is a script for cmd.exe, as is each one that npm installs on Windows.
func isBatch(program string) bool {
	ending := strings.ToLower(path.Ext(program))
	return ending == ".cmd" || ending == ".bat"
}

// batchLine returns the command line with which cmd.exe runs a script and gives it its arguments as
// they are. The quoting of other programs would let an & or a % in one act, and fails on a folder with a space.
func batchLine(script string, args []string) (string, error) {
	words := []string{quoteForBatch(script)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New(script + " is a batch file, which cannot be given an argument with a line break")
		}
		const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@"
		if arg == "" || strings.Trim(arg, plain) != "" {
			arg = quoteForBatch(arg)
		}
		words = append(words, arg)
	}
	// /d skips the user's start-up commands, /v:off leaves ! alone, and /s takes off only the outer quotes.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func quoteForBatch(word string) string {
	var quoted strings.Builder
	backslashes := 0
	for _, c := range `"` + word + `"` {
		switch c {
		case '"': // The program behind the script takes backslashes before a quote for escapes.
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%': // Nothing escapes it in quotes, but an empty part of a variable keeps it from pairing with the next.
			quoted.WriteString("%%cd:~,%")
		default:
			quoted.WriteRune(c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	text := quoted.String()
	return text[1 : len(text)-1] // The outer quotes were doubled like the inner ones.
}
