package input

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// KeepRules say what must stay. A saved plan holds them too.
type KeepRules struct {
	IDs     []string `json:"keep,omitempty"`
	Tags    []string `json:"keepTags,omitempty"` // NAME or NAME=VALUE
	Types   []string `json:"keepTypes,omitempty"`
	Protect []string `json:"protect,omitempty"` // patterns of group names

	// SweptTags has the tags that each group had when a sweep chose it, by [deleter.Key] of its id. A
	// group whose tags have changed since then stays: someone may have extended its life.
	SweptTags map[string]map[string]string `json:"sweptTags,omitempty"`
}

const digestPrefix = "[redacted] sha256:"

// Digest returns what stands in SweptTags for a value that must not be printed.
func Digest(value string) string {
	if strings.HasPrefix(value, digestPrefix) { // the plan is being saved again
		return value
	}
	return fmt.Sprintf("%s%.8x", digestPrefix, sha256.Sum256([]byte(value)))
}

// WasRetagged reports whether a sweep has chosen a group, and its tags were others then.
func (r KeepRules) WasRetagged(group string, tags map[string]string) bool {
	swept, chosen := r.SweptTags[deleter.Key(group)]
	return chosen && !maps.EqualFunc(swept, tags, func(was, is string) bool { return was == is || was == Digest(is) })
}

// With returns the rules and those of a command line, which has no SweptTags.
func (r KeepRules) With(more KeepRules) KeepRules {
	return KeepRules{
		IDs: slices.Concat(r.IDs, more.IDs), Tags: slices.Concat(r.Tags, more.Tags),
		Types: slices.Concat(r.Types, more.Types), Protect: slices.Concat(r.Protect, more.Protect),
		SweptTags: r.SweptTags,
	}
}

// HasUserRules reports whether any --keep, --keep-tag, --keep-type or --protect was given.
func (r KeepRules) HasUserRules() bool {
	return len(r.IDs)+len(r.Tags)+len(r.Types)+len(r.Protect) > 0
}

// ParsePattern checks a pattern of group names.
func ParsePattern(text string) (string, error) {
	if _, err := sweep.Match(text, ""); err != nil {
		return "", fmt.Errorf("%w; give one pattern, such as ci-*, and repeat the flag for more", err)
	}
	return text, nil
}

// ParseTag checks NAME or NAME=VALUE.
func ParseTag(text string) (string, error) {
	name, value, hasValue := strings.Cut(text, "=")
	if strings.TrimSpace(name) == "" || hasValue && strings.TrimSpace(value) == "" {
		// Most likely a shell variable that is not set.
		return "", errors.New("give NAME, for any value, or NAME=VALUE")
	}
	return text, nil
}

var resourceType = regexp.MustCompile(`^\w+(\.\w+)+(/[\w-]+)+$`)

// ParseType checks the form of a type to keep.
func ParseType(text string) (string, error) {
	switch {
	case !resourceType.MatchString(text):
		return "", errors.New("give one whole type, such as Microsoft.Compute/disks")
	case strings.EqualFold(text, ids.GroupType):
		return "", errors.New("a kept group keeps all that is in it; --empty leaves only the groups themselves")
	}
	return text, nil
}
