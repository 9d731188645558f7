package ratelimit

import (
	"math"
	"net/http"
	"time"

	"github.com/disarm/disarm/internal/catalog"
)

// budget is a supply of requests. Its methods take the time, and never block.
type budget interface {
	// delay returns how long it is until a request may go; 0 for now.
	delay(now time.Time) time.Duration
	// backlog estimates how long it is until the last of so many waiters may go. There is at least one.
	backlog(now time.Time, waiters int) time.Duration
	// name says, for people, which limit this is.
	name() string
	// crowded reports whether so many waiters would hold a newcomer back for long.
	crowded(waiters int) bool
	// hasSpare reports whether a read between polls may go, while deferredCount deferred requests wait.
	hasSpare(now time.Time, deferredCount int, look Look) bool
	// take spends a request. The function settles it: resp is nil where there was no answer.
	take(now time.Time) (settle func(now time.Time, resp *http.Response))
}

// untilSettled is the delay of a budget that only an answer can refill.
const untilSettled = time.Hour

// bucket estimates one of ARM's token buckets, which others may be draining too.
type bucket struct {
	verb           catalog.Verb
	size           float64 // 0 until the first answer
	tokens         float64
	counted        time.Time
	low            bool // the last answer showed half of the reserve gone
	taken, settled int
}

// initialBurst is how many requests may go before an answer has told the bucket's size.
const initialBurst = 4

// probeEvery is the longest wait at a bucket that is low. If it refills faster, little is lost: the
// tokens gather, and the next answer tells of them.
const probeEvery = 5 * time.Second

func (b *bucket) refill() float64 {
	if b.low {
		return b.reserve() / probeEvery.Seconds()
	}
	return max(1, b.size*documented[b.verb].refill/documented[b.verb].size)
}

// reserve is never spent. It absorbs the error of the estimate, and slows the pace before a refill
// that is less than assumed leads to a 429.
func (b *bucket) reserve() float64 { return min(b.size/2, max(3, b.size/25)) }

func (b *bucket) count(now time.Time) {
	b.tokens = min(b.size, b.tokens+now.Sub(b.counted).Seconds()*b.refill())
	b.counted = now
}

func (b *bucket) delay(now time.Time) time.Duration {
	if b.size == 0 {
		if b.taken-b.settled < initialBurst {
			return 0
		}
		return untilSettled
	}
	b.count(now)
	return time.Duration(math.Ceil(max(0, b.reserve()+1-b.tokens)/b.refill()*1000)) * time.Millisecond
}

func (b *bucket) backlog(now time.Time, waiters int) time.Duration {
	if b.size == 0 {
		return 0 // the first answer is about to come
	}
	return b.delay(now) + time.Duration(float64(waiters-1)/b.refill()*float64(time.Second))
}

func (b *bucket) crowded(waiters int) bool { return float64(waiters) > b.refill() }

// hasSpare allows an early look only while the bucket is nearly full. Any other
// may go ahead of deferred requests, until they would take three whole buckets. ARM refills that
// in 30 s, which is about as long as the last deletes of a run, and their group's, take anyway.
func (b *bucket) hasSpare(now time.Time, deferredCount int, look Look) bool {
	if look != Early {
		return float64(deferredCount) < 3*b.size
	}
	return b.delay(now) == 0 && b.tokens >= b.size*0.9
}

func (b *bucket) take(time.Time) func(time.Time, *http.Response) {
	b.tokens--
	b.taken++
	before := b.settled
	return func(now time.Time, resp *http.Response) {
		b.settled++
		if resp == nil {
			return
		}
		left, told := remaining(resp.Header, b.verb)
		if !told && b.size > 0 {
			return
		}
		if !told {
			left = documented[b.verb].size - 1
		}
		// ARM may have counted each request that overlapped this one before it, or after it.
		least := left - float64(b.taken-before-1)
		if b.size == 0 {
			b.tokens, b.counted = least, now
		}
		b.size = max(b.size, left+1, 2)
		b.count(now)
		// Take only half of an unexpected surplus, since another client may have seen it too.
		b.tokens = min(b.tokens+max(0, least-b.tokens)/2, left+1)
		b.low = left < b.reserve()/2
	}
}

// window allows a number of requests in any span of time. Each holds its place until a span after
// its answer, since the provider counted it at some moment before that.
type window struct {
	limit   catalog.RateLimit
	open    int
	expires []time.Time // in order
}

func (w *window) used(now time.Time) int {
	for len(w.expires) > 0 && !w.expires[0].After(now) {
		w.expires = w.expires[1:]
	}
	return w.open + len(w.expires)
}

func (w *window) delay(now time.Time) time.Duration {
	switch {
	case w.used(now) < w.limit.Count:
		return 0
	case len(w.expires) == 0:
		return untilSettled
	}
	return w.expires[0].Sub(now)
}

func (w *window) backlog(now time.Time, waiters int) time.Duration {
	last := w.used(now) + waiters - 1 - w.limit.Count // how many places must become free before the last waiter's
	if last < 0 {
		return 0
	}
	wholeRounds, place := time.Duration(last/w.limit.Count)*w.limit.Window, last%w.limit.Count
	if place >= len(w.expires) {
		return wholeRounds + w.limit.Window // that place's request has no answer yet
	}
	return wholeRounds + w.expires[place].Sub(now)
}

func (w *window) crowded(waiters int) bool { return waiters > 0 }

// hasSpare keeps a quarter for the requests that are needed.
func (w *window) hasSpare(now time.Time, _ int, _ Look) bool { return w.used(now) < w.limit.Count*3/4 }

func (w *window) take(time.Time) func(time.Time, *http.Response) {
	w.open++
	return func(now time.Time, _ *http.Response) {
		w.open--
		w.expires = append(w.expires, now.Add(w.limit.Window))
	}
}
