package background

import (
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestWhatAnApplyDoesWithIgnoredFiles(t *testing.T) {
	for name, c := range map[string]struct {
		worker, user, then, note string
		stuck                    bool
	}{
		"a new file":             {worker: `echo new > lib/new.py`, then: `grep new lib/new.py`, note: "a commit will lack them: lib/new.py"},
		"changed source":         {worker: `echo run > lib/old.py`, then: `grep run lib/old.py`, note: "modified lib/old.py"},
		"source changed by both": {worker: `echo run > lib/old.py`, user: `echo user > lib/old.py`, then: `grep user lib/old.py`, stuck: true},
		"a file added by both":   {worker: `echo run > lib/new.py`, user: `echo user > lib/new.py`, then: `grep user lib/new.py`, stuck: true},
		"the user's own change":  {worker: `:`, user: `echo user > lib/old.py; rm app.db`, then: `grep user lib/old.py; ! test -e app.db`},
		"a changed database": {
			worker: `printf '\0run' > app.db; printf '\0' > app.db-wal`, then: `grep old app.db; ! test -e app.db-wal`,
			note: "yours stay as they are: app.db",
		},
		"part of a data folder": {worker: `printf '\0run' > data/table; echo 1 > data/next`, then: `! test -e data/next`, stuck: true},
		"a removal":             {worker: `rm -r data`, then: `test -e data/table`, note: "yours stay as they are: data/table"},
		"what was installed": {
			worker: `mkdir node_modules; echo x > node_modules/x`, then: `! test -e node_modules`, note: "installed or built stays",
		},
		"a rule that is lifted": {
			worker: `edit .gitignore 1 '#'; echo run > lib/old.py; echo new > lib/new.py`, then: `grep run lib/old.py; grep new lib/new.py`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.user(`printf 'lib/\ndata/\napp.db*\nnode_modules/\n' > .gitignore; mkdir lib data
				echo old > lib/old.py; printf '\0old' | tee app.db > data/table`)
			f.start()
			f.worker(c.worker)
			f.user(":;" + c.user)
			if result := f.mustApply(); !strings.Contains(result, c.note) || strings.Contains(result, "cannot take the place") != c.stuck {
				t.Errorf("the apply says:\n%s", result)
			}
			f.user(c.then)
			if c.stuck {
				expect.Error(t, f.removable(), "they are only in")
			} else {
				expect.OK(t, f.removable())
			}
		})
	}
}

func TestAnIgnoredFileThatWasAppliedMayBeBuiltOnButNotLost(t *testing.T) {
	f := newFixture(t)
	f.user(`echo lib/ > .gitignore`)
	f.start()
	f.worker(`mkdir lib; echo one > lib/new.py`)
	expect.Error(t, f.removable(), "runs apply")
	f.mustApply()
	f.worker(`echo second > lib/new.py`)
	expect.Error(t, f.removable(), "runs apply")
	f.mustApply()
	f.user(`grep second lib/new.py; echo user >> lib/new.py`)
	expect.OK(t, f.removable())
	f.user(`rm -r lib`)
	expect.Error(t, f.removable(), "runs apply")
	f.mustApply()
	f.user(`grep second lib/new.py`)
}

func TestAnApplyDoesNotMentionCaches(t *testing.T) {
	f := newFixture(t)
	f.user(`printf '.*_cache/\n.coverage\n' > .gitignore`)
	f.start()
	f.worker(`mkdir .pytest_cache .ruff_cache; echo x | tee .pytest_cache/x .ruff_cache/x .coverage > work`)
	expect.Lacks(t, f.mustApply(), "installed or built")
}
