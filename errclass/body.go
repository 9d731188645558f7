package errclass

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
)

// bodyError is one error in a response body, with the errors nested in it.
type bodyError struct {
	code, message, target string
	causes                []bodyError
	skipPhrases           bool // earlier messages used up maxSearchedTotal, so only the code counts
	htmlPage              bool // the body is a gateway's HTML page, and not a provider's answer
}

// searchedText returns the part of the message in which to look for phrases, which is the costly step.
func (f bodyError) searchedText() string {
	if f.skipPhrases {
		return ""
	}
	return head(f.message, maxSearched)
}

func (f bodyError) empty() bool { return f.code == "" && f.message == "" && len(f.causes) == 0 }

// parseBody reads a body of JSON, XML, HTML or plain text. It never fails: logs cut bodies short, and
// the part before the cut is still useful.
func parseBody(body string) bodyError {
	p := bodyParser{causesLeft: maxCauses}
	body = strings.Trim(body, "\ufeff \t\r\n")
	switch {
	case strings.HasPrefix(body, "<"):
		return parseMarkup(body)
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["), strings.HasPrefix(body, `"`):
		f := p.parse(body, 0)
		if strings.HasPrefix(body, `"`) && len(f.causes) == 1 { // JSON that was encoded twice
			return f.causes[0]
		}
		return f
	}
	return p.expand(bodyError{message: body}, 0)
}

// newBodyError builds a bodyError from the parts of a printed error.
func newBodyError(code, message, details string) bodyError {
	p := bodyParser{causesLeft: maxCauses}
	f := p.expand(bodyError{code: code, message: strings.TrimSpace(message)}, 0)
	if nested := p.parse(details, 1); !nested.empty() {
		f.causes = append(f.causes, nested)
	}
	return f
}

type bodyParser struct{ causesLeft, searchedBytes int }

// cutMark closes a JSON string that a log cut short. It stays in the message, so that half an id is not
// taken for a blocker.
const cutMark = "…"

func (p *bodyParser) parse(text string, depth int) bodyError {
	decoder := json.NewDecoder(io.MultiReader(strings.NewReader(text), strings.NewReader(cutMark+`"`)))
	decoder.UseNumber()
	return p.value(&tokens{decoder: decoder}, depth)
}

// value reads one JSON value as a bodyError. An array gives a bodyError that has only causes.
func (p *bodyParser) value(d *tokens, depth int) bodyError {
	if depth > maxDepth || p.causesLeft <= 0 {
		d.skip()
		return bodyError{}
	}
	token := d.next()
	var f bodyError
	switch token {
	case json.Delim('{'):
		p.causesLeft--
		f = p.object(d, depth)
	case json.Delim('['):
		for d.more() {
			if cause := p.value(d, depth+1); !cause.empty() {
				f.causes = append(f.causes, cause)
			}
		}
		d.next()
		if len(f.causes) == 1 {
			return f.causes[0]
		}
	default:
		if text, ok := token.(string); ok {
			p.causesLeft--
			f = p.expand(bodyError{message: strings.TrimSpace(text)}, depth)
		}
	}
	return f
}

func (p *bodyParser) object(d *tokens, depth int) bodyError {
	var f, envelope bodyError
	for d.more() {
		key := d.next()
		name, _ := key.(string)
		switch strings.ToLower(name) {
		case "code", "errorcode", "internalerrorcode":
			if code := d.scalar(); !strings.HasSuffix(code, cutMark) {
				f.code = cmp.Or(f.code, code)
			}
		case "message", "errormessage", "error_description", "detail":
			f.message = cmp.Or(f.message, d.scalar())
		case "target":
			f.target = d.scalar()
		case "error", "odata.error", "errorresponse":
			envelope = p.value(d, depth+1)
		case "properties": // a resource or a deployment that is Failed
			if envelope.empty() && depth == 0 {
				envelope = p.value(d, depth+1)
			} else {
				d.skip()
			}
		case "details", "innererror", "errors", "content", "statusmessage":
			if cause := p.value(d, depth+1); !cause.empty() {
				f.causes = append(f.causes, cause)
			}
		default:
			d.skip()
		}
	}
	d.next()
	switch {
	case envelope.empty():
	case f.empty():
		envelope.target = cmp.Or(envelope.target, f.target)
		return envelope
	default:
		f.causes = append(f.causes, envelope)
	}
	return p.expand(f, depth)
}

var embeddedJSON = lazy(`(?i)\{\s*"(?:error|code|status|message|odata\.error)"\s*:`)

// expand finds the error that a message quotes as JSON, as ARM does with a provider's answer.
func (p *bodyParser) expand(f bodyError, depth int) bodyError {
	f.skipPhrases = p.searchedBytes > maxSearchedTotal
	p.searchedBytes += min(len(f.message), maxSearched)
	start := 0
	if !strings.HasPrefix(f.message, "{") {
		at := embeddedJSON.FindStringIndex(f.searchedText())
		if at == nil {
			return f
		}
		start = at[0]
	}
	if cause := p.parse(f.message[start:], depth+1); !cause.empty() {
		f.causes = append(f.causes, cause)
		if start == 0 {
			f.message = ""
		}
	}
	return f
}

// tokens is a JSON decoder whose first error ends the input.
type tokens struct {
	decoder *json.Decoder
	err     error
}

func (t *tokens) more() bool { return t.err == nil && t.decoder.More() }

func (t *tokens) next() (token json.Token) {
	if t.err == nil {
		token, t.err = t.decoder.Token()
	}
	return token
}

func (t *tokens) decode(into any) {
	if t.err == nil {
		t.err = t.decoder.Decode(into)
	}
}

func (t *tokens) skip() { t.decode(new(json.RawMessage)) }

// scalar reads a string or a number, or OData's {"lang": …, "value": …}.
func (t *tokens) scalar() string {
	var value any
	t.decode(&value)
	if object, ok := value.(map[string]any); ok {
		value = object["value"]
		if value == nil {
			value = object["Value"]
		}
	}
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value)
	case json.Number:
		return value.String()
	}
	return ""
}

// parseMarkup reads Storage's XML errors, and the title of a gateway's HTML page.
func parseMarkup(body string) bodyError {
	decoder := xml.NewDecoder(strings.NewReader(body))
	decoder.Strict = false
	var f bodyError
	var element string
	for range maxCauses {
		token, err := decoder.RawToken()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = strings.ToLower(token.Name.Local)
		case xml.EndElement:
			element = ""
		case xml.CharData:
			switch text := strings.TrimSpace(string(token)); element {
			case "code":
				f.code = cmp.Or(f.code, text)
			case "message", "title":
				f.message = cmp.Or(f.message, text)
			}
		}
	}
	f.htmlPage = f.code == "" || strings.Contains(strings.ToLower(head(body, maxSearched)), "<html")
	if f.htmlPage {
		f.code = ""
	}
	return f
}
