package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
)

const jsonSpace = " \t\r\n"

// document is JSON input.
type document []byte

// span is a valid JSON value, and where it starts in its document. It shares the document's memory.
type span struct {
	raw   []byte
	start int
	key   string // in an object
}

// cut returns the first value of s, and what follows it. It only finds where the value ends, and
// does not check it. A json.Decoder would do both, but would copy the value twice over.
func (s span) cut() (value, rest span) {
	raw := bytes.TrimLeft(s.raw, jsonSpace)
	start, end := s.start+len(s.raw)-len(raw), 0
	for depth, quoted := 0, false; end < len(raw); {
		switch c := raw[end]; {
		case quoted && c == '\\':
			end++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[', c == '{':
			depth++
		case c == ']', c == '}':
			depth--
		}
		end = min(end+1, len(raw))
		if depth <= 0 && !quoted && !continuesLiteral(raw, end) {
			break
		}
	}
	return span{raw: raw[:end], start: start}, span{raw: raw[end:], start: start + end}
}

// continuesLiteral reports whether an offset lies inside a number, true, false or null.
func continuesLiteral(raw []byte, offset int) bool {
	return offset < len(raw) && !bytes.ContainsAny(raw[offset-1:offset+1], jsonSpace+`,:"[]{}`)
}

// values yields the top-level values, of which JSON Lines has many. An error is the last item.
func (d document) values() iter.Seq2[span, error] {
	return func(yield func(span, error) bool) {
		for value, rest := (span{raw: d}).cut(); len(value.raw) > 0; value, rest = rest.cut() {
			if !json.Valid(value.raw) {
				yield(span{}, d.decode(value, new(struct{})))
				return
			}
			if !yield(value, nil) {
				return
			}
		}
	}
}

// members yields the values in an object or array, one at a time, since there may be millions.
func (s span) members() iter.Seq[span] {
	return func(yield func(span) bool) {
		rest := span{raw: s.raw[1 : len(s.raw)-1], start: s.start + 1}
		next := func() (value span) {
			value, rest = rest.cut()
			_, rest = rest.cut() // the colon or comma
			return value
		}
		for member := next(); len(member.raw) > 0; member = next() {
			if s.isObject() {
				key := member.text()
				member = next()
				member.key = key
			}
			if !yield(member) {
				return
			}
		}
	}
}

// text returns a string's contents, "" for null, and any other value as it is written.
func (s span) text() string {
	var text string
	if json.Unmarshal(s.raw, &text) != nil {
		return string(s.raw)
	}
	return text
}

func (s span) isArray() bool  { return bytes.HasPrefix(s.raw, []byte("[")) }
func (s span) isObject() bool { return bytes.HasPrefix(s.raw, []byte("{")) }
func (s span) isString() bool { return bytes.HasPrefix(s.raw, []byte(`"`)) }

func (d document) line(offset int) string {
	return fmt.Sprintf("line %d", 1+bytes.Count(d[:max(0, min(offset, len(d)))], []byte("\n")))
}

// decode is json.Unmarshal with errors that name the line. They quote nothing, since a Terraform
// state holds secrets.
func (d document) decode(s span, into any) error {
	err := json.Unmarshal(s.raw, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: not valid JSON; look for a comment, NaN, a stray comma or quote, or a missing end",
			d.line(s.start+int(syntax.Offset)-1))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %q cannot be a JSON %s", d.line(s.start+int(mismatch.Offset)-1), mismatch.Field, mismatch.Value)
	}
	return err
}
