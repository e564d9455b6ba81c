package platform

import (
	"errors"
	"slices"
	"syscall"
)

// windowsCodes has what Windows reports in place of an errno. Go defines the Unix names there too, but no call returns them.
var windowsCodes = map[syscall.Errno][]syscall.Errno{
	syscall.ECONNREFUSED: {10061},           // WSAECONNREFUSED
	syscall.ECONNRESET:   {10054, 64},       // WSAECONNRESET, ERROR_NETNAME_DELETED
	syscall.EPIPE:        {10053, 109, 232}, // WSAECONNABORTED, ERROR_BROKEN_PIPE, ERROR_NO_DATA
}

// Is reports whether the error of a socket or a pipe is one that Unix calls by any of these names.
func (s System) Is(err error, names ...syscall.Errno) bool {
	code, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.ContainsFunc(names, func(name syscall.Errno) bool {
		return code == name || s == Windows && slices.Contains(windowsCodes[name], code)
	})
}
