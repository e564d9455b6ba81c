package brief

import (
	"fmt"
	"strings"

	"goalpost/internal/text/describe"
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
	case result.Measurement != nil:
		return strings.TrimSuffix(describe.Measurement(result.Measurement)+"; "+result.Cause, "; ")
	case result.Cause != "":
		return result.Cause
	case result.BuildErrors > 0:
		return fmt.Sprintf("build errors: %d", result.BuildErrors)
	case result.PassedTests+result.FailedTests > 0:
		return fmt.Sprintf("tests: %d passed, %d failed", result.PassedTests, result.FailedTests)
	case result.State == protocol.StateFail && result.Diagnostics > 0:
		return fmt.Sprintf("diagnostics: %d", result.Diagnostics)
	}
	return fmt.Sprintf("exit %d", result.ExitCode)
}
