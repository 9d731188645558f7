// Package ratelimit keeps requests within ARM's rate limits, so that they are not answered with 429.
//
// A [Limiter] is a pipeline policy. Each request waits in one queue for every budget that applies to
// it. A DELETE of a NIC, for example, waits for Microsoft.Network's 1,000 writes in five minutes, and
// then for the subscription's bucket of deletes. Within a queue the highest priority goes first: see
// [WithPriority].
package ratelimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// ErrNotSent is in the error of a request whose context ended while it waited, or that [BeforeSend] or
// [Shortcut] stopped.
var ErrNotSent = errors.New("the request was not sent")

// errLimitUsedUp has a class that is not retried.
var errLimitUsedUp = errclass.WithClass(errors.New("the provider's limit is used up"), errclass.Quota)

// Limiter holds each request back until ARM has room for it. It limits the rate of requests, never
// the operations in flight. The zero Limiter is ready to use. It is safe for concurrent use, and has
// no goroutine of its own.
type Limiter struct {
	// Reporter is told when requests are held back. It may be nil. Set it before the first request.
	Reporter *Reporter

	mu        sync.Mutex
	queues    map[queueKey]*queue
	paused    map[string]time.Time // by scope
	throttled map[string]string    // for a provider's scope, the resource whose request it last throttled
	sweepAt   int                  // the number of queues at which idle ones are dropped
}

type queueKey struct {
	scope  string // a subscription or a resource
	bucket catalog.Verb
	limit  catalog.RateLimit
}

// queue holds the requests that wait for one budget. Only the next to go keeps a timer.
type queue struct {
	budget  budget
	waiters []*waiter // by priority, the next to go last
	users   int
}

type waiter struct {
	priority time.Duration
	wake     chan struct{}
}

// Do implements [policy.Policy].
func (l *Limiter) Do(req *policy.Request) (resp *http.Response, err error) {
	ctx := req.Raw().Context()
	priority := priorityOf(ctx)
	verb := verbOf(req.Raw().Method)
	if ctx.Value(readKey{}) != nil {
		verb = catalog.Reads
	}
	scopes, queues := l.join(req.Raw().URL.Path, verb)
	if ctx.Value(shortcutKey{}) != nil {
		scopes.resource, scopes.isShortcut = scopes.provider+" shortcuts", true
	}
	var settle []func(time.Time, *http.Response)
	defer func() { l.leave(queues, settle, resp) }()

	// A request that only its provider holds back must not stand in a queue that others share.
	if err := l.awaitPause(ctx, scopes); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	for _, q := range queues {
		s, err := l.await(ctx, scopes.subscription, q, priority)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		settle = append(settle, s)
	}
	if check := lastCheck(nil); req.OperationValue(&check) {
		if err := check(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
	}
	if resp, err = req.Next(); err != nil {
		return resp, err
	}
	if resp.StatusCode == http.StatusTooManyRequests {
		l.pause(scopes, runtime.NewResponseError(resp))
	}
	l.Reporter.answered(resp, scopes.id, verb)
	return resp, nil
}

// join registers a request with the queues that it must pass, and returns them: the narrowest first, and ARM's own last.
func (l *Limiter) join(path string, v catalog.Verb) (_ scopes, queues []*queue) {
	address, subscription := armid.Key(path), ""
	if rest, ok := strings.CutPrefix(address, "/subscriptions/"); ok {
		subscription, _, _ = strings.Cut(rest, "/")
	}
	id, err := armid.Parse(path)
	single := err == nil
	if !single {
		id, _ = armid.Parse(path + "/any") // a collection, or an action
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.sweep()
	use := func(key queueKey, fresh budget) {
		if l.queues[key] == nil {
			l.queues[key] = &queue{budget: fresh}
		}
		l.queues[key].users++
		queues = append(queues, l.queues[key])
	}
	for _, limit := range catalog.RateLimits(id, v) {
		if limit.ListsOnly && single {
			continue
		}
		if !limit.PerResource {
			use(queueKey{scope: subscription, limit: limit}, &window{limit: limit})
		} else if single {
			use(queueKey{scope: address, limit: limit}, &window{limit: limit})
		}
	}
	use(queueKey{scope: subscription, bucket: v}, &bucket{verb: v})
	return scopesOf(subscription, id, v), queues
}

// sweep keeps a long-lived client from holding a window for every resource that it ever met.
func (l *Limiter) sweep() {
	if l.queues == nil {
		l.queues, l.paused, l.throttled = make(map[queueKey]*queue), make(map[string]time.Time), make(map[string]string)
	}
	if len(l.queues) < l.sweepAt {
		return
	}
	now := time.Now()
	maps.DeleteFunc(l.queues, func(_ queueKey, q *queue) bool {
		w, ok := q.budget.(*window)
		return ok && q.users == 0 && w.used(now) == 0
	})
	maps.DeleteFunc(l.paused, func(_ string, until time.Time) bool { return until.Before(now) })
	l.sweepAt = 2*len(l.queues) + 64
}

// Look says what an optional read is worth that is made between two polls of a delete.
type Look uint8

// The kinds of look.
const (
	// Early is a read of a delete that may not have taken its usual time yet. It needs a budget that is nearly full.
	Early Look = iota
	// Overdue is a read of one that has.
	Overdue
	// Shared is a listing that serves many deletes, and saves polls of them.
	Shared
)

// HasSpareRead reports whether there is budget for a look at id.
//
// There is none for a single read while deletes are queueing, since a delete that the read would release could only
// join that queue.
func (l *Limiter) HasSpareRead(id armid.ID, look Look) bool {
	scopes, queues := l.join(id.String(), catalog.Reads)
	defer l.leave(queues, nil, nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	deletes := l.queues[queueKey{scope: scopes.subscription, bucket: catalog.Deletes}]
	if look != Shared && deletes != nil && deletes.budget.crowded(len(deletes.waiters)) {
		return false
	}
	if l.pausedUntil(scopes).After(now) {
		return false
	}
	return !slices.ContainsFunc(queues, func(q *queue) bool {
		notPressing := q.below(deferred + 1)
		return q.budget.crowded(len(q.waiters)-notPressing) || !q.budget.hasSpare(now, notPressing-q.below(deferred), look)
	})
}

// await blocks until the request is first in the queue and the budget has room for it.
func (l *Limiter) await(ctx context.Context, subscription string, q *queue, priority time.Duration) (func(time.Time, *http.Response), error) {
	me := &waiter{priority: priority, wake: make(chan struct{}, 1)}
	l.mu.Lock()
	defer l.mu.Unlock()
	q.waiters = slices.Insert(q.waiters, q.below(priority), me)
	defer func() {
		q.remove(me)
		q.wakeNext()
	}()
	for ctx.Err() == nil {
		if _, isWindow := q.budget.(*window); isWindow && ctx.Value(shortcutKey{}) != nil && q.budget.delay(time.Now()) > 0 {
			return nil, errLimitUsedUp
		}
		var due <-chan time.Time
		if q.waiters[len(q.waiters)-1] == me {
			now := time.Now()
			delay := max(q.budget.delay(now), l.paused[subscription].Sub(now))
			if delay <= 0 {
				return q.budget.take(now), nil
			}
			due = time.After(delay)
			l.reportBacklog(now, q)
		}
		l.mu.Unlock()
		select {
		case <-due:
		case <-me.wake:
		case <-ctx.Done():
		}
		l.mu.Lock()
	}
	return nil, ctx.Err()
}

// reportBacklog needs the mutex, and releases it while it reports. It does not count deferred requests, since no
// work waits for those.
func (l *Limiter) reportBacklog(now time.Time, q *queue) {
	if l.Reporter == nil {
		return
	}
	waiters := len(q.waiters) - q.below(deferred+1)
	if waiters == 0 || q.budget.delay(now) == 0 {
		return
	}
	name, backlog := q.budget.name(), q.budget.backlog(now, waiters)
	l.mu.Unlock()
	defer l.mu.Lock()
	l.Reporter.Waiting(name, backlog)
}

func (l *Limiter) leave(queues []*queue, settle []func(time.Time, *http.Response), resp *http.Response) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, s := range settle {
		s(now, resp)
	}
	for _, q := range queues {
		q.users--
		q.wakeNext()
	}
}

// below returns how many waiters have a lower priority.
func (q *queue) below(priority time.Duration) int {
	n, _ := slices.BinarySearchFunc(q.waiters, priority, func(w *waiter, p time.Duration) int { return cmp.Compare(w.priority, p) })
	return n
}

// remove looks from the end, where a waiter is unless it was cancelled.
func (q *queue) remove(w *waiter) {
	for i, other := range slices.Backward(q.waiters) {
		if other == w {
			q.waiters = slices.Delete(q.waiters, i, i+1)
			return
		}
	}
}

// wakeNext has the next waiter look at the budget again.
func (q *queue) wakeNext() {
	if len(q.waiters) > 0 {
		select {
		case q.waiters[len(q.waiters)-1].wake <- struct{}{}:
		default:
		}
	}
}
