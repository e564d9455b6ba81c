package permit

import (
	_ "embed"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/text/plaintext"
)

//go:embed guarded.txt
var guardedText string

// guard is one line of guarded.txt.
type guard struct {
	programs string
	verbs    []string
	reason   string
}

var guards = sync.OnceValue(func() (all []guard) {
	reason := ""
	for line := range strings.Lines(guardedText) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case strings.HasSuffix(line, ":"):
			reason = strings.TrimSuffix(line, ":")
		default:
			words := strings.Fields(line)
			all = append(all, guard{words[0], words[1:], reason})
		}
	}
	return all
})

func anyOf(alternatives, word string) bool {
	for pattern := range strings.SplitSeq(alternatives, "|") {
		if plaintext.Wildcard(pattern, word) {
			return true
		}
	}
	return false
}

func matchesVerbs(verbs []string, program string, args []string) bool {
	switch {
	case len(verbs) == 0:
		return true
	case verbs[0] == "...":
		return slices.ContainsFunc(args, func(arg string) bool { return anyOf(verbs[1], arg) })
	}
	return slices.ContainsFunc(subcommands(program, args), func(tail []string) bool {
		return anyOf(verbs[0], tail[0]) && matchesVerbs(verbs[1:], program, tail[1:])
	})
}

// danger says why a step is hard to undo or reaches beyond this machine, or returns "".
func (s step) danger() string {
	if s.opaque != "" || s.kind != command {
		return s.opaque
	}
	name, args := programName(s.scriptFile()), s.words[1:]
	if !isUnknown(name) {
		return programDanger(name, args, s.dir)
	}
	// "$CC" and "$PYTHON" are everyday, so an unknown program is judged by its arguments.
	if len(args) > 0 && oneOf(args[0], "push publish deploy") || len(args) > 1 && args[0] == "reset" && args[1] == "--hard" {
		return "may be hard to undo, and its program is not known before it runs"
	}
	return ""
}

func programDanger(name string, args []string, dir string) string {
	_, runsOther := wrapperOf(append([]string{name}, args...))
	if !runsOther && name != "ssh" && isDryRun(args) {
		return ""
	}
	switch name {
	case "git":
		return gitDanger(args, dir)
	case "curl", "wget", "rsync", "gh":
		if sendsData(name, args) {
			return "sends data off this machine"
		}
	case "make":
		args = operandsOf(args, "-C --directory -f --file") // a folder named deploy is no target
	case "find":
		// With no test before it, -delete takes everything.
		if at := slices.Index(args, "-delete"); at >= 0 && (args[0] == "." || at == 0) &&
			!hasOption(args[:at], "-name -iname -lname -path -ipath -regex -empty -newer -size -mtime -mmin -xtype") {
			return discards
		}
	}
	for _, guard := range guards() {
		if anyOf(guard.programs, name) && matchesVerbs(guard.verbs, name, args) {
			return guard.reason
		}
	}
	return ""
}

// isDryRun reports whether a command is told to change nothing.
func isDryRun(args []string) bool {
	dryRun := false
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if i > 0 && oneOf(args[i-1], "-o -m -e -d -H") {
			continue // it is that option's value
		}
		if oneOf(arg, "--help --dry-run --dry-run=client --dry-run=server --dry-run=true --dryrun --syntax-check") {
			dryRun = true
		} else if strings.Contains(arg, "dry-run") {
			return false
		}
	}
	return dryRun || len(args) == 1 && oneOf(args[0], "--version -V")
}

func sendsData(name string, args []string) bool {
	changes := slices.ContainsFunc(valuesOf(args, "-X -sX --request --method"), func(method string) bool {
		return !oneOf(strings.ToUpper(method), "GET HEAD OPTIONS")
	})
	switch name {
	case "gh":
		return len(args) > 0 && args[0] == "api" && (changes || hasOption(args, "-f -F --field --raw-field --input"))
	case "rsync":
		operands := operandsOf(args, "-e")
		return len(operands) > 1 && strings.Contains(strings.Split(operands[len(operands)-1], "/")[0], ":")
	case "wget":
		changes = changes || hasOption(args, "--post-data --post-file --body-data --body-file")
	default:
		changes = changes || !hasOption(args, "-G --get") &&
			hasOption(args, "-d -F -T --data --data-raw --data-binary --data-urlencode --json --form --upload-file")
	}
	const valued = "-d -F -T -H -X -o -O -u -w -b -c -A -e --data --data-raw --data-binary --data-urlencode " +
		"--json --form --upload-file --header --output --request --user --write-out --cacert"
	return changes && slices.ContainsFunc(operandsOf(args, valued), isRemote)
}

// isRemote reports whether a word is the address of another machine.
func isRemote(word string) bool {
	word, _, _ = strings.Cut(word, unknown)
	if !strings.Contains(word, "://") {
		word = "http://" + word
	}
	address, err := url.Parse(word)
	if err != nil {
		return false
	}
	host := address.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsLoopback() && !ip.IsUnspecified()
	}
	return strings.Contains(host, ".") && !strings.HasSuffix(host, ".localhost") && strings.Trim(host, "0123456789.") != ""
}
