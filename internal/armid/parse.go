package armid

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLength is the longest id that Parse accepts, in bytes. Real ones stay under a thousand.
const MaxLength = 4096

// Parse checks that s is the id of one subscription, resource group or resource, and that a URL
// made from it addresses just that. The error names the cause.
func Parse(s string) (ID, error) {
	if len(s) <= MaxLength && strings.HasPrefix(s, "/") && strings.Contains(s, "%") {
		return ID{}, fmt.Errorf(`id %q: it holds "%%": give the id without URL escapes`, s)
	}
	return ParseLiteral(s)
}

// ParseLiteral is [Parse] for a text that is known to have no URL escapes, such as a URL's decoded path. A "%"
// is then part of a name.
func ParseLiteral(s string) (ID, error) {
	if len(s) > MaxLength {
		return ID{}, fmt.Errorf("id %.60q…: longer than %d bytes", s, MaxLength)
	}
	if err := check(s); err != nil {
		return ID{}, &malformedError{s, err}
	}
	id := newID(s, Key(s))
	if id.provider() >= 0 && strings.HasPrefix(id.key[id.namespaceOffset:], "microsoft.resources/") {
		switch id.TypeKey() {
		case Key(GroupType), Key(subscriptionType), "microsoft.resources/tenants":
			return ID{}, fmt.Errorf("id %q: a group, subscription or tenant has no provider in its id", s)
		}
	}
	return id, nil
}

// malformedError makes its text only when asked, since most callers just want to know whether a name is an id.
type malformedError struct {
	text  string
	cause error
}

func (e *malformedError) Error() string { return fmt.Sprintf("id %q: %v", e.text, e.cause) }

// OfRequest returns the resource that a request to ARM is about, or the zero ID. path is the decoded path of its URL.
func OfRequest(method, path string) ID {
	path = "/" + strings.Trim(path, "/") // clients that join an id to the endpoint leave two slashes
	if at := strings.LastIndexByte(path, '/'); method == "POST" && at > 0 {
		path = path[:at] // an action's name follows the id
	}
	id, _ := ParseLiteral(path)
	return id
}

func check(s string) error {
	switch {
	case s == "":
		return errors.New("it is empty")
	case s == "/":
		return errors.New("it is the tenant")
	case !utf8.ValidString(s):
		return errors.New("it is not valid UTF-8")
	case s[0] != '/':
		return errors.New(`it does not start with "/"`)
	case strings.HasSuffix(s, "/"):
		return errors.New(`it ends with "/", so its last name is empty`)
	}
	segments := make([]string, 0, 16)
	for segment := range strings.SplitSeq(s[1:], "/") {
		if err := checkSegment(segment); err != nil {
			return err
		}
		segments = append(segments, segment)
	}
	if len(segments)%2 != 0 {
		return fmt.Errorf("no name follows %q, so it addresses a collection", segments[len(segments)-1])
	}
	return checkShape(segments)
}

func checkSegment(segment string) error {
	switch {
	case segment == "":
		return errors.New("it has an empty segment")
	case segment[0] != '.' && kindsIn(segment)&notInWord == 0:
		return nil
	case strings.Trim(segment, ".") == "":
		return fmt.Errorf("it has the segment %q, which a URL resolves to another path", segment)
	case strings.TrimSpace(segment) != segment:
		return fmt.Errorf("%q starts or ends with white space", segment)
	}
	for _, r := range segment {
		if strings.ContainsRune(`?\<>`, r) || !unicode.IsGraphic(r) {
			return fmt.Errorf("it holds %q, which no ARM name may", r)
		}
	}
	return nil
}

// checkShape reads by position, since "subscriptions" and "resourceGroups" recur as child types.
func checkShape(segments []string) error {
	if isKeyword(segments[0], "tenants") {
		return errors.New("it is a tenant")
	}
	if isKeyword(segments[0], "subscriptions") {
		if err := checkWord("subscription", segments[1]); err != nil {
			return err
		}
		segments = segments[2:]
		if len(segments) > 0 && isKeyword(segments[0], "resourcegroups") {
			if err := checkGroup(segments[1]); err != nil {
				return err
			}
			segments = segments[2:]
		}
	}
	if len(segments) > 0 && !isKeyword(segments[0], "providers") {
		return fmt.Errorf(`it has %q where "providers" belongs`, segments[0])
	}
	for i := 0; i < len(segments); i += 2 {
		what, word := "type", segments[i]
		if isKeyword(word, "providers") {
			what, word = "provider", segments[i+1]
			if i+2 == len(segments) || isKeyword(segments[i+2], "providers") {
				return fmt.Errorf("no type and name follow the provider %q", word)
			}
		}
		if err := checkWord(what, word); err != nil {
			return err
		}
	}
	return nil
}

// isKeyword is Key(segment) == keyword. The lengths differ if another letter folds to an ASCII one.
func isKeyword(segment, keyword string) bool {
	return len(segment) == len(keyword) && strings.EqualFold(segment, keyword)
}

func checkWord(what, word string) error {
	for _, r := range word {
		if r >= utf8.RuneSelf || kinds[r]&notInWord != 0 {
			return fmt.Errorf("the %s %q holds %q", what, word, r)
		}
	}
	return nil
}

func checkGroup(name string) error {
	for _, r := range name {
		if !inName(r, "-_().") {
			return fmt.Errorf("the group name %q holds %q, which no group name may", name, r)
		}
	}
	if strings.HasSuffix(name, ".") {
		return fmt.Errorf("the group name %q ends with a dot", name)
	}
	return nil
}

func inName(r rune, punctuation string) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(punctuation, r) || unicode.IsMark(r)
}

// Unpipe rewrites the id that Network gives for a scale set's NIC or address. The name in such an id is
// a second path, with pipes for slashes: ".../networkInterfaces/|providers|Microsoft.Compute|…". Unpipe
// returns the id under the scale set, or "" if the path ends before the instance. It returns any other
// text unchanged.
func Unpipe(s string) string {
	before, rest, piped := strings.Cut(s, "/|")
	if !piped {
		return s
	}
	segments := strings.SplitN(before, "/", 6)
	if len(segments) < 6 || strings.Count(rest, "|") < 5 {
		return ""
	}
	return strings.Join(segments[:5], "/") + "/" + strings.ReplaceAll(rest, "|", "/")
}
