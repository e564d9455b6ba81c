package tool

import (
	"bytes"
	"errors"
	"fmt"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"goalpost/internal/text/plaintext"
)

const (
	byteOrderMark    = "\uFEFF"
	littleEndianMark = "\xFF\xFE"
	bigEndianMark    = "\xFE\xFF"
	// sniffBytes is the start of a file in which a zero byte marks it as binary.
	sniffBytes = 8000
)

var errBinary = errors.New("this is not a text file; use bash for it")

// encoding is how a file's text is stored. Encoding what was decoded gives back every byte.
type encoding struct {
	// mark is the byte order mark, if the file has one.
	mark string
	// windows is Windows-1252. It stands for any encoding but Unicode's, since it maps each byte to one character.
	windows bool
	utf16   textencoding.Encoding
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte(littleEndianMark)) || bytes.HasPrefix(data, []byte(bigEndianMark))
}

func isBinary(data []byte) bool {
	return !isUTF16(data) && bytes.IndexByte(data[:min(len(data), sniffBytes)], 0) >= 0
}

// decode returns a file's text with its line ends as they are.
func decode(data []byte) (string, encoding, error) {
	var e encoding
	switch {
	case bytes.HasPrefix(data, []byte(littleEndianMark)):
		e = encoding{mark: littleEndianMark, utf16: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(data, []byte(bigEndianMark)):
		e = encoding{mark: bigEndianMark, utf16: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	case isBinary(data):
		return "", e, errBinary
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		e.mark = byteOrderMark
	}
	body := data[len(e.mark):]
	switch {
	case e.utf16 != nil:
		text, _ := e.utf16.NewDecoder().String(string(body)) // what it cannot read is replaced, and so does not come back
		if again, err := e.encode(text); err != nil || !bytes.Equal(again, data) {
			return "", e, errBinary
		}
		return text, e, nil
	case plaintext.IsWindows1252(data):
		return plaintext.FromWindows1252(data), encoding{windows: true}, nil
	}
	return string(body), e, nil // stray bytes stay as they are
}

func (e encoding) encode(text string) ([]byte, error) {
	data := []byte(e.mark)
	switch {
	case e.utf16 != nil:
		body, err := e.utf16.NewEncoder().Bytes([]byte(text))
		return append(data, body...), err
	case e.windows:
		for _, r := range text {
			b, ok := plaintext.ToWindows1252(r)
			if !ok {
				return nil, fmt.Errorf("the file is not UTF-8, and Windows-1252 has no %q. "+
					"Use an escape or another character, or convert the file first", r)
			}
			data = append(data, b)
		}
	default:
		data = append(data, text...)
	}
	return data, nil
}
