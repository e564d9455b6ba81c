package shell

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// readRecords returns the refs and indexes of a .git, for a command that cannot be kept from destroying them.
func readRecords(top string, folders []string) map[string]programFile {
	records := gitState{files: map[string]programFile{}}
	for _, folder := range folders {
		for _, name := range []string{"HEAD", "index", "packed-refs", "shallow", "gitdir", "refs", "reftable"} {
			walk(top, filepath.Join(folder, name), func(name string, _ bool) error {
				records.addFile(top, name)
				return nil
			})
		}
	}
	return records.files
}

// restoreRecords puts back what git itself cannot have done: a missing HEAD, and an index with a wrong checksum.
func (v *gitVisit) restoreRecords(top string, records map[string]programFile) {
	_, had := records["HEAD"]
	deleted := had && !exists(filepath.Join(top, "HEAD"))
	for name, old := range records {
		path := filepath.Join(top, name)
		lost := deleted && !exists(path)
		if filepath.Base(name) == "index" && bytes.HasPrefix(old.data, []byte("DIRC")) {
			now, found := readGitState(path).files["."]
			lost = lost || found && !now.same(old) && now.mode.IsRegular() && !isWholeIndex(now.data)
		}
		if !lost {
			continue
		}
		outcome := "has put back its refs and index"
		if err := v.put(path, old); err != nil {
			outcome = fmt.Sprintf("could not put back %s: %v", name, err)
		}
		v.note(fmt.Sprintf("The command damaged %s. The sandbox %s", v.show(top), outcome))
	}
	if deleted {
		// Git needs the folder even if all its refs are packed.
		_ = v.within(filepath.Join(top, "refs"), func(root *os.Root, name string) error { return root.MkdirAll(name, 0o755) })
	}
}

func isWholeIndex(data []byte) bool {
	if len(data) < sha256.Size {
		return false
	}
	short, long := sha1.Sum(data[:len(data)-sha1.Size]), sha256.Sum256(data[:len(data)-sha256.Size])
	unsummed := make([]byte, sha1.Size) // under index.skipHash
	return bytes.HasSuffix(data, short[:]) || bytes.HasSuffix(data, long[:]) || bytes.HasSuffix(data, unsummed)
}
