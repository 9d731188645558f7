package input

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/disarm/disarm/deleter"
)

const cureExtraText = `give each id alone, with no other column, comment or "|name" after it`

var (
	// idStart makes a text plainly an id. A "/" alone does not: a line of a key can begin with one.
	idStart = regexp.MustCompile(`(?i)^/(subscriptions|providers)/`)

	// listPunctuation is what is left of a list that was not one id a line. ARM would allow it in some
	// names, and the run would then report a resource that never was as absent.
	listPunctuation = regexp.MustCompile(`(?i)[,;|\s]["']?/subscriptions/|[,;"']$`)

	// credential is a part of a connection string or a signed URL. As part of a name, it would be sent and printed.
	credential = regexp.MustCompile(`(?i)(key|secret|password|pwd|token|sig|signature)=`)

	cutOff = regexp.MustCompile(`(\.\.\.|…)($|\s)`)

	// These match before any escape is decoded, so that an escape cannot end the id.
	armURL    = regexp.MustCompile(`(?i)^https://[^/?#]+(/subscriptions/[^?#]+)(?:\?[^#]*)?#?$`)
	portalURL = regexp.MustCompile(`(?i)^https://[^#]+#(?:(?:@|%40)[^/]*)?/?resource(/subscriptions/[^?]+)`)

	// ownPage matches the portal's pages that show the resource itself. Any other may show something
	// in it: the URL stays that of a network's Subnets page while one subnet is open.
	ownPage = regexp.MustCompile(`(?i)^(overview|appServices|properties)$`)

	errEscape = errors.New(`it has a "%" that could change what it addresses; give the id without URL escapes, other than %20 for a space`)
)

// ParseID returns the id that a text stands for: an id, or its URL in ARM or in the portal. An id may
// have "%20" for a space, as Azure Monitor writes it, but no other escape.
func ParseID(text string) (id string, err error) {
	if text = unquote(text); strings.HasPrefix(deleter.Key(text), "https://") {
		if id, err = idInURL(text); err != nil {
			return "", err
		}
	} else {
		id = strings.ReplaceAll(text, "%20", " ")
	}
	id = strings.TrimSuffix(id, "/")
	return id, checkID(id)
}

// idInURL never quotes the URL, whose query may be a signature.
func idInURL(text string) (string, error) {
	switch {
	case strings.Count(text, "://") > 1:
		return "", errors.New("it holds more than one URL; give one a line")
	case cutOff.MatchString(text):
		return "", errors.New("the URL is cut off; copy it whole")
	}
	if match := armURL.FindStringSubmatch(text); match != nil {
		return unescape(match[1])
	}
	if match := portalURL.FindStringSubmatch(text); match != nil {
		page := strings.TrimSuffix(match[1], "/")
		if strings.Count(page, "/")%2 == 0 {
			return unescape(page)
		}
		if last := path.Base(page); ownPage.MatchString(last) {
			return unescape(strings.TrimSuffix(page, "/"+last))
		}
	}
	return "", errors.New("the URL is not that of one whole resource; in the portal, copy the URL of its Overview page")
}

// unescape decodes a path once. checkID refuses a "..", "?" or "%" that comes out, but could not tell a new "/".
func unescape(escaped string) (string, error) {
	id, err := url.PathUnescape(escaped)
	if err != nil || strings.Count(id, "/") != strings.Count(escaped, "/") {
		return "", errEscape
	}
	return id, nil
}

// checkID returns why an id cannot be deleted or kept.
func checkID(id string) error {
	switch {
	case strings.ContainsAny(id, "\uFFFD\x00"):
		return errors.New("the text is damaged or in an unknown encoding; save it as UTF-8")
	case !idStart.MatchString(id):
		return errors.New("it is not an id, which starts with /subscriptions/; for a group's name, use -g")
	case cutOff.MatchString(id):
		return fmt.Errorf("%s is cut off; in PowerShell, use Select-Object -ExpandProperty ResourceId, or ConvertTo-Json", Quote(id))
	case listPunctuation.MatchString(id):
		return fmt.Errorf("%s is not one id alone; take out separators and stray quotes", Quote(id))
	case credential.MatchString(id):
		return fmt.Errorf("%s goes on with what may be a secret; %s", Quote(id), cureExtraText)
	}
	err := wellFormed(id)
	stray, hasStray := firstRune(id, isSeparator)
	if err == nil || !hasStray {
		return err
	}
	// The library's error quotes the whole text, so these name only one character of what is stray.
	if cause := pastedCause(id); cause != "" {
		return fmt.Errorf("%s is not a valid id: %s; type that part again, and %s", Quote(id), cause, cureExtraText)
	}
	if stray == '%' || stray == ' ' && strings.Contains(id, "%") {
		return fmt.Errorf("%s: %w", Quote(id), errEscape)
	}
	return fmt.Errorf("%s goes on with %q, and is not a valid id; %s", Quote(id), stray, cureExtraText)
}

func wellFormed(id string) error {
	if err := deleter.NewGraph(nil).Add(deleter.Resource{ID: id}); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "deleter: "))
	}
	return nil
}

// Quote returns an id for a message. It stops where another column or a query may begin, since that could be a secret.
func Quote(id string) string {
	if end := strings.IndexFunc(id, isSeparator); end >= 0 {
		return fmt.Sprintf("the id that starts %.300q", id[:end])
	}
	return fmt.Sprintf("%.300q", id)
}

// isSeparator reports whether a character is rare in a name, and so may begin another column, a
// comment or a closing quote.
func isSeparator(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) && !strings.ContainsRune("/-_.()", r)
}

func firstRune(s string, is func(rune) bool) (rune, bool) {
	for _, r := range s {
		if is(r) {
			return r, true
		}
	}
	return 0, false
}

// unquote takes off the space around an id, anything invisible before it, and one pair of quotes.
func unquote(s string) string {
	s = strings.TrimSpace(strings.TrimLeftFunc(s, func(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) }))
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"`", "`"}} {
		if rest, ok := strings.CutPrefix(s, pair[0]); ok {
			if inner, ok := strings.CutSuffix(rest, pair[1]); ok {
				return strings.TrimSpace(inner)
			}
		}
	}
	return s
}
