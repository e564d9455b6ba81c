package tool

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goalpost/internal/guard/shell"
	"goalpost/protocol"
)

// A service is a program that must run while the checks do.
type service struct {
	Command string
	// Ready exits 0 once it answers.
	Ready string
}

const servicesScript = "checks/services.sh"

// startService leaves the service running until its check ends, when all that the check started is killed.
// A service that answers already would be serving other files than those that are being checked.
const startService = `start_service() {
  if (eval "$2") >/dev/null 2>&1; then echo "Something already answers to: $2. Stop it: the check starts its own."; exit 1; fi
  (eval "$1") &
  until (eval "$2") >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null || { echo "This service ended before it was ready: $1"; exit 1; }
    sleep 0.1
  done
}
`

// withServices makes each check start the services first. They become a locked script like any
// other, so the user approves the very text that runs, and the worker can run it too.
func withServices(p protocol.Proposal, services []service) (protocol.Proposal, error) {
	if len(services) == 0 {
		return p, nil
	}
	script := startService
	for _, s := range services {
		if strings.TrimSpace(s.Command) == "" || strings.TrimSpace(s.Ready) == "" {
			return p, errors.New("each service needs a command that runs it in the foreground, and a ready command that exits 0 once it answers")
		}
		script += fmt.Sprintf("start_service %s %s\n", shell.Quote(s.Command), shell.Quote(s.Ready))
	}
	files := map[string]string{}
	maps.Copy(files, p.Files)
	files[servicesScript] = script
	p.Files, p.Criteria = files, slices.Clone(p.Criteria)
	for i := range p.Criteria {
		for _, command := range []*string{&p.Criteria[i].Check, &p.Criteria[i].Measure} {
			if *command != "" && !strings.Contains(*command, servicesScript) {
				*command = `. "$GOALPOST_GOAL_DIR/` + servicesScript + `"; ` + *command
			}
		}
	}
	return p, nil
}
