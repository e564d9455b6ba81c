package criteriafile

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goalpost/protocol"
)

func proposal() *protocol.Proposal {
	return &protocol.Proposal{
		Criteria: []protocol.CriterionSpec{
			{ID: "a", Title: `It's "done"`, Check: "grep '\\d' x\ntrue"}, {ID: "b", Title: "Reads well"},
			{ID: "c", Title: "Small", Measure: "wc -c <a", Target: "<= 50%"},
		},
		Files:            map[string]string{"checks/a.py": "print('''x''')\n\t\"\"\"\\\n"},
		AllowTestChanges: []string{"old/**"},
	}
}

func noVariables(string) string { return "" }

func edited(t *testing.T, edit *strings.Replacer, prefix string) (*protocol.Proposal, error) {
	t.Helper()
	f := &File{proposal: proposal()}
	if _, err := f.Editor(noVariables); err != nil {
		t.Fatal(err)
	}
	defer f.Remove()
	if err := os.WriteFile(f.path, []byte(prefix+edit.Replace(f.original)), 0o600); err != nil {
		t.Fatal(err)
	}
	return f.Read()
}

func TestOnlyTheEditChangesEvenWithABOMAndCRLF(t *testing.T) {
	got, err := edited(t, strings.NewReplacer("Reads well", "Reads better", "\n", "\r\n"), "\ufeff")
	want := proposal()
	want.Criteria[1].Title = "Reads better"
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAnUntouchedOrEmptiedFileIsNoEdit(t *testing.T) {
	if got, err := edited(t, strings.NewReplacer(), ""); got != nil || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	f := &File{proposal: &protocol.Proposal{}}
	_, err := f.Editor(noVariables)
	if err = errors.Join(err, os.WriteFile(f.path, []byte("\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	defer f.Remove()
	got, err := f.Read()
	if text, _ := os.ReadFile(f.path); got != nil || err != nil || string(text) != f.original {
		t.Errorf("got %v, %v, and the file holds %q", got, err, text)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, edit := range map[string]*strings.Replacer{
		"titel": strings.NewReplacer("title", "titel"),
		"line ": strings.NewReplacer("'b'", "'b"),
	} {
		if _, err := edited(t, edit, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}
}

func TestTheEditorMayHaveArguments(t *testing.T) {
	env := map[string]string{"VISUAL": `"/my editor" --wait`, "EDITOR": "vi"}
	editor, err := (&File{path: "a b.toml"}).Editor(func(name string) string { return env[name] })
	if err != nil || !slices.Equal(editor.Args, []string{"/my editor", "--wait", "a b.toml"}) {
		t.Errorf("got %v, %v", editor, err)
	}
}
