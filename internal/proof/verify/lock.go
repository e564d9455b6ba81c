package verify

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/shell"
	"goalpost/internal/proof/verify/testrun"
	"goalpost/internal/storage/store"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

const (
	checksDir    = "checks"
	criteriaFile = "criteria.json"
	// bashEnvFile is read by every bash that a check starts.
	bashEnvFile = "bash-env"
)

// prepare writes all that checks need in the goal's folder, and returns what lock does.
func (v *Verifier) prepare(p protocol.Proposal) ([]string, error) {
	if err := v.writeHooks(p.Files); err != nil {
		return nil, err
	}
	return v.lock(p)
}

// lock makes the goal's folder hold exactly the recorded criteria and scripts. It returns the
// files that it had to write or remove.
func (v *Verifier) lock(p protocol.Proposal) ([]string, error) {
	record, err := json.MarshalIndent(struct {
		Version  int                      `json:"version"`
		Criteria []protocol.CriterionSpec `json:"criteria"`
	}{store.Version, p.Criteria}, "", "  ")
	if err != nil {
		return nil, err
	}
	files := map[string]string{criteriaFile: string(record) + "\n"}
	for name, text := range p.Files {
		if !scriptName(name) {
			continue // it is one of the project's tests
		}
		if isShellScript(name, text) || strings.HasPrefix(strings.TrimPrefix(text, "\ufeff"), "#!") {
			text = plaintext.Decode([]byte(text))
		}
		files[name] = text
	}
	restored, err := mirror(v.opts.GoalDir, checksDir, files)
	if err != nil {
		return nil, fmt.Errorf("writing the criteria's files: %w", err)
	}
	return restored, nil
}

// writeHooks writes the files that shells and test runners load as they start.
func (v *Verifier) writeHooks(scripts map[string]string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.hooks == nil {
		v.hooks = testrun.Hooks(v.installed)
	}
	if _, written := v.hooks[bashEnvFile]; scripts != nil || !written {
		v.hooks[bashEnvFile] = v.bashEnv(scripts)
	}
	if _, err := mirror(v.hookDir(), ".", v.hooks); err != nil {
		return fmt.Errorf("writing the test runners' hooks: %w", err)
	}
	return nil
}

// bashEnv returns start-up code that turns pipefail on in those scripts where it is safe.
func (v *Verifier) bashEnv(files map[string]string) string {
	var code strings.Builder
	if own := v.getenv("BASH_ENV"); own != "" {
		fmt.Fprintf(&code, "[ ! -r %[1]s ] || . %[1]s\n", shell.Quote(own))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if p := findPipes(files[name]); scriptName(name) && isShellScript(name, files[name]) && p.strict && len(p.closers) == 0 {
			fmt.Fprintf(&code, "if [ \"$0\" -ef %s ]; then set -o pipefail; fi\n", shell.Quote(filepath.Join(v.opts.GoalDir, name)))
		}
	}
	return code.String()
}

func (v *Verifier) installed(program string) bool {
	comesWithGitBash := platform.Current == platform.Windows && program == "awk"
	return comesWithGitBash || shell.FindProgram(program, v.getenv("PATH")) != ""
}

// mirror makes base hold these files, executable, and its subfolder nothing else. It returns
// the names that differed, sorted.
func mirror(base, subfolder string, files map[string]string) (differed []string, err error) {
	folders := map[string]bool{subfolder: true}
	for name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	top := filepath.Join(base, subfolder)
	err = filepath.WalkDir(top, func(full string, entry fs.DirEntry, _ error) error {
		name, _ := filepath.Rel(base, full)
		name = filepath.ToSlash(name)
		if _, wanted := files[name]; entry == nil || wanted && !entry.IsDir() {
			return nil
		}
		if folders[name] && entry.IsDir() {
			return os.Chmod(full, 0o700)
		}
		// Running a script leaves these behind. They go, since they could hide a change, but are nobody's fault.
		if entry.Name() != "__pycache__" && entry.Name() != ".pytest_cache" {
			differed = append(differed, name)
		}
		if err := os.RemoveAll(full); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(top, 0o700); err != nil {
		return nil, err
	}
	for name, text := range files {
		full, mode := filepath.Join(base, name), fs.FileMode(0o700)
		if name == criteriaFile {
			mode = 0o600
		}
		if holds(full, text) {
			if err := os.Chmod(full, mode); err != nil {
				return nil, err
			}
			continue
		}
		differed = append(differed, name)
		if err := replace(full, text, mode); err != nil {
			return nil, err
		}
	}
	slices.Sort(differed)
	return slices.Compact(differed), nil
}

// holds reports whether name is a plain file, not a link, with this text.
func holds(name, text string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
		return false
	}
	data, err := os.ReadFile(name)
	return err == nil && string(data) == text
}

func replace(name, text string, mode fs.FileMode) error {
	if err := os.RemoveAll(name); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(text), mode)
}
