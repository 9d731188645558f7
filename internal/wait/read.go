package wait

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/disarm/disarm/errclass"
)

// readTimeout bounds a read where the context has no deadline. Compute's Retry-After can be 20 minutes.
const readTimeout = 30 * time.Minute

// RetryRead calls read, and retries it for up to limit while its errors are retryable. It obeys a
// Retry-After even if that is longer than limit. It retries a 401 once.
func RetryRead(ctx context.Context, limit time.Duration, read func(context.Context) error) error {
	ctx, cancel := Bound(ctx, readTimeout)
	defer cancel()
	patience, renewed, restarted := Patience{Limit: limit}, false, false
	return Loop{}.Run(ctx, func(ctx context.Context) Verdict {
		err := read(ctx)
		switch info := Classify(err, nil); {
		case info.Class.Retryable() && !patience.Spent():
			if info.RetryAfter >= limit && !restarted {
				restarted = true
				patience.Reset() // one long wait that ARM asks for must not use up all the time for trying
			}
			return Again(err, info.RetryAfter)
		case info.Class == errclass.Unauthenticated && info.Status == http.StatusUnauthorized && !renewed:
			renewed = true // azcore drops its token on a 401, so the next request has a new one
			return Again(err, 0)
		}
		return Done(err)
	})
}

// Classify is [errclass.Classify] for use inside a wait. own is the caller's classifier, and may be nil.
// A request that timed out counts as Transient, because the wait has its own deadline.
func Classify(err error, own func(error) errclass.Class) errclass.Info {
	info := errclass.Classify(err)
	if info.Class == errclass.Unknown && errors.Is(err, context.DeadlineExceeded) {
		info.Class = errclass.Transient
	}
	if err != nil && own != nil {
		if class := own(err); class != "" {
			info.Class = class
		}
	}
	return info
}
