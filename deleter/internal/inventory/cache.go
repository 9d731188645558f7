package inventory

import (
	"context"
	"path"
	"sync"
	"time"

	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/ratelimit"
)

const (
	// worthAListing is the number of resources in one collection from which a listing replaces their single reads.
	worthAListing = 3
	// itemsPerRead is about how many listed items cost as much as one single read.
	itemsPerRead = 50
)

// Recent returns a reader that may answer with what any reader of the same origin has read within
// maxAge. Where several resources of one collection are expected, it lists them instead of reading each.
// Its answers are shared, and must not be changed.
func (r *Reader) Recent(maxAge time.Duration) *Reader {
	recent := *r
	recent.maxAge = maxAge
	return &recent
}

// Optional returns a reader that does not retry, for reads that the caller can do without.
func (r *Reader) Optional() *Reader {
	optional := *r
	optional.optional = true
	return &optional
}

// Expect says that the resources will be read. See [Reader.Recent].
func (r *Reader) Expect(ids ...armid.ID) {
	c := r.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		if !id.IsZero() && !id.IsGroup() && !c.expected[id.Key()] {
			c.expected[id.Key()] = true
			c.inCollection[path.Dir(id.Key())]++
		}
	}
}

// Forget makes later reads of id ignore all that has been read so far. Call it after a write.
func (r *Reader) Forget(id armid.ID) {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	r.cache.written[id.Root().Key()] = time.Now()
}

// cache is what the readers of one origin share.
type cache struct {
	readings memo[Reading]
	listings memo[Listing]
	peers    memo[map[string]*Resource]
	groups   memo[*GroupListing]

	mu           sync.Mutex
	expected     map[string]bool
	inCollection map[string]int       // how many of the expected are in each collection
	written      map[string]time.Time // by the key of the top-level resource
}

func newCache() *cache {
	return &cache{expected: make(map[string]bool), inCollection: make(map[string]int), written: make(map[string]time.Time)}
}

// notBefore returns the time of the oldest answer about id that the reader accepts.
func (r *Reader) notBefore(id armid.ID) time.Time {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	oldest := time.Now().Add(-r.maxAge)
	if written := r.cache.written[id.Root().Key()]; written.After(oldest) {
		return written.Add(time.Nanosecond)
	}
	return oldest
}

// fromListing returns id's body from a recent listing of its collection, or nil.
func (r *Reader) fromListing(ctx context.Context, id armid.ID) *Resource {
	collection := path.Dir(id.Key())
	r.cache.mu.Lock()
	expected := r.cache.inCollection[collection]
	r.cache.mu.Unlock()
	if r.maxAge == 0 || expected < worthAListing || catalog.ReadThroughParent(id) || catalog.PartialInListing(id) {
		return nil
	}
	peers := shared(ctx, r, &r.cache.peers, armid.ID{}, collection, func(ctx context.Context) map[string]*Resource {
		items, _ := r.arm.Siblings(ratelimit.Shortcut(armclient.Optional(ctx)), id, expected*itemsPerRead) // without it, each is read by itself
		byKey := make(map[string]*Resource, len(items))
		for _, item := range items {
			byKey[item.ID.Key()] = item
		}
		return byKey
	})
	if item := peers[id.Key()]; item != nil && !item.IsGone() && !item.ReadAt.Before(r.notBefore(id)) {
		return item
	}
	return nil
}

// shared returns a recent answer from m if the reader allows that, and otherwise calls fetch.
func shared[T any](ctx context.Context, r *Reader, m *memo[T], about armid.ID, key string, fetch func(context.Context) T) T {
	if r.optional {
		ctx, key = armclient.Optional(ctx), "optional "+key
	}
	if r.maxAge == 0 {
		return fetch(ctx)
	}
	return m.get(ctx, key, r.notBefore(about), fetch)
}

// memo remembers one answer for each key. Callers who ask at the same time share one fetch.
type memo[T any] struct {
	mu      sync.Mutex
	answers map[string]*memoAnswer[T]
}

type memoAnswer[T any] struct {
	done  chan struct{}
	value T
	at    time.Time // zero if the fetch was cut short
}

func (m *memo[T]) get(ctx context.Context, key string, notBefore time.Time, fetch func(context.Context) T) T {
	for {
		a, mine := m.claim(key, notBefore)
		if mine {
			defer close(a.done)
			if a.value = fetch(ctx); ctx.Err() == nil {
				a.at = time.Now()
			}
			return a.value
		}
		select {
		case <-a.done:
			if !a.at.IsZero() {
				return a.value
			}
		case <-ctx.Done():
			return fetch(ctx) // which fails at once, in its own way
		}
	}
}

// claim returns the answer to wait for, or a new one that the caller must fetch.
func (m *memo[T]) claim(key string, notBefore time.Time) (a *memoAnswer[T], mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a = m.answers[key]; a != nil {
		select {
		case <-a.done:
			if !a.at.Before(notBefore) {
				return a, false
			}
		default:
			return a, false
		}
	}
	if m.answers == nil {
		m.answers = make(map[string]*memoAnswer[T])
	}
	m.answers[key] = &memoAnswer[T]{done: make(chan struct{})}
	return m.answers[key], true
}
