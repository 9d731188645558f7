package operation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/tracing"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/model"
	"github.com/disarm/disarm/provisioning"
)

// PollerOptions are those of package lro, which documents them.
type PollerOptions struct {
	FinalStateVia runtime.FinalStateVia
	Endpoint      string
	Tracer        tracing.Tracer
}

var errNoPipeline = errors.New("the pipeline is the zero value")

// NewPoller returns a poller for the operation that resp began. It asks only the host of resp's
// request.
func NewPoller[T any](resp *http.Response, pl runtime.Pipeline, opts PollerOptions) (*runtime.Poller[T], error) {
	if resp == nil || resp.Request == nil || resp.Request.URL == nil {
		return nil, errors.New("the response, or its request, is nil")
	}
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	// This closes the body and keeps a copy. Where it fails, the headers still lead to the operation.
	if _, err := runtime.Payload(resp); err != nil {
		resp.Body = http.NoBody
	}
	if !accepted(resp) {
		return nil, runtime.NewResponseError(resp)
	}
	h := &handler[T]{pl: pl, route: newRoute(resp)}
	h.route.FinalStateVia = opts.FinalStateVia
	h.record(h.route.first(resp))
	if !h.Done() {
		if h.route.Via == viaResource && !h.route.writes() && h.route.Method != http.MethodDelete {
			return nil, fmt.Errorf("the %s was accepted, but with no polling URL on the request's host", h.route.Method)
		}
		if err := h.check(opts.Endpoint); err != nil {
			return nil, err
		}
	}
	return runtime.NewPoller(resp, pl, &runtime.NewPollerOptions[T]{Handler: h, Tracer: opts.Tracer})
}

// ResumePoller returns a poller for the token of one of ours, or of one of azcore's.
func ResumePoller[T any](token string, pl runtime.Pipeline, opts PollerOptions) (*runtime.Poller[T], error) {
	r, err := parseToken(token)
	if err != nil {
		return nil, err
	}
	r.Version, r.Location = tokenVersion, r.resolve(r.Location)
	h := &handler[T]{pl: pl, route: r}
	if err := h.check(opts.Endpoint); err != nil {
		return nil, err
	}
	return runtime.NewPollerFromResumeToken(token, pl, &runtime.NewPollerFromResumeTokenOptions[T]{Handler: h, Tracer: opts.Tracer})
}

// handler is the [runtime.PollingHandler] behind our pollers.
type handler[T any] struct {
	pl    runtime.Pipeline
	route route
	last  pollResult
}

// pollChannel travels in the context, and carries data between [Follow] and a handler. The
// runtime.Poller between the two has no way to pass that data on.
type pollChannel struct {
	resting    []provisioning.State
	timeout    time.Duration // of one request
	pollResult *pollResult   // set by a handler of ours
}

type pollChannelKey struct{}

var (
	errResultSkipped = errors.New("the result was not asked for")
	errNotReady      = errors.New("the result's URL still answers 202")
)

func (h *handler[T]) check(endpoint string) error {
	switch {
	case isZero(h.pl):
		return errNoPipeline
	case !sameOrigin(h.route.PollURL, h.route.base()):
		return errors.New("the polling URL is not on the host of the request that began the operation")
	case endpoint != "" && !sameOrigin(h.route.PollURL, endpoint):
		return fmt.Errorf("the operation is on %q, not on the endpoint %q", origin(h.route.PollURL), endpoint)
	}
	return nil
}

func (h *handler[T]) MarshalJSON() ([]byte, error) { return json.Marshal(h.route) }

func (h *handler[T]) Done() bool { return h.last.ended() }

func (h *handler[T]) record(r pollResult) {
	h.last, h.route.NotBefore = r, time.Time{}
	if r.delay > 0 {
		h.route.NotBefore = time.Now().Add(r.delay).UTC()
	}
}

func (h *handler[T]) Poll(ctx context.Context) (*http.Response, error) {
	l, following := ctx.Value(pollChannelKey{}).(*pollChannel)
	if following {
		// Follow retries by itself, and must see each answer to tell a result from a fault.
		ctx = policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1, TryTimeout: l.timeout})
	} else {
		l = new(pollChannel)
	}
	if early := time.Until(h.route.NotBefore); following && early > 0 {
		l.pollResult = &pollResult{status: h.last.status, delay: early}
		return h.last.resp, nil
	}
	r := h.pollOnce(ctx, h.route, l.resting)
	if h.shouldTryLocation(r) {
		second := h.route
		second.Via, second.PollURL = viaLocation, h.route.Location
		if other := h.pollOnce(ctx, second, l.resting); other.phase != unreadable {
			r = other
		}
	}
	h.record(r)
	l.pollResult = &r
	if r.phase == unreadable {
		return nil, errtext.NotAbsence(r.err, errclass.Transient)
	}
	if r.phase == running {
		h.route.advance(r.resp.Header)
	}
	return r.resp, nil
}

// shouldTryLocation reports whether the status URL gave no status, and there is a Location to poll
// instead.
func (h *handler[T]) shouldTryLocation(r pollResult) bool {
	if r.phase != unreadable || r.resp == nil || r.delay > 0 {
		return false
	}
	badStatusURL := accepted(r.resp) || runtime.HasStatusCode(r.resp, http.StatusForbidden, http.StatusNotFound)
	location := h.route.Location
	hasLocation := location != "" && location != h.route.PollURL
	// If the Location is the resource itself, it may still show the state from before the write.
	mayBeStale := h.route.Method != http.MethodGet && h.route.isResource(location)
	return badStatusURL && hasLocation && !mayBeStale
}

func (h *handler[T]) pollOnce(ctx context.Context, r route, resting []provisioning.State) pollResult {
	resp, err := h.get(ctx, r.PollURL)
	if err != nil {
		return ofPollError(err)
	}
	return r.interpret(resp, resting)
}

func (h *handler[T]) get(ctx context.Context, link string) (*http.Response, error) {
	if isZero(h.pl) {
		return nil, errNoPipeline
	}
	req, err := runtime.NewRequest(ctx, http.MethodGet, link)
	if err != nil {
		return nil, errtext.Redact(err)
	}
	resp, err := h.pl.Do(req)
	return resp, errtext.Redact(err)
}

func (h *handler[T]) Result(ctx context.Context, out *T) error {
	if l, following := ctx.Value(pollChannelKey{}).(*pollChannel); following {
		l.pollResult = &h.last
		return errResultSkipped // an error, so that the poller caches no empty result
	}
	if h.last.phase == failed {
		return errtext.NotAbsence(h.last.err, errclass.Failed)
	}
	resp := h.last.resp
	if final := h.resultURL(); final != "" {
		var err error
		if resp, err = h.get(ctx, final); err != nil {
			return err
		}
		if err := checkResult(resp); err != nil {
			return hideNotFound(err)
		}
	}
	return decode(resp, out)
}

// resultURL returns where the result is, or "" where the last answer holds it.
func (h *handler[T]) resultURL() string {
	r, resp := h.route, h.last.resp
	begun := resp.Request != nil && resp.Request.Method != http.MethodGet
	switch {
	case begun, r.Method == http.MethodDelete, r.Via == viaResource:
		return ""
	case r.Via == viaLocation:
		// Some services end with a status document, or with nothing, in place of the resource.
		if doc := documentOf(resp); r.writes() && (doc == nil || !h.last.byState && doc.status().Is(successes...)) {
			return r.URL
		}
		return ""
	case r.Via == viaOperation && r.FinalStateVia == runtime.FinalStateViaLocation && r.Location != "":
		return r.Location
	}
	if named := r.resolve(model.Text(documentOf(resp), "resourceLocation")); named != "" && r.Via == viaOperation {
		return named
	}
	switch {
	case r.writes(), r.FinalStateVia == runtime.FinalStateViaOriginalURI:
		return r.URL
	case r.FinalStateVia == runtime.FinalStateViaAzureAsyncOp, r.FinalStateVia == runtime.FinalStateViaOpLocation:
		return ""
	}
	return r.Location
}

// hideNotFound replaces a 404 with a Busy error. The result appears in a moment, but the poller would
// keep an azcore error permanently.
func hideNotFound(err error) error {
	if errclass.Is(err, errclass.NotFound) {
		return errclass.WithClass(errors.New(err.Error()), errclass.Busy)
	}
	return err
}

// checkResult returns why the answer to a final read holds no result, or nil.
func checkResult(resp *http.Response) error {
	switch {
	case !accepted(resp):
		return runtime.NewResponseError(resp)
	case resp.StatusCode == http.StatusAccepted && documentOf(resp) == nil:
		return errNotReady
	}
	return nil
}

// decode decodes resp into out. It does nothing if resp holds no result, such as the 404 that ends a
// delete.
func decode[T any](resp *http.Response, out *T) error {
	if resp == nil || !accepted(resp) || resp.StatusCode == http.StatusNoContent {
		return nil
	}
	return runtime.UnmarshalAsJSON(resp, out)
}
