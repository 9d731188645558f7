package errclass

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/disarm/disarm/internal/errcode"
)

// printedForm is how one SDK prints an error.
type printedForm struct {
	start *lazyRegexp
	parse func(before, text string) (exchange, bodyError, bool) // text begins at start
}

var printedForms = []printedForm{
	{lazy(`RESPONSE \d{3}:|ERROR CODE: `), parseAzcore},
	{lazy(`unexpected status \d{3}\b`), parseHashicorp},
	{lazy(`the Azure API returned the following error:|polling failed|polling was cancelled`), parseHashicorpPoll},
	{lazy(`StatusCode=\d|HTTPStatusCode: \d|Status=(?:\d|<nil>)|Code=\\*"`), parseAutorest},
	{lazy(`\{\s*\\*"(?:[Ee]rror|[Cc]ode|status)\\*"\s*:`), parseJSON},
}

// fromText classifies an error that was flattened to text.
func fromText(text string) (Info, bool) {
	text = unescapeLog(strings.ReplaceAll(text, "│", "")) // Terraform's margin
	if printsCredentialError(text) {
		return fromCredential(text), true
	}
	info, ok := fromPrinted(text)
	if info.Class != NotFound {
		return info, ok
	}
	if strings.Contains(text, context.Canceled.Error()) || strings.Contains(text, context.DeadlineExceeded.Error()) {
		info.Class, info.Guessed = Unknown, false
		return info, true
	}
	// Joined errors are printed one after another, and NotFound must hold for all.
	starts := errorStart.FindAllStringIndex(text, maxPrinted+1)
	if len(starts) > maxPrinted {
		return Info{Class: Unknown}, true
	}
	for i := 1; i < len(starts); i++ {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if other, ok := fromPrinted(text[starts[i][0]:end]); ok && other.Class != NotFound {
			return other, true
		}
	}
	return info, true
}

var errorStart = lazy(`RESPONSE \d{3}:|unexpected status \d{3}\b|polling failed|: StatusCode=\d`)

// fromPrinted reads the form that starts first: the others may be quoted in its message.
func fromPrinted(text string) (Info, bool) {
	var first *printedForm
	start := len(text)
	for i, form := range printedForms {
		if at := form.start.FindStringIndex(text[:min(start+64, len(text))]); at != nil && at[0] < start {
			first, start = &printedForms[i], at[0]
		}
	}
	if first == nil {
		return Info{}, false
	}
	ex, f, ok := first.parse(text[:start], unescapeLog(text[start:]))
	if !ok {
		return Info{}, false
	}
	info := ex.classify(f)
	if info.Class.Retryable() && strings.Contains(text[:start], context.Canceled.Error()) {
		info.Class, info.Guessed = Unknown, false
	}
	return info, true
}

var (
	escapedText = lazy(`^[^"\n]*\\["n]`)
	logEscapes  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\ufeff`, "")
)

// unescapeLog undoes the quoting of a text that went through %q or a JSON log, perhaps twice.
func unescapeLog(text string) string {
	for range 3 {
		if !escapedText.MatchString(head(text, maxSearched)) {
			break
		}
		text = logEscapes.Replace(text)
	}
	return text
}

var (
	azcoreRequest = lazy(`\b(GET|HEAD|PUT|PATCH|POST|DELETE) (https?://[^\s\\]+)(?:\s|\\n)*-*(?:\s|\\n)*$`)
	azcoreStatus  = lazy(`^RESPONSE (\d{3})`)
	azcoreCode    = lazy(`ERROR CODE: +(\w+)`)
)

func parseAzcore(before, text string) (exchange, bodyError, bool) {
	var ex exchange
	if match := azcoreRequest.FindStringSubmatch(before[max(len(before)-2*maxSearched, 0):]); match != nil {
		if u, err := url.Parse(match[2]); err == nil {
			ex.request = newRequest(match[1], u.Path)
		}
	}
	const rule = "--------------------"
	header, body, _ := strings.Cut(text, rule)
	body, _, _ = strings.Cut(strings.TrimLeft(body, "-"), "\n"+rule)
	if strings.TrimSpace(body) == "Response contained no body" {
		body = ""
	}
	if at := strings.IndexByte(header, '{'); body == "" && at >= 0 {
		body = header[at:]
	}
	ex.status, _ = strconv.Atoi(group(azcoreStatus, header))
	f := parseBody(body)
	if !f.htmlPage {
		f.code = cmp.Or(f.code, group(azcoreCode, header))
	}
	return ex, f, true
}

var (
	hashicorpHead = lazy(`^unexpected status (\d{3})(?: \([^)]*\))?(?: with (?:OData )?(error|response): ?| received with no body|, could not read)`)
	hashicorpCode = lazy(`^ ?([\w.]+)(?:: |:?$)`)
)

func parseHashicorp(before, text string) (exchange, bodyError, bool) {
	match := hashicorpHead.FindStringSubmatch(text)
	if match == nil {
		return exchange{}, bodyError{}, false
	}
	var ex exchange
	ex.status, _ = strconv.Atoi(match[1])
	ex.request = printedRequest(before)
	rest := text[len(match[0]):]
	if match[2] != "error" {
		return ex, parseBody(rest), true
	}
	if code := hashicorpCode.FindStringSubmatch(rest); code != nil {
		return ex, newBodyError(code[1], rest[len(code[0]):], ""), true
	}
	return ex, newBodyError("", rest, ""), true
}

var (
	pollStatus  = lazy(`\bStatus: "([^"]*)"`)
	pollCode    = lazy(`\bCode: "([^"]*)"`)
	pollMessage = lazy(`\bMessage: "((?:[^"\\]|\\.)*)`)
)

func parseHashicorpPoll(_, text string) (exchange, bodyError, bool) {
	ex := exchange{saysFailed: true}
	summary, body, _ := strings.Cut(text, "----[start]----")
	if f := parseBody(body); f.code != "" {
		return ex, f, true
	}
	// The code stands under Status where the body had an envelope.
	code, inner := group(pollStatus, summary), group(pollCode, summary)
	if inner != "" && ruleOf(code).kind != errcode.Specific {
		code = inner
	}
	message := unquote(group(pollMessage, summary))
	if code == "" && message == "" {
		_, message, _ = strings.Cut(summary, ": ")
	}
	return ex, newBodyError(code, message, ""), true
}

var (
	autorestStatus  = lazy(`Status(?:Code)?(?:=|: )([1-5]\d\d)\b`)
	autorestCode    = lazy(`\bCode="([^"]*)"`)
	autorestOld     = lazy(`\bCode='(\w*)' Message='(.*)'`)
	autorestMessage = lazy(`^\s*Message="((?:[^"\\]|\\.)*)"?(?:\s*Target="(?:[^"\\]|\\.)*")?(?:\s*(?:Details|InnerError)=)?`)
)

func parseAutorest(before, text string) (exchange, bodyError, bool) {
	var ex exchange
	ex.request = printedRequest(before)
	if match := autorestOld.FindStringSubmatch(text); match != nil && !autorestCode.MatchString(text) {
		ex.status, _ = strconv.Atoi(group(autorestStatus, text))
		return ex, newBodyError(match[1], match[2], ""), true
	}
	at := autorestCode.FindStringSubmatchIndex(text)
	if at == nil {
		ex.status, _ = strconv.Atoi(group(autorestStatus, text))
		_, body, _ := strings.Cut(text, "RawError: ")
		f := parseBody(body)
		f.htmlPage = f.htmlPage || strings.Contains(strings.ToLower(text), "<html")
		// With a status of success, the fault is the client's or the network's.
		return ex, f, ex.status >= http.StatusBadRequest || f.code != ""
	}
	ex.status, _ = strconv.Atoi(group(autorestStatus, text[:at[0]]))
	if ex.status == 0 && !ex.poll && strings.HasSuffix(before, "Failure sending request: ") {
		// No operation began. go-autorest prints <nil> where it looked into a 409 for a missing registration.
		ex.status, ex.statusGuessed = http.StatusBadRequest, true
		if strings.Contains(text[:at[0]], "Status=<nil>") {
			ex.status = http.StatusConflict
		}
	}
	code, rest := strings.TrimSpace(text[at[2]:at[3]]), text[at[1]:]
	if code == "Unknown" { // go-autorest's word for a body that it could not read
		code = ""
	}
	match := autorestMessage.FindStringSubmatch(rest)
	if match == nil {
		return ex, bodyError{code: code}, true
	}
	return ex, newBodyError(code, unquote(match[1]), rest[len(match[0]):]), true
}

// parseJSON reads a body that was printed bare. JSON with no code may not come from ARM.
func parseJSON(_, text string) (exchange, bodyError, bool) {
	f := parseBody(text)
	return exchange{}, f, f.code != "" && f.message != ""
}

// group returns the first group of the first match, or "".
func group(pattern *lazyRegexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// unquote undoes %q, also where a log has wrapped the line.
func unquote(text string) string {
	if plain, err := strconv.Unquote(`"` + text + `"`); err == nil {
		return plain
	}
	return logEscapes.Replace(text)
}
