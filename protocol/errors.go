package protocol

import "fmt"

// ErrorCode is a JSON-RPC error code.
type ErrorCode int32

// The codes that Goalpost's own methods return.
const (
	// CodeInvalid is for input that is wrong in itself. The command line exits 2 for it.
	CodeInvalid ErrorCode = -32602
	// CodeFailed is for a valid request that cannot be done.
	CodeFailed ErrorCode = -32803
	// CodeNoModel is for a request that needs a worker when none is set up.
	CodeNoModel ErrorCode = -32010
)

// Error is an error with a code. Any other error reaches a client as CodeFailed.
type Error struct {
	Code    ErrorCode
	Message string
	// Data is more for a client to show, where a method says so.
	Data any
}

func (e *Error) Error() string { return e.Message }

// Invalid returns an error for input that is wrong in itself.
func Invalid(format string, args ...any) error {
	return &Error{Code: CodeInvalid, Message: fmt.Sprintf(format, args...)}
}
