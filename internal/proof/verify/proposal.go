package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"goalpost/internal/goal"
	"goalpost/internal/proof/verify/testside"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// The limits of a proposal.
const (
	maxCriteria   = 100
	maxTitle      = 2000
	maxCheckBytes = 64 << 10
	maxFiles      = 100
	maxFilesBytes = 4 << 20
)

var (
	criterionID = lazy.Match(`^[\pL\pN_][\pL\pN_.-]{0,63}$`)
	scriptName  = lazy.Match(`^checks(/[\w@+-][\w@+.-]{0,99}){1,8}$`)
	notPortable = lazy.Match(`(?i)(^|/)\.git(/|$)|[\\:[:cntrl:]]`)
)

// ValidateProposal returns an error that says what to mend, for the model or the user.
func ValidateProposal(p protocol.Proposal) error {
	if len(p.Criteria) == 0 || len(p.Criteria) > maxCriteria {
		return fmt.Errorf("give 1 to %d criteria, not %d", maxCriteria, len(p.Criteria))
	}
	ids := map[string]bool{}
	for i, c := range p.Criteria {
		switch {
		case !criterionID(c.ID):
			return fmt.Errorf("criterion %d needs an id of 1 to 64 letters, digits, '_', '.' or '-', not %.80q", i+1, c.ID)
		case ids[c.ID]:
			return fmt.Errorf("two criteria have the id %q", c.ID)
		case strings.TrimSpace(c.Title) == "" || utf8.RuneCountInString(c.Title) > maxTitle:
			return fmt.Errorf("criterion %q needs a title of 1 to %d characters", c.ID, maxTitle)
		case len(c.Check)+len(c.Measure) > maxCheckBytes:
			return fmt.Errorf("the check of %q is over %d KB: move it into a file under checks/", c.ID, maxCheckBytes>>10)
		case hidesText(c.Check + c.Measure):
			return fmt.Errorf("the check of %q holds a control character: write it as an escape, such as \\033", c.ID)
		case c.Check != "" && isBlank(c.Check):
			return fmt.Errorf("the check of %q holds no command: write one, or leave the check empty for the judge to decide", c.ID)
		}
		if err := goal.ValidateMeasure(c.Measure, c.Target); err != nil && c.Measure+c.Target != "" {
			return fmt.Errorf("criterion %q: %w", c.ID, err)
		}
		if c.Check != "" && c.Measure != "" {
			return fmt.Errorf("criterion %q has both a check and a measure: make them two criteria", c.ID)
		}
		ids[c.ID] = true
	}
	if err := goal.ValidateGlobs(p.AllowTestChanges); err != nil {
		return err
	}
	if len(p.Suite) > maxCriteria || slices.ContainsFunc(p.Suite, func(command string) bool {
		return isBlank(command) || hidesText(command) || len(command) > maxCheckBytes
	}) {
		return fmt.Errorf("give the suite as at most %d commands, none of them empty or with a control character", maxCriteria)
	}
	return validateFiles(p.Files)
}

// isTestPath reports whether a name is a place for a test inside the project.
func isTestPath(name string) bool {
	return fs.ValidPath(name) && testside.IsTest(name) && !notPortable(name) && !strings.HasPrefix(name, checksDir+"/")
}

// hidesText reports whether a script could run something that its approver is not shown.
func hidesText(script string) bool {
	script = strings.ReplaceAll(script, "\r\n", "\n")
	return plaintext.Reveal(script) != script
}

func validateFiles(files map[string]string) error {
	if len(files) > maxFiles {
		return fmt.Errorf("give at most %d files, not %d", maxFiles, len(files))
	}
	size, taken := 0, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !scriptName(name) && !isTestPath(name) {
			return fmt.Errorf("name the file as a test of the project's, such as tests/test_NAME.py, or as checks/NAME with letters, digits, "+
				"'_', '.' and '-', not %.80q", name)
		}
		if hidesText(files[name]) {
			return fmt.Errorf("the file %q holds a control character: write it as an escape, such as \\033", name)
		}
		// Some file systems ignore letter case.
		for dir := strings.ToLower(name); dir != "."; dir = path.Dir(dir) {
			if taken[dir] {
				return fmt.Errorf("the file %q clashes with another file's name", name)
			}
		}
		taken[strings.ToLower(name)] = true
		size += len(files[name])
	}
	if size > maxFilesBytes {
		return errors.New("the files are over 4 MB together")
	}
	return nil
}
