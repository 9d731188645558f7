// Package secret recognises secrets in what people write, such as tags, notes and messages. It can only go by how
// they look, so it misses a password that stands alone.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

const (
	secretWords = `password|passwd|passphrase|pwd|secret|token|credential|conn(?:ection)? ?str(?:ing)?`
	guidShape   = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`
	// secretName matches in the words of a tag's name. Short words must stand alone: "monkey" is no key.
	secretName = `(?:` + secretWords + `|(?:api|access|account|app|auth|license|master|primary|private|secondary|shared|ssh|storage)key` +
		`|\b(?:key|pass|pw|pat|sas|conn|connection))s?\d*\b`
)

var (
	wordBreak       = regexp.MustCompile(`([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])|[\W_]+`)
	namesSecret     = regexp.MustCompile(secretName)
	endsInSecret    = regexp.MustCompile(secretName + ` ?$`)
	namesConnection = regexp.MustCompile(`\bconn(?:ection)?(?:str(?:ing)?)?s?\b|webhook`)
	guid            = regexp.MustCompile(guidShape)
	dateOrURL       = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[+-][\d:]+)?)?|\d\d?[/.]\d\d?[/.]\d{4}|https?://[^\s?#@]+)$`)
	addressOrGUID   = regexp.MustCompile(`^(?:[\w.+'-]+@[\w-]+(?:\.[\w-]+)+|` + guidShape + `)$`)

	secretShapes = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`-----BEGIN (?s:.*?)(?:-----END [^-]*-----|$)`,
		`\beyJ[\w-]{8,}\.[\w.-]+`, // a JWT
		// A pair of a connection string, a query or JSON. Its value can hold spaces, up to a quote or a semicolon.
		// With no bound on the search for that semicolon, a long text of pairs would take quadratic time.
		`[\w-]*(?:` + secretWords + `|key|signature|\bsig|\bpass)s?["']?\s*[=:]\s*(?:"[^"]*"|'[^']*'|[^;\n]{0,200};)?\S*`,
		`\b(?:password|passphrase) is \S+`,
		`\B--[\w-]*(?:` + secretWords + `|key) +[^\s-]\S*`, // a flag of a command
		`[?&]code=\S+`, // the key of a function
		`\bbearer [\w.~+/=-]{16,}`,
		`://[^\s:/@]*:\S+@`,
		`(?:^|\s)\w+/[^\s/@]+@(?://)?[\w.-]+[:/]\S+`, // Oracle's user/password@host:port
		`[\w~.-]{3}\dQ~[\w~.-]{30,}`,                 // a client secret of Entra ID
		`\b(?:[[:xdigit:]]{32}){1,2}\b`,              // a key in hex; a commit's hash has 40 digits
	}, "|"))

	// login matches "user:password@host", and also "owner:ann@example.com", which addressLabel tells apart.
	login        = regexp.MustCompile(`[\w.-]+:[^\s@/]+@\S+`)
	addressLabel = regexp.MustCompile(`(?i)^[\w.-]*(?:mailto|mail|smtp|owners?|contacts?|by|team):`)

	longRun      = regexp.MustCompile(`[\w+/-]{32,}={0,2}`)
	unbrokenText = regexp.MustCompile(`[A-Za-z\d+]{41,}|^[A-Za-z\d+/]+=+$`)
)

// Redact hides the parts of a text that have the shape of a secret.
func Redact(text string) string {
	text = secretShapes.ReplaceAllLiteralString(text, Redacted)
	text = hideWhere(text, login, func(match string) bool { return !addressLabel.MatchString(match) })
	return hideWhere(text, longRun, looksEncoded)
}

func hideWhere(text string, shape *regexp.Regexp, isSecret func(match string) bool) string {
	return shape.ReplaceAllStringFunc(text, func(match string) string {
		if isSecret(match) {
			return Redacted
		}
		return match
	})
}

// looksEncoded tells base64 from a long name, path or id. Somewhere in base64, capitals and digits begin far more often
// than words do.
func looksEncoded(run string) bool {
	const window, tooManyStarts = 24, 9
	run = guid.ReplaceAllString(run, "-")
	if unbrokenText.MatchString(run) {
		return true
	}
	starts := make([]int, len(run)) // how many there are up to each place
	for i := 1; i < len(run); i++ {
		if starts[i] = starts[i-1]; StartsWord(rune(run[i-1]), rune(run[i])) {
			starts[i]++
		}
		// A hash in one case is not taken for a secret.
		if from := max(0, i-window); starts[i]-starts[from] >= tooManyStarts && HasBothCases(run[from:i+1]) {
			return true
		}
	}
	return false
}

// StartsWord reports whether c begins a new word in a name such as "http20Enabled": it is a capital after a small
// letter, or the text changes between letters and digits. Random text does so far more often than a name.
func StartsWord(before, c rune) bool {
	return unicode.IsLower(before) && unicode.IsUpper(c) ||
		unicode.IsLetter(before) && unicode.IsDigit(c) || unicode.IsDigit(before) && unicode.IsLetter(c)
}

// HasBothCases reports whether s has capitals and small letters.
func HasBothCases(s string) bool { return s != strings.ToLower(s) && s != strings.ToUpper(s) }

// InTag judges a tag by its value's shape, and by its name. A name such as "secret-owner" or "keyId" only speaks
// of a secret, so an address or a GUID is shown there. Under "password" or "apiKey" it is the secret.
func InTag(name, value string) bool {
	words, value := wordsOf(name), strings.TrimSpace(value)
	switch {
	case Redact(value) != value:
		return true
	case strings.Contains(value, "://") && namesConnection.MatchString(words):
		return true
	case dateOrURL.MatchString(value), slices.Contains([]string{"", "true", "false", "yes", "no"}, strings.ToLower(value)):
		return false
	case addressOrGUID.MatchString(value):
		return IsName(name)
	}
	return namesSecret.MatchString(words)
}

// IsName reports whether a name says that its value is a secret, as "adminPassword" does and "passwordType" does not.
func IsName(name string) bool { return endsInSecret.MatchString(wordsOf(name)) }

// wordsOf returns a name in lower case, with spaces between its words.
func wordsOf(name string) string {
	return strings.ReplaceAll(strings.ToLower(wordBreak.ReplaceAllString(name, "$1$3 $2$4")), "key vault", "vault")
}
