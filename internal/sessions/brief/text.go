package brief

import (
	"fmt"
	"slices"
	"strings"

	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// bullets returns a list under a heading, or nothing if the list is empty.
func bullets(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.TrimLeft(heading+"\n- "+strings.Join(items, "\n- "), "\n")
}

// tagged marks text as data, or returns nothing if there is none.
func tagged(tag, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return plaintext.Tagged(tag, "", text)
}

// outcome says in a few words how a check ended.
func outcome(result protocol.CheckResult) string {
	switch {
	case result.State == protocol.StateCantRun:
		return "can't run: " + result.Cause
	case result.Cause != "":
		return result.Cause
	case result.BuildErrors > 0:
		return fmt.Sprintf("build errors: %d", result.BuildErrors)
	case result.PassedTests+result.FailedTests > 0:
		return fmt.Sprintf("tests: %d passed, %d failed", result.PassedTests, result.FailedTests)
	}
	return fmt.Sprintf("exit %d", result.ExitCode)
}

// The rest keeps outside text from being read as Markdown.

// fence returns text as a code block that it cannot close.
func fence(language, text string) string {
	text = strings.Trim(plaintext.Clean(text), "\n")
	if strings.TrimSpace(text) == "" {
		return ""
	}
	ticks := ticksAround(text, 3)
	return ticks + language + "\n" + text + "\n" + ticks
}

// code returns one line as a code span.
func code(text string) string {
	text = plaintext.Line(text, 300)
	ticks := ticksAround(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func ticksAround(text string, least int) string {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(least, longest+1))
}

// prose returns text on one line, with the characters that begin links, HTML, code and cells out.
func prose(text string) string { return escaped(plaintext.Line(text, 2000)) }

func escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*[]<|", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// finding is prose for a sentence of Goalpost's own, whose quotations in backticks stay code.
func finding(text string) string {
	parts := strings.Split(plaintext.Line(text, 2000), "`")
	if len(parts)%2 == 0 || slices.Contains(parts[1:max(len(parts)-1, 1)], "") {
		return prose(text)
	}
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = escaped(part)
		}
	}
	return strings.Join(parts, "`")
}
