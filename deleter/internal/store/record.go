package store

import (
	"context"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
)

// record is all that a store remembers about one id.
type record struct {
	reading   memo[Reading]
	confirmed memo[Reading] // the answer of [Store.GetConfirmed]

	// These are for a group or a subscription.
	permissions memo[Permissions]
	denials     memo[Denials]

	// records.mu guards the rest.
	listings map[string]*memo[Listing] // of what is in the resource, by their path
	written  time.Time                 // for a top-level resource: when the run last changed it or a child
	departed bool                      // see [Store.NoteDeparture]
	expected bool                      // see [Store.Expect]
	identity target.Identity           // which resource the run means by this id
	replaced bool                      // a namesake has been seen
}

// records is what all views of a store share.
type records struct {
	mu           sync.Mutex
	byKey        map[string]*record
	collections  map[string]*collection // by their path, or by their subscription and type
	failedWidely map[string]time.Time   // when each question about a whole subscription last failed
	spans        map[string]*span       // by the key of their subscription
}

// of returns the record of an id, and adds an empty one if there is none.
func (r *records) of(id armid.ID) *record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return entryOf(&r.byKey, id.Key())
}

// with calls use with the record of an id, while it holds the mutex.
func (r *records) with(id armid.ID, use func(*record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use(entryOf(&r.byKey, id.Key()))
}

func entryOf[T any](m *map[string]*T, key string) *T {
	if *m == nil {
		*m = make(map[string]*T)
	}
	if (*m)[key] == nil {
		(*m)[key] = new(T)
	}
	return (*m)[key]
}

// answer is what a memo holds.
type answer interface {
	// isFinal reports whether more patience could not have given a better answer.
	isFinal() bool
}

func (r Reading) isFinal() bool   { return r.Presence != snapshot.Unknown }
func (l Listing) isFinal() bool   { return l.State == Complete }
func (d documents) isFinal() bool { return d.complete }
func (byGroup) isFinal() bool     { return true }

// stamp says when and how an answer was obtained. It is zero if there is none.
type stamp struct {
	asked, answered time.Time
	hasty           bool // it is the failure of an optional read, which other reads must not rely on
	unverified      bool // it is a group's, and may come from a listing that no read of the group has borne out
}

// memo remembers the latest answer to one question. Callers who ask at the same time share one request.
type memo[T answer] struct {
	mu      sync.Mutex
	value   T
	stamp   stamp
	pending chan struct{} // closed when the shared request that is under way has ended
}

func (m *memo[T]) latest() (T, stamp) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.value, m.stamp
}

// put replaces the answer, unless that is newer.
func (m *memo[T]) put(value T, at stamp) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !at.asked.Before(m.stamp.asked) {
		m.value, m.stamp = value, at
	}
}

// get returns the answer if the view s may reuse it, and otherwise calls fetch. about is the resource
// whose change would outdate the answer.
func (m *memo[T]) get(ctx context.Context, s *Store, about armid.ID, fetch func(context.Context) T) T {
	if s.reuse.isOff() {
		return m.fetch(ctx, s, fetch)
	}
	// The limit is fixed here, so that the answer to a slow request is not too old for those who waited for it.
	limit := s.limitFor(about)
	for {
		m.mu.Lock()
		value, usable, pending := m.value, limit.admits(m.stamp), m.pending
		if !usable && pending == nil {
			m.pending = make(chan struct{})
		}
		m.mu.Unlock()
		switch {
		case usable:
			return value
		case pending == nil:
			defer m.endPending()
			return m.fetch(ctx, s, fetch)
		}
		select {
		case <-pending:
		case <-ctx.Done():
			return fetch(ctx) // which fails at once, in its own way
		}
	}
}

func (m *memo[T]) fetch(ctx context.Context, s *Store, fetch func(context.Context) T) T {
	if s.optional {
		ctx = armclient.Optional(ctx)
	}
	asked := time.Now()
	value := fetch(ctx)
	if ctx.Err() == nil {
		m.put(value, stamp{asked: asked, answered: time.Now(), hasty: s.optional && !value.isFinal()})
	}
	return value
}

func (m *memo[T]) endPending() {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.pending)
	m.pending = nil
}
