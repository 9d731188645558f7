package armid

import (
	"fmt"
	"net/url"
	"strings"
)

// This file serves the ids in ARM's own listings. Some providers accept names that a URL cannot be trusted to
// address, such as one that ends in a space. Such a resource exists all the same, and goes with its group.

// ParseListed is [Parse] for an id that ARM has listed. It accepts any name, so the id may not be
// [ID.Addressable]. A slash in the last name is spelled as a backslash, since an ID is made of pairs.
func ParseListed(s string) (ID, error) {
	id, err := Parse(s)
	if err == nil || !strings.HasPrefix(s, "/") || len(s) > MaxLength {
		return id, err
	}
	segments := strings.Split(s[1:], "/")
	if last := len(segments) - 1; last > 0 && last%2 == 0 {
		segments = append(segments[:last-1], segments[last-1]+`\`+segments[last])
	}
	text := "/" + strings.Join(segments, "/")
	// The rest of the id must be in order, which shows once the names of the group and the resources are plain.
	inProvider := false
	for i := 1; i < len(segments); i += 2 {
		if Key(segments[i-1]) == "providers" {
			inProvider = true
		} else if (inProvider || Key(segments[i-1]) == "resourcegroups") && segments[i] != "" {
			segments[i] = "name"
		}
	}
	if _, shapeErr := Parse("/" + strings.Join(segments, "/")); shapeErr != nil {
		return ID{}, err
	}
	return newID(text, Key(text)), nil
}

// Addressable reports whether [Parse] accepts the id.
func (id ID) Addressable() bool {
	_, err := Parse(id.text)
	return err == nil
}

// CheckPath returns an error if the escaped path of a URL could address something other than it appears to.
func CheckPath(escaped string) error {
	path, err := url.PathUnescape(escaped)
	if err != nil {
		return err
	}
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		if err := checkSegment(segment); err != nil {
			return fmt.Errorf("its id cannot be addressed: %w", err)
		}
	}
	return nil
}
