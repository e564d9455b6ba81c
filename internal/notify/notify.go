// Package notify runs the user's [notify] command.
package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"goalpost/internal/config"
	"goalpost/internal/config/platform"
	"goalpost/internal/rpc/wire"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// Timeout bounds the command, which the process that runs a goal waits for before it exits.
const Timeout = 30 * time.Second

// Run gives the command a goal as JSON on standard input, and the notice in GOALPOST_NOTICE. It is not
// sandboxed, so it starts in GOALPOST_HOME, where the worker cannot have put a script for it to pick up.
func Run(ctx context.Context, cfg *config.Config, environ []string, goal *protocol.Goal, notice string) error {
	command := cfg.Notify.Command
	if len(command) == 0 {
		return nil
	}
	input, err := wire.Marshal(goal)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(platform.Without(environ, cfg.SecretVariables()...), "GOALPOST_NOTICE="+notice)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = cfg.Home, bytes.NewReader(append(input, '\n')), time.Second
	switch output, err := cmd.CombinedOutput(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // what it leaves running is the user's affair
		return nil
	case ctx.Err() != nil:
		return errors.New("the [notify] command took too long, and was stopped")
	default:
		return fmt.Errorf("the [notify] command failed: %s", plaintext.Line(err.Error()+" "+string(output), 400))
	}
}
