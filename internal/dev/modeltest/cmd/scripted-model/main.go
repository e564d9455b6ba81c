// Scripted-model serves a model script on loopback. Package modeltest describes the script's format
// and the control requests.
//
//	scripted-model [-script FILE]
//
// prints the server's address on its first line and serves until it is interrupted.
//
//	scripted-model -script FILE [-api chat|anthropic|responses] [-home DIR] -- COMMAND [ARGUMENT...]
//
// runs a command against the server and exits with its code. The command gets only the variables
// that tools need, so no real key or setting reaches it, and a scratch GOALPOST_HOME.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"goalpost/internal/dev/modeltest"
)

// passedOn are the variables that a command inherits.
const passedOn = "PATH HOME USER LOGNAME SHELL TMPDIR TERM COLORTERM NO_COLOR LANG LC_ALL TZ XDG_CACHE_HOME XDG_RUNTIME_DIR " +
	"GOROOT GOPATH GOCACHE GOMODCACHE GOTOOLCHAIN GOFLAGS CGO_ENABLED SYSTEMROOT USERPROFILE LOCALAPPDATA TEMP TMP PATHEXT COMSPEC"

func main() {
	script := flag.String("script", "", "the script, a JSON `file`")
	api := flag.String("api", string(modeltest.Chat), "the `format` that the command is to speak: chat, anthropic or responses")
	home := flag.String("home", "", "the command's GOALPOST_HOME, a `folder` (default: a new one, removed afterwards)")
	flag.Parse()
	code, err := run(*script, modeltest.API(*api), *home, flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "scripted-model:", err)
		code = 1
	}
	os.Exit(code)
}

func run(path string, api modeltest.API, home string, command []string) (code int, err error) {
	if !slices.Contains([]modeltest.API{modeltest.Chat, modeltest.Anthropic, modeltest.Responses}, api) {
		return 0, fmt.Errorf("-api is %q: use chat, anthropic or responses", api)
	}
	var script modeltest.Script
	if path != "" {
		if script, err = modeltest.ReadScript(path); err != nil {
			return 0, err
		}
	}
	server, err := modeltest.Listen(script)
	if err != nil {
		return 0, err
	}
	defer server.Close()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if len(command) == 0 {
		fmt.Println(server.URL)
		<-signals
		return 0, nil
	}
	if home == "" {
		if home, err = os.MkdirTemp("", "goalpost-home-"); err != nil {
			return 0, err
		}
		defer os.RemoveAll(home)
	}
	if api == modeltest.Responses {
		if err := writeNew(filepath.Join(home, "config.toml"), modeltest.Config(api)); err != nil {
			return 0, err
		}
	}
	code, err = runCommand(command, append(server.EnvFor(api), "GOALPOST_HOME="+home), signals)
	if reasons := server.TakeMalformed(); len(reasons) > 0 {
		err = errors.Join(err, fmt.Errorf("refused malformed requests: %s", strings.Join(reasons, "; ")))
	}
	return code, err
}

// writeNew never overwrites, since the folder may be the user's own.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func runCommand(words, env []string, signals <-chan os.Signal) (int, error) {
	for name := range strings.FieldsSeq(passedOn) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	command := exec.Command(words[0], words[1:]...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	if err := command.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			if received != os.Interrupt { // the terminal has sent that to the command too
				_ = command.Process.Signal(received)
			}
		}
	}()
	err := command.Wait()
	if command.ProcessState != nil && command.ProcessState.Exited() {
		return command.ProcessState.ExitCode(), nil
	}
	return 0, err
}
