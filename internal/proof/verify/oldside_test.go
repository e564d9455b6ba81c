package verify

import (
	"os/exec"
	"testing"
)

func TestTheBaseHasASubmoduleAsItWas(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"lib/value": "old"})
	run := func(script string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-ec",
			`save() { git add -A; git -c user.name=a -c user.email=a@example.com commit -qm x; }; `+script)
		command.Dir = f.opts.Root
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	run("(cd lib; git init -q; save); git init -q; save")
	want := f.scan()
	for _, edit := range []string{"echo new > lib/value; echo new > lib/added", "cd lib; save"} {
		run(edit)
		_, tree, err := TreeOfBase(t.Context(), f.opts.Shell, f.opts.Tree, f.opts.Root, "HEAD")
		if err != nil {
			t.Fatal(err)
		}
		f.equal(want, tree)
	}
}
