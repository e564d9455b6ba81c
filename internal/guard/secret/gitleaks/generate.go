//go:build ignore

// Generate writes rules.tsv and LICENSE from the version of Gitleaks that it is given.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// leftOut are the rules for what is no secret, for what spans lines, and the generic one, which
// takes test vectors and cache keys for secrets. Package secret has narrower ones for the last two.
var leftOut = regexp.MustCompile(`-id$|-pub-|-public-|^(generic-api-key|private-key|curl-auth-.*|jwt-base64)$`)

var adapt = strings.NewReplacer(
	// This only lengthens the match, and is slow.
	`[\w.-]{0,50}?`, ``,
	// In a program's output a token also ends at a comma, a bracket or an @.
	`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w-]|$)`,
	// This would take any commit's hash for one of Sourcegraph's tokens.
	`|[a-fA-F0-9]{40})`, `)`,
)

func main() {
	module := "github.com/zricethezav/gitleaks/v8@" + os.Args[1]
	var downloaded struct{ Dir string }
	check(json.Unmarshal(must(exec.Command("go", "mod", "download", "-json", module).Output()), &downloaded))
	var config struct {
		Rules []struct {
			ID, Regex, Path string
			Keywords        []string
			Entropy         float64
			Allowlists      []struct{ Regexes []string }
		}
	}
	check(toml.Unmarshal(must(os.ReadFile(filepath.Join(downloaded.Dir, "config", "gitleaks.toml"))), &config))

	table := "# Generated from " + module + " (see LICENSE). DO NOT EDIT.\n# id, keywords, least entropy, pattern, exceptions\n"
	for _, rule := range config.Rules {
		if rule.Path != "" || leftOut.MatchString(rule.ID) {
			continue
		}
		fields := []string{rule.ID, strings.Join(rule.Keywords, " "), fmt.Sprint(rule.Entropy), adapt.Replace(rule.Regex)}
		for _, list := range rule.Allowlists {
			fields = slices.Concat(fields, list.Regexes)
		}
		table += strings.Join(fields, "\t") + "\n"
	}
	check(os.WriteFile("rules.tsv", []byte(table), 0o644))
	check(os.WriteFile("LICENSE", must(os.ReadFile(filepath.Join(downloaded.Dir, "LICENSE"))), 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must(data []byte, err error) []byte {
	check(err)
	return data
}
