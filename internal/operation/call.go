package operation

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
)

// CallRecorder records the requests of one call that writes and then polls through an azcore client. It is
// needed because the client's errors do not distinguish a poll from a read before the write. Use a new
// CallRecorder for each call.
type CallRecorder struct {
	writeRecorder // its mutex guards these too
	read          bool
	written       bool // a write was sent
	dropped       bool // the last request after an accepted write got no answer
}

// Context returns the context for the call. Under it azcore sends each write once, since its own
// retry would hide a first answer that was lost, and retries reads as it does by default. timeout, unless it is 0,
// bounds each request. header, which may be nil, is added to the write.
func (r *CallRecorder) Context(ctx context.Context, timeout time.Duration, header http.Header) context.Context {
	return policy.WithRetryOptions(r.context(ctx, header), policy.RetryOptions{TryTimeout: timeout, ShouldRetry: r.record})
}

func (r *CallRecorder) record(resp *http.Response, err error) (retry bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reads := r.accepted
	if resp != nil && resp.Request != nil {
		reads = resp.Request.Method == http.MethodGet
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		reads = strings.EqualFold(failed.Op, http.MethodGet)
	}
	if r.note(resp, !reads); !reads {
		r.written, r.dropped = true, false
		return false
	}
	r.read, r.dropped = true, r.accepted && err != nil
	return err != nil || runtime.HasStatusCode(resp, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
}

// WriteStatus tells what became of the write of a call that returned err.
func (r *CallRecorder) WriteStatus(err error) WriteStatus {
	if e, ok := errors.AsType[*Error](err); ok {
		if e.Kind == Unknown {
			return Accepted
		}
		return Ran
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	info := errclass.Classify(err)
	// go-autorest prints an operation's error with no status.
	bare := info.Status == 0 && info.Code != "" && info.Class != errclass.Unauthenticated
	switch failedRead := errtext.ReadFailed(err); {
	case errtext.OperationFailed(err), bare:
		return Ran
	case failedRead && r.read && !r.written:
		return Refused
	case r.dropped && info.Class == errclass.Transient, r.accepted && info.Class == errclass.Unauthenticated:
		return Accepted
	case !failedRead && !errtext.WhilePolling(err):
		return statusOfAnswer(info)
	case info.Status >= 200 && info.Status < 300 && info.Class != errclass.Unknown, isResult(info):
		return Ran
	}
	return Accepted
}
