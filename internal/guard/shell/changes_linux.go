package shell

import (
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// none stands for an argument that a call does not have.
const none = -1

// named says which arguments hold a folder's descriptor and a path from there.
type named struct{ dir, path int }

var unnamed = named{none, none}

// fileCall describes a system call that changes what a path names. Making a folder is not worth stopping for.
type fileCall struct {
	kind     changeKind
	to, from named
	flags    int
}

var fileCalls = sync.OnceValue(func() map[uint32]fileCall {
	first, second := named{0, 1}, named{2, 3}
	calls := map[uint32]fileCall{
		unix.SYS_OPENAT:    {writing, first, unnamed, 2},
		unix.SYS_OPENAT2:   {writing, first, unnamed, 2},
		unix.SYS_TRUNCATE:  {writing, named{none, 0}, unnamed, none},
		unix.SYS_MKNODAT:   {making, first, unnamed, none},
		unix.SYS_SYMLINKAT: {making, named{1, 2}, unnamed, none},
		unix.SYS_FCHMODAT:  {changingMode, first, unnamed, none},
		unix.SYS_FCHMODAT2: {changingMode, first, unnamed, none},
		unix.SYS_UNLINKAT:  {removing, first, unnamed, none},
		unix.SYS_RENAMEAT:  {renaming, second, first, none},
		unix.SYS_RENAMEAT2: {renaming, second, first, 4},
		unix.SYS_LINKAT:    {linking, second, first, 4},
	}
	maps.Copy(calls, olderFileCalls())
	return calls
})

// changeFile records a change to the project, and has the guard rule on one to a repository.
func (e *confinement) changeFile(c *systemCall) answer {
	next, flags, err := c.change()
	switch {
	case errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES):
		e.loseSight()
		return proceed
	case err != nil: // the kernel would say the same
		return failure(err)
	case next.path == "":
		return proceed
	}
	switch ruling := e.git.judge(next); {
	case ruling == refused:
		return failure(unix.EPERM)
	case ruling == pretended && next.kind <= appending && c.number != unix.SYS_TRUNCATE:
		return c.openNothing(flags)
	case ruling == pretended:
		return answer{}
	}
	for _, path := range []string{next.path, next.from} {
		if Within(path, e.layout.Root) && next.alters() {
			e.writes.add(filepath.Join(".", path[len(e.layout.Root):]))
		}
	}
	return proceed
}

// alters leaves out the calls that are bound to fail or that concern only a folder itself, since in
// the record a folder stands for all beneath it.
func (c change) alters() bool {
	switch c.kind {
	case renaming, swapping:
		return c.moves()
	case making, linking:
		return c.found == noEntry
	case removing, changingMode:
		return c.found == fileEntry
	}
	return c.found != folderEntry
}

// change returns what the call would do, with no path if that is nothing.
func (c *systemCall) change() (next change, flags uint64, err error) {
	how := fileCalls()[c.number]
	if how.flags != none {
		flags = c.args[how.flags]
	}
	if c.number == unix.SYS_OPENAT2 {
		var first [8]byte
		if err = c.read(flags, first[:]); err != nil {
			return next, 0, err
		}
		if flags = binary.NativeEndian.Uint64(first[:]); flags&writeFlags == 0 {
			return next, 0, nil
		}
	}
	next = change{kind: how.kind, byGit: c.isGit}
	switch {
	case how.kind == writing && flags&(unix.O_APPEND|unix.O_TRUNC) == unix.O_APPEND:
		next.kind = appending
	case how.kind == renaming && flags&unix.RENAME_EXCHANGE != 0:
		next.kind = swapping
	}
	follows := how.kind == changingMode || how.kind == writing && flags&unix.O_NOFOLLOW == 0
	if next.path, next.found, err = c.path(how.to, follows); err == nil && how.from != unnamed {
		next.from, next.source, err = c.path(how.from, how.kind == linking && flags&unix.AT_SYMLINK_FOLLOW != 0)
	}
	return next, flags, err
}

// path returns where two of the call's arguments lead, and what is there.
func (c *systemCall) path(in named, followLast bool) (string, entryKind, error) {
	path, err := c.text(c.args[in.path])
	if err != nil {
		return "", noEntry, err
	}
	if !filepath.IsAbs(path) {
		link := c.own("cwd")
		if in.dir != none && int32(c.args[in.dir]) != unix.AT_FDCWD {
			link = c.own("fd/%d", int32(c.args[in.dir]))
		}
		dir, err := os.Readlink(link)
		if errors.Is(err, unix.ENOENT) {
			return "", noEntry, unix.EBADF
		} else if err != nil {
			return "", noEntry, errors.Join(err, unix.EPERM)
		}
		if path == "" {
			path = dir
		} else {
			path = dir + "/" + path
		}
	}
	if found, ok := lookAt(path, followLast); ok {
		return filepath.Clean(path), found, nil
	}
	if dir, name := filepath.Split(strings.TrimRight(path, "/")); followLast {
		path = resolveWith(path, c.readlink)
	} else {
		path = filepath.Join(resolveWith(dir, c.readlink), name)
	}
	found, _ := lookAt(path, false)
	return path, found, nil
}

// lookAt says in one call what is at a path, unless there is a link to follow.
func lookAt(path string, followLast bool) (found entryKind, ok bool) {
	flags := uint64(unix.O_PATH | unix.O_DIRECTORY)
	if !followLast {
		flags |= unix.O_NOFOLLOW
	}
	switch fd, err := openExactly(unix.AT_FDCWD, path, flags); {
	case err == nil:
		unix.Close(fd)
		return folderEntry, true
	case errors.Is(err, unix.ENOTDIR):
		return fileEntry, true
	default:
		return noEntry, errors.Is(err, unix.ENOENT)
	}
}

// readlink reads a link as the caller would.
func (c *systemCall) readlink(path string) (string, error) {
	if path == "/proc/self" || path == "/proc/thread-self" {
		return strconv.Itoa(int(c.thread)), nil
	}
	return os.Readlink(path)
}

func (c *systemCall) isGit() bool {
	program, _ := os.Readlink(c.own("exe"))
	name := filepath.Base(program)
	return name == "git" || strings.HasPrefix(name, "git-")
}

// openNothing answers an open with a file that nobody else sees.
func (c *systemCall) openNothing(flags uint64) answer {
	fd, err := unix.MemfdCreate("discarded", unix.MFD_CLOEXEC)
	if err != nil {
		return failure(err)
	}
	defer unix.Close(fd)
	lent, err := c.lend(fd, none, flags&unix.O_CLOEXEC != 0)
	if err != nil {
		return failure(err)
	}
	return answer{result: int64(lent)}
}
