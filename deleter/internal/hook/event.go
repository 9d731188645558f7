package hook

import (
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
)

// eventQueue holds the events that came while one of the caller's funcs was running. Without it, an
// Allow that waits for a person would stop every poll of the run.
type eventQueue struct {
	mu       sync.Mutex
	events   []api.Event
	draining bool // a goroutine is delivering the events
	drainer  sync.WaitGroup
}

// HasOnEvent reports whether the caller set an OnEvent, so that an event is worth making.
func (h *Hooks) HasOnEvent() bool { return h.funcs.OnEvent != nil }

// Emit stamps an event with the time, and hands it to OnEvent. It blocks for that call if no other
// func is running, and otherwise queues the event. Events keep their order.
func (h *Hooks) Emit(e api.Event) {
	if !h.HasOnEvent() {
		return
	}
	e.BlockedBy = slices.Clone(e.BlockedBy)
	if h.lockOrEnqueue(&e) {
		defer func() { <-h.busy }()
		h.deliver(e)
	}
}

// lockOrEnqueue either takes the lock around the caller's funcs and returns true, or queues the event.
func (h *Hooks) lockOrEnqueue(e *api.Event) (locked bool) {
	q := &h.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	e.Time = time.Now()
	if !q.draining {
		select {
		case h.busy <- struct{}{}:
			return true
		default:
			q.draining = true
			q.drainer.Go(h.drain)
		}
	}
	q.events = append(q.events, *e)
	return false
}

// drain gives up the lock after each event, so that Allow and Keep get their turn.
func (h *Hooks) drain() {
	q, emptied := &h.queue, false
	defer func() {
		if !emptied {
			q.drainer.Go(h.drain) // OnEvent has ended this goroutine, as a failed test assertion does
		}
	}()
	for e, ok := q.next(); ok; e, ok = q.next() {
		h.call("OnEvent", func() { h.funcs.OnEvent(e) })
	}
	emptied = true
}

func (q *eventQueue) next() (e api.Event, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.draining = len(q.events) > 0; q.draining {
		e, q.events = q.events[0], q.events[1:]
	}
	return e, q.draining
}

func (h *Hooks) deliver(e api.Event) { h.cancelOnPanic("OnEvent", func() { h.funcs.OnEvent(e) }) }

// Flush blocks until OnEvent has had every event. Emit must not be called at the same time.
func (h *Hooks) Flush() { h.queue.drainer.Wait() }
