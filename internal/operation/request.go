package operation

import (
	"context"
	"maps"
	"net/http"
	"sync"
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

// Sent is what a recorder has seen of a call's write.
type Sent struct {
	Request *http.Request // nil unless azcore has given its answer

	// TakesHeader says that a header in the recorder's context reaches the write. It does not if the client is not
	// azcore's, or if the call sets headers in that context itself, which replaces them all.
	TakesHeader bool
}

// writeRecorder adds a header to a call's write, and notes what was sent.
type writeRecorder struct {
	mu       sync.Mutex
	sent     Sent
	asked    bool // azcore has asked for the header of the request that is under way
	accepted bool // the write was accepted, so the requests that follow are polls, which must not have the header
}

// context is [policy.WithHTTPHeader], but it keeps the other headers that the caller has set in that way. header may be nil.
func (w *writeRecorder) context(ctx context.Context, header http.Header) context.Context {
	return headerContext{ctx, policy.WithHTTPHeader(context.Background(), header), w}
}

// note takes the answer to a request, which is nil if none came. It needs mu.
func (w *writeRecorder) note(resp *http.Response, isWrite bool) {
	// azcore may register a provider by a POST after the write was refused.
	registers := w.sent.Request != nil && !w.accepted && answersWrite(resp) && resp.Request.Method == http.MethodPost
	if isWrite && !registers {
		w.sent, w.accepted = Sent{TakesHeader: w.asked}, resp != nil && accepted(resp)
		if resp != nil {
			w.sent.Request = resp.Request
		}
	}
	w.asked = false
}

// Sent returns what has been seen of the write.
func (w *writeRecorder) Sent() Sent {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent
}

func (w *writeRecorder) needsHeader() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asked = true
	return !w.accepted
}

type headerContext struct {
	context.Context
	// added holds nothing but the header. azcore's key for that is private, and only this context can recognize it.
	added    context.Context
	recorder *writeRecorder
}

func (c headerContext) Value(key any) any {
	inherited := c.Context.Value(key)
	added, isHeader := c.added.Value(key).(http.Header)
	if !isHeader || !c.recorder.needsHeader() {
		return inherited
	}
	merged := http.Header{}
	if own, ok := inherited.(http.Header); ok {
		maps.Copy(merged, own)
	}
	maps.Copy(merged, added)
	return merged
}
