package ratelimit

import (
	"context"
	"strconv"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

const (
	// defaultPause follows a 429 that names no time.
	defaultPause = 5 * time.Second
	// MaxPause caps a Retry-After. ARM's own windows are far shorter, and a request that comes too
	// soon is merely throttled again.
	MaxPause = 15 * time.Minute
)

// scopes are the keys under which a 429 can pause a request.
type scopes struct {
	subscription string // all requests
	provider     string // the reads, or the writes, of one provider in the subscription
	resource     string // those of one top-level resource

	isShortcut bool     // resource then stands for all of the provider's shortcuts: see [Shortcut]
	id         armid.ID // what the request is about; it may be zero
}

func scopesOf(subscription string, id armid.ID, v catalog.Verb) scopes {
	kind := " " + strconv.FormatBool(v == catalog.Reads)
	return scopes{subscription: subscription, provider: subscription + "/" + armid.Key(id.Namespace()) + kind, resource: id.Root().Key() + kind, id: id}
}

// pause obeys a 429. Only ARM's own codes pause the subscription. A provider's 429 pauses the resource
// concerned, and the whole provider once it has throttled a second resource during that pause.
func (l *Limiter) pause(s scopes, answer error) {
	info := errclass.Classify(answer)
	if info.Class != errclass.Throttled {
		return // most of Network's 429s are contention, which the caller retries
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, scope := time.Now(), s.resource
	switch other := l.throttled[s.provider]; {
	case errtext.SubscriptionThrottle(answer):
		scope = s.subscription
	case s.isShortcut:
	case other != s.resource && l.paused[other].After(now):
		scope = s.provider
	default:
		l.throttled[s.provider] = s.resource
	}
	if until := now.Add(min(wait.Or(info.RetryAfter, defaultPause), MaxPause)); until.After(l.paused[scope]) {
		l.paused[scope] = until
	}
}

// pausedUntil needs the mutex.
func (l *Limiter) pausedUntil(s scopes) (until time.Time) {
	for _, scope := range []string{s.subscription, s.provider, s.resource} {
		if l.paused[scope].After(until) {
			until = l.paused[scope]
		}
	}
	return until
}

// awaitPause blocks while the request's provider or resource is paused. The queues wait for the subscription.
func (l *Limiter) awaitPause(ctx context.Context, s scopes) error {
	s.subscription = s.provider
	for {
		l.mu.Lock()
		d := time.Until(l.pausedUntil(s))
		l.mu.Unlock()
		if d <= 0 {
			return nil
		}
		if s.isShortcut {
			return errLimitUsedUp
		}
		if err := wait.Sleep(ctx, d); err != nil {
			return err
		}
	}
}
