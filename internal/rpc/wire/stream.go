package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.lsp.dev/jsonrpc2"
)

// stream writes as the library does and reads for itself, because the library's reader ends the
// connection at the first malformed message, takes a gigabyte on a header's word and keeps it.
type stream struct {
	jsonrpc2.Stream
	in *bufio.Reader
}

func newStream(rwc io.ReadWriteCloser) *stream {
	return &stream{Stream: jsonrpc2.NewHeaderStream(rwc), in: bufio.NewReader(rwc)}
}

// Read returns the next well-formed message, and answers the others itself.
func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		size, err := s.readHeader()
		if err != nil {
			return nil, 0, err
		}
		if size > MaxMessageBytes {
			if err := s.refuse(ctx, jsonrpc2.NewError(jsonrpc2.InvalidRequest, tooLarge(size))); err != nil {
				return nil, 0, err
			}
			if _, err := io.CopyN(io.Discard, s.in, size); err != nil {
				return nil, 0, err
			}
			continue
		}
		body := make([]byte, size)
		if _, err := io.ReadFull(s.in, body); err != nil {
			return nil, 0, err
		}
		message, malformed := jsonrpc2.DecodeMessage(body)
		if malformed == nil {
			return message, size, nil
		}
		if err := s.refuse(ctx, malformed); err != nil {
			return nil, 0, err
		}
	}
}

// refuse answers a message whose id cannot be known, so the reply's id is null.
func (s *stream) refuse(ctx context.Context, cause error) error {
	_, err := s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, cause))
	return err
}

// readHeader returns the size of the body that follows. Blank lines before a header are skipped.
func (s *stream) readHeader() (int64, error) {
	size, begun := int64(-1), false
	for {
		raw, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, badHeader(string(raw))
		} else if err != nil {
			return 0, err
		}
		line := strings.TrimSpace(string(raw))
		name, value, isField := strings.Cut(line, ":")
		switch {
		case line == "" && !begun:
			continue
		case line == "" && size >= 0:
			return size, nil
		case !isField || line[0] == '{':
			return 0, badHeader(line)
		case strings.EqualFold(name, "Content-Length"):
			if size, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil || size < 0 {
				return 0, badHeader(line)
			}
		}
		begun = true
	}
}

func badHeader(line string) error {
	return fmt.Errorf("expected a Content-Length header and a blank line before each message, got %.60q", line)
}
