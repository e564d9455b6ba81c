package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// maxFileBytes is the size of the largest settings file.
const maxFileBytes = 1 << 20

// Getenv returns a reader of an environment given as NAME=value pairs.
func Getenv(environ []string) func(string) string {
	return func(name string) string { return platform.Current.Getenv(environ, name) }
}

// UserHome returns the user's own folder, or "" if the environment names none.
func UserHome(getenv func(string) string) string {
	return cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
}

// Home returns GOALPOST_HOME as an absolute path.
func Home(getenv func(string) string) (string, error) {
	if home := getenv("GOALPOST_HOME"); home != "" {
		return filepath.Abs(home)
	}
	if user := UserHome(getenv); user != "" {
		return filepath.Join(user, ".goalpost"), nil
	}
	return "", errors.New("neither GOALPOST_HOME nor HOME is set, so there is nowhere to keep goals")
}

// ProjectFile returns the path of a project's settings.
func ProjectFile(project string) string { return filepath.Join(project, ".goalpost", "config.toml") }

// Load returns the settings for a project.
func Load(project string, getenv func(string) string, options protocol.Options) (*Config, error) {
	home, err := Home(getenv)
	if err != nil {
		return nil, err
	}
	cfg := Default(home, getenv)
	user, err := readFile(filepath.Join(home, "config.toml"))
	if err != nil {
		return nil, err
	}
	if err := user.decodeOnto(cfg); err != nil {
		return nil, err
	}
	if err := cfg.addProject(project); err != nil {
		return nil, err
	}
	cfg.addServerFiles(project)

	cfg.Model = cmp.Or(options.Model, strings.TrimSpace(getenv("GOALPOST_MODEL")), cfg.Model)
	cfg.Effort, cfg.Lender = cmp.Or(options.Effort, cfg.Effort), options.Lender
	cfg.Judge.Model = cmp.Or(strings.TrimSpace(getenv("GOALPOST_JUDGE_MODEL")), cfg.Judge.Model)
	if options.Agent != "" || options.Model != "" {
		cfg.Agent = options.Agent
	}
	cfg.Permissions.Mode = cmp.Or(PermissionMode(options.Permissions), cfg.Permissions.Mode)
	cfg.normalize()
	if err := cfg.validate(); err != nil {
		return nil, protocol.Invalid("%v", err)
	}
	return cfg, nil
}

// Same reports whether two loads gave the same settings.
func (c *Config) Same(other *Config) bool {
	a, b := *c, *other
	a.Getenv, b.Getenv = nil, nil
	return reflect.DeepEqual(a, b)
}

// file is one settings file. A missing one is empty.
type file struct{ path, text string }

func readFile(path string) (file, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file{path: path}, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return file{}, fmt.Errorf("%s must be a file of at most 1 MB", path)
	}
	data, err := os.ReadFile(path)
	return file{path, plaintext.Decode(data)}, err
}

// decodeOnto sets what the file names and leaves the rest of cfg as it is.
func (f file) decodeOnto(cfg *Config) error {
	if f.text == "" {
		return nil
	}
	err := toml.NewDecoder(strings.NewReader(f.text)).DisallowUnknownFields().Decode(cfg)
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		first := unknown.Errors[0]
		line, _ := first.Position()
		key, hint := first.Key(), ""
		if name := key[len(key)-1]; name == "model" || name == "agent" || name == "effort" {
			hint = ". Put " + name + " above the first [table]"
		}
		return fmt.Errorf("%s, line %d: there is no setting %q%s", f.path, line, strings.Join(key, "."), hint)
	case errors.As(err, &malformed):
		line, _ := malformed.Position()
		source := strings.Split(f.text, "\n")[line-1]
		name, _, _ := strings.Cut(source, "=") // the value may be a secret
		return fmt.Errorf("%s, line %d (%s): %s", f.path, line, plaintext.Line(name, 40), explain(err, source))
	case err == nil:
		cfg.normalize()
		err = cfg.validate()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// explain puts the decoder's error about a line into the terms of whoever wrote it.
func explain(err error, line string) string {
	text := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.HasPrefix(text, "cannot decode TOML "):
		return "this setting takes " + valueFor(text[strings.LastIndexByte(text, ' ')+1:])
	case strings.ContainsAny(line, "\u00a0“”‘’"):
		return text + ". The line has a no-break space or a curly quote, as text copied from a page does: type it again"
	case strings.Contains(text, "escape"):
		return text + ". Put text that has backslashes in 'single quotes'"
	}
	return text
}

// valueFor says how to write a value of a Go type.
func valueFor(goType string) string {
	switch goType {
	case "int", "int64":
		return "a whole number, without quotes"
	case "float64", "*float64":
		return "a number, without quotes"
	case "bool":
		return "true or false, without quotes"
	case "[]string":
		return `a list, such as ["a", "b"]`
	case "string", "protocol.VerifyMode", "config.PermissionMode":
		return "text in quotes"
	}
	return "a table of further settings"
}

// SameSuite reports whether two texts of a settings file agree on the section [verify].
func SameSuite(a, b []byte) bool {
	var x, y struct{ Verify Verify }
	errX, errY := toml.Unmarshal([]byte(plaintext.Decode(a)), &x), toml.Unmarshal([]byte(plaintext.Decode(b)), &y)
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}
