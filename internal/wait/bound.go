package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Bound returns a context that has a deadline. If ctx has a deadline, Bound keeps it, even if it is
// later than limit. Otherwise the deadline is limit from now.
func Bound(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

// Or returns d where it is positive, and else the default.
func Or(d, fallback time.Duration) time.Duration {
	if d > 0 {
		return d
	}
	return fallback
}

// Patience limits how long one condition is tolerated within a longer wait, such as a 404 just after a
// create. It is not safe for concurrent use.
type Patience struct {
	Limit time.Duration
	since time.Time
}

// Spent starts the timer if it is not running, and reports whether Limit has passed since it started.
// Because it changes p, call it only while the condition holds.
func (p *Patience) Spent() bool { return p.Left() <= 0 }

// Left starts the timer if it is not running, and returns how much of Limit is left.
func (p *Patience) Left() time.Duration {
	if p.since.IsZero() {
		p.since = time.Now()
	}
	return p.Limit - time.Since(p.since)
}

// Reset stops the timer. Call it when the condition no longer holds.
func (p *Patience) Reset() { p.since = time.Time{} }

// ResetFor stops the timer if the server asks for a wait that would use up all the time for trying.
func (p *Patience) ResetFor(retryAfter time.Duration) {
	if retryAfter >= p.Limit {
		p.Reset()
	}
}

// InterruptedError says that the context ended a wait. [errors.Is] and [errors.As] find both the
// context's error and the last answer.
type InterruptedError struct {
	Context error // the context's error, with its cause where it has one
	Last    error // why the wait was still going on; may be nil
}

// Interrupted returns an [*InterruptedError] for ctx, or last itself while ctx has not ended.
func Interrupted(ctx context.Context, last error) error {
	err := ctx.Err()
	if err == nil {
		return last
	}
	if cause := context.Cause(ctx); errors.Is(cause, err) {
		err = cause
	} else {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	return &InterruptedError{Context: err, Last: last}
}

// Ended reports whether ctx has ended and err is the result of that. net/http returns a context's
// cause in place of its error, and go-azure-sdk flattens either to text.
func Ended(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() == nil {
		return false
	}
	return slices.ContainsFunc([]error{ctx.Err(), context.Cause(ctx)}, func(end error) bool {
		return errors.Is(err, end) || strings.HasSuffix(err.Error(), ": "+end.Error())
	})
}

func (e *InterruptedError) Error() string {
	if e.Last == nil {
		return e.Context.Error()
	}
	return fmt.Sprintf("%v; last answer: %v", e.Context, e.Last)
}

func (e *InterruptedError) Unwrap() []error {
	if e.Last == nil {
		return []error{e.Context}
	}
	return []error{e.Last, e.Context}
}
