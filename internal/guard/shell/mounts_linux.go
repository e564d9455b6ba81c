package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// maskWithMounts deals with strict zones inside writable ones, such as GOALPOST_HOME under /tmp.
// Landlock alone protects them only by refusing new entries in the folders above them. If the
// calling thread may have mounts of its own, as root's may, they are covered with mounts instead.
// It returns the zones that are left to Landlock.
func maskWithMounts(all zones) (zones, error) {
	left, masked := splitMasked(all)
	if len(masked) == 0 || !enterOwnMounts() {
		return all, nil
	}
	for _, dir := range all.pinned() {
		masked = append(masked, zone{dir, writable}) // a mount point cannot be renamed
	}
	slices.SortFunc(masked, func(a, b zone) int { return shorterFirst(a.path, b.path) })
	return left, mountAll(masked)
}

// splitMasked tells the zones that Landlock can enforce at no price from those that it cannot.
func splitMasked(all zones) (left, masked zones) {
	for _, next := range all {
		inMasked := slices.ContainsFunc(masked, func(outer zone) bool { return Within(next.path, outer.path) })
		if inMasked || next.access != writable && left.at(next.path) == writable {
			masked = append(masked, next)
		} else {
			left = append(left, next)
		}
	}
	return left, masked
}

func enterOwnMounts() bool {
	return unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "") == nil
}

// mountAll takes hold of every source before a mount covers it, and makes mounts read-only only
// when the mount points within them have been made.
func mountAll(masked zones) error {
	type mask struct {
		zone
		mount int
		isDir bool
	}
	var masks []mask
	for _, zone := range masked {
		next := mask{zone: zone}
		info, err := os.Lstat(zone.path)
		if err == nil {
			next.isDir = info.IsDir()
			next.mount, err = detachedMount(zone, next.isDir)
		}
		if errors.Is(err, unix.ENOENT) && !exists(zone.path) {
			continue // had it gone a moment sooner, it would be no zone
		} else if err != nil {
			return fmt.Errorf("prepare a mount for %s: %w", zone.path, err)
		}
		defer unix.Close(next.mount)
		masks = append(masks, next)
	}
	for _, m := range masks {
		makeMountPoint(m.path, m.isDir)
		if err := unix.MoveMount(m.mount, "", unix.AT_FDCWD, m.path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return fmt.Errorf("mount %s: %w", m.path, err)
		}
	}
	for _, m := range masks {
		if m.access == writable {
			continue
		}
		readOnly := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV}
		if err := unix.MountSetattr(m.mount, "", unix.AT_EMPTY_PATH, &readOnly); err != nil {
			return fmt.Errorf("make %s read-only: %w", m.path, err)
		}
	}
	return nil
}

// detachedMount returns the zone's own files, or for a hidden zone an empty folder or a device
// that cannot be opened.
func detachedMount(zone zone, isDir bool) (int, error) {
	const clone = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	switch {
	case zone.access != hidden:
		return unix.OpenTree(unix.AT_FDCWD, zone.path, clone)
	case !isDir:
		return unix.OpenTree(unix.AT_FDCWD, os.DevNull, clone)
	}
	empty, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(empty)
	if err := unix.FsconfigCreate(empty); err != nil {
		return 0, err
	}
	return unix.Fsmount(empty, unix.FSMOUNT_CLOEXEC, 0)
}

// makeMountPoint is for a zone within a hidden one. A failure shows when the mount is made.
func makeMountPoint(path string, isDir bool) {
	if isDir {
		_ = os.MkdirAll(path, 0o755)
	} else if !exists(path) {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = unix.Mknod(path, unix.S_IFREG, 0)
	}
}
