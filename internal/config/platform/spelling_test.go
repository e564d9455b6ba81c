package platform

import (
	"errors"
	"net"
	"os"
	"syscall"
	"testing"

	"goalpost/internal/dev/expect"
)

func TestOtherSpellingsOfAPath(t *testing.T) {
	for system, paths := range map[System]map[string]string{
		MacOS: {
			"/System/Volumes/Data/Users": "/Users", "/system/volumes/data/PRIVATE": "/PRIVATE", "/.nofollow": "/", "/.resolve/1": "/",
			"/System/Volumes/Data/work": "/System/Volumes/Data/work", "/Users/a./b:c": "/Users/a./b:c",
		},
		Windows: {
			`\\?\C:\Users`: `C:\Users`, `\\.\C:\`: `C:\`, `C:\a\.git. .`: `C:\a\.git`, `C:\a\.env::$DATA`: `C:\a\.env`,
			`C:\a\.git::$INDEX_ALLOCATION`: `C:\a\.git`, `\\server\share\a.b`: `\\server\share\a.b`,
		},
		"linux": {"/System/Volumes/Data/Users": "/System/Volumes/Data/Users", "/a/.git.": "/a/.git."},
	} {
		for path, want := range paths {
			expect.Equal(t, system.UsualSpelling(path), want)
		}
	}
}

func TestWinsockErrors(t *testing.T) {
	failed := func(code syscall.Errno) error {
		return &net.OpError{Op: "read", Err: os.NewSyscallError("wsarecv", code)}
	}
	expect.Equal(t, Windows.Is(failed(10054), syscall.EPIPE, syscall.ECONNRESET), true)
	expect.Equal(t, Windows.Is(failed(10061), syscall.EPIPE, syscall.ECONNRESET), false)
	expect.Equal(t, Windows.Is(errors.New("no code"), syscall.EPIPE), false)
	expect.Equal(t, MacOS.Is(failed(syscall.EPIPE), syscall.EPIPE), true)
	expect.Equal(t, MacOS.Is(failed(109), syscall.EPIPE), false)
}
