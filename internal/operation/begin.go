package operation

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/model"
)

// WriteStatus is what became of a write whose call returned an error.
type WriteStatus int

// The statuses.
const (
	Refused  WriteStatus = iota // ARM said no, or it was never sent
	Lost                        // it may have been accepted: no answer came, or one that does not tell
	Accepted                    // it was accepted, and only following it went wrong
	Finished                    // it was accepted and has succeeded, and only reading the answer went wrong
	Ran                         // it was accepted, and its operation failed
)

// ResponseRecorder records the response to one call into an azcore client. Use a new ResponseRecorder for each call.
type ResponseRecorder struct {
	writeRecorder
	resp      *http.Response
	requested bool // a request has been made
}

// Context returns the context for the call. Under it azcore sends each request once, for at most
// timeout unless that is 0, since its own retry would hide a first answer that was lost. header, which may
// be nil, is added to the write.
func (r *ResponseRecorder) Context(ctx context.Context, timeout time.Duration, header http.Header) context.Context {
	return policy.WithRetryOptions(policy.WithCaptureResponse(r.context(ctx, header), &r.resp), policy.RetryOptions{
		MaxRetries: -1,
		TryTimeout: timeout,
		ShouldRetry: func(resp *http.Response, _ error) bool {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.requested = true
			r.note(resp, resp == nil || answersWrite(resp))
			return false
		},
	})
}

// ID returns the id of the resource that the call was about, or "". It takes the call's results.
func (r *ResponseRecorder) ID(result any, err error) string { return idOfCall(r.resp, result, err) }

// IDOfResult is [ResponseRecorder.ID] for a call that was not recorded.
func IDOfResult(result any, err error) string { return idOfCall(nil, result, err) }

func idOfCall(resp *http.Response, result any, err error) string {
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok && resp == nil {
		resp = answer.RawResponse
	}
	if resp != nil && resp.Request != nil && resp.Request.URL != nil {
		return idOf(resp.Request.Method, resp.Request.URL.String())
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return idOf(http.MethodGet, failed.URL)
	}
	if id, err := armid.Parse(model.Text(result, "id")); err == nil {
		return id.String()
	}
	// go-azure-sdk's responses hold their request, also beside a 404.
	return idOf(http.MethodGet, model.Text(result, "HttpResponse", "Request", "URL", "Path"))
}

// WriteStatus tells what became of a begin call that returned err.
func (r *ResponseRecorder) WriteStatus(ctx context.Context, err error) WriteStatus {
	if resp := r.resp; answersWrite(resp) && accepted(resp) {
		// azcore makes no poller for a relative link, or for a 202 with none.
		if newRoute(resp).first(resp).phase == succeeded {
			return Finished
		}
		return Accepted
	}
	info := errclass.Classify(err)
	interrupted := ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)
	if info.Class == errclass.Unknown && !r.requested && !interrupted {
		return Refused // the client rejected its arguments, and sent nothing
	}
	return statusOfAnswer(info)
}

func statusOfAnswer(info errclass.Info) WriteStatus {
	switch {
	case info.Status >= 500, info.Status == http.StatusRequestTimeout:
		return Lost
	case info.Status >= 400:
		return Refused
	case info.Status == http.StatusAccepted && info.Code == "":
		return Accepted // the client did not expect an operation
	case info.Status >= 200:
		return Ran
	case info.Class == errclass.Unknown, info.Class == errclass.Transient, info.Class == errclass.Failed:
		return Lost
	}
	return Refused
}
