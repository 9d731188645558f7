package errtext_test

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://h/op?api-version=1&s=SECRET": EOF`:           `Get "https://h/op": EOF`,
		`invalid polling URL /op?t=1&s=SECRET`:                     `invalid polling URL /op`,
		`{"a":"https://h/op?t=1\u0026s=SECRET","b":1}`:             `{"a":"https://h/op","b":1}`,
		`Why? See https://go.microsoft.com/fwlink/?LinkId=1 today`: `Why? See https://go.microsoft.com/fwlink/?LinkId=1 today`,
	} {
		cause := errors.New(text)
		require.EqualError(t, errtext.Redact(cause), want)
		require.ErrorIs(t, errtext.Redact(cause), cause)
	}
	require.NoError(t, errtext.Redact(nil))
	require.EqualError(t, errtext.Redact((*url.Error)(nil)), "the error is a nil *url.Error")

	inner := &url.Error{Op: "Get", URL: "https://h/op?s=SECRET", Err: io.EOF}
	err := errtext.Redact(fmt.Errorf("polling: %w", inner))
	var found *url.Error
	require.ErrorAs(t, err, &found)
	assert.NotContains(t, fmt.Sprint(err, found), "SECRET")
	assert.Contains(t, inner.URL, "SECRET", "others may be reading it")
	assert.True(t, errclass.Is(err, errclass.Transient))
}

func TestNotAbsenceChangesOnlyNotFound(t *testing.T) {
	for class, want := range map[errclass.Class]errclass.Class{errclass.NotFound: errclass.Busy, errclass.Denied: errclass.Denied} {
		assert.Equal(t, want, errclass.Classify(errtext.NotAbsence(errclass.WithClass(io.EOF, class), errclass.Busy)).Class)
	}
	assert.NoError(t, errtext.NotAbsence(nil, errclass.Busy))
}
