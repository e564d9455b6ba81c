// Package picture decides which images can be shown to a model.
package picture

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // These three register the formats whose headers are checked.
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
)

// Providers refuse larger images, and an image that they refuse would spoil every later request.
const (
	MaxBytes  = 3_750_000 // 5 MB in base64
	maxPixels = 8000
)

// Image is a PNG, JPEG, GIF or WebP file.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// Is reports whether data begins as one of the four formats does.
func Is(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// New accepts an image that model providers accept.
func New(data []byte) (Image, error) {
	mediaType := http.DetectContentType(data)
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil && mediaType != "image/webp" {
		return Image{}, fmt.Errorf("the image cannot be shown: %w", err)
	}
	if len(data) > MaxBytes || max(header.Width, header.Height) > maxPixels {
		return Image{}, fmt.Errorf("the image is over 3.75 MB or %d pixels a side; make a smaller copy", maxPixels)
	}
	return Image{MediaType: mediaType, Data: data}, nil
}
