package permit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
)

// maxMatches bounds the files that are judged for one pattern.
const maxMatches = 256

// operand is a word that names a file, or a pattern for some.
type operand struct {
	word string
	use  use
}

// operands returns the files that a step names. Only common programs' use of them is known, and
// the sandbox holds the rest.
func (s step) operands() (all []operand) {
	add := func(use use, words ...string) {
		for _, word := range words {
			all = append(all, operand{word, use})
		}
	}
	switch {
	case s.kind == redirection && s.words[0] == "<":
		add(reads, s.words[1])
	case s.kind == redirection:
		add(writes, s.words[1])
	}
	if s.kind != command {
		return all
	}
	args := s.words[1:]
	switch name := s.program(); name {
	case "cat", "tac", "head", "tail", "less", "more", "nl", "od", "xxd", "hexdump", "strings", "base64",
		"cmp", "sort", "uniq", "cut", "paste", "bat":
		add(reads, operandsOf(args, "")...)
	case "source", ".":
		add(reads, args[:min(1, len(args))]...)
	case "diff":
		add(reads, operandsOf(args, "-x --exclude")...)
	case "grep", "egrep", "fgrep", "rg", "sed", "awk", "jq":
		files := filteredFiles(name, args)
		if add(reads, files...); name == "sed" && hasOption(args, "-i --in-place") {
			add(writes, files...)
		}
	case "tee", "touch", "mkdir", "truncate":
		add(writes, operandsOf(args, "-m -s -d -t -r")...)
	case "chmod", "chown", "chgrp":
		files := operandsOf(args, "")
		add(writes, files[min(1, len(files)):]...)
	case "rm", "rmdir", "unlink", "shred":
		add(removes, operandsOf(args, "")...)
	case "cp", "mv", "ln", "install", "rsync":
		sources, targets := operandsOf(args, "-m -o -g -t --exclude"), valuesOf(args, "-t --target-directory")
		if last := len(sources) - 1; last > 0 && (len(targets) == 0 || name == "rsync") {
			sources, targets = sources[:last], sources[last:]
		}
		add(writes, targets...)
		for _, source := range sources {
			switch {
			case name == "ln", name == "mv" && source == "*": // moving it all into a folder loses nothing
			case name == "mv":
				add(removes, source)
			default:
				add(reads, source)
			}
		}
	case "dd":
		add(reads, valuesOf(args, "if")...)
		add(writes, valuesOf(args, "of")...)
	case "echo", "printf", "test", "[":
	default:
		for _, arg := range args {
			if _, value, found := strings.Cut(arg, "="); found {
				arg = value
			}
			if file, found := strings.CutPrefix(arg, "@"); found && name == "curl" {
				add(reads, file)
			} else if shell.IsAbs(arg) {
				add(mentions, arg)
			}
		}
	}
	return all
}

// filteredFiles returns the files given to a program whose first operand is a pattern or a script,
// unless an option supplies that.
func filteredFiles(program string, args []string) []string {
	supplying, valued := "-e --regexp --expression -f --file", " -g --glob --include --exclude --exclude-dir -A -B -C -m"
	switch program {
	case "rg":
		valued += " -t --type -T --type-not"
	case "awk":
		valued = " -v -F"
	case "jq":
		supplying, valued, args = "-f --from-file", " --indent", slices.Clone(args)
		for i := len(args) - 3; i >= 0; i-- {
			if i+3 <= len(args) && oneOf(args[i], "--arg --argjson") {
				args = slices.Delete(args, i, i+3)
			}
		}
	}
	files := operandsOf(args, supplying+valued)
	if len(valuesOf(args, supplying)) == 0 {
		return files[min(1, len(files)):]
	}
	return files
}

// paths returns the absolute paths that an operand stands for, as far as they can be known.
func (o operand) paths(dir string) []string {
	if o.word == "" || isUnknown(o.word) || isStream(o.word) || len(o.word) > maxPathBytes ||
		dir == "" && !shell.IsAbs(o.word) {
		return nil
	}
	path := shell.Absolute(o.word, dir, "")
	folder, pattern := filepath.Split(path)
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{path}
	}
	if o.use == removes && pattern == "*" {
		return []string{folder}
	}
	paths := []string{path}
	entries, _ := os.ReadDir(folder) // with no folder, the pattern stays as it is
	for _, entry := range entries {
		matched, _ := filepath.Match(pattern, entry.Name())
		if matched && len(paths) < maxMatches && (entry.Name()[0] != '.' || pattern[0] == '.') {
			paths = append(paths, folder+entry.Name())
		}
	}
	if len(paths) > 1 {
		return paths[1:]
	}
	return paths
}

// discardsOrShows reports whether writing to a path changes nothing.
func discardsOrShows(path string) bool {
	return oneOf(path, "/dev/null /dev/zero /dev/full /dev/tty /dev/stdout /dev/stderr /dev/fd/1 /dev/fd/2")
}

// isStream reports whether a path names no file: a descriptor of the command's own, which would
// resolve to one of this process's, or bash's way to reach a port of this machine.
func isStream(path string) bool {
	dir, name := filepath.Split(path)
	if host, isPort := strings.CutPrefix(dir, "/dev/tcp/"); isPort {
		return !isRemote(strings.TrimSuffix(host, "/"))
	}
	return discardsOrShows(path) || path == "/dev/stdin" || oneOf(dir, "/dev/fd/ /proc/self/fd/") && strings.Trim(name, "0123456789") == ""
}
