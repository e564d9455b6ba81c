package plaintext

import (
	"slices"
	"strings"
)

// SplitFrontMatter takes a leading block between --- lines off a text, and finds its description.
func SplitFrontMatter(text string) (description, body string) {
	lines := strings.Split(text, "\n")
	isRule := func(line string) bool { return strings.TrimSpace(line) == "---" }
	end := slices.IndexFunc(lines[1:], isRule) + 1
	if !isRule(lines[0]) || end == 0 {
		return "", text
	}
	describing := false
	for _, line := range lines[1:end] {
		if describing && strings.HasPrefix(line, " ") { // YAML continues a value on indented lines
			description += line
			continue
		}
		key, value, _ := strings.Cut(line, ":")
		if describing = strings.EqualFold(strings.TrimSpace(key), "description"); describing {
			description = strings.TrimLeft(value, " \t>|-")
		}
	}
	description = strings.Trim(description, " \t\"'")
	return description, strings.TrimSpace(strings.Join(lines[end+1:], "\n"))
}
