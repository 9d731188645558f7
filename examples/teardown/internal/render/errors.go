package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
)

// nameFlag rewords a text of the library, which names the Go field where a user of this tool has a flag.
var nameFlag = strings.NewReplacer(
	"Deleter.Allow", "--allow", "Deleter.AskUnplanned", "--allow discard", "Deleter.Force", "--force", "Deleter.Purge", "--purge", "OnWrite", "--journal",
).Replace

// flagError is an error whose text has been through nameFlag.
type flagError struct{ error }

func (e flagError) Error() string { return nameFlag(e.error.Error()) }
func (e flagError) Unwrap() error { return e.error }

func nameFlagIn(report *deleter.Report) {
	for i, r := range report.Results {
		if r.Err != nil {
			report.Results[i].Err = flagError{r.Err}
		}
		for k, leftover := range r.Leftovers {
			r.Leftovers[k].Why = nameFlag(leftover.Why)
		}
	}
}

// brief returns an error's text with one line in place of the page that azcore prints for a response.
func brief(err error) string {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err.Error()
	}
	info := errclass.Classify(answer)
	return strings.Replace(err.Error(), answer.Error(), fmt.Sprintf("%d %s: %s", info.Status, info.Code, info.Message), 1)
}

// Brief returns the error with a text that has one line for a response of ARM.
func Brief(err error) error { return briefError{err} }

// briefError is an error with the text that brief gives.
type briefError struct{ cause error }

func (e briefError) Error() string { return brief(e.cause) }
func (e briefError) Unwrap() error { return e.cause }
