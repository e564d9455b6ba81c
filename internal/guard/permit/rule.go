package permit

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"goalpost/internal/config/platform"
	"goalpost/internal/guard/shell"
	"goalpost/internal/text/plaintext"
)

// unsandboxed is the name in rules for a command that leaves the sandbox.
const unsandboxed = "unsandboxed"

var (
	commandTools = []string{"bash", unsandboxed}
	fileTools    = []string{"read", "search", "write", "edit"}
	// ownTools act on the conversation alone, so only a rule makes them ask.
	ownTools = []string{"task", "todo", "question", "goal_criteria", "goal_report"}
)

// rule is TOOL or TOOL(PATTERN).
type rule struct {
	text          string
	tool, pattern string
}

func parseRules(list string, texts []string) ([]rule, error) {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		var err error
		if rules[i], err = parseRule(text, platform.Current); err != nil {
			return nil, fmt.Errorf("permissions.%s: the rule %q %w", list, text, err)
		}
	}
	return rules, nil
}

func parseRule(text string, system platform.System) (rule, error) {
	text = strings.TrimSpace(text)
	tool, rest, hasPattern := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r := rule{text: text, tool: strings.ToLower(strings.TrimSpace(tool)), pattern: strings.TrimSpace(pattern)}
	known := slices.Concat(commandTools, fileTools, ownTools, []string{"fetch", "agent_tool", networkTool})
	switch {
	case !strings.HasPrefix(r.tool, "mcp_") && !slices.ContainsFunc(known, r.names):
		return r, fmt.Errorf(`names no tool: use %s or mcp__SERVER__TOOL, as in "bash(git push *)"`, strings.Join(known, ", "))
	case !hasPattern:
	case !closed:
		return r, errors.New("lacks its closing parenthesis")
	case r.pattern == "":
		return r, errors.New("has an empty pattern: leave the parentheses out to match every use")
	case slices.Contains(commandTools, r.tool):
		if prefix, ok := strings.CutSuffix(r.pattern, ":*"); ok && !strings.Contains(prefix, " run ") {
			return r, fmt.Errorf("should end in a space and a star: %s(%s *)", r.tool, prefix)
		}
		r.pattern = strings.Join(strings.Fields(r.pattern), " ")
	case r.tool == networkTool:
		if r.pattern = strings.ToLower(strings.Trim(r.pattern, "[].")); !isHostPattern(r.pattern) {
			return r, errors.New(`should name a host with no scheme, port or path, as in "network(*.example.com)"`)
		}
	case !slices.Contains(fileTools, r.tool):
		return r, errors.New("has a pattern, which only commands, file tools and network take")
	default:
		if system == platform.Windows { // where a backslash parts folders, and escapes nothing
			r.pattern = strings.ReplaceAll(r.pattern, `\`, "/")
		}
		if !doublestar.ValidatePattern(r.pattern) {
			return r, errors.New("has a malformed path pattern")
		}
	}
	return r, nil
}

func (r rule) names(tool string) bool { return plaintext.Wildcard(r.tool, strings.ToLower(tool)) }

// matchesCommand takes a command's words joined by spaces. A final " *" also matches no words.
func (r rule) matchesCommand(tool, line string) bool {
	return r.names(tool) && (r.pattern == "" || plaintext.Wildcard(r.pattern, line) ||
		strings.HasSuffix(r.pattern, " *") && plaintext.Wildcard(r.pattern, line+" "))
}

// matchesPath takes a clean, absolute path. A pattern covers all beneath what it matches. If it has
// no slash, it matches a name in any folder of the project.
func (r rule) matchesPath(path string, in places) bool {
	if r.pattern == "" {
		return true
	}
	pattern, base := r.pattern, in.Root
	switch {
	case strings.HasPrefix(pattern, "~/"):
		pattern, base = pattern[2:], in.UserHome
	case filepath.IsAbs(pattern):
		base, pattern = doublestar.SplitPattern(pattern)
		base = shell.Resolve(base)
	case !strings.Contains(pattern, "/"):
		pattern = "**/" + pattern
	}
	for pattern = strings.TrimPrefix(pattern, "./"); strings.HasPrefix(pattern, "../"); pattern = pattern[3:] {
		base = filepath.Dir(base)
	}
	if !shell.Within(path, base) {
		return false
	}
	name := strings.TrimPrefix(filepath.ToSlash(path[len(base):]), "/")
	pattern = strings.TrimSuffix(pattern, "/")
	if shell.Within("/A", "/a") { // this system's disks ignore letter case
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}
