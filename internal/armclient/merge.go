package armclient

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

const (
	// gatherTime is how long a query waits for others to join it.
	gatherTime = 20 * time.Millisecond

	termsPerQuery = 128
	// narrowQueryBytes is about the length of that many ids. A narrow query may have more terms if they are shorter.
	narrowQueryBytes = 20 << 10

	// Resource Graph allows one identity so many requests in each window, over all subscriptions.
	queryQuota  = 15
	queryWindow = 5 * time.Second
)

// queryMerger turns the questions that are asked at about the same time into few queries, so that many
// runs of one client stay within Resource Graph's quota. It has no goroutine: the waiting callers take
// turns to send. The zero queryMerger is ready to use.
type queryMerger struct {
	quota    quota
	outage   searchOutage
	reporter *ratelimit.Reporter // may be nil

	mu     sync.Mutex
	queues map[queueKey]*queryQueue
}

// queueKey says which questions may share a query. Optional questions have queues of their own, so that
// they neither wait for another caller's retries nor deprive that caller of them.
type queueKey struct {
	kind     queryKind
	patience time.Duration
}

// queryQueue sends one query at a time, so that the next can gather questions meanwhile.
type queryQueue struct {
	turn chan struct{} // full while a caller sends

	mu      sync.Mutex // guards waiting, and the questions in it
	waiting []*question
}

// question is what one caller asks.
type question struct {
	terms []string // those that no query has answered yet
	rows  []*Document
	err   error
	done  chan struct{} // closed when rows and err are final
}

// queryFunc returns the rows that match any of the terms. It retries a page for as long as patience.
type queryFunc func(ctx context.Context, kind queryKind, terms []string, patience time.Duration) ([]*Document, error)

// ask blocks until each of the terms has been in a query that was sent after the call. The rows may hold
// the answers to other callers, and a resource more than once. Callers share the documents.
func (m *queryMerger) ask(ctx context.Context, kind queryKind, terms []string, query queryFunc) ([]*Document, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	queue := m.queue(queueKey{kind, patienceOf(ctx)})
	q := queue.join(terms)
	defer queue.leave(q)
	for {
		select {
		case <-q.done:
			return q.rows, q.err
		case <-ctx.Done():
			return nil, ctx.Err()
		case queue.turn <- struct{}{}:
			if err := m.takeTurn(ctx, queue, q, kind, query); err != nil {
				return nil, err
			}
		}
	}
}

func (m *queryMerger) queue(key queueKey) *queryQueue {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.queues == nil {
		m.queues = make(map[queueKey]*queryQueue)
	}
	if m.queues[key] == nil {
		m.queues[key] = &queryQueue{turn: make(chan struct{}, 1)}
	}
	return m.queues[key]
}

// takeTurn sends the next query, and hands out its answer. It fails only if ctx ends. The questions then
// stay in the queue, for another caller to send.
func (m *queryMerger) takeTurn(ctx context.Context, queue *queryQueue, own *question, kind queryKind, query queryFunc) error {
	defer func() { <-queue.turn }()
	select {
	case <-own.done:
		return nil
	default:
	}
	freeAt := m.quota.take()
	defer func() { m.quota.give(freeAt) }()
	m.reporter.Waiting(ratelimit.SearchQuota, time.Until(freeAt))
	if err := wait.Sleep(ctx, max(gatherTime, time.Until(freeAt))); err != nil {
		return err
	}

	terms, shares := queue.nextBatch(kind)
	rows, err := query(ctx, kind, terms, m.outage.patience(ctx))
	freeAt = time.Now().Add(queryWindow)
	for range (len(rows) - 1) / kind.pageSize { // Each further page was a request too.
		m.quota.use(freeAt)
	}
	if err != nil && ctx.Err() != nil {
		return err
	}
	m.outage.note(ctx, err)
	queue.answer(shares, rows, err)
	return nil
}

func (u *queryQueue) join(terms []string) *question {
	u.mu.Lock()
	defer u.mu.Unlock()
	q := &question{terms: terms, done: make(chan struct{})}
	u.waiting = append(u.waiting, q)
	return q
}

func (u *queryQueue) leave(q *question) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := slices.Index(u.waiting, q); i >= 0 {
		u.waiting = slices.Delete(u.waiting, i, i+1)
	}
}

// nextBatch fills a query from the oldest questions. shares says how many of each question's first terms it holds.
func (u *queryQueue) nextBatch(kind queryKind) (terms []string, shares map[*question]int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	batch, shares, size := make(map[string]bool), make(map[*question]int), 0
	for _, q := range u.waiting {
		for _, term := range q.terms {
			if !batch[term] {
				if len(batch) >= termsPerQuery && (!kind.narrow || size >= narrowQueryBytes) {
					break
				}
				batch[term], size = true, size+len(term)
			}
			shares[q]++
		}
	}
	return slices.Sorted(maps.Keys(batch)), shares
}

// answer gives a query's result to the questions that had a share in it. A question with more terms goes to
// the end of the queue, so that a long question does not hold up the short ones.
func (u *queryQueue) answer(shares map[*question]int, rows []*Document, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	var unasked, unfinished []*question
	for _, q := range u.waiting {
		switch share := shares[q]; {
		case share == 0:
			unasked = append(unasked, q)
		case err != nil:
			q.rows, q.err = nil, err
			close(q.done)
		case share == len(q.terms):
			q.rows = append(q.rows, rows...)
			close(q.done)
		default:
			q.rows, q.terms = append(q.rows, rows...), q.terms[share:]
			unfinished = append(unfinished, q)
		}
	}
	u.waiting = slices.Concat(unasked, unfinished)
}

// quota has a slot for each request that a window allows. There are fewer queues than slots, and a queue
// holds at most one slot at a time, so one is always left to take.
type quota struct {
	mu     sync.Mutex
	freeAt []time.Time // of the slots that nobody holds, the earliest first
}

// take returns when the earliest slot may be used. The caller must give the slot back.
func (q *quota) take() (freeAt time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.freeAt == nil {
		q.freeAt = make([]time.Time, queryQuota)
	}
	freeAt, q.freeAt = q.freeAt[0], q.freeAt[1:]
	return freeAt
}

// use takes the earliest slot and gives it back in one step. The caller must hold another.
func (q *quota) use(freeAt time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.freeAt[0] = freeAt
	slices.SortFunc(q.freeAt, time.Time.Compare)
}

func (q *quota) give(freeAt time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.freeAt = append(q.freeAt, freeAt)
	slices.SortFunc(q.freeAt, time.Time.Compare)
}

// searchOutage keeps the queries in a queue from each taking minutes to find out that Resource Graph is down.
type searchOutage struct {
	mu    sync.Mutex
	until time.Time
}

// patience is how long a query bears faults: not at all soon after another query has given up.
func (o *searchOutage) patience(ctx context.Context) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Now().Before(o.until) {
		return 0
	}
	return patienceOf(ctx)
}

// note takes the end of a query. Any answer but a fault ends an outage, and an optional query starts none.
func (o *searchOutage) note(ctx context.Context, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case !wait.Classify(err, nil).Class.Retryable():
		o.until = time.Time{}
	case patienceOf(ctx) > 0:
		o.until = time.Now().Add(readPatience)
	}
}
