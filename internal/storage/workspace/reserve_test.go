package workspace

import (
	"context"
	"slices"
	"testing"
	"time"

	"goalpost/internal/storage/workspace/disk"
	"goalpost/internal/storage/workspace/objects"
)

func (p *project) surveyed() (id string, unheld []string) {
	p.t.Helper()
	p.snap()
	id, unheld, err := p.Survey(context.Background())
	p.must(err)
	return id, unheld
}

func (p *project) reserved() string {
	p.t.Helper()
	p.snap()
	id, err := p.Reserve(context.Background())
	p.must(err)
	return id
}

func TestAReserveHoldsWhatCannotBeMadeAgainAndLeavesTheIDAlone(t *testing.T) {
	p := newProject(t, files{".gitignore": "*\n!.gitignore\n!src/\n"})
	tree := p.snap()
	p.write(files{
		".env": "1", "data/build/000003.log": "2", "src/local.py": "3", "data.csv": "4",
		"node_modules/a": "", "data/node_modules/a": "", "dist/a.o": "", "debug.log": "",
		"py/pyvenv.cfg": "", "py/lib/a": "", "program": "\x7fELF",
	})
	p.sh("chmod +x program")
	p.equal("held", p.files(p.reserved()), []string{".env", "data.csv", "data/build/000003.log", "src/local.py"})
	p.equal("the id", p.snap(), tree)
}

func TestASurveyFollowsEveryChange(t *testing.T) {
	p := newProject(t, files{".gitignore": "data/\n.env\n", ".env": "", "data/deep/a": ""})
	before, _ := p.surveyed()
	for _, step := range [][2]string{
		{"echo 1 >> data/deep/a", "data/deep/a"}, {"echo 2 >> data/deep/a", "data/deep/a"}, {"echo 1 >> .env", ".env"},
		{"mkdir data/new; echo 1 > data/new/b", "data/new/b"}, {"echo 2 >> data/new/b", "data/new/b"}, {"rm -r data/new", "data/new/b"},
		{"rm -r data; mkdir -p data/deep; echo 333 > data/deep/a", "data/deep/a"}, {"echo 4 >> data/deep/a", "data/deep/a"},
	} {
		p.sh(step[0])
		now, _ := p.surveyed()
		changed, _, err := p.Surveyed(before, now)
		p.must(err)
		p.equal("after "+step[0], changed, []string{step[1]})
		before = now
	}
}

func TestAFolderWithTooManyNamesIsLeftOutWhole(t *testing.T) {
	p := newProject(t, files{".gitignore": "*\n", "small/a": "1"})
	p.sh("mkdir many; cd many; seq 10001 | xargs touch")
	_, unheld := p.surveyed()
	p.equal("unheld", unheld, []string{"many"})
	p.equal("held", p.files(p.reserved()), []string{".gitignore", "small/a"})
}

func TestADoubtfulFolderTakesNoRoomFromDataAndIsNeverAskedAbout(t *testing.T) {
	p := newProject(t, files{".gitignore": "build/\ntmp/\n", "tmp/a": "1"})
	p.sh("truncate -s 6M tmp/big; mkdir build; cd build; seq 2001 | xargs touch")
	_, unheld := p.surveyed()
	p.equal("unheld", len(unheld), 0)
	p.equal("held", p.files(p.reserved()), []string{"tmp/a"})
	named, err := p.LeftOut(p.reserved())
	p.must(err)
	p.equal("named", len(named), 0)
}

func TestTheSmallestFilesGetTheRoom(t *testing.T) {
	sized := func(path string, size int64) found {
		return found{path: path, info: disk.Info{Mode: objects.File, Size: size}}
	}
	all := append(slices.Repeat([]found{sized("some", MaxFileSize-1)}, 10), sized("no room", MaxFileSize), sized("small", 10))
	if fitting := fit(all); !fitting["small"] || !fitting["some"] || fitting["no room"] {
		t.Errorf("got %v", fitting)
	}
}

func TestTheNewestCheckpointKeepsItsReserve(t *testing.T) {
	p := newProject(t, files{".gitignore": ".env\n", ".env": "secret"}).another(Options{MaxBytes: 1})
	reserve, tree := p.reserved(), p.snap()
	p.must(p.Keep(reserve, tree))
	p.write(files{".env": "other", "a": ""})
	p.reserved()
	p.skipTime(48 * time.Hour)
	p.must(p.Prune(context.Background()))
	joined, err := p.Join(tree, reserve)
	p.must(err)
	data, err := p.ReadFile(joined, ".env")
	p.must(err)
	p.equal(".env", string(data), "secret")
}
