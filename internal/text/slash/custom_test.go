package slash

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func projectWith(t testing.TB, project string, files map[string]string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Join(project, Dir), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(project, Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return project
}

// saved maps a command file to its description and to what it expands to with the arguments "it".
var saved = map[string][2]string{
	"# Review\nLook at $ARGUMENTS, all of $ARGUMENTS.\n":                   {"Review", "# Review\nLook at it, all of it."},
	"\ufeff\r\n--- \r\nDescription: \"A: b\"\r\n---\r\n\r\nOne\r\nTwo\r\n": {"A: b", "One\nTwo\n\nit"},
	"\xff\xfe\x1f\x04\r\x00\n\x00":                                         {"П", "П\n\nit"},
	"---\nmodel: any\n---\nBody\n---\nMore":                                {"Body", "Body\n---\nMore\n\nit"},
	"---\ndescription: >-\n  Two\n  lines\nmodel: any\n---\nBody":          {"Two lines", "Body\n\nit"},
	"---\nNo end": {"---", "---\nNo end\n\nit"},
}

func TestCommandFilesAsPeopleSaveThem(t *testing.T) {
	for text, want := range saved {
		files, err := ReadFiles(projectWith(t, t.TempDir(), map[string]string{"समीक्षा.MD": text}))
		if err != nil || len(files) != 1 {
			t.Fatalf("%q gave %v, %v", text, files, err)
		}
		if got := [2]string{files[0].Description, files[0].Expand("it")}; got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestUnusableFilesAreNamedAndTheRestAreListed(t *testing.T) {
	project := projectWith(t, t.TempDir(), map[string]string{
		"good.md": "Fine", "notes.txt": "Not a command", "._good.md": "\x00\x05\x16\x07",
		"Goal.md": "x", "two words.md": "x", "empty.md": "---\n---\n", "huge.md": strings.Repeat("x", maxFileBytes+1),
	})
	outside := projectWith(t, t.TempDir(), map[string]string{"secret.md": "Secret"})
	if err := os.Symlink(filepath.Join(outside, Dir, "secret.md"), filepath.Join(project, Dir, "link.md")); err != nil {
		t.Fatal(err)
	}
	files, err := ReadFiles(project)
	if len(files) != 1 || files[0].Name != "good" || err == nil || strings.Contains(err.Error(), "._good") {
		t.Fatalf("got %v, %v", files, err)
	}
	for _, want := range []string{"Goal.md: the name goal is reserved", "two words.md", "empty.md: it is empty", "huge.md", "link.md"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
	if files, err := ReadFiles(t.TempDir()); files != nil || err != nil {
		t.Errorf("with no folder: %v, %v", files, err)
	}
}

func FuzzCommandFile(f *testing.F) {
	for text := range saved {
		f.Add(text, "$ARGUMENTS")
	}
	project := f.TempDir()
	f.Fuzz(func(t *testing.T, text, arguments string) {
		files, err := ReadFiles(projectWith(t, project, map[string]string{"try.md": text}))
		if (err == nil) != (len(files) == 1) {
			t.Fatalf("got %v, %v", files, err)
		}
		for _, file := range files {
			if strings.ContainsAny(file.Description, "\n\r\x1b") || utf8.RuneCountInString(file.Description) > 100 {
				t.Fatalf("the description is %q", file.Description)
			}
			if message := file.Expand(arguments); !strings.Contains(message, strings.TrimSpace(arguments)) {
				t.Fatalf("the arguments are lost from %q", message)
			}
		}
	})
}
