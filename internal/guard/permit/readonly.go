package permit

import (
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
)

// alwaysReadOnly are the programs that change nothing whatever their arguments.
const alwaysReadOnly = ": true false echo pwd cd pushd popd exit sleep ls cat tac head tail wc nl od hexdump " +
	"strings cut tr paste join comm cmp diff column fold rev seq expr grep egrep fgrep jq stat du df " +
	"basename dirname realpath readlink which whereis type whoami id uname nproc " +
	"md5sum sha1sum sha256sum sha512sum shasum cksum"

// changingOptions has the programs that change nothing unless they are given one of some options.
var changingOptions = map[string]string{
	"rg": "--pre --hostname-bin", "fd": "-x -X --exec --exec-batch", "sort": "-o --output --compress-program",
	"tree": "-o -R", "file": "-C --compile", "printf": "-v -R", "test": "-v -R", "[": "-v -R",
}

const (
	sedText    = `([^/\\\n\[]|\\.|\[[^/\\\n\]]+\])*`
	sedAddress = `(\d+|\$|/` + sedText + `/)`
	sedCommand = `\s*(` + sedAddress + `(,\+?` + sedAddress + `)?)?\s*([pdq=]|s/` + sedText + `/` + sedText + `/[gpiI\d]*)\s*`
)

// onlyPrints matches sed programs that only select lines or substitute, with no w or e.
var onlyPrints = lazy.Match(`^` + sedCommand + `(;` + sedCommand + `)*;?$`)

// readOnly reports whether a step is known to change nothing.
func (s step) readOnly() bool {
	switch s.kind {
	case wrapper:
		return !s.assumed
	case sideEffect:
		return false
	case redirection:
		if s.words[0] == "<" {
			return !s.assumed && !strings.HasPrefix(s.words[1], "/dev/tcp") && !strings.HasPrefix(s.words[1], "/dev/udp")
		}
		return !s.assumed && discardsOrShows(s.words[1])
	}
	if s.opaque != "" || !isSystemProgram(s.words[0]) {
		return false
	}
	name, args := s.program(), s.words[1:]
	if oneOf(name, alwaysReadOnly) {
		return true
	}
	// For the rest it depends on the options, and any expansion might be one.
	return !s.assumed && !slices.ContainsFunc(args, isUnknown) && readOnlyWith(name, args)
}

func readOnlyWith(name string, args []string) bool {
	lacks := func(options string) bool { return !hasOption(args, options) }
	if options, known := changingOptions[name]; known {
		return lacks(options)
	}
	operands := operandsOf(args, "")
	switch name {
	case "git":
		return gitReadOnly(args)
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool { return oneOf(arg, "-delete -fls") || strings.HasPrefix(arg, "-fprint") })
	case "uniq", "xxd":
		return len(operands) < 2
	case "date":
		return lacks("-s --set") && !slices.ContainsFunc(operands, func(arg string) bool { return !strings.HasPrefix(arg, "+") })
	case "read":
		return !slices.ContainsFunc(args, func(arg string) bool { return arg != "-r" && !inertVariable(arg) })
	case "set":
		return !slices.ContainsFunc(args, func(arg string) bool { return arg != "pipefail" && strings.Trim(arg, "-+euxo") != "" })
	case "command":
		return len(args) > 0 && oneOf(args[0], "-v -V")
	case "sed":
		plain := !slices.ContainsFunc(args, func(arg string) bool { return isOption(arg) && strings.Trim(arg, "-nEr") != "" })
		return plain && len(operands) > 0 && onlyPrints(operands[0])
	case "awk":
		return len(args) > 0 && !slices.ContainsFunc(args, func(arg string) bool {
			return isOption(arg) && !strings.HasPrefix(arg, "-F") || strings.ContainsAny(arg, ">|@") || strings.Contains(arg, "system")
		})
	case "go":
		return len(args) > 0 && (args[0] == "version" || args[0] == "env" && lacks("-w -u --w --u"))
	case "gofmt":
		return !slices.ContainsFunc(args, func(arg string) bool { return isOption(arg) && !oneOf(arg, "-l -d -s -e") })
	}
	return len(args) == 1 && args[0] == "--version" &&
		oneOf(name, "node npm python python3 pip cargo rustc java gcc make cmake ruby bash")
}
