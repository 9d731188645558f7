package transcript

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A shorter value than shortestEcho would match by chance, and so would one below shortestGuess that no name calls
// a secret. longestEcho bounds the work at each place of a text.
const shortestEcho, shortestGuess, longestEcho = 4, 6, 128

// ordinary matches what has only the everyday words of ARM's messages. To cut out a tag "do not delete" or a display name
// "Storage" would spoil those messages, and the gap would give the value away.
var ordinary = anyOf(`(?:(?:a|an|and|are|be|by|can|cannot|do|for|from|has|in|is|it|no|not|of|on|only|or|that|the|this|to|with|` +
	`access|account|address|admin|administrator|api|app|application|azure|backup|client|cluster|compute|contributor|create|data|database|default|delete|` +
	`deny|deployment|disable|disk|enable|environment|error|fail|false|graph|group|identity|interface|keep|key|list|location|lock|machine|manage|` +
	`microsoft|name|network|none|operation|owner|plan|policy|private|provider|public|read|reader|reference|region|request|resource|role|root|rule|` +
	`search|secret|security|server|service|storage|subnet|subscription|system|tag|tenant|test|true|type|update|use|user|value|vault|version|virtual|` +
	`write|zone)(?:s|e?d)?(?:[ .-]+|$))+`)

// redactor holds all that one transcript has hidden, replaced and shown. It is not safe for concurrent use.
// Stand-ins are numbered in the order of meeting, so that nothing of a value can be worked out from them.
type redactor struct {
	hidden, guids, people, domains, ips map[string]string // the stand-ins, by the value in lower case

	shown map[string]bool // the names and words that the transcript has anyway, in lower case
	roles map[string]role

	echoes      map[string]string // what to cut out of free text, with its stand-in
	echoLengths map[string][]int  // the lengths of those, by how they begin, in rising order
}

func newRedactor() *redactor {
	return &redactor{
		hidden: map[string]string{}, guids: map[string]string{}, people: map[string]string{}, domains: map[string]string{}, ips: map[string]string{},
		shown: map[string]bool{}, roles: map[string]role{}, echoes: map[string]string{}, echoLengths: map[string][]int{},
	}
}

// hide returns the placeholder of a value that is left out. Equal values get the same one.
func (r *redactor) hide(value string) string {
	if value == "" {
		return ""
	}
	return standIn(r.hidden, value, func(n int) string {
		placeholder := fmt.Sprint("hidden-", n)
		// A message may repeat the whole value, or only the password in a command. Plain words are not watched for,
		// or a tag "deleted" would take that word out of every message. Identities have stand-ins of their own.
		for _, part := range append(strings.FieldsFunc(value, separatesValues), value) {
			if part = strings.TrimRight(part, ".:"); len(part) >= shortestGuess && !isWords(part) && !isIdentity(part) && !areIPs(part) {
				r.watchFor(part, placeholder)
			}
		}
		return placeholder
	})
}

func separatesValues(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`"',;=`, c) }

func (r *redactor) wasHidden(value string) bool { return r.hidden[strings.ToLower(value)] != "" }

func (r *redactor) isWatched(value string) bool { return r.echoes[lowerInPlace(value)] != "" }

// watchFor has a value cut out of all later free text.
func (r *redactor) watchFor(value, standIn string) {
	if len(value) < shortestEcho || len(value) > longestEcho || ordinary.MatchString(value) {
		return
	}
	quoted := strconv.Quote(value)
	for _, spelling := range []string{value, url.QueryEscape(value), url.PathEscape(value), quoted[1 : len(quoted)-1]} {
		spelling = lowerInPlace(unescapeText(spelling))
		if len(spelling) < shortestEcho {
			continue
		}
		r.echoes[spelling] = standIn
		start := spelling[:shortestEcho]
		if i, found := slices.BinarySearch(r.echoLengths[start], len(spelling)); !found {
			r.echoLengths[start] = slices.Insert(r.echoLengths[start], i, len(spelling))
		}
	}
}

// replaceEchoes replaces each value that is watched for by what wrap makes of its stand-in.
func (r *redactor) replaceEchoes(text string, wrap func(standIn string) string) string {
	lower := lowerInPlace(text)
	var out strings.Builder
	for i := 0; i < len(text); {
		if echo := r.echoAt(lower, i); echo != "" {
			out.WriteString(wrap(r.echoes[echo]))
			i += len(echo)
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}

// echoAt returns the longest watched value that begins at i, and is not a mere part of a word or of an address.
func (r *redactor) echoAt(text string, i int) string {
	if i+shortestEcho > len(text) || splitsWord(text, i) || i > 0 && text[i-1] == '@' {
		return ""
	}
	for _, length := range slices.Backward(r.echoLengths[text[i:i+shortestEcho]]) {
		end := i + length
		if end > len(text) || splitsWord(text, end) {
			continue
		}
		if echo := text[i:end]; r.echoes[echo] != "" && !r.shown[echo] && !continuesAsAddress(text[end:]) {
			return echo
		}
	}
	return ""
}

func continuesAsAddress(rest string) bool {
	return slices.ContainsFunc([]string{"@", "%40", "#ext#", "%23ext"}, func(sign string) bool { return strings.HasPrefix(rest, sign) })
}

func splitsWord(text string, i int) bool {
	isWordByte := func(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }
	return i > 0 && i < len(text) && isWordByte(text[i-1]) && isWordByte(text[i])
}

// lowerInPlace leaves a letter whose lower case has another length, so that each byte keeps its index.
func lowerInPlace(s string) string {
	lower := []byte(s)
	for i, c := range s {
		if small := unicode.ToLower(c); small != c && utf8.RuneLen(small) == utf8.RuneLen(c) {
			utf8.EncodeRune(lower[i:], small)
		}
	}
	return string(lower)
}

func (r *redactor) show(word string) { r.shown[strings.ToLower(word)] = true }

func (r *redactor) wasShown(word string) bool { return r.shown[strings.ToLower(word)] }

// areShown reports whether all of a list or a part of an id, such as "shop/web-1", has been shown or is harmless.
func (r *redactor) areShown(s string) bool {
	// The deleter searches for "2fshop" too, which is how a name ends up in an escaped URL.
	if r.wasShown(s) || r.wasShown(strings.TrimPrefix(s, "2f")) {
		return true
	}
	for part := range strings.FieldsFuncSeq(s, func(c rune) bool { return c == '/' || c == ',' }) {
		part = strings.TrimSpace(part)
		if !r.wasShown(part) && !isIdentity(part) && !timeShape.MatchString(part) {
			return false
		}
	}
	return true
}

// learnNames notes the names in an id. Ids are not hidden, so there is no use in hiding those names elsewhere.
func (r *redactor) learnNames(id string) {
	previous := ""
	for segment := range strings.SplitSeq(id, "/") {
		if isName(previous, segment) {
			r.show(segment)
		}
		previous = segment
	}
}
