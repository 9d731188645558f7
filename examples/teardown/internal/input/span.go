package input

import (
	"bytes"
	"cmp"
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
	raw   json.RawMessage
	start int
	key   string // in an object
}

// spanReader finds the values in a span.
type spanReader struct {
	*json.Decoder
	within span
	rows   int // the members of arrays that it has skipped
}

func (s span) reader() *spanReader {
	return &spanReader{Decoder: json.NewDecoder(bytes.NewReader(s.raw)), within: s}
}

// rest returns all that is left to read, from the start of the next value.
func (r *spanReader) rest() span {
	raw := bytes.TrimLeft(r.within.raw[r.InputOffset():], jsonSpace+",:")
	return span{raw: raw, start: r.within.start + len(r.within.raw) - len(raw)}
}

// next reads a value. A Decoder copies each value that it decodes whole, so next takes the given
// number of levels apart, and the copy is then only as large as one row.
func (r *spanReader) next(levels int) (span, error) {
	value := r.rest()
	var err error
	if value.isArray() && levels > 0 || value.isObject() && levels > 1 {
		err = r.skipMembers(value, levels-1)
	} else {
		err = r.Decode(new(ignored))
	}
	if err != nil {
		return value, err
	}
	value.raw = r.within.raw[value.start-r.within.start : r.InputOffset()]
	return value, nil
}

func (r *spanReader) skipMembers(of span, levels int) error {
	_, err := r.Token()
	for err == nil && r.More() {
		if of.isArray() {
			r.rows++
		}
		if r.rows > maxValues {
			return errTooManyValues
		}
		_, err = r.member(of, levels)
	}
	if err == nil {
		_, err = r.Token()
	}
	return err
}

// member reads a value of an array, or a key and a value of an object.
func (r *spanReader) member(of span, levels int) (value span, err error) {
	var key json.Token
	if of.isObject() {
		if key, err = r.Token(); err != nil {
			return value, err
		}
	}
	value, err = r.next(levels)
	value.key, _ = key.(string)
	return value, err
}

// ignored accepts any JSON value, and keeps nothing of it.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// values yields the top-level values, of which JSON Lines has many. An error is the last item.
func (d document) values() iter.Seq2[span, error] {
	return func(yield func(span, error) bool) {
		r := span{raw: json.RawMessage(d)}.reader()
		for end, last := 0, len(bytes.TrimRight(d, jsonSpace)); end < last; end = int(r.InputOffset()) {
			value, err := r.next(2)
			if err != nil && !errors.Is(err, errTooManyValues) {
				// The Decoder's own error quotes the input, and its offset leaves out the tokens.
				err = cmp.Or(d.decode(span{raw: json.RawMessage(d[end:]), start: end}, new(ignored)), d.syntaxError(end))
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}

// members yields the values in an object or array, one at a time, since there may be millions.
func (s span) members() iter.Seq[span] {
	return func(yield func(span) bool) {
		r := s.reader()
		for _, err := r.Token(); err == nil && r.More(); { // values has read all of it, so there is no error to report
			var member span
			if member, err = r.member(s, 1); err == nil && !yield(member) {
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
		return d.syntaxError(s.start + int(syntax.Offset) - 1)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %q cannot be a JSON %s", d.line(s.start+int(mismatch.Offset)-1), mismatch.Field, mismatch.Value)
	}
	return err
}

func (d document) syntaxError(offset int) error {
	return fmt.Errorf("%s: not valid JSON; look for a comment, NaN, a stray comma or quote, or a missing end", d.line(offset))
}
