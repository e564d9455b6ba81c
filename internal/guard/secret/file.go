package secret

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
)

// maxFileBytes is how much of a file is read.
const maxFileBytes = 1 << 20

// IsFile reports whether a file's name says that it holds keys or passwords. Samples do not
// count, nor do key files in a folder of test data.
func IsFile(file string) bool {
	names := strings.Split(strings.ToLower(filepath.ToSlash(file)), "/")
	is := func(patterns ...string) bool { return matches(names[len(names)-1], patterns...) }
	switch {
	case is(sampleNames...), is("*.pub", ".env.test", ".env.ci", "*.ts", "*.js"):
		return false
	case is(".env", ".env.*", "*.env", ".netrc", ".git-credentials", ".pypirc", ".pgpass", "*.tfstate"):
		return !is("go.env")
	}
	for _, dir := range names[:len(names)-1] {
		if slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "test", "tests", "spec"}, dir) {
			return false
		}
	}
	if is("*.pem") {
		return is("*key*", "*priv*") || !is("*cert*", "*chain*", "*pub*", "ca*", "*-ca*")
	}
	return is("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore",
		"credentials.json", "service-account*.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml")
}

var (
	sampleNames = []string{"*example*", "*sample*", "*template*", "*.dist", "*.defaults"}
	// keepsVariables are the files in which a value that looks like a key is a secret whatever its name.
	keepsVariables = []string{".env", ".env.*", "*.env", ".envrc*", ".dev.vars", "secrets.*"}
	// mixedNames are a project's files that may have secrets among their settings.
	mixedNames = []string{
		".envrc*", ".dev.vars", ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pip.conf", "pip.ini", "uv.toml", "auth.toml",
		"auth.json", "settings.xml", "gradle.properties", "local.properties", "nuget.config", "*.tfvars", "local.settings.json",
		".secrets", ".mcp.json", "database.yml", "application*.properties", "application*.yml", "application*.yaml", "appsettings*.json",
	}
)

func matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return plaintext.Wildcard(pattern, name) })
}

// isSource reports whether a project's file is one to learn from.
func isSource(folder, name string) bool {
	switch path.Ext(name) {
	case ".go", ".s", ".c", ".h", ".cc", ".cpp", ".cs", ".rs", ".java", ".kt",
		".py", ".rb", ".js", ".ts", ".tsx", ".css", ".html", ".md", ".png":
		return false // most files, without the cost of the patterns
	}
	name = strings.ToLower(name)
	return IsFile(folder+name) || isSample(name) || matches(name, mixedNames...)
}

func isSample(name string) bool {
	return matches(name, sampleNames...) && matches(name, ".env*", "env.*", "*.env")
}

// installSettings are the user's settings for package managers, as platform.Paths takes them.
const installSettings = `~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml ~/.config/pnpm/rc ~/.pip/pip.conf ~/.config/pip/pip.conf
	~/.config/uv/uv.toml ~/.config/pypoetry/auth.toml ~/.condarc ~/.m2/settings.xml ~/.gradle/gradle.properties ~/.cargo/config.toml
	~/.config/go/env ~/.bundle/config ~/.gemrc ~/.config/composer/auth.json ~/.nuget/NuGet/NuGet.Config
	$NPM_CONFIG_USERCONFIG $npm_config_userconfig $PIP_CONFIG_FILE $UV_CONFIG_FILE $GOENV $XDG_CONFIG_HOME/pip/pip.conf
	$XDG_CONFIG_HOME/uv/uv.toml $XDG_CONFIG_HOME/pnpm/rc $XDG_CONFIG_HOME/pypoetry/auth.toml $XDG_CONFIG_HOME/go/env
	$CARGO_HOME/config.toml $CARGO_HOME/credentials.toml $GRADLE_USER_HOME/gradle.properties`

// credentialFiles are mostly hidden by the sandbox, but not every command runs in it.
const credentialFiles = `~/.gitconfig ~/.git-credentials ~/.netrc ~/.pypirc ~/.pgpass ~/.env ~/.aws/credentials ~/.docker/config.json
	~/.config/gh/hosts.yml ~/.cargo/credentials.toml ~/.gem/credentials ~/.vault-token`

// readSmall returns the beginning of a text file, or "". Opening anything else, such as a pipe, could block for ever.
func readSmall(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	opened, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	data, _ := io.ReadAll(io.LimitReader(opened, maxFileBytes)) // What was read is of use.
	if text := plaintext.Decode(data); !strings.Contains(text, "\x00") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return ""
}

// passwordField matches a password in the formats that have no assignments: .netrc, .pgpass and NuGet's.
var passwordField = lazy.Regexp(`(?m)(?:^|\s)password[ \t]+(\S+)|^[^#:\s]+:(?:\d+|\*):[^:\n]+:[^:\n]+:(.+)$|Password"\s+value="([^"]+)"`)

// eachSecret calls found for each secret in the text of a file, with the name that it has there.
func eachSecret(fileName, text string, found func(name, secret string)) {
	for _, at := range slices.Concat(passwordsInURLs(text), privateKeys(text), tokens(text)) {
		found("password", text[at.start:at.end])
	}
	for a := range assignmentsIn(text) {
		named := secrecyOf(a.name)
		if a.name == "_auth" {
			named = certain
		}
		for _, value := range a.readings(text) {
			named := named
			if named == silent && matches(fileName, keepsVariables...) && (looksChosen(value) || strings.Contains(value, "://")) {
				named = possible
			}
			if named >= possible && !isSwitch(value) {
				for _, secret := range secretsIn(value, named) {
					found(a.name, secret)
				}
			}
		}
	}
	if matches(fileName, ".netrc", ".pgpass", "nuget.config") {
		for _, match := range passwordField().FindAllStringSubmatch(text, -1) {
			for _, secret := range secretsIn(match[1]+match[2]+match[3], certain) {
				found("password", secret)
			}
		}
	}
	// A file such as master.key is nothing but its secret.
	if whole := strings.TrimSpace(text); !strings.ContainsAny(strings.TrimRight(whole, "="), " \n=:<") && len(whole) >= generatedPiece {
		for _, secret := range secretsIn(whole, certain) {
			found(fileName, secret)
		}
	}
}
