package tool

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
	maxImageBytes  = 3_750_000 // 5 MB in base64
	maxImagePixels = 8000
)

// Image is a picture in a tool's result.
type Image struct {
	MediaType string
	Data      []byte
}

func isImage(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// newImage accepts a picture that model providers accept.
func newImage(data []byte) (Image, error) {
	mediaType := http.DetectContentType(data)
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil && mediaType != "image/webp" {
		return Image{}, fmt.Errorf("the image cannot be shown: %w", err)
	}
	if len(data) > maxImageBytes || max(header.Width, header.Height) > maxImagePixels {
		return Image{}, fmt.Errorf("the image is over %d bytes or %d pixels a side; make a smaller copy", maxImageBytes, maxImagePixels)
	}
	return Image{MediaType: mediaType, Data: data}, nil
}
