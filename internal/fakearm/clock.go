package fakearm

import (
	"container/heap"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

// event is something that Azure does later of its own accord.
type event struct {
	at     time.Time
	serial int
	cause  string
	run    func()
}

type eventHeap []event

func (h eventHeap) Len() int      { return len(h) }
func (h eventHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h eventHeap) Less(i, j int) bool {
	if !h[i].at.Equal(h[j].at) {
		return h[i].at.Before(h[j].at)
	}
	return h[i].serial < h[j].serial
}
func (h *eventHeap) Push(e any) { *h = append(*h, e.(event)) }
func (h *eventHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (s *Server) schedule(at time.Time, run func()) {
	heap.Push(&s.events, event{at: at, serial: s.next(), cause: s.cause, run: run})
}

// enter locks the server and plays the events that are due, each at its own time.
func (s *Server) enter() {
	s.mu.Lock()
	now := time.Now()
	for len(s.events) > 0 && !s.events[0].at.After(now) {
		e := heap.Pop(&s.events).(event)
		s.now, s.cause = e.at, e.cause
		e.run()
	}
	s.now, s.cause = now, ""
}

func (s *Server) next() int {
	s.serial++
	return s.serial
}

func (s *Server) scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) / s.opts.TimeScale)
}

// after is the moment at which d of Azure's time will have passed.
func (s *Server) after(d time.Duration) time.Time { return s.now.Add(s.scaled(d)) }

// retryAfter turns Azure's seconds into those that a header or a message asks the client to wait.
func (s *Server) retryAfter(seconds int) int {
	return int(math.Ceil(float64(seconds) / s.opts.TimeScale))
}

func (s *Server) jittered(d time.Duration, key string) time.Duration {
	if !s.opts.Jitter {
		return d
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", s.opts.Seed, key))
	return time.Duration(float64(d) * (0.7 + 0.6*float64(binary.BigEndian.Uint32(sum[:]))/math.MaxUint32))
}

// guid is unique for each serial, and the same in every run.
func guid(serial int) string { return fmt.Sprintf("fa4ea000-0000-4000-8000-%012x", serial) }
