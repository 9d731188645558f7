package input

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/disarm/disarm/deleter"
)

const (
	// maxReadings bounds the requests for one doubtful id.
	maxReadings = 8

	cureExtraText = `give each id alone, with no other column, comment or "|name" after it`
)

var (
	// listPunctuation is what is left of a list that was not one id a line. ARM would allow it in some
	// names, and the run would then report a resource that never was as absent.
	listPunctuation = regexp.MustCompile(`(?i)[,;|\s]["']?/subscriptions/|[,;"']$`)

	cutOff     = regexp.MustCompile(`(\.\.\.|…)($|\s)`)
	portalPage = regexp.MustCompile(`(?i)^(?:@[^/]*)?/?resource(/subscriptions/[^?]+)`)

	// ownPage matches the portal's pages that show the resource itself. Any other may show something
	// in it: the URL stays that of a network's Subnets page while one subnet is open.
	ownPage = regexp.MustCompile(`(?i)^(overview|appServices|properties)$`)
)

// isSeparator reports whether a character is rare in a name, and so may begin another column, a
// comment or a closing quote.
func isSeparator(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) && !strings.ContainsRune("/-_.()", r)
}

// ParseID returns the id that a text stands for: an id, or its URL in ARM or in the portal. It
// sends nothing.
func ParseID(text string) (id string, err error) {
	if id = unquote(text); strings.HasPrefix(deleter.Key(id), "https://") {
		if id, err = idInURL(id); err != nil {
			return "", err
		}
	}
	if len(id) > 1 {
		id = strings.TrimSuffix(id, "/")
	}
	return id, checkID(id)
}

// idInURL never quotes the URL, whose query may be a signature.
func idInURL(text string) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return "", errors.New("it is not a valid URL")
	case strings.Count(text, "://") > 1:
		return "", errors.New("it holds more than one URL; give one a line")
	case cutOff.MatchString(text):
		return "", errors.New("the URL is cut off; copy it whole")
	}
	if page := portalPage.FindStringSubmatch(u.Fragment); page != nil {
		id := strings.TrimSuffix(page[1], "/")
		if strings.Count(id, "/")%2 == 0 {
			return id, nil
		}
		if ownPage.MatchString(path.Base(id)) {
			return path.Dir(id), nil
		}
	}
	if u.Fragment != "" || !strings.HasPrefix(deleter.Key(u.Path), "/subscriptions/") {
		return "", errors.New("the URL is not that of one whole resource; in the portal, copy the URL of its Overview page")
	}
	return u.Path, nil
}

// checkID returns why an id cannot be deleted or kept.
func checkID(id string) error {
	switch {
	case strings.ContainsAny(id, "\uFFFD\x00"):
		return errors.New("the text is damaged or in an unknown encoding; save it as UTF-8")
	case !strings.HasPrefix(id, "/"):
		// The text is not quoted, because the wrong file may hold secrets.
		return errors.New("it is not an id, which starts with /subscriptions/; for a group's name, use -g")
	case cutOff.MatchString(id):
		return fmt.Errorf("%.300q is cut off; in PowerShell, use Select-Object -ExpandProperty ResourceId, or ConvertTo-Json", id)
	case listPunctuation.MatchString(id):
		return fmt.Errorf("%.300q is not one id alone; take out separators and stray quotes", id)
	}
	err := wellFormed(id)
	if err != nil && strings.ContainsFunc(id, isSeparator) {
		return fmt.Errorf("%w; %s", err, cureExtraText)
	}
	return err
}

func wellFormed(id string) error {
	if err := deleter.NewGraph(nil).Add(deleter.Resource{ID: id}); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "deleter: "))
	}
	return nil
}

// Reading is another id that a text may have been meant as.
type Reading struct{ ID, Cure string }

// OtherReadings returns what a well-formed id may have been meant as. Some names do hold spaces or
// commas, so only ARM can tell "ID,westeurope" from such a name. An id from JSON has no other column
// or comment, but "terraform output -json" does give "ID|name".
func OtherReadings(id string, fromJSON bool) (readings []Reading) {
	composed := norm.NFC.String(id)
	if composed != id {
		readings = append(readings, Reading{composed, "the accents in the input are apart from their letters, so copy the id from here"})
	}
	for i, r := range composed {
		cuts := r == '|' || !fromJSON && isSeparator(r)
		if cuts && len(readings) < maxReadings {
			if start := strings.TrimSuffix(composed[:i], "/"); wellFormed(start) == nil {
				readings = append(readings, Reading{start, cureExtraText})
			}
		}
	}
	return readings
}

// unquote takes off the space around an id, and one pair of quotes.
func unquote(s string) string {
	s = strings.TrimSpace(s)
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if rest, ok := strings.CutPrefix(s, pair[0]); ok {
			if inner, ok := strings.CutSuffix(rest, pair[1]); ok {
				return strings.TrimSpace(inner)
			}
		}
	}
	return s
}
