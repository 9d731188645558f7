package operation

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// This file holds what a context tells an azcore pipeline about each request.

// tryTimeout bounds one request where the caller has chosen no deadline. ARM itself gives up on a provider after 60 s.
const tryTimeout = 2 * time.Minute

// WriteTimeout returns how long a write may wait for its answer, or 0 for no limit of its own. deadline is the
// caller's, and may be zero. A slow write that is cut off would only be as slow the next time.
func WriteTimeout(deadline time.Time) time.Duration {
	if deadline.IsZero() {
		return tryTimeout
	}
	return 0
}

// ReadTimeout is [WriteTimeout] for a poll. It leaves time for more polls after one that hangs.
func ReadTimeout(deadline time.Time) time.Duration { return max(tryTimeout, time.Until(deadline)/3) }

// WithHeader is [policy.WithHTTPHeader], but it keeps the other headers that the caller has set in that way.
// header may be nil.
func WithHeader(ctx context.Context, header http.Header) context.Context {
	return withHeaderWhile(ctx, header, func() bool { return true })
}

func withHeaderWhile(ctx context.Context, header http.Header, applies func() bool) context.Context {
	if header == nil {
		return ctx
	}
	return headerContext{ctx, policy.WithHTTPHeader(context.Background(), header), applies}
}

type headerContext struct {
	context.Context
	// added holds nothing but the header. azcore's key for that is private, and only this context can recognize it.
	added   context.Context
	applies func() bool
}

func (c headerContext) Value(key any) any {
	inherited := c.Context.Value(key)
	added, isHeader := c.added.Value(key).(http.Header)
	if !isHeader || !c.applies() {
		return inherited
	}
	merged := http.Header{}
	if own, ok := inherited.(http.Header); ok {
		maps.Copy(merged, own)
	}
	maps.Copy(merged, added)
	return merged
}
