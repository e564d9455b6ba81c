package shell

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// overlayCapabilities are what an overlay needs of its mounter, beside the right to mount. In the
// helper's user namespace they reach the user's own files alone.
var overlayCapabilities = []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}

// mountView gives the calling thread the mounts of a view. No path may have a link in it, as that
// could be an earlier command's work.
func mountView(mounts []Mount) error {
	if len(mounts) == 0 {
		return nil
	}
	if !enterOwnMounts() {
		return errNoMounts
	}
	var held []int
	defer func() {
		for _, fd := range held {
			unix.Close(fd)
		}
	}()
	// hold returns a name for a path that later mounts do not cover, and that needs no escaping.
	hold := func(path string) (string, error) {
		fd, err := openExactly(unix.AT_FDCWD, path, unix.O_PATH)
		if err != nil {
			return "", &os.PathError{Op: "open", Path: path, Err: err}
		}
		held = append(held, fd)
		return fmt.Sprint("/proc/self/fd/", fd), nil
	}
	steps := make([]func(at string) error, len(mounts))
	for i, mount := range mounts {
		var err error
		// What has gone since the view was made is absent for the command too.
		if steps[i], err = prepareMount(mount, hold); err != nil && (i == 0 || !errors.Is(err, unix.ENOENT)) {
			return err
		}
	}
	for i, mount := range mounts {
		if steps[i] == nil {
			continue
		}
		at, err := hold(mount.At)
		if err == nil {
			err = steps[i](at)
		}
		if err != nil && (i == 0 || !errors.Is(err, unix.ENOENT)) {
			return fmt.Errorf("mount %s: %w", mount.At, err)
		}
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) // the command gets no overlayCapabilities
}

func prepareMount(mount Mount, hold func(string) (string, error)) (func(at string) error, error) {
	from, err := hold(mount.From)
	if err != nil {
		return nil, err
	}
	if mount.Upper == "" {
		return func(at string) error {
			if err := unix.Mount(from, at, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || !mount.ReadOnly {
				return err
			}
			return unix.MountSetattr(unix.AT_FDCWD, mount.At, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}, nil
	}
	upper, err := hold(mount.Upper)
	if err != nil {
		return nil, err
	}
	// A volatile overlay does not flush the whole disk when it ends, but cannot use a work folder twice.
	work, err := os.MkdirTemp(mount.Work, "")
	if err == nil {
		work, err = hold(work)
	}
	if err != nil {
		return nil, err
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,volatile,index=off,", from, upper, work)
	return func(at string) error {
		// Only the machine's own root may have redirects, which let lower folders be renamed.
		if os.Geteuid() == 0 && unix.Mount("overlay", at, "overlay", 0, options+"metacopy=off,redirect_dir=on") == nil {
			return nil
		}
		return unix.Mount("overlay", at, "overlay", 0, options+"userxattr")
	}, nil
}
