package permit

import (
	"os"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
)

const (
	discards = "discards uncommitted work"
	forgets  = "discards history that may exist nowhere else"
)

// splitGit separates git's own options from the subcommand and its arguments.
func splitGit(args []string) (options, rest []string) {
	rest = afterOptions(args, "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source")
	return args[:len(args)-len(rest)], rest
}

// scriptsInGit returns the commands that a git command line runs.
func scriptsInGit(args []string) (scripts []string) {
	options, rest := splitGit(args)
	for _, setting := range valuesOf(options, "-c") {
		if key, value, _ := strings.Cut(setting, "="); strings.HasPrefix(strings.ToLower(key), "alias.") {
			scripts = append(scripts, strings.TrimPrefix("git "+value, "git !"))
		}
	}
	switch {
	case len(rest) < 2:
	case rest[0] == "rebase":
		scripts = append(scripts, valuesOf(rest, "-x --exec")...)
	case rest[0] == "bisect" && rest[1] == "run", rest[0] == "submodule" && rest[1] == "foreach":
		scripts = append(scripts, strings.Join(afterOptions(rest[2:], ""), " "))
	}
	return scripts
}

// gitDanger says why a git command needs the user's leave, or returns "".
func gitDanger(args []string, dir string) string {
	options, rest := splitGit(args)
	if len(rest) == 0 {
		return ""
	}
	verb, args := rest[0], rest[1:]
	has := func(options string) bool { return hasOption(args, options) }
	operands := operandsOf(args, "-b -B -m -e -o")
	then := func(verbs string) bool { return len(operands) > 0 && oneOf(operands[0], verbs) }
	isFile := func(name string) bool {
		base := dir
		for _, next := range valuesOf(options, "-C") {
			base = shell.Absolute(next, base, "")
		}
		exists := func(name string) bool {
			_, err := os.Lstat(shell.Absolute(name, base, ""))
			return dir != "" && err == nil
		}
		isBranch := oneOf(name, "main master") || exists(".git/refs/heads/"+name) // git prefers the branch
		return strings.Trim(name, "./") == "" || strings.ContainsAny(name, "*:") || exists(name) && !isBranch
	}
	switch {
	case isUnknown(verb):
		return "has a subcommand that is not known before it runs"
	case verb == "push" && !slices.Contains(args, "-n"), oneOf(verb, "send-email send-pack"),
		oneOf(verb, "subtree lfs svn") && then("push dcommit"):
		return "sends commits off this machine"
	case verb == "reset" && has("--hard --merge"),
		verb == "clean" && !has("-n --dry-run"),
		verb == "checkout" && (has("-f --force --pathspec-from-file") ||
			!has("--ours --theirs -b -B") && (slices.Contains(args, "--") || len(operands) > 1 || slices.ContainsFunc(operands, isFile))),
		verb == "restore" && !has("--ours --theirs") && (!has("-S --staged") || has("-W --worktree")),
		verb == "switch" && has("-f --force --discard-changes"),
		verb == "stash" && then("drop clear"),
		verb == "checkout-index" && has("-f --force"),
		// Forced removal of named files is no worse than rm's.
		verb == "rm" && has("-f --force") && !has("--cached") && (len(operands) == 0 || slices.ContainsFunc(operands, isEverything)),
		verb == "read-tree" && has("--reset") && has("-u"),
		oneOf(verb, "worktree submodule") && then("remove deinit") && has("-f --force"):
		return discards
	case verb == "branch" && (has("-D") || has("-d --delete") && has("-f --force")),
		verb == "reflog" && then("expire delete"),
		verb == "update-ref" && has("-d"),
		verb == "gc" && has("--prune"),
		oneOf(verb, "filter-branch filter-repo prune"):
		return forgets
	case verb == "config" && !gitConfigReads(args) && (has("--global --system") || slices.ContainsFunc(operands, runsPrograms)):
		return "changes what git does outside the sandbox"
	case verb == "credential" || strings.HasPrefix(verb, "credential-"):
		return "handles stored credentials"
	}
	return ""
}

// sharedStash says why a background run's step needs the user's leave, or returns "". All worktrees
// have one stash, so with nothing to save, the usual `git stash; …; git stash pop` takes the user's.
func (e *evaluation) sharedStash(s step) string {
	if s.kind != command || s.program() != "git" || !shell.Within(e.places.Root, e.places.Home) {
		return ""
	}
	_, rest := splitGit(s.words[1:])
	if len(rest) == 0 || rest[0] != "stash" || len(rest) > 1 && oneOf(rest[1], "list show create") {
		return ""
	}
	return "uses the stash, which this worktree shares with the user's checkout; commit instead"
}

// isEverything reports whether a path given to git may stand for the whole tree.
func isEverything(path string) bool { return strings.Trim(path, "./*:") == "" || isUnknown(path) }

// runsPrograms reports whether a key of git's settings names a program for git to run.
func runsPrograms(key string) bool {
	return slices.ContainsFunc([]string{
		"alias.*", "core.hookspath", "core.fsmonitor", "core.sshcommand", "core.pager", "core.editor",
		"credential.*", "filter.*", "include*.path", "diff.external", "*.textconv", "gpg.program",
	}, func(pattern string) bool { return plaintext.Wildcard(pattern, strings.ToLower(key)) })
}

func gitConfigReads(args []string) bool {
	operands := operandsOf(args, "")
	return !hasOption(args, "-e --edit --unset --unset-all --remove-section --rename-section --add --replace-all") &&
		(len(operands) == 0 || len(operands) == 1 && operands[0] != "edit" || oneOf(operands[0], "get list") ||
			oneOf(args[0], "--get --get-all --get-regexp"))
}

func gitReadOnly(args []string) bool {
	options, rest := splitGit(args)
	for i := 0; i < len(options); i++ {
		if options[i] == "-C" {
			i++
		} else if !oneOf(options[i], "--no-pager -P --no-optional-locks --version") {
			return false
		}
	}
	if len(rest) == 0 {
		return true
	}
	verb, args := rest[0], rest[1:]
	if hasOption(args, "--output --open-files-in-pager -O --ext-diff") {
		return false
	}
	operands := operandsOf(args, "--contains --merged --no-merged --points-at --sort --format")
	switch verb {
	case "branch", "tag":
		return !hasOption(args, "-d -D -m -M -c -C -u -f --delete --move --copy --force --edit-description --set-upstream-to --unset-upstream") &&
			(len(operands) == 0 || slices.Contains(args, "--list") || slices.Contains(args, "-l"))
	case "stash", "worktree":
		return len(args) > 0 && oneOf(args[0], "list show")
	case "remote", "reflog", "submodule":
		return len(operands) == 0 || oneOf(operands[0], "get-url status") || verb == "reflog" && operands[0] == "show"
	case "config":
		return gitConfigReads(args)
	}
	return oneOf(verb, "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog "+
		"cat-file merge-base name-rev show-ref for-each-ref diff-tree diff-index diff-files check-ignore count-objects version")
}
