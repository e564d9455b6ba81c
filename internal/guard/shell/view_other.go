//go:build !linux

package shell

import "os/exec"

func startInView(cmd *exec.Cmd, all zones, view *View, e *confinement) error {
	if len(view.Mounts) > 0 {
		return errNoMounts
	}
	return startConfined(cmd, all, e)
}
