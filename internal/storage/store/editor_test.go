package store

import (
	"os"
	"path/filepath"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestOnlyAnUnbrokenRowOfSavesLeadsToAContent(t *testing.T) {
	editor, path := Editor{Home: Home(t.TempDir())}, filepath.Join(t.TempDir(), "file")
	write := func(text string) { expect.OK(t, os.WriteFile(path, []byte(text), 0o600)) }
	save := func(text string) {
		expect.OK(t, editor.SetUnsaved([]string{path}))
		write(text)
		expect.OK(t, editor.SetUnsaved(nil))
		expect.OK(t, editor.Saved(path))
	}
	leads := func(from, to string) bool { return editor.Home.Saves(path).Lead([]byte(from), []byte(to)) }

	write("first")
	save("second")
	save("third")
	expect.Equal(t, leads("first", "third") && leads("second", "third"), true)
	expect.Equal(t, leads("first", "second"), false)
	write("the agent's")
	save("fourth")
	expect.Equal(t, leads("third", "fourth"), false)
	expect.Equal(t, leads("the agent's", "fourth"), true)
}
