// Package resend decides whether a refused write is sent again. Packages lro and armretry and the deleter's
// Client.Delete share it, so that they agree. It sends nothing itself.
//
// There are three questions:
//
//   - Can waiting end the refusal? [Worthwhile] answers by the error's class.
//   - Is something really in the way? [StandingOf] reads a blocker that the refusal names, and a [Grace] limits the
//     wait for one that is alive.
//   - Would the old body drop what someone has added since? A [Guard] compares it with a fresh read.
//
// members.go holds all that this package knows about Azure's services. It cannot be in the catalog, which a
// program that only retries should not have to load.
package resend

import (
	"context"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errcode"
	"github.com/disarm/disarm/internal/wait"
)

const (
	// DefaultPatience is how long a write is sent again. It is well above the 180 s for which Azure reserves a NIC.
	DefaultPatience = 10 * time.Minute

	// DefaultGrace is how long a write is sent again while its blocker is alive. It covers reads that lag, and a
	// blocker whose delete is about to begin.
	DefaultGrace = 45 * time.Second
)

type ownRetriesKey struct{}

// WithOwnRetries marks the writes that are made with ctx as ones that their caller sends again by itself. If a
// policy below did so too, the two would multiply their waits, and each would take the other's If-Match for the user's.
func WithOwnRetries(ctx context.Context) context.Context {
	return context.WithValue(ctx, ownRetriesKey{}, true)
}

// HasOwnRetries reports whether ctx comes from [WithOwnRetries].
func HasOwnRetries(ctx context.Context) bool { return ctx.Value(ownRetriesKey{}) != nil }

// Classify returns what the error of a write means. own is the caller's classifier, and may be nil.
//
// A caller may make NotFound retryable, for a create whose parent is new. A delete is still over if one of ARM's own
// codes says that the resource does not exist.
func Classify(err error, own func(error) errclass.Class, deletes bool) errclass.Info {
	info := wait.Classify(err, own)
	if deletes && info.Class.Retryable() {
		if plain := errclass.Classify(err); plain.Class == errclass.NotFound && !plain.Guessed {
			return plain
		}
	}
	return info
}

// Worthwhile reports whether the same write may succeed later, after it was refused or its operation failed.
func Worthwhile(refusal errclass.Info, deletes bool) bool {
	switch refusal.Class {
	case errclass.InUse, errclass.DependencyFailed:
		// A delete has no body that could be wrong. Any other write can be "in use" for good, as when its name is
		// taken, so there must be a sign that another resource is the cause.
		blamesAnother := len(refusal.Blockers) > 0 || errcode.MayLag.Has(refusal.Code)
		return blamesAnother || deletes && refusal.Class == errclass.InUse
	}
	return refusal.Class.Retryable()
}
