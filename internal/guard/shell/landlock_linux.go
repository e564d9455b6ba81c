package shell

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	refer       = unix.LANDLOCK_ACCESS_FS_REFER
	truncate    = unix.LANDLOCK_ACCESS_FS_TRUNCATE
	connect     = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	makeDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK

	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileRights are those that a rule on something other than a folder may hold.
	fileRights  = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | truncate | connect
	writeRights = fileRights | refer |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
)

var rightsOf = [...]uint64{hidden: 0, readable: readRights, writable: writeRights}

// devices are all that is open under /dev, where root could otherwise read the disks.
var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx",
	"/dev/pts", "/dev/dri",
}

// serviceSockets hold the sockets of user directories and databases, which tests may need. Others
// outside the writable places, such as Docker's and the session bus, lead out of the sandbox.
var serviceSockets = []string{
	"/run/systemd/userdb", "/var/lib/sss/pipes", "/run/postgresql", "/run/mysqld", "/run/redis",
}

var landlockABI = sync.OnceValues(func() (int, error) {
	return checked(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION))
})

// restrictions returns all that a version of Landlock can restrict and the sandbox wants to.
func restrictions(abi int, offline bool) unix.LandlockRulesetAttr {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: writeRights | makeDevices}
	for right, since := range map[uint64]int{refer: 2, truncate: 3, connect: 9} {
		if abi < since {
			attr.Handled_access_fs &^= right
		}
	}
	for right, since := range map[uint64]int{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP: tcpABI, unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP: udpABI} {
		if offline && abi >= since {
			attr.Handled_access_net |= right
		}
	}
	if abi >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return attr
}

// ruleset is a Landlock ruleset under construction. Listing folders is not restricted: a right
// reaches all beneath its folder, and tools do list the folders above the project.
type ruleset struct {
	fd      int
	handled uint64
	zones   zones
}

// restrictThread holds the calling thread and its children to the zones, as far as this kernel can.
// If offline, they can make no connection themselves.
func restrictThread(all zones, offline bool) error {
	abi, err := landlockABI()
	if err != nil {
		return err
	}
	attr := restrictions(abi, offline)
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	defer unix.Close(int(fd))

	rules := ruleset{int(fd), attr.Handled_access_fs, slices.Concat(all, zones{{"/dev", hidden}, {"/dev/shm", writable}})}
	for _, zone := range rules.zones {
		rules.spread(zone.path, zone.access)
	}
	for _, path := range devices {
		rules.allow(unix.AT_FDCWD, path, fileRights)
	}
	for _, path := range serviceSockets {
		rules.allow(unix.AT_FDCWD, path, connect)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("enforce the Landlock ruleset: %w", errno)
	}
	return nil
}

// spread gives level to path and all beneath it but other zones. Landlock cannot take a right back
// further down, so a folder with a stricter zone in it gets only that zone's access, and its present
// entries get theirs one by one.
func (r ruleset) spread(path string, level access) {
	floor := level
	var onTheWay []string // the entries that are or contain a zone
	for _, zone := range r.zones {
		if zone.path != path && Within(zone.path, path) {
			floor = min(floor, zone.access)
			onTheWay = append(onTheWay, zone.path)
		}
	}
	r.allow(unix.AT_FDCWD, path, rightsOf[floor])
	if floor == level {
		return
	}
	fd, err := openExactly(unix.AT_FDCWD, path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	entries, _ := dir.ReadDir(-1) // what cannot be listed stays closed
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		switch {
		case entry.Type() == fs.ModeSymlink || slices.Contains(onTheWay, child):
		case slices.ContainsFunc(onTheWay, func(zone string) bool { return Within(zone, child) }):
			r.spread(child, level)
		default:
			r.allow(fd, entry.Name(), rightsOf[level])
		}
	}
}

// allow adds one rule. A path that is gone, or has become a link, stays closed.
func (r ruleset) allow(dir int, path string, rights uint64) {
	if rights &= r.handled; rights == 0 {
		return
	}
	fd, err := openExactly(dir, path, unix.O_PATH)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	add := func(rights uint64) unix.Errno {
		rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
		_, _, errno := unix.RawSyscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd),
			unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		return errno
	}
	if add(rights) == unix.EINVAL { // not a folder
		_ = add(rights & fileRights)
	}
}

// openExactly opens a path that has no link in it.
func openExactly(dir int, path string, flags uint64) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}
