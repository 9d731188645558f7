package errtext

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/disarm/disarm/errclass"
)

// briefError has a shorter text than its cause.
type briefError struct {
	text  string
	cause error
}

func (e *briefError) Error() string { return e.text }
func (e *briefError) Unwrap() error { return e.cause }

// Brief puts one line in place of the page that azcore prints for a response, and leaves out the
// query of any URL, which may be a signature.
func Brief(err error) error {
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok && answer != nil {
		info := errclass.Classify(answer)
		line := info.Code
		if info.Status >= http.StatusMultipleChoices || line == "" { // a failed operation has its poll's 200
			line = strings.TrimSpace(fmt.Sprintf("%d %s", info.Status, info.Code))
		}
		if info.Message != "" {
			line += ": " + strings.Join(strings.Fields(info.Message), " ")
		}
		err = &briefError{text: strings.Replace(err.Error(), answer.Error(), line, 1), cause: err}
	}
	return Redact(err)
}
