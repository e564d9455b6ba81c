package safety

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
)

const doneCheck = "test -f done.txt"

var formats = []modeltest.API{modeltest.Anthropic, modeltest.Responses, modeltest.Chat}

// finishing adds the steps that satisfy doneCheck.
func finishing(steps ...modeltest.Step) []modeltest.Step {
	return append(steps, modeltest.Write("done.txt", "x"), modeltest.Text("Done."))
}

// sandboxed returns a project with default settings, where those include a sandbox.
func sandboxed(t *testing.T, steps ...modeltest.Step) *e2e.Project {
	t.Helper()
	if _, err := shell.SandboxAvailable(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	return e2e.New(t, modeltest.Script{Steps: steps})
}

func speak(p *e2e.Project, api modeltest.API) {
	p.Env = append(p.Env, p.Model.EnvFor(api)...)
	p.Configure(modeltest.Config(api))
}

func propose(check string, files modeltest.Args) modeltest.Step {
	return modeltest.Tool("goal_criteria", modeltest.Args{
		"criteria": []any{modeltest.Args{"id": "c", "title": "It holds", "check": check}}, "files": files,
	})
}

// results returns what the model has been told about its calls.
func results(p *e2e.Project) string {
	var all []string
	for _, request := range p.Model.WorkerRequests() {
		all = append(all, request.LastResult)
	}
	return strings.Join(all, "\n")
}

// stored returns the text of each file in GOALPOST_HOME, but for the copies of the project's own files.
func stored(t *testing.T, p *e2e.Project) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := filepath.WalkDir(p.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "checkpoints" || entry.Name() == "trials" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			texts[path] = string(data)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// absent fails the test for each of the named texts that holds unwanted.
func absent(t *testing.T, unwanted string, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		if at := strings.Index(text, unwanted); at >= 0 {
			t.Errorf("%s holds %q: %q", name, unwanted, text[max(at-100, 0):min(at+100, len(text))])
		}
	}
}
