package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"go.lsp.dev/uri"

	"goalpost/internal/model/picture"
	"goalpost/internal/text/plaintext"
	"goalpost/protocol"
)

// The limits on attachments. Package picture has those on one image.
const (
	maxAttachments = 20
	maxTextBytes   = 1 << 20
	maxTotalBytes  = 20 << 20
)

// Uploads are attachments that have been read and checked, and are not yet stored.
type Uploads []upload

type upload struct {
	name, mediaType string
	data            []byte
}

// ReadUploads reads attachments, with relative paths taken from root. Its error names the one at fault.
func ReadUploads(root string, sources []protocol.Upload) (Uploads, error) {
	if len(sources) > maxAttachments {
		return nil, protocol.Invalid("there are %d attachments and the limit is %d", len(sources), maxAttachments)
	}
	var uploads Uploads
	total := 0
	for _, source := range sources {
		read, err := readUpload(root, source)
		if total += len(read.data); err == nil && total > maxTotalBytes {
			err = errors.New("the attachments together are over 20 MB")
		}
		if err != nil {
			return nil, protocol.Invalid("cannot attach %q: %v", source.Path+source.Name, err)
		}
		uploads = append(uploads, read)
	}
	return uploads, nil
}

func readUpload(root string, source protocol.Upload) (upload, error) {
	name, data := source.Name, source.Data
	if source.Path != "" {
		path := source.Path
		if parsed, err := uri.Parse(path); err == nil && strings.HasPrefix(path, "file:") {
			path = parsed.FsPath()
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		var err error
		if data, err = readSmallFile(path); err != nil {
			return upload{}, err
		}
		name = filepath.Base(path)
	}
	if name == "" {
		return upload{}, errors.New("it needs a path, or a name and data")
	}
	if len(data) > picture.MaxBytes {
		return upload{}, errTooLarge
	}
	if picture.Is(data) {
		image, err := picture.New(data)
		return upload{name, image.MediaType, data}, err
	}
	text := plaintext.Decode(data)
	switch {
	case isBinary(text) || strings.HasPrefix(text, "%PDF-"):
		return upload{}, errors.New("it is neither text nor a PNG, JPEG, GIF or WebP image")
	case len(text) > maxTextBytes:
		return upload{}, errTooLarge
	}
	return upload{name, "text/plain", []byte(strings.ReplaceAll(text, "\x00", ""))}, nil
}

// isBinary lets pass the stray NULs of a log or an export that is otherwise text.
func isBinary(text string) bool {
	nuls := strings.Count(text, "\x00")
	return nuls > len(text)/20 || nuls > 0 && strings.ContainsRune(text, unicode.ReplacementChar)
}

var errTooLarge = errors.New("it is over the limit of 3.75 MB for an image and 1 MB for text")

func readSmallFile(path string) (data []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case info.Size() > picture.MaxBytes:
		err = errTooLarge
	default:
		data, err = os.ReadFile(path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return data, err
}

// AttachmentDir returns the folder for the attachments of a goal's or a session's directory.
func AttachmentDir(dir string) string { return filepath.Join(dir, "attachments") }

// Save stores the attachments of a goal's or a session's directory, each under a name of its own.
func (u Uploads) Save(dir string) ([]protocol.Attachment, error) {
	var saved []protocol.Attachment
	for _, one := range u {
		name := plaintext.Line(one.name, 100)
		safe := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
				return r
			}
			return '_'
		}, plaintext.Line(name, 50))
		path := filepath.Join(AttachmentDir(dir), fmt.Sprintf("%s-%s", NewID()[:6], safe))
		if err := WriteFile(path, one.data); err != nil {
			return nil, fmt.Errorf("cannot store the attachment %q: %w", name, err)
		}
		saved = append(saved, protocol.Attachment{Name: name, MediaType: one.mediaType, Path: path})
	}
	return saved, nil
}
