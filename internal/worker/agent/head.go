package agent

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"goalpost/internal/model"
	"goalpost/internal/text/plaintext"
)

const (
	instructionsFile = "AGENTS.md"
	maxInstructions  = 32 << 10
)

var (
	//go:embed prompts/system.txt
	systemPrompt string
	//go:embed prompts/task.txt
	taskPrompt string
)

// newHead gathers the system prompt and the tools for a new context. What cannot be had is left out,
// with a warning.
func (l *loop) newHead() (*head, error) {
	tools, unusable := l.Tools.Definitions(l.Halt, l.delegated)
	if l.Halt.Err() != nil {
		// A list that was cut short must not become the context's.
		return nil, model.ErrHalted
	}
	system := systemPrompt + "The system is " + runtime.GOOS + ".\n"
	if l.delegated {
		system += "\n" + taskPrompt
	}
	instructions, unread := readInstructions(l.Root)
	if instructions != "" {
		system += "\nFollow the project's own instructions, from " + instructionsFile + ":\n" + plaintext.Tagged("instructions", "", l.redact(instructions))
	}
	if err := errors.Join(unusable, unread); err != nil && !l.delegated {
		l.warn(err.Error())
	}
	return &head{Version: recordVersion, System: system, Tools: tools}, nil
}

// readInstructions returns AGENTS.md, in any letter case, or as much as it can with an error.
func readInstructions(folder string) (string, error) {
	// A root follows no link out of the project, so a repository cannot have other files sent to a model.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := instructionsFile
	if _, err := root.Lstat(name); err != nil {
		others, _ := fs.Glob(root.FS(), "[Aa][Gg][Ee][Nn][Tt][Ss].[Mm][Dd]") // The pattern is well formed.
		if len(others) == 0 {
			return "", nil
		}
		name = others[0]
	}
	// Twice the limit, since UTF-16 takes two bytes for each of UTF-8's.
	data, err := readStart(root, name, 2*maxInstructions+4)
	if err != nil {
		return "", fmt.Errorf("%s is not used: %w", name, err)
	}
	text := plaintext.Decode(data)
	if len(text) > maxInstructions {
		return strings.ToValidUTF8(text[:maxInstructions], "") + "\n[Cut here. Read the file for the rest.]",
			fmt.Errorf("%s is over %d KB; only that much is given to the model", name, maxInstructions>>10)
	}
	return strings.TrimSpace(text), nil
}

func readStart(root *os.Root, name string, size int64) ([]byte, error) {
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}
