package store

import (
	"path/filepath"
	"slices"

	"goalpost/protocol"
)

// A path inside the home is stored relative to it, with forward slashes, so that the home can be moved.

// resolved returns the home's path without links, as the root of a working tree has it.
func (h Home) resolved() Home {
	if path, err := filepath.EvalSymlinks(string(h)); err == nil {
		return Home(path)
	}
	return h
}

func (h Home) relative(path string) string {
	if rel, err := filepath.Rel(string(h), path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

func (h Home) absolute(path string) string {
	if filepath.IsLocal(path) {
		return filepath.Join(string(h), path)
	}
	return path
}

func (h Home) relativeRoot(root string) string { return h.resolved().relative(root) }

func (h Home) absoluteRoot(root string) string {
	if filepath.IsAbs(root) {
		return root // which spares a list of many goals the look at the disk
	}
	return h.resolved().absolute(root)
}

// Relative returns attachments as they are to be stored.
func (h Home) Relative(attachments []protocol.Attachment) []protocol.Attachment {
	return withPaths(attachments, h.relative)
}

// Absolute undoes Relative.
func (h Home) Absolute(attachments []protocol.Attachment) []protocol.Attachment {
	return withPaths(attachments, h.absolute)
}

func withPaths(attachments []protocol.Attachment, convert func(string) string) []protocol.Attachment {
	attachments = slices.Clone(attachments)
	for i := range attachments {
		attachments[i].Path = convert(attachments[i].Path)
	}
	return attachments
}
