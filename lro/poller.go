package lro

import (
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/tracing"

	"github.com/disarm/disarm/internal/operation"
)

// PollerOptions tune [NewPoller] and [ResumePoller]. Nil, or a zero field, means the default.
type PollerOptions struct {
	// FinalStateVia says where a POST's result is, as the API's specification does. A token
	// remembers it. Default: at the Location, where there is one.
	FinalStateVia runtime.FinalStateVia

	// Endpoint, such as an arm.Client's, is the only place that may be polled. Set it for a token
	// that others could have changed, since a token names its own host. Default: that of the
	// request that began the operation.
	Endpoint string

	// Tracer receives a span for each poll. Default: none.
	Tracer tracing.Tracer
}

// NewPoller returns a poller for the operation that resp began, and closes resp's body. A response
// that is not a success gives an *azcore.ResponseError.
//
// It is like [runtime.NewPoller], but it accepts relative links, a 202 to a DELETE with no link,
// and a resource whose final state is Ready. It ignores the old state in a 202's body, and a failed
// poll does not count as a failed operation. It fails on a Location that answers 200 with the status Failed,
// and polls the Location if the status URL gives no status. It never polls a host other than that of resp's request.
//
// As with azcore's, T must be a named type, such as json.RawMessage, for there to be a resume
// token, and the poller is not safe for concurrent use.
func NewPoller[T any](resp *http.Response, pl runtime.Pipeline, opts *PollerOptions) (*runtime.Poller[T], error) {
	return withPackagePrefix(operation.NewPoller[T](resp, pl, opts.internal()))
}

// ResumePoller returns a poller for a token from [NewPoller] or from one of azcore's pollers, with
// the same T. It sends nothing. Every later release can resume today's tokens, and an older release
// refuses a token of a later version.
//
// A token is JSON of up to about 8 KB. It holds no credential, but it holds ARM's signed URLs, so do not log it.
// NewPoller's token remembers the last Retry-After, and azcore's does not.
func ResumePoller[T any](token string, pl runtime.Pipeline, opts *PollerOptions) (*runtime.Poller[T], error) {
	return withPackagePrefix(operation.ResumePoller[T](token, pl, opts.internal()))
}

func (o *PollerOptions) internal() operation.PollerOptions {
	if o == nil {
		return operation.PollerOptions{}
	}
	return operation.PollerOptions(*o)
}

// pollerError is an error of [NewPoller] or [ResumePoller]. It has a type so that an [Error] can leave out its prefix.
type pollerError struct{ cause error }

func (e *pollerError) Error() string { return "lro: " + e.cause.Error() }
func (e *pollerError) Unwrap() error { return e.cause }

func withPackagePrefix[T any](poller *runtime.Poller[T], err error) (*runtime.Poller[T], error) {
	if err != nil {
		return nil, &pollerError{err}
	}
	return poller, nil
}
