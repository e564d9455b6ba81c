//go:build linux

package trial

import (
	"context"
	"os"
	"runtime"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/ordinary"
	"goalpost/internal/guard/shell"
	"goalpost/internal/storage/workspace"
	"goalpost/internal/storage/workspace/disk"
)

func TestAsAnOrdinaryUser(t *testing.T) {
	expect.Holds(t, ordinary.Unlisted.Rerun(t, "^TestTrial"), "--- PASS")
}

// anySize runs a test with ignored folders that are cloned, and with ones too large for that.
func anySize(t *testing.T, test func(w *world)) {
	t.Helper()
	t.Run("small", func(t *testing.T) { everyWay(t, test) })
	t.Run("large", func(t *testing.T) {
		everyWay(t, func(w *world) {
			w.withTinyBudgets()
			test(w)
		})
	})
}

func (w *world) shop() {
	w.write(".gitignore", "node_modules\ndist/\n.env\n*.log\ncoverage/\n", "src/cart.js", "old", "src/gone.js", "gone", ".env", "KEY=1",
		"dist/cart.js", "built", "node_modules/dep/index.js", "dep", "node_modules/other/index.js", "", "node_modules/.vite/deps/x", "",
		"packages/a/index.js", "a", "packages/a/node_modules/inner/index.js", "inner")
	w.user("mkdir -p empty/deep; git init -q; git add -A; git commit -qm first; git tag -a v1 -m v1")
}

func TestTrialShowsTheTreeInThePresentEnvironment(t *testing.T) {
	anySize(t, func(w *world) {
		w.shop()
		w.write("later.txt", "stored", "made/a", "stored a")
		old := w.snapshot()
		w.write("src/cart.js", "new", "src/added.js", "", "dist/cart.js", "rebuilt")
		w.write("later.txt", "ignored now", "made/a", "a", "made/b", "b")
		w.user(`rm src/gone.js; truncate -s 21M model.bin; printf 'later.txt\nmade/\n' >> .gitignore`)
		const look = `for f in src/* .env dist/* node_modules/dep/* packages/a/node_modules/*/* later.txt made/*
			do echo -n "$(cat $f),"; done; test -d empty/deep; stat -Lc %s model.bin; git describe`
		expect.Equal(w, w.try(old, look), "old,gone,KEY=1,rebuilt,dep,inner,stored,stored a,b,22020096\nv1")

		w.write("node_modules/dep/index.js", "patched", ".env", "KEY=2")
		expect.Equal(w, w.try(w.snapshot(), look), ",new,KEY=2,rebuilt,patched,inner,ignored now,a,b,22020096\nv1")

		mixed, err := w.tree.Mix(old, []workspace.Edit{{Path: "src/cart.js", Content: []byte("mixed")}, {Path: "src/gone.js"}})
		expect.OK(w, err)
		expect.Equal(w, w.try(mixed, "cat src/*; git status --short src"), "mixed M src/cart.js\n D src/gone.js")
	})
}

func TestTrialWritesStayInIt(t *testing.T) {
	anySize(t, func(w *world) {
		w.shop()
		tree, before := w.snapshot(), w.fingerprint(w.root)
		const look = `find -L . -path ./.git -prune -o -name .vite -prune -o -printf '%p %y %m\n' -type f -exec cat {} \; | sort
			git log --oneline`
		clean := w.try(tree, look)

		trial := w.open(tree)
		w.run(trial, `echo 1 > src/cart.js; rm src/gone.js; mkdir -p new/deep coverage; echo > new/deep/x; echo > coverage/x; echo > run.log
			cp packages/a/index.js t; mv t packages/a/index.js; echo 2 > .env; rm -r dist; mkdir dist; echo 3 > dist/other.js
			mkdir -p node_modules/.cache/x node_modules/.vite/deps; echo 4 > node_modules/.cache/x/y; mv node_modules/.vite/{deps,old}
			git add -A; git commit -qm second; mkdir -p coverage/closed/in; chmod 0 coverage/closed; chmod 500 empty`)
		w.attempt(trial, "echo 5 > node_modules/dep/index.js")
		w.attempt(trial, "rm -r node_modules/other/")
		expect.Equal(w, w.run(trial, "echo 6 > "+w.root+"/literal; cat src/cart.js node_modules/.cache/x/y literal"), "1\n4\n6")
		written, err := trial.Written()
		expect.OK(w, err)
		expect.Equal(w, written, []string{".env", "literal", "new/deep/x", "run.log", "src/cart.js", "src/gone.js"})
		report, err := os.ReadFile(trial.Output + "/node_modules/.cache/x/y")
		expect.OK(w, err)
		expect.Equal(w, string(report), "4\n")
		expect.OK(w, trial.Close())

		expect.Equal(w, w.fingerprint(w.root), before)
		expect.Equal(w, w.try(tree, look), clean)
	})
}

func TestTrialDoesNotSeeSaves(t *testing.T) {
	everyWay(t, func(w *world) {
		w.shop()
		trial := w.open(w.snapshot())
		w.write("src/cart.js", "saved", "src/new.js", "saved", "conftest.py", "saved")
		w.user("rm src/gone.js")
		expect.Equal(w, w.run(trial, "cat src/*; test ! -e conftest.py"), "oldgone")
		if w.sandbox {
			expect.Lacks(w, w.attempt(trial, "cat "+w.top+`/code/sho"p"/src/cart.js`).Output, "saved")
		}
	})
}

func TestTrialTimes(t *testing.T) {
	everyWay(t, func(w *world) {
		w.write(".gitignore", "dist/\n", "a.c", "old", "b.c", "same", "dist/app", "")
		old := w.snapshot()
		w.user("echo new > a.c; touch -d 2001-01-01 a.c b.c; touch dist/app")
		const stale = "for f in *.c; do if [ $f -nt dist/app ]; then echo -n $f; fi; done"
		expect.Equal(w, w.try(w.snapshot(), stale+"; date -r b.c +%Y"), "2001")
		expect.Equal(w, w.try(old, stale), "a.c")
		w.user("touch dist/app")
		expect.Equal(w, w.try(old, stale), "a.c")
		w.user("touch -d 2002-01-01 dist/app; touch -d 2003-01-01 b.c")
		expect.Equal(w, w.try(w.snapshot(), stale), "b.c")
	})
}

func TestTrialTimesWithOutputInTheTree(t *testing.T) {
	everyWay(t, func(w *world) {
		w.write("a.c", "old", "b.c", "old", "target/app", "from old")
		old := w.snapshot()
		w.write("a.c", "new", "b.c", "new", "target/app", "from new")
		w.user("touch -d 2001-01-01 *.c")
		mixed, err := w.tree.Mix(old, []workspace.Edit{{Path: "b.c", From: w.snapshot()}})
		expect.OK(w, err)
		w.try(mixed, "test a.c -nt target/app; test b.c -nt target/app")
		w.try(w.snapshot(), "test a.c -ot target/app; test b.c -ot target/app")
	})
}

func TestTrialPlaces(t *testing.T) {
	for name, arrange := range map[string]func(w *world){
		"home in the project": func(w *world) { w.home = w.root + "/deep/state" },
		"through a link":      func(w *world) { w.user("ln -s code ../../alias"); w.root = w.top + "/alias/shop" },
		"odd name":            func(w *world) { w.user("mv ../shop '../a, b:c'"); w.root = w.top + "/code/a, b:c" },
		"subfolder":           func(w *world) { w.root += "/packages/a"; w.write("../next", "neighbour") },
		"worktree in home": func(w *world) {
			w.user("git worktree add -q " + w.home + "/runs/1/shop")
			w.root = w.home + "/runs/1/shop"
			w.user("rm -f ../next")
		},
		"subfolder of a worktree": func(w *world) {
			w.user("git worktree add -q " + w.home + "/runs/1/shop")
			w.root = w.home + "/runs/1/shop/packages/a"
			w.write("../next", "neighbour")
		},
	} {
		t.Run(name, func(t *testing.T) {
			everyWay(t, func(w *world) {
				w.withTinyBudgets()
				w.shop()
				w.write("../next", "neighbour")
				arrange(w)
				w.write("file", "old", "node_modules/a/1", "1", "node_modules/b/2", "2")
				expect.Written(w, w.home+"/checks/check.sh", "cat file node_modules/*/[12]")
				expect.Written(w, w.home+"/token", "SECRET")
				old := w.snapshot()
				w.write("file", "new")
				trial := w.open(old)
				result, err := w.shell.Run(w.Context(), trial.Aim(shell.Command{
					Script: shell.Quote(w.home + "/checks/check.sh"), Readable: []string{w.home + "/checks"},
				}))
				expect.OK(w, err)
				expect.Equal(w, result.Output, "old12")
				expect.Equal(w, w.run(trial, "cat "+shell.Quote(w.root+"/file")+"; echo > file; git describe; pwd"), "oldv1\n"+trial.Root)
				expect.Equal(w, w.run(trial, "git rev-parse --show-prefix"), w.user("git rev-parse --show-prefix"))
				expect.Equal(w, w.run(trial, "cat ../next 2>/dev/null || true"), w.user("cat ../next 2>/dev/null || true"))
				w.attempt(trial, "git tag leaked")
				expect.Equal(w, w.user("git tag; cat file"), "v1\nnew")
				if w.sandbox {
					expect.Lacks(w, w.attempt(trial, "cat "+w.home+"/token").Output, "SECRET")
				}
			})
		})
	}
}

func TestTrialSeesSubmodules(t *testing.T) {
	everyWay(t, func(w *world) {
		w.shop()
		w.user(`git init -q ../lib; echo lib > ../lib/x; git -C ../lib add x; git -C ../lib commit -qm inner
			git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; git commit -qm lib`)
		expect.Equal(w, w.try(w.snapshot(), "cat lib/x; git status --short; git -C lib log --format=%s"), "lib\ninner")
	})
}

func TestTrialFollowsLinksAndVariablesToItsOwnFiles(t *testing.T) {
	anySize(t, func(w *world) {
		w.env = append(w.env, "PATH="+w.root+"/node_modules/.bin:/usr/bin:/bin", "DATA="+w.root+"/lib")
		w.write(".gitignore", "node_modules\n", "lib/x", "old", "node_modules/.pnpm/dep@1/node_modules/dep/x", "dep",
			"node_modules/.bin/shim", "cat "+w.root+"/lib/x")
		w.user(`ln -s "$PWD/lib" stored; cd node_modules; mkdir @ws .pnpm/node_modules; ln -s .pnpm/dep@1/node_modules/dep dep
			ln -s ../../lib @ws/relative; ln -s "$OLDPWD/lib" @ws/absolute; ln -s ../../../lib .pnpm/node_modules/hoisted`)
		old := w.snapshot()
		w.write("lib/x", "new")
		expect.Equal(w, w.try(old, `cat node_modules/{dep,@ws/*,.pnpm/node_modules/*}/x stored/x "$DATA/x"; shim`), "depoldoldoldoldoldold")
	})
}

func TestTrialSlots(t *testing.T) {
	everyWay(t, func(w *world) {
		w.write("file", "stored")
		w.user("for i in $(seq 150); do echo $i > n$i; done")
		for disk.StampOf(w.root+"/n150") == disk.Unsettled {
			runtime.Gosched()
		}
		tree := w.snapshot()
		inode := w.try(tree, "stat -c '%i %z' n1")
		first := w.open(tree)
		w.run(first, "echo first > file; echo > extra")

		var others []*Trial
		for range maxSlots - 1 {
			others = append(others, w.open(tree))
		}
		waiting, cancel := context.WithTimeout(w.Context(), time.Millisecond)
		defer cancel()
		_, err := w.site.Open(waiting, tree)
		expect.Error(w, err, "deadline")
		for _, other := range others {
			expect.OK(w, other.Close())
		}

		w.site = w.newSite()
		expect.Equal(w, w.try(tree, "cat file"), "stored")
		expect.Equal(w, w.run(first, "cat file"), "first")

		// A kill releases the lock and does nothing else.
		first.close = first.plan.slot.lock.Close
		expect.OK(w, first.Close())
		expect.Equal(w, w.try(tree, "test ! -e extra; cat file; stat -c '%i %z' n1"), "stored"+inode)

		expect.OK(w, shell.RemoveAll(w.home+"/trials"))
		_, err = w.site.Open(w.Context(), "0123456789012345678901234567890123456789")
		expect.Error(w, err, "cannot set up a trial")
		expect.Equal(w, w.try(tree, "cat file"), "stored")
	})
}

func TestMoves(t *testing.T) {
	m := moves{{"/app/state/copy", "/app/state/copy"}, {"/app", "/app/state/copy/app"}}
	for text, want := range map[string]string{
		"cd /app && /app/x '/app'":                  "cd /app/state/copy/app && /app/state/copy/app/x '/app/state/copy/app'",
		"PATH=/app/bin:/app":                        "PATH=/app/state/copy/app/bin:/app/state/copy/app",
		"cc -I/app file:///app":                     "cc -I/app/state/copy/app file:///app/state/copy/app",
		"/apple /app-2 src/app ./app ~/app a-b/app": "/apple /app-2 src/app ./app ~/app a-b/app",
		"$PWD/app ${PWD}/app $(pwd)/app */app":      "$PWD/app ${PWD}/app $(pwd)/app */app",
		"/app/state/copy/app/x":                     "/app/state/copy/app/x",
	} {
		expect.Equal(t, m.apply(text), want)
	}
}
