package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

// page is a Markdown file, split into its prose and its fenced blocks by language.
type page struct {
	path, prose string
	blocks      map[string][]string
}

func readPage(t *testing.T, path string) page {
	data, err := os.ReadFile(path)
	expect.OK(t, err)
	p, fence := page{path: path, blocks: map[string][]string{}}, regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	for _, block := range fence.FindAllStringSubmatch(string(data), -1) {
		p.blocks[block[1]] = append(p.blocks[block[1]], block[2])
	}
	p.prose = fence.ReplaceAllString(string(data), "")
	return p
}

func manual(t *testing.T) []page {
	paths, _ := filepath.Glob("../../../docs/*.md")
	nested, _ := filepath.Glob("../../../docs/*/*.md")
	if len(paths) == 0 || len(nested) == 0 {
		t.Fatal("the manual has moved")
	}
	var pages []page
	for _, path := range slices.Concat(paths, nested, []string{"../../../README.md"}) {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func newRoot() *cobra.Command {
	return newApp(Program{Stdout: io.Discard, Stderr: io.Discard}).rootCommand()
}

// calls returns the arguments of each call of goalpost in a script.
func calls(t *testing.T, script string) (all [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in:\n%s", err, script)
	}
	shell := &expand.Config{Env: expand.FuncEnviron(func(string) string { return "value" })}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "goalpost" {
			var args []string
			for _, word := range call.Args[1:] {
				arg, err := expand.Literal(shell, word)
				expect.OK(t, err)
				args = append(args, arg)
			}
			all = append(all, args)
		}
		return true
	})
	return all
}

// parse checks a command line without running it. Prose may leave out a command's arguments.
func parse(args []string, inProse bool) error {
	command, rest, err := newRoot().Find(args)
	if err == nil {
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
		err = command.ParseFlags(rest)
	}
	if err != nil || inProse && (command.Flags().NArg() == 0 || !command.HasSubCommands()) {
		return err
	}
	return command.ValidateArgs(command.Flags().Args())
}

func TestTheManualsCommandLinesParse(t *testing.T) {
	optional, alternatives := regexp.MustCompile(`\[.*?\]|\bCOMMAND --help`), regexp.MustCompile(`\w+(\|\w+)+`)
	placeholders := strings.NewReplacer(`\|`, "|", "<", "", ">", "", " N", " 1")
	for _, p := range manual(t) {
		check := func(script string, inProse bool) {
			for _, args := range calls(t, script) {
				if err := parse(args, inProse); err != nil {
					t.Errorf("%s: goalpost %q: %v", p.path, args, err)
				}
			}
		}
		for _, script := range p.blocks["sh"] {
			check(script, false)
		}
		for _, line := range captures("`(goalpost [^`]+)`", strings.ReplaceAll(p.prose, "\n", " ")) {
			line = placeholders.Replace(optional.ReplaceAllString(line, ""))
			for word := range strings.SplitSeq(alternatives.FindString(line), "|") {
				check(alternatives.ReplaceAllString(line, word), true)
			}
		}
	}
}

func TestTheManualNamesEveryFlag(t *testing.T) {
	var prose strings.Builder
	for _, p := range manual(t) {
		prose.WriteString(p.prose)
	}
	named := captures(`--([a-z-]+)`, prose.String())
	for commands := []*cobra.Command{newRoot()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		commands[0].Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && flag.Name != "no-descriptions" && !slices.Contains(named, flag.Name) {
				t.Errorf("no page names %s --%s", commands[0].CommandPath(), flag.Name)
			}
		})
	}
}

func TestTheManualsSettingsLoad(t *testing.T) {
	home, example := t.TempDir(), regexp.MustCompile(`(?m)^# (\w+ = )`)
	for _, p := range manual(t) {
		for _, text := range p.blocks["toml"] {
			expect.OK(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(example.ReplaceAllString(text, "$1")), 0o600))
			if _, err := config.Load(home, config.Getenv([]string{"GOALPOST_HOME=" + home}), protocol.Options{}); err != nil {
				t.Errorf("%s: %v in:\n%s", p.path, err, text)
			}
		}
	}
}

func TestTheManualsLinksResolve(t *testing.T) {
	punctuation, anchors := regexp.MustCompile(`[^\w -]`), map[string][]string{}
	pages := manual(t)
	for _, p := range pages {
		for _, heading := range captures(`(?m)^#+ (.*)`, p.prose) {
			anchors[p.path] = append(anchors[p.path], strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
	}
	for _, p := range pages {
		for _, link := range captures(`\]\(([^):]+)\)`, p.prose) {
			name, anchor, _ := strings.Cut(link, "#")
			path := p.path
			if name != "" {
				path = filepath.Join(filepath.Dir(p.path), name)
			}
			if _, err := os.Stat(path); err != nil || anchor != "" && !slices.Contains(anchors[path], anchor) {
				t.Errorf("%s: the link %s leads nowhere", p.path, link)
			}
		}
	}
}
