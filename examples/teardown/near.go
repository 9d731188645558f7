package main

import (
	"strings"
	"unicode"
)

// nearlyEqual reports whether one text may be a slip for the other. Case and punctuation do not count. Beyond those,
// a text of four letters may have one typo, and a text of eight may have two.
func nearlyEqual(a, b string) bool {
	x, y := lettersOf(a), lettersOf(b)
	return withinTypos(x, y, min(2, max(len(x), len(y))/4))
}

func lettersOf(text string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text))
}

// withinTypos reports whether so many typos can turn a into b. A typo adds, drops or changes a letter, or swaps two.
func withinTypos(a, b []rune, typos int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= typos
	}
	if typos == 0 {
		return false
	}
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinTypos(a[2:], b[2:], typos-1) {
		return true
	}
	return withinTypos(a[1:], b[1:], typos-1) || withinTypos(a[1:], b, typos-1) || withinTypos(a, b[1:], typos-1)
}
