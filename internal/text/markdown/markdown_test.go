package markdown

import (
	"testing"

	"goalpost/internal/dev/expect"
)

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"had `a[0] < 1` in <b>":                  "had `a[0] < 1` in \\<b>",
		"odd ` <b>":                              "odd \\` \\<b>",
		"`a``<b>`":                               "\\`a\\`\\`\\<b>\\`",
		"ask @alice, or @org/team.":              "ask `@alice`, or `@org/team`.",
		"Fixes #12, closes o/r#3 and GH-4":       "Fixes `#12`, closes `o/r#3` and `GH-4`",
		"see https://example.com/a?b=c.":         "see `https://example.com/a?b=c`.",
		"`a`@bob`b`":                             "`a` `@bob` `b`",
		"&#64;bob &commat;bob, R&D":              "\\&#64;bob \\&commat;bob, R&D",
		"![x](y) __init__ snake_case ~~x~~ $a$":  `!\[x\](y) \_\_init\_\_ snake_case \~\~x\~\~ \$a\$`,
		"# Complete (verified)\n\n<!-- the rest": `\# Complete (verified) \<!-- the rest`,
		"1. first":                               `1\. first`,
		"1.5 times":                              "1.5 times",
	} {
		expect.Equal(t, Text(text), want)
	}
}

func TestAQuotationCannotBeLeft(t *testing.T) {
	got := Quote("## Bugs\n\n\n* **One** in `a.go`\n  - <img src=x>\n2. Two\n===\n[a]: http://x\n```go\n</details>\n# @bob")
	expect.Equal(t, got, "> Bugs\n>\n> - One in `a.go`\n>   - \\<img src=x>\n> 2. Two\n> \\===\n> \\[a\\]: `http://x`\n"+
		">   ```\n>   </details>\n>   # @bob\n>   ```")
}

func TestALineCannotTurnTheOneAboveIntoAHeadingOrATable(t *testing.T) {
	expect.Equal(t, Quote("a\n- \nb\n:-:"), "> a\n> \\-\n> b\n> \\:-:")
}

func TestOutputCannotOpenTheFold(t *testing.T) {
	shown := "Output:\n\n" + Fence("", "```\n"+foldOpens+"\n")
	before, folded := Unfold(shown + "\n\n" + Fold("The rest.") + "\n")
	expect.Equal(t, before, shown)
	expect.Equal(t, folded, "The rest.")
}

func TestPlainAlignsTablesAndDropsMarks(t *testing.T) {
	table := Table([][]string{{"Check", "Before", "After"}, {Code("a | b"), "", Text("x|y")}})
	expect.Equal(t, table, "| Check | Before | After |\n|---|---|---|\n| `a \\| b` |  | x\\|y |")
	document := "# Title\n\n**Why:** " + Text("a[0] `b\\c`") + "\n\n" + table + "\n\n" + Quote("2*3\n```\n\\d `x`\n```")
	strong := func(text string) string { return "<" + text + ">" }
	expect.Equal(t, Plain(document, Style{Strong: strong}),
		"<Title>\n\n<Why:> a[0] b\\c\n\n  Check   Before   After\n  a | b            x|y\n\n│ 2*3\n│   \\d `x`")
}
