package errtext

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"strings"

	"github.com/disarm/disarm/errclass"
)

// NotAbsence replaces the class NotFound with instead, and leaves other errors alone. Use it for a 404
// that does not prove that the resource is absent, because callers forget a resource on NotFound.
func NotAbsence(err error, instead errclass.Class) error {
	if errclass.Is(err, errclass.NotFound) {
		return errclass.WithClass(err, instead)
	}
	return err
}

// query matches a URL's query in a text. An older client may leave it unquoted.
var query = regexp.MustCompile(`\?[\w$%.-]+=[^\s"]*`)

// Redact returns err without the query of any URL in its text, since that of a polling URL is its
// signature. A [*url.Error] that [errors.As] finds in the result has none either. err is not changed.
func Redact(err error) error {
	if err == nil {
		return nil
	}
	if v := reflect.ValueOf(err); v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("the error is a nil %T", err) // whose methods would panic
	}
	text := query.ReplaceAllStringFunc(err.Error(), func(q string) string {
		if strings.HasPrefix(strings.ToLower(q), "?linkid=") {
			return q // a link to Microsoft's documentation
		}
		return ""
	})
	if text == err.Error() {
		return err
	}
	return &redacted{err, text}
}

type redacted struct {
	cause error
	text  string
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }

func (e *redacted) As(target any) bool {
	out, wanted := target.(**url.Error)
	if !wanted || !errors.As(e.cause, out) {
		return false
	}
	clean := **out
	clean.URL, _, _ = strings.Cut(clean.URL, "?")
	*out = &clean
	return true
}
