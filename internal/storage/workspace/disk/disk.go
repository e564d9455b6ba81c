// Package disk reads folders quickly and without following links, and tells from a file's
// metadata whether it has changed.
package disk

import (
	"errors"
	"io/fs"
	"math/bits"
	"syscall"
	"time"

	"goalpost/internal/storage/workspace/objects"
)

// A Stamp sums up a file's metadata. While it stays the same, so does the content.
type Stamp uint64

const (
	// Unsettled is the stamp of a file changed so lately that another change could leave its times
	// as they are. It vouches for nothing.
	Unsettled Stamp = 0
	// notAFile is what StampOf gives for anything but a regular file.
	notAFile Stamp = 1
)

// File times move in ticks: of up to 16 ms where they have fractions, and 2 s on FAT.
const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

// Info is a file's metadata.
type Info struct {
	// Mode has no type for a socket, pipe or device.
	Mode objects.Mode
	Size int64
	// Version differs after any change that the clock can tell apart.
	Version uint64
	changed int64 // nanoseconds since 1970
}

func newInfo(mode objects.Mode, size, modified, changed int64, inode uint64) Info {
	var version uint64
	for _, part := range [...]uint64{uint64(mode), uint64(size), uint64(modified), uint64(changed), inode} {
		version = bits.RotateLeft64((version^part)*0x9e3779b97f4a7c15, 29) * 0xbf58476d1ce4e5b9
	}
	return Info{Mode: mode, Size: size, Version: version, changed: changed}
}

// Stamp returns the stamp for content that is read at or after now.
func (i Info) Stamp(now time.Time) Stamp {
	tick := fineTick
	if i.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	if i.changed > now.UnixNano()-int64(tick) {
		return Unsettled
	}
	return Stamp(i.Version | 2)
}

// Vouches reports whether content read under the stamp s still holds, given the stamp now.
func (s Stamp) Vouches(now Stamp) bool { return s != Unsettled && s == now }

// StampOf returns the stamp of the regular file at path, following links.
func StampOf(path string) Stamp {
	now := time.Now()
	info, err := stat(path)
	if err != nil || info.Mode.Type() != objects.File {
		return notAFile
	}
	return info.Stamp(now)
}

// Vanished reports whether err says that a file is gone, or is no longer of the type it was.
func Vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) ||
		errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENXIO)
}

// Exhausted reports whether err is a lack of resources, which says nothing of the file.
func Exhausted(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}
