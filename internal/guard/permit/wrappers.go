package permit

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"goalpost/internal/guard/shell"
)

// wrapping describes a command that runs another.
type wrapping struct {
	// valued are its options that take the next word, and skip counts its own operands.
	valued string
	skip   int
	// launcher marks one that has effects of its own, or chooses where the program comes from.
	launcher bool
}

// wrapperOf returns how a command wraps another, if it does.
func wrapperOf(words []string) (w wrapping, ok bool) {
	name := programName(words[0])
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox":
		return wrapping{launcher: name == "nohup"}, true
	case "exec":
		return wrapping{valued: "-a"}, true
	case "env":
		return wrapping{valued: "-u --unset -C --chdir -a --argv0"}, true
	case "timeout", "gtimeout":
		return wrapping{valued: "-s --signal -k --kill-after", skip: 1}, true
	case "nice", "ionice", "stdbuf":
		return wrapping{valued: "-n --adjustment -c --class -i -o -e"}, true
	case "xargs":
		return wrapping{valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"}, true
	case "time", "strace", "ltrace", "valgrind", "xvfb-run", "caffeinate", "unbuffer", "cross-env", "dotenv", "corepack":
		return wrapping{valued: "-o -f -e -p -s -n --output --format", launcher: true}, true
	case "taskset", "chrt", "chroot", "flock":
		return wrapping{valued: "-w --timeout -E", skip: 1, launcher: true}, true
	case "sudo", "doas":
		return wrapping{valued: "-u -g -h -p -C -D -R -T -U --user --group", launcher: true}, true
	case "npx", "bunx", "pnpx", "uvx", "c8", "nyc":
		return wrapping{valued: "-p --package --from --with --python", launcher: true}, true
	}
	if len(words) > 2 && strings.HasPrefix(name, "python") && words[1] == "-m" {
		return wrapping{launcher: true}, true
	}
	runs := len(words) > 2 && (oneOf(name, "npm pnpm yarn bundle rbenv pyenv") && oneOf(words[1], "exec dlx x") ||
		oneOf(name, "uv poetry pipenv pdm hatch pipx conda coverage") && words[1] == "run")
	return wrapping{valued: "-p -n --package --with --python --project --extra --group", skip: 1, launcher: true}, runs
}

func isShell(name string) bool { return oneOf(name, "sh bash dash zsh ksh ash") }

// run adds the steps of one simple command, and of those that it runs.
func (r *reader) run(words []string) {
	r.depth++
	defer func() { r.depth-- }()
	if len(words) == 0 || !r.spend(len(words)) {
		return
	}
	name, args := programName(words[0]), words[1:]
	w, wraps := wrapperOf(words)
	switch {
	case isShell(name):
		r.shell(words)
	case name == "eval":
		r.add(wrapper, words...)
		r.embedded(strings.Join(args, " "))
	case name == "command" && len(args) > 0 && oneOf(args[0], "-v -V"):
		r.add(command, words...)
	case wraps:
		r.unwrap(words, w)
	default:
		s := r.add(command, words...)
		if strings.Contains(name, unknown+spliced) ||
			oneOf(name, "source .") && len(args) > 0 && (args[0] == unknown+piped || args[0] == "/dev/stdin" && r.input != "") {
			s.opaque = "runs whatever another command prints"
		}
		r.follow(name, args)
	}
}

// follow reads the commands among a command's arguments, and what it does to the shell.
func (r *reader) follow(name string, args []string) {
	switch name {
	case "cd", "pushd", "popd":
		r.changeDir(operandsOf(args, ""))
	case "read", "unset":
		for _, variable := range operandsOf(args, "") {
			delete(r.values, variable)
		}
	case "find", "fd":
		for i := 0; i < len(args); i++ {
			if oneOf(args[i], "-exec -execdir -ok -okdir -x -X --exec --exec-batch") {
				inner := args[i+1:]
				if end := slices.IndexFunc(inner, func(arg string) bool { return arg == ";" || arg == "+" }); end >= 0 {
					inner = inner[:end]
				}
				r.subshell(func() { r.run(withPlaceholder(inner, "{}", unknown+item)) })
				i += len(inner)
			}
		}
	case "trap", "watch", "parallel":
		r.launchScripts(strings.Join(afterOptions(args, "-n --interval -j"), " "))
	case "alias":
		for _, arg := range args {
			_, text, _ := strings.Cut(arg, "=")
			r.launchScripts(text)
		}
	case "su", "script":
		r.launchScripts(valuesOf(args, "-c -qc -qec --command")...)
	case "git":
		r.launchScripts(scriptsInGit(args)...)
	}
}

func (r *reader) changeDir(operands []string) {
	switch {
	case len(operands) == 0 || operands[0] == "-" || isUnknown(operands[0]):
		r.dir = ""
	case shell.IsAbs(operands[0]):
		r.dir = filepath.Clean(shell.Absolute(operands[0], r.dir, ""))
	case r.dir != "" && len(r.dir) < maxPathBytes:
		r.dir = filepath.Join(r.dir, operands[0])
		r.spend(len(r.dir))
	}
}

func (r *reader) launch(read func()) {
	outer := r.launched
	r.launched = true
	r.subshell(read)
	r.launched = outer
}

func (r *reader) launchScripts(texts ...string) {
	for _, text := range texts {
		r.launch(func() { r.embedded(text) })
	}
}

// embedded reads a word as a script. Its unknown parts could hold any syntax.
func (r *reader) embedded(text string) {
	if r.assumed || isUnknown(text) {
		r.add(sideEffect, text)
	}
	r.depth++
	r.script(written(strings.ReplaceAll(text, unknown+substitution, spliced)))
	r.depth--
}

func (r *reader) unwrap(words []string, w wrapping) {
	name, args := programName(words[0]), words[1:]
	inner := afterOptions(args, w.valued)
	inner = inner[min(w.skip, len(inner)):]
	if w.launcher {
		inner = afterOptions(inner, w.valued)
	}
	own := args[:len(args)-len(inner)]
	for len(inner) > 0 && isAssignment(inner[0]) {
		variable, value, _ := strings.Cut(inner[0], "=")
		r.assign(variable, value)
		inner = inner[1:]
	}
	switch scripts := valuesOf(args[:min(len(own)+1, len(args))], "-c --call -S --split-string"); {
	case len(scripts) > 0 && oneOf(name, "env flock npx npm"):
		r.add(command, words...)
		r.launchScripts(strings.Join(slices.Concat(scripts, inner[min(1, len(inner)):]), " "))
	case len(inner) == 0:
		r.add(command, words...)
	case w.launcher || !isSystemProgram(words[0]) || slices.ContainsFunc(own, isUnknown):
		r.add(command, words...).launches = true
		r.launch(func() { r.run(inner) })
	case oneOf(name, "command builtin"):
		r.add(wrapper, words...)
		r.run(inner)
	default:
		r.add(wrapper, words...)
		r.subshell(func() {
			if dirs := valuesOf(own, "-C --chdir"); name == "env" && len(dirs) > 0 {
				r.changeDir(dirs)
			}
			if name == "xargs" {
				inner, r.input, r.assumed = r.xargsCommand(own, inner), "", true
			}
			r.run(inner)
		})
	}
}

// xargsCommand puts the input where xargs would.
func (r *reader) xargsCommand(own, inner []string) []string {
	input := r.input
	if input == "" || isUnknown(input) {
		input = unknown + item
	}
	if placeholders := valuesOf(own, "-I --replace"); len(placeholders) > 0 {
		return withPlaceholder(inner, placeholders[0], input)
	}
	return slices.Concat(inner, strings.Fields(input))
}

func withPlaceholder(words []string, placeholder, value string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if placeholder != "" && len(value)*strings.Count(word, placeholder) < maxValueBytes {
			words[i] = strings.ReplaceAll(word, placeholder, value)
		}
	}
	return words
}

// shell reads sh -c SCRIPT, and a shell that takes its script from its input.
func (r *reader) shell(words []string) {
	args := words[1:]
	count := 0
	for ; count < len(args) && (isOption(args[count]) || strings.HasPrefix(args[count], "+")); count++ {
		if option := args[count]; strings.HasSuffix(strings.ToLower(option), "o") || oneOf(option, "--rcfile --init-file") {
			count++
		}
	}
	options, rest := args[:min(count, len(args))], args[min(count, len(args)):]
	kind := wrapper
	if !isSystemProgram(words[0]) || hasOption(options, "-i -l --login --rcfile --init-file") {
		kind = command // it runs more than the script
	}
	readsInput := len(rest) == 0 || hasOption(options, "-s") || oneOf(rest[0], "- /dev/stdin")
	switch {
	case hasOption(options, "-n --version --help"):
		r.add(command, words...)
	case hasOption(options, "-c") && len(rest) > 0:
		r.add(kind, words...)
		r.subshell(func() {
			for i, arg := range rest[1:] {
				r.values[strconv.Itoa(i)] = arg
			}
			r.values["@"] = strings.Join(rest[min(2, len(rest)):], " ")
			r.embedded(rest[0])
		})
	case readsInput && r.input == unknown, !readsInput && rest[0] == unknown+piped:
		r.add(command, words...).opaque = "runs whatever another command prints"
	case readsInput && r.input != "":
		r.add(command, words...)
		text := r.input
		r.launch(func() {
			r.input = ""
			r.embedded(text)
		})
	default:
		r.add(command, words...)
	}
}

// isSystemProgram reports whether a word names the usual program of that name, not some file.
func isSystemProgram(word string) bool {
	dir, name := filepath.Split(word)
	return name == programName(word) && (dir == "" || dir == "/bin/" || dir == "/usr/bin/")
}
