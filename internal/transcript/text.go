package transcript

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/disarm/disarm/internal/secret"
)

// longestMessage bounds the work on one message. The rules for free text cost far more than those for a value.
const longestMessage = 8 << 10

var (
	urlInText = regexp.MustCompile(`(?i)\b[a-z][a-z\d+]{1,15}://[^\s"<>]*[^\s"<>'.,;:)\]}\\]`)
	idInText  = regexp.MustCompile(`(?i)(?:/|\b)(?:subscriptions/[\w-]+|providers/[a-z\d]+\.[a-z\d.]+)(?:/[^\s"'<>,;:/\\?\[\]]+)*(?:\?[^\s"<>]+)?`)
	// longToken matches what package secret could take for a key, although it is an error's code or gets a stand-in.
	longToken = regexp.MustCompile(`[\w+/=-]{32,}`)
	// quoted lets an apostrophe inside a word pass.
	quoted  = regexp.MustCompile(`\B'(?:[^']|'\b)*'|"(?:[^"\\]|\\.)*"|‘[^‘’]*’|“[^“”]*”|` + "`[^`]*`")
	literal = regexp.MustCompile(`'(?:[^']|'\b)*'|"(?:[^"\\]|\\.)*"`)
	// disguise leaves the escapes that give a URL its structure, such as %2F.
	disguise = regexp.MustCompile(`\\u[[:xdigit:]]{4}|&(?:#x?[[:xdigit:]]+|amp|apos|quot|lt|gt);|(?i:%(?:2[5de]|5f)|(?:%[89a-f][[:xdigit:]])+)`)
	// Where a text speaks of a secret, even a plain word in quotes may be that secret.
	speaksOfSecret = regexp.MustCompile(`(?i)password|passphrase|secret|credential`)
	// groupTerm is how a query names a resource group.
	groupTerm = anyOf(guidPattern + `/[\pL\pN_.()-]+`)
	// A host is told from a member's path, such as properties.subnet.id, by its end.
	dottedName  = regexp.MustCompile(domainPattern)
	hostEnd     = regexp.MustCompile(`\.(?:(?i:com|net|org|edu|gov|biz|cloud|dev|corp|lan|local|internal|test)|[a-hj-z][a-z]|i[a-ce-z])$`)
	token       = regexp.MustCompile(`[^\s"',;=()\[\]{}<>\x{E000}-\x{E01F}]*[^\s"',;=()\[\]{}<>.:\x{E000}-\x{E01F}]`)
	smallNumber = regexp.MustCompile(`^(?:\d{0,5}|\d\d:\d\d:\d\d| )$`)
	// strayDomain is what is left of an address whose first part another rule has taken.
	strayDomain = regexp.MustCompile(`[\x{E001}\]](?:@|%40)` + domainPattern)
	words       = regexp.MustCompile(`^[A-Z]{0,4}[a-z]{1,15}(?:[A-Z]{1,4}[a-z]{1,15})*[A-Z]{0,4}$`)
	// labelledFact matches what services append to their messages, such as "Time:2024-05-06T10:58:22Z" or the end of an id.
	// It also matches a pattern of names, such as "shop-1-*", and the version of a Go module.
	labelledFact = regexp.MustCompile(`^[A-Za-z]+:(?:\d{4}-[\d-]+T[\d:.]+Z|[[:xdigit:]-]{36})$|^/?[\w.-]*(?:/[\w.-]+){2,}$|^[a-z\d-]+-\*$|^v\d+\.\d+\.[\da-f.-]+\+dirty$`)
	mark         = regexp.MustCompile(`\x{E000}[\x{E010}-\x{E019}]+\x{E001}`)
)

// draft is a free text under treatment. Each finished part is swapped for a mark, so that no later rule spoils that
// part, and those rules still see what stands on both sides of it.
type draft struct {
	text  string
	parts []string
}

// A mark is a part's number, written in characters of Unicode's private use area.
const markStart, markEnd, markZero, lastMark = '\uE000', '\uE001', '\uE010', '\uE01F'

func newDraft(text string) *draft { return &draft{text: withoutMarks(text)} }

func withoutMarks(text string) string {
	return strings.Map(func(c rune) rune {
		if markStart <= c && c <= lastMark {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

func (d *draft) mark(part string) string {
	number := strings.Map(func(digit rune) rune { return digit - '0' + markZero }, strconv.Itoa(len(d.parts)))
	d.parts = append(d.parts, part)
	return string(markStart) + number + string(markEnd)
}

func (d *draft) unmark(text string) string {
	return mark.ReplaceAllStringFunc(text, func(m string) string {
		digits := strings.Trim(m, string(markStart)+string(markEnd))
		n, _ := strconv.Atoi(strings.Map(func(c rune) rune { return c - markZero + '0' }, digits))
		return d.parts[n]
	})
}

// finish replaces each match by what rule makes of it.
func (d *draft) finish(shape *regexp.Regexp, rule func(string) string) {
	d.text = shape.ReplaceAllStringFunc(d.text, func(match string) string { return d.mark(rule(d.unmark(match))) })
}

// unescapeText undoes the escapes that would disguise a secret or an identity.
func unescapeText(s string) string {
	if !strings.ContainsAny(s, `\&%`) {
		return s
	}
	return disguise.ReplaceAllStringFunc(s, func(escaped string) string {
		plain := html.UnescapeString(escaped)
		switch escaped[0] {
		case '%':
			plain = unescape(escaped)
		case '\\':
			plain, _ = strconv.Unquote(`"` + escaped + `"`) // half of a surrogate pair is dropped
		}
		return withoutMarks(plain)
	})
}

// query treats a $filter or a query for Resource Graph, in which only the literals can be secret.
func (r *redactor) query(s string) string {
	d := newDraft(s)
	d.finish(literal, func(q string) string { return r.quotation(q, false) })
	return d.unmark(r.identities(secret.Redact(d.text)))
}

// shorten cuts a long message between two words.
func shorten(s string) string {
	if len(s) <= longestMessage {
		return s
	}
	return s[:strings.LastIndexAny(s[:longestMessage], " \n")+1] + "…"
}

// text treats a free text: an error's message, or a note that may repeat one. It cuts out what has been hidden before, and
// what has the shape of a secret. A provider may repeat a value that the transcript has not met, so it also cuts out
// unknown quotations, and words that look like passwords.
func (r *redactor) text(s string) string {
	d := newDraft(s)
	// Providers often pass on the JSON of another service's error.
	if start := strings.Index(d.text, `{`); start >= 0 {
		if tree, length := decode([]byte(d.text[start:])); length > 0 {
			inner, _ := encode(r.body(tree, place{zone: failure})) // what was decoded can be encoded
			d.text = d.text[:start] + d.mark(strings.TrimSpace(string(inner))) + d.text[start+length:]
		}
	}
	d.text = unescapeText(d.text)
	for _, id := range idInText.FindAllString(d.text, -1) {
		r.learnNames(strings.TrimRight(id, ".:)"))
	}
	allowWords := !speaksOfSecret.MatchString(d.text)
	d.text = quoted.ReplaceAllStringFunc(d.text, func(q string) string {
		if mark.MatchString(q) {
			return q
		}
		return d.mark(r.quotation(q, allowWords))
	})
	r.finishKnown(d)
	d.text = secret.Redact(d.text) // before a placeholder can split a shape
	d.text = token.ReplaceAllStringFunc(d.text, func(word string) string {
		if _, harmless := r.byShape(word); harmless || !looksLikePassword(word) || r.areShown(word) || labelledFact.MatchString(word) {
			return word
		}
		return d.mark(r.hide(word))
	})
	return r.finishRest(d)
}

// quotation returns a text in quotes if it is of a harmless kind. With allowWords, so is a state or a member's name.
func (r *redactor) quotation(q string, allowWords bool) string {
	runes := []rune(q)
	inner := string(runes[1 : len(runes)-1])
	kept, ok := r.byShape(inner)
	switch {
	case ok:
	case startsAsID.MatchString(inner), groupTerm.MatchString(inner):
		kept = r.path(inner)
	case r.areShown(inner), smallNumber.MatchString(inner) && !r.isWatched(inner), allowWords && (isTerm(inner) || ordinary.MatchString(inner)) && !r.wasHidden(inner):
		kept = r.identities(inner)
	case r.domains[strings.ToLower(inner)] != "":
		kept = r.domain(inner)
	default:
		kept = r.hide(inner)
		r.watchFor(inner, kept) // a later message may have it without quotes
	}
	return string(runes[0]) + kept + string(runes[len(runes)-1])
}

// finishKnown finishes the parts that have rules of their own: hidden values, URLs and ids.
func (r *redactor) finishKnown(d *draft) {
	d.finish(urlInText, r.link)
	d.finish(idInText, func(id string) string {
		path, query, hasQuery := strings.Cut(id, "?")
		if hasQuery {
			return r.path(path) + "?" + r.parameters(query)
		}
		return r.path(path)
	})
	d.text = r.replaceEchoes(d.text, d.mark)
	d.text = longToken.ReplaceAllStringFunc(d.text, func(long string) string {
		if isWords(long) || r.wasShown(long) || hexRun.MatchString(long) && isPlain(long) {
			return d.mark(r.identities(long))
		}
		return long
	})
}

func (r *redactor) finishRest(d *draft) string {
	text := strayDomain.ReplaceAllStringFunc(secret.Redact(d.text), func(match string) string {
		before, domain, _ := strings.Cut(strings.Replace(match, "%40", "@", 1), "@")
		return before + "@" + r.domain(domain)
	})
	return d.unmark(dottedName.ReplaceAllStringFunc(r.identities(text), func(name string) string {
		if hostEnd.MatchString(name) {
			return r.host(name)
		}
		return name
	}))
}

// isWords reports whether s is one word, or several written as one.
func isWords(s string) bool { return words.MatchString(s) && !looksRandom(s) }

// isTerm reports whether s reads like a state or a member, as Succeeded and properties.addressPrefix do.
func isTerm(s string) bool {
	for word := range strings.SplitSeq(s, ".") {
		if !isWords(word) {
			return false
		}
	}
	return s != strings.ToLower(s)
}

// looksLikePassword reports whether a word would pass Azure's rule for passwords: eight characters, of three kinds.
// What joins the words of a name is no kind.
func looksLikePassword(word string) bool {
	kinds := 0
	for _, isKind := range []func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit, func(c rune) bool { return strings.ContainsRune(`!#$%&*+?@\^~`, c) }} {
		if strings.ContainsFunc(word, isKind) {
			kinds++
		}
	}
	return len(word) >= 8 && kinds >= 3
}

// looksRandom reports whether capitals and digits begin more often in s than words do.
func looksRandom(s string) bool {
	starts, before := 0, ' '
	for _, c := range s {
		if secret.StartsWord(before, c) {
			starts++
		}
		before = c
	}
	return starts >= 4 && starts*4 > len(s)
}
