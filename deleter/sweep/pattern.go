package sweep

import (
	"fmt"
	"path"
	"regexp"

	"golang.org/x/text/unicode/norm"

	"github.com/disarm/disarm/internal/armid"
)

const patternHelp = "write * for any text, ? for one character and [0-9] for a digit, as in prod-*"

var (
	// A pattern with any other character, such as "a,b", would protect nothing.
	patternCharacters = regexp.MustCompile(`^[\pL\pM\pN_().*?\[\]^\\-]+$`)

	escapeOrClass = regexp.MustCompile(`\\.|\[(?:\\.|[^\]\\])+\]`)

	// No group's name holds ^, *, ?, a square bracket or a backslash, or ends with a dot.
	inNoName = regexp.MustCompile(`[\^\]]|\\[*?\[\\]|\.$`)

	// A pattern takes these literally, as in "prod-\d", "prod-.*", "prod(-eu)?" and "(?i)prod".
	regexpEscape   = regexp.MustCompile(`\\[\pL\pN]`)
	regexpOperator = regexp.MustCompile(`(?:^|[^\\])(?:\.[*?.]|\)[*?]|\(\?[imsU-]+\))`)
)

// Match reports whether a group's name matches a pattern, as in [Rule.Names] and [Rule.Protect].
// Whatever the name, it returns an error for a pattern that is malformed, or that holds a character
// such as a comma or a space. It takes a regular expression literally; see [CheckProtect].
func Match(pattern, name string) (bool, error) {
	if !patternCharacters.MatchString(pattern) {
		return false, fmt.Errorf("the pattern %q can match no group's name", pattern)
	}
	fold := func(s string) string { return armid.Key(norm.NFC.String(s)) }
	matched, err := path.Match(fold(pattern), fold(name))
	if err != nil {
		return false, fmt.Errorf("the pattern %q: %w", pattern, err)
	}
	return matched, nil
}

// firstMatch returns the first of the checked patterns that matches a name, or "".
func firstMatch(patterns []string, name string) string {
	for _, pattern := range patterns {
		if ok, _ := Match(pattern, name); ok {
			return pattern
		}
	}
	return ""
}

// CheckProtect returns an error for a pattern that would not protect what its author meant: one that
// [Match] refuses, one that can match no group's name, and one that is written as a regular
// expression, such as "prod-.*", "^prod" or "prod-\d". The error says how to write the pattern.
// For a real dot before a star, write "[.]*".
func CheckProtect(pattern string) error {
	if regexpEscape.MatchString(pattern) || regexpOperator.MatchString(withoutClasses(pattern)) {
		return fmt.Errorf("the pattern %#q looks like a regular expression: %s; write a real dot or parenthesis in brackets, as in [.]*", pattern, patternHelp)
	}
	return checkPattern(pattern)
}

// checkPattern is stricter than Match, which must go on accepting the patterns in saved plans.
func checkPattern(pattern string) error {
	if _, err := Match(pattern, ""); err != nil {
		return fmt.Errorf("%w; %s", err, patternHelp)
	}
	if inNoName.MatchString(withoutClasses(pattern)) {
		return fmt.Errorf("the pattern %#q can match no group's name, and is not read as a regular expression: %s", pattern, patternHelp)
	}
	return nil
}

// withoutClasses puts a letter in the place of each class, such as "[^.]", in which signs have another meaning.
func withoutClasses(pattern string) string {
	return escapeOrClass.ReplaceAllStringFunc(pattern, func(part string) string {
		if part[0] == '[' {
			return "x"
		}
		return part
	})
}
