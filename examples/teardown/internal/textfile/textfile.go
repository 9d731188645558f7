// Package textfile reads a text file as people save it.
package textfile

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 128 << 20 // bytes; az prints about 1 KB for a resource

// Read returns a whole file as UTF-8. The file may be UTF-16 with a byte order mark.
func Read(r io.Reader) ([]byte, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	return text, err
}
