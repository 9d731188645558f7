package armclient

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/internal/wait"
)

const (
	// gatherTime is how long a query waits for others to join it.
	gatherTime = 20 * time.Millisecond

	// Resource Graph allows one identity so many queries in each window, over all subscriptions.
	queryQuota  = 15
	queryWindow = 5 * time.Second
)

// queryMerger turns the questions that are asked at about the same time into one query, so that many
// runs of one client stay within Resource Graph's quota. The zero queryMerger is ready to use.
type queryMerger struct {
	sending  keyedLock             // one query at a time, so that the next can gather questions meanwhile
	answered [queryQuota]time.Time // of the latest queries, the oldest first; sending guards it

	mu   sync.Mutex
	open *mergedQuery // the one that may still be joined, or nil
}

type mergedQuery struct {
	conditions []string
	terms      int

	done     chan struct{} // closed when the rest is set
	rows     []*Document
	err      error
	cutShort bool // the context of the caller that was to send it ended
}

// queryFunc returns the rows that meet any of the conditions.
type queryFunc func(ctx context.Context, conditions []string) ([]*Document, error)

// ask blocks until a query with the condition has been sent and answered. The rows may also hold the
// answers to other callers, and must not be changed. terms is the condition's size.
func (m *queryMerger) ask(ctx context.Context, condition string, terms int, query queryFunc) ([]*Document, error) {
	for ctx.Err() == nil {
		q, first := m.join(condition, terms)
		if first {
			q.rows, q.err = m.send(ctx, q, query)
			q.cutShort = q.err != nil && ctx.Err() != nil
			close(q.done)
			return q.rows, q.err
		}
		select {
		case <-q.done:
			if !q.cutShort {
				return q.rows, q.err
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// join adds a condition to the open query, or to a new one that the caller must then send.
func (m *queryMerger) join(condition string, terms int) (q *mergedQuery, first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open != nil && slices.Contains(m.open.conditions, condition) {
		return m.open, false
	}
	if first = m.open == nil || m.open.terms+terms > termsPerQuery; first {
		m.open = &mergedQuery{done: make(chan struct{})}
	}
	m.open.conditions, m.open.terms = append(m.open.conditions, condition), m.open.terms+terms
	return m.open, first
}

func (m *queryMerger) send(ctx context.Context, q *mergedQuery, query queryFunc) ([]*Document, error) {
	unlock, err := m.sending.lock(ctx, "", nil)
	if err == nil {
		defer unlock()
		err = wait.Sleep(ctx, max(gatherTime, time.Until(m.answered[0].Add(queryWindow))))
	}
	m.mu.Lock()
	if m.open == q {
		m.open = nil
	}
	m.mu.Unlock()
	if err != nil {
		return nil, err
	}
	rows, err := query(ctx, q.conditions)
	copy(m.answered[:], m.answered[1:])
	m.answered[queryQuota-1] = time.Now()
	return rows, err
}
