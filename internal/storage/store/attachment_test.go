package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"goalpost/internal/dev/expect"
	"goalpost/protocol"
)

func TestAttachmentsAreCopiedAsPlainTextUnderSafeNames(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	path := filepath.Join(root, "my notes.txt")
	expect.OK(t, os.WriteFile(path, []byte("\xff\xfeh\x00i\x00\r\x00\n\x00"), 0o600))
	uploads, err := ReadUploads(root, []protocol.Upload{
		{Path: "my notes.txt"}, {Path: string(uri.File(path))}, {Name: "../../goal.json", Data: []byte("\ufeffhi\r\n")},
		{Name: strings.Repeat("𠀀", 300), Data: []byte("hi\n")},
	})
	expect.OK(t, err)
	saved, err := uploads.Save(dir)
	expect.OK(t, err)
	for _, attachment := range saved {
		if data, _ := os.ReadFile(attachment.Path); string(data) != "hi\n" || filepath.Dir(attachment.Path) != AttachmentDir(dir) {
			t.Errorf("%s holds %q", attachment.Path, data)
		}
	}
	if stored, _ := os.ReadDir(AttachmentDir(dir)); len(stored) != 4 {
		t.Errorf("%d files are stored", len(stored))
	}
}

func TestAStrayNULDoesNotMakeALogBinary(t *testing.T) {
	const line = "The service has stopped."
	uploads, err := ReadUploads("", []protocol.Upload{{Name: "a.log", Data: []byte(line + "\x00")}})
	if err != nil || string(uploads[0].data) != line {
		t.Errorf("got %q, %v", uploads, err)
	}
}

func TestARefusedAttachmentIsNamed(t *testing.T) {
	named := func(data string) protocol.Upload { return protocol.Upload{Name: "it", Data: []byte(data)} }
	for cause, sources := range map[string][]protocol.Upload{
		`"gone.txt"`:            {{Path: "gone.txt"}},
		`".": it is not a file`: {{Path: "."}},
		`"it": it is neither`:   {named("\x7fELF\x00")},
		`neither text nor`:      {named("%PDF-1.7\n")},
		`"it": it is over`:      {named(strings.Repeat("x", maxTextBytes+1))},
		"needs a path":          {{}},
		"21 attachments":        slices.Repeat([]protocol.Upload{named("x")}, maxAttachments+1),
	} {
		if _, err := ReadUploads(t.TempDir(), sources); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
}
