package armid

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key folds the case of any text as ARM does in an id. No other letter becomes an ASCII one, as
// the Kelvin sign does under [strings.ToLower]: that would merge the names of two resources.
func Key(s string) string {
	switch seen := kindsIn(s); {
	case seen&notASCII != 0:
		return foldRunes(s)
	case seen&capital == 0:
		return s
	}
	key := append(make([]byte, 0, 256), s...)
	for i, c := range key {
		key[i] = c | kinds[c]&capital
	}
	return string(key)
}

// These bits sort the bytes of an id.
const (
	notASCII  = 1 << iota
	notInWord // it is no letter, digit, "-", "_" or "."

	capital = 'a' - 'A' // which is also the bit that makes a letter small
)

var kinds = func() (kinds [256]uint8) {
	for c := range rune(len(kinds)) {
		switch {
		case c >= utf8.RuneSelf:
			kinds[c] = notASCII | notInWord
		case unicode.IsUpper(c):
			kinds[c] = capital
		case !inName(c, "-_."):
			kinds[c] = notInWord
		}
	}
	return kinds
}()

func kindsIn(s string) (seen uint8) {
	for i := range len(s) {
		seen |= kinds[s[i]]
	}
	return seen
}

func foldRunes(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		if upper := unicode.ToUpper(r); upper >= utf8.RuneSelf {
			return upper
		}
		return r
	}, s)
}
