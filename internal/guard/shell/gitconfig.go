package shell

import (
	"bytes"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// harmlessKey matches the settings of git's that name no program, and no further file of settings.
// New ones that do are added to git all the time, so it is these that are listed.
var harmlessKey = lazy.Match(`^(?:` +
	`user\.(?:name|email|useconfigonly)|(?:author|committer)\.(?:name|email)|init\.defaultbranch|` +
	`core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|safecrlf|` +
	`quotepath|longpaths|whitespace|abbrev|untrackedcache|sparsecheckout(?:cone)?)|` +
	`remote\..+\.(?:url|pushurl|fetch|push|tagopt|prune|mirror|promisor|partialclonefilter|gh-resolved)|` +
	`branch\..+\.(?:remote|pushremote|merge|rebase|description|vscode-merge-base)|branch\.autosetup(?:merge|rebase)|` +
	`submodule\.active|submodule\..+\.(?:url|active|branch|ignore|shallow)|` +
	`extensions\.(?:objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)|` +
	`pull\.(?:rebase|ff)|push\.(?:default|autosetupremote)|fetch\.prune|merge\.(?:ff|conflictstyle)|(?:commit|tag)\.gpgsign|` +
	`rebase\.auto(?:stash|squash)|diff\.(?:algorithm|renames)|gc\.auto|maintenance\.auto|blame\.ignorerevsfile|` +
	`lfs\.(?:repositoryformatversion|.+\.access)|(?:advice|color|index|rerere|status)\..+)$`)

// The syntax of git's settings. A backslash takes the next character with it, even the end of a line.
var (
	configFiller = lazy.Regexp(`^(?:\x{FEFF}|[ \t\r\n]+|[#;].*)`)
	configHeader = lazy.Regexp(`^\[([A-Za-z0-9.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\]`)
	configEntry  = lazy.Regexp(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*` +
		`(?:=((?:[^"\\\n#;]|\\\r\n|\\[^\r]|"(?:[^"\\\n]|\\\r\n|\\[^\r])*")*)(?:[#;].*)?)?\r?(?:\n|$)`)
)

// setting is one entry of a file of git's settings, as written, or text between two with no key.
type setting struct{ header, key, value, text string }

func parseGitConfig(data []byte) (settings []setting, ok bool) {
	var header, section string
	for text := string(data); text != ""; text = text[len(settings[len(settings)-1].text):] {
		if filler := configFiller().FindString(text); filler != "" {
			settings = append(settings, setting{text: filler})
		} else if found := configHeader().FindStringSubmatch(text); found != nil {
			header, section = found[0], strings.TrimSuffix(strings.ToLower(found[1])+"."+found[2], ".")
			if strings.Contains(header, `""`) {
				section += "."
			}
			settings = append(settings, setting{text: header})
		} else if found := configEntry().FindStringSubmatch(text); found != nil {
			settings = append(settings, setting{header, section + "." + strings.ToLower(found[1]), strings.TrimSpace(found[2]), found[0]})
		} else {
			return nil, false
		}
	}
	return settings, !bytes.Contains(data, []byte{0})
}

// keepHarmless returns the changed settings with all that is not harmless as it was before, and the
// keys that it put back. isOwnTree judges a value of core.worktree.
func keepHarmless(before, changed []byte, isOwnTree func(string) bool) (kept []byte, undone []string) {
	settings, ok := parseGitConfig(changed)
	if !ok {
		return before, []string{"text that is no setting"}
	}
	harmless := func(s setting) bool {
		switch {
		case s.key == "core.worktree":
			return !strings.ContainsAny(s.value, `"\`) && isOwnTree(s.value)
		case strings.HasSuffix(s.key, "url") || strings.HasSuffix(s.key, "remote"):
			// NAME::ADDRESS runs the program git-remote-NAME.
			return harmlessKey(s.key) && !strings.Contains(strings.NewReplacer(`"`, "", "\\\n", "", "\\\r\n", "").Replace(s.value), "::")
		}
		return s.key == "" || harmlessKey(s.key)
	}
	owed, _ := parseGitConfig(before)
	owed = slices.DeleteFunc(owed, harmless)
	for _, next := range settings {
		at := slices.IndexFunc(owed, func(old setting) bool { return old.key == next.key && old.value == next.value })
		if at >= 0 {
			owed = slices.Delete(owed, at, at+1)
		} else if !harmless(next) {
			undone, next.text = append(undone, next.key), "\n"
			kept = bytes.TrimRight(kept, " \t")
			if bytes.HasSuffix(kept, []byte("\n")) {
				continue
			}
		}
		kept = append(kept, next.text...)
	}
	for _, old := range owed {
		if !bytes.HasSuffix(kept, []byte("\n")) || bytes.HasSuffix(kept, []byte("\\\n")) {
			kept = append(kept, '\n')
		}
		kept, undone = append(kept, old.header+"\n\t"+old.text...), append(undone, old.key)
	}
	slices.Sort(undone)
	return kept, slices.Compact(undone)
}
