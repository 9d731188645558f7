package ratelimit

import (
	"context"
	"math"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// Need says how much depends on a request.
type Need uint8

// The needs.
const (
	// Pressing requests go by their priority.
	Pressing Need = iota
	// Deferred requests must be made, but no other work waits for them. They go behind the pressing ones.
	Deferred
	// Avoidable requests may yet be called off. They go last.
	Avoidable
)

// The priorities of the requests that are not pressing.
const (
	avoidable time.Duration = math.MinInt64 + iota
	deferred
)

type (
	priorityKey   struct{}
	deferrableKey struct{}
	shortcutKey   struct{}
	readKey       struct{}
)

// WithPriority makes ctx's requests go before those of a lower priority when the budget is short.
// The default is 0.
func WithPriority(ctx context.Context, priority time.Duration) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

// Unhurried puts ctx's requests behind all that have the default priority or a higher one.
func Unhurried(ctx context.Context) context.Context { return WithPriority(ctx, -1) }

// Urgent gives ctx's requests the highest priority.
func Urgent(ctx context.Context) context.Context { return WithPriority(ctx, math.MaxInt64) }

// UrgentSince puts ctx's requests behind those of [Urgent], and before all others. Among such contexts the one with the
// earliest time goes first, so that a series of requests that has begun ends soon, however many others wait to begin.
func UrgentSince(ctx context.Context, began time.Time) context.Context {
	return WithPriority(ctx, math.MaxInt64-time.Duration(began.UnixNano()))
}

// Deferrable has need say how much depends on each of ctx's requests, when that is made.
func Deferrable(ctx context.Context, need func() Need) context.Context {
	return context.WithValue(ctx, deferrableKey{}, need)
}

func priorityOf(ctx context.Context) time.Duration {
	if need, ok := ctx.Value(deferrableKey{}).(func() Need); ok {
		switch need() {
		case Avoidable:
			return avoidable
		case Deferred:
			return deferred
		case Pressing:
		}
	}
	priority, _ := ctx.Value(priorityKey{}).(time.Duration)
	return priority
}

// Shortcut marks ctx's requests as ones that only save other requests, as a listing saves single reads.
// Where a provider's own limit is used up, which can last minutes, they fail at once with [ErrNotSent]. A provider's 429
// to one of them holds back only the others like it.
func Shortcut(ctx context.Context) context.Context {
	return context.WithValue(ctx, shortcutKey{}, true)
}

// AsRead marks ctx's requests as reads, even if their method is POST.
func AsRead(ctx context.Context) context.Context { return context.WithValue(ctx, readKey{}, true) }

// lastCheck is the operation value that [BeforeSend] sets.
type lastCheck func() error

// BeforeSend has check called after a request's wait for the budget, just before it is sent. If check
// returns an error, the request is not sent and fails with that error.
func BeforeSend(req *policy.Request, check func() error) { req.SetOperationValue(lastCheck(check)) }
