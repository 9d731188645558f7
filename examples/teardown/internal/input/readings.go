package input

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A page, a chat or an editor changes a name in ways that are hard to see. Real names can hold the
// same characters, so the tool never mends an id. It asks ARM about each reading, and names the cause.

// maxReadings bounds the requests for one doubtful id.
const maxReadings = 8

// lookalike is a kind of character that stands where a plain one was, or nothing was.
type lookalike struct {
	is          func(rune) bool
	name, plain string
}

var (
	unusualSpace = lookalike{isUnusualSpace, "a no-break or other unusual space", " "}

	lookalikes = []lookalike{
		unusualSpace,
		{isInvisible, "an invisible character", ""},
		{func(r rune) bool { return r != '-' && unicode.Is(unicode.Dash, r) }, `a dash that is not "-"`, "-"},
		{func(r rune) bool { return r == '–' || r == '—' }, `a dash for "--"`, "--"},
		{func(r rune) bool { return r == '‘' || r == '’' }, "a curly apostrophe", "'"},
		{func(r rune) bool { return r == '“' || r == '”' }, "a curly quote", `"`},
	}
)

func isUnusualSpace(r rune) bool {
	const brailleBlank = '\u2800'
	return r > unicode.MaxASCII && unicode.IsSpace(r) || r == brailleBlank
}

func isInvisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// cause says which character of this kind a text has, or is "".
func (l lookalike) cause(text string) string {
	if r, ok := firstRune(text, l.is); ok {
		return fmt.Sprintf("the input has %s (%U)", l.name, r)
	}
	return ""
}

func (l lookalike) undo(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if l.is(r) {
			plain.WriteString(l.plain)
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// pastedCause names a character of a text that pasting may have put there, or is "".
func pastedCause(text string) string {
	for _, l := range lookalikes {
		if cause := l.cause(text); cause != "" {
			return cause
		}
	}
	return ""
}

// UnusualSpace names a space in an id that is not U+0020, or is "". Hardly any real name has one.
func UnusualSpace(id string) string { return unusualSpace.cause(id) }

// damage is one way in which an id may have been changed.
type damage struct {
	cause string
	undo  func(string) string
}

func damagesOf(id string) []damage {
	all := []damage{{"the accents in the input are apart from their letters", norm.NFC.String}}
	for _, l := range lookalikes {
		if cause := l.cause(id); cause != "" {
			all = append(all, damage{cause, l.undo})
		}
	}
	return append(all,
		damage{"the input has a ligature or a full-width character", norm.NFKC.String},
		damage{"the input has an HTML escape", html.UnescapeString},
		damage{"the input has a full stop after it", func(s string) string { return strings.TrimSuffix(s, ".") }},
		damage{"the input has a bracket after it", trimUnopenedBracket},
	)
}

func trimUnopenedBracket(s string) string {
	if strings.Count(s, ")") > strings.Count(s, "(") {
		return strings.TrimSuffix(s, ")")
	}
	return s
}

// Reading is another id that a text may have been meant as.
type Reading struct{ ID, Cure string }

// OtherReadings returns what an id may have been meant as, and nil for one that is not well formed. Some names do
// hold spaces or commas, so only ARM can tell "ID,westeurope" from such a name. An id from JSON has no other column
// or comment, but "terraform output -json" does give "ID|name".
func OtherReadings(id string, fromJSON bool) (readings []Reading) {
	add := func(other, cure string) {
		isNew := other != id && !slices.ContainsFunc(readings, func(r Reading) bool { return r.ID == other })
		// A full-width "/" must not become a real one, which would address another resource.
		isDeeper := strings.Count(other, "/") > strings.Count(id, "/")
		if isNew && !isDeeper && len(readings) < maxReadings && wellFormed(other) == nil && wellFormed(id) == nil {
			readings = append(readings, Reading{other, cure})
		}
	}
	// Each damage is undone alone, since the rest of the name may be real, and then all together.
	const cure = ", so copy the id from here"
	plain, causes := id, []string{}
	for _, d := range damagesOf(id) {
		add(d.undo(id), d.cause+cure)
		if undone := d.undo(plain); undone != plain {
			plain, causes = undone, append(causes, d.cause)
		}
	}
	add(plain, strings.Join(causes, ", and ")+cure)

	for _, whole := range []string{plain, norm.NFC.String(id)} {
		for i, r := range whole {
			if r == '|' || !fromJSON && isSeparator(r) {
				add(strings.TrimSuffix(whole[:i], "/"), cureExtraText)
			}
		}
	}
	return readings
}
