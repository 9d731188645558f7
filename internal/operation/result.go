package operation

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/model"
	"github.com/disarm/disarm/provisioning"
)

type phase int

const (
	running phase = iota
	succeeded
	failed
	unreadable // the poll says nothing of the operation
)

// pollResult is what one answer says of an operation.
type pollResult struct {
	phase  phase
	status string         // in the service's words, where it gave any
	resp   *http.Response // nil where no answer came
	err    error          // why it is failed or unreadable
	delay  time.Duration  // from Retry-After

	byState      bool // status is the resource's provisioningState
	noSignOfWork bool // running, but the resource shows no sign of that
}

func (r pollResult) ended() bool { return r.phase == succeeded || r.phase == failed }

var (
	// The only statuses that mean success. "Ready" and "" do for a resource, but not here.
	successes = []provisioning.State{provisioning.Succeeded, "Completed"}

	// A 200 from a Location may hold an action's result with a status of its own, so only these
	// say that the operation goes on.
	unfinished = []provisioning.State{"InProgress", "NotStarted", "Accepted", "Enqueued", "Dequeued", "Deleting"}
)

// document is the JSON object in an answer; nil where it holds anything else.
type document map[string]any

func documentOf(resp *http.Response) (doc document) {
	if resp.Body == nil || runtime.UnmarshalAsJSON(resp, &doc) != nil {
		return nil
	}
	return doc
}

func (d document) status() provisioning.State { return provisioning.State(model.Text(d, "status")) }
func (d document) state() provisioning.State  { return provisioning.Of(d) }

func accepted(resp *http.Response) bool { return resp.StatusCode >= 200 && resp.StatusCode < 300 }

// retryAfter returns the delay that resp asks for. errclass knows the three headers that can hold it.
func retryAfter(resp *http.Response) time.Duration {
	if resp == nil {
		return 0
	}
	headers := &http.Response{StatusCode: resp.StatusCode, Header: resp.Header, Body: http.NoBody}
	return errclass.Classify(&azcore.ResponseError{StatusCode: resp.StatusCode, RawResponse: headers}).RetryAfter
}

// first reads the answer that began the operation.
func (r route) first(resp *http.Response) pollResult {
	doc := documentOf(resp)
	state := doc.state()
	resourceOnly := r.Via == viaResource || r.Via == viaLocation && r.writes() && r.isResource(r.PollURL)
	switch {
	case resp.StatusCode == http.StatusAccepted:
		// Its body may still hold the state from before the request.
	case resp.StatusCode == http.StatusNoContent, resourceOnly && !r.writes():
		return complete(pollResult{phase: succeeded}, resp)
	case resourceOnly && doc == nil && resp.StatusCode == http.StatusCreated:
		// Nothing says how far the create has come.
	case resourceOnly, r.writes() && state.Is(successes...):
		return complete(ofState(state, nil), resp)
	}
	return complete(pollResult{}, resp)
}

// interpret reads the answer to a poll.
func (r route) interpret(resp *http.Response, resting []provisioning.State) pollResult {
	switch {
	case !accepted(resp):
		return complete(r.ofError(runtime.NewResponseError(resp)), resp)
	case r.Via == viaLocation:
		return complete(r.ofLocation(resp, resting), resp)
	case r.Via == viaResource:
		return complete(r.ofResource(resp, resting), resp)
	}
	return complete(r.ofStatus(resp, resting), resp)
}

func complete(r pollResult, resp *http.Response) pollResult {
	r.resp, r.delay = resp, max(r.delay, retryAfter(resp))
	if r.phase == failed && r.err == nil {
		r.err = runtime.NewResponseError(resp)
	}
	return r
}

func ofState(state provisioning.State, resting []provisioning.State) pollResult {
	r := pollResult{status: string(state), byState: true}
	if state.IsSucceeded() || state.Is(resting...) {
		r.phase = succeeded
	} else if state.IsFailed() {
		r.phase = failed
	}
	return r
}

func (r route) ofStatus(resp *http.Response, resting []provisioning.State) pollResult {
	doc := documentOf(resp)
	switch status := doc.status(); {
	case status.Is(successes...):
		return pollResult{phase: succeeded, status: string(status)}
	case status.IsFailed():
		return pollResult{phase: failed, status: string(status)}
	case status != "", resp.StatusCode == http.StatusAccepted:
		return pollResult{status: string(status)}
	case doc.state() != "" && r.Method != http.MethodDelete:
		return ofState(doc.state(), resting) // Storage answers with the resource
	}
	return pollResult{phase: unreadable, err: fmt.Errorf("the status URL answered %d with no status", resp.StatusCode)}
}

func (r route) ofLocation(resp *http.Response, resting []provisioning.State) pollResult {
	doc := documentOf(resp)
	switch status := doc.status(); {
	case resp.StatusCode == http.StatusAccepted && !status.IsFailed():
		return pollResult{status: string(status)}
	case doc.state() != "":
		return ofState(doc.state(), resting)
	case status.IsFailed():
		return pollResult{phase: failed, status: string(status)}
	case status.Is(unfinished...), status.Is("Running") && r.Method == http.MethodDelete:
		return pollResult{status: string(status)}
	}
	return pollResult{phase: succeeded}
}

func (r route) ofResource(resp *http.Response, resting []provisioning.State) pollResult {
	doc := documentOf(resp)
	switch state := doc.state(); {
	case resp.StatusCode == http.StatusNoContent:
		return pollResult{phase: succeeded}
	case resp.StatusCode == http.StatusAccepted:
		return pollResult{status: string(state)}
	case r.Method == http.MethodDelete:
		return pollResult{status: string(state), byState: true, noSignOfWork: state.IsTerminal()}
	case doc == nil:
		return pollResult{phase: unreadable, err: errors.New("the resource's body is not a JSON object")}
	}
	return ofState(doc.state(), resting)
}

func (r route) ofError(err error) pollResult {
	info := errclass.Classify(err)
	absent := info.Class == errclass.NotFound && r.isResource(r.PollURL)
	switch {
	case absent && r.Method == http.MethodDelete:
		return pollResult{phase: succeeded}
	case absent && r.writes():
		// After a 202, a new resource is 404 until it has been created.
		return pollResult{noSignOfWork: true, err: err}
	case r.Via == viaLocation && isResult(info):
		return pollResult{phase: failed, err: err}
	}
	return ofPollError(err)
}

// ofPollError is the result of a poll that got no usable answer.
func ofPollError(err error) pollResult {
	return pollResult{phase: unreadable, err: errtext.Redact(err), delay: errclass.Classify(err).RetryAfter}
}

// isResult reports whether an error from a Location is the operation's own failure, and not a failure to
// poll. A Location gives the failure with the status that a synchronous call would have had.
func isResult(info errclass.Info) bool {
	switch info.Status {
	case http.StatusUnauthorized, http.StatusNotFound, http.StatusRequestTimeout, http.StatusGone:
		return false
	case http.StatusForbidden:
		return info.Class == errclass.Quota || errtext.DeniesWrite(info.Code)
	case http.StatusTooManyRequests:
		// Only writes contend with each other.
		return info.Class == errclass.Busy
	}
	return info.Status >= 400 && info.Status < 500 && info.Class != errclass.Throttled
}
