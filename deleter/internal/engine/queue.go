package engine

import (
	"context"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
)

// This file keeps the stuck children of one resource from taking a whole Timeout each.
//
// The writes in one top-level resource queue for its write lock. A wait in a queue that moves is free, so any number
// of slow children can go in turn. A wait behind writes that fail is lost time, and counts against Timeout. A later
// success shows that the queue moves after all, and cancels those failures, except for any that ran out of time.
//
// A job that has lost its time still gets a short last chance, since it may be healthy. So that every job in the
// queue gets that chance, a DELETE does not hold the lock during it, once ARM has accepted the request.

// queues knows how the writes in each top-level resource fare. The zero queues is ready, and is safe for concurrent use.
type queues struct {
	mu     sync.Mutex
	byRoot map[string]*queue // only while it has members
}

// queue is the writes that hold or await one write lock.
type queue struct {
	members  int
	timedOut []standstill // those that ended with a write that ran out of time, in their order
	failing  standstill   // since the last success or the last of timedOut; zero if nothing has failed
}

// standstill is a time in which no write of a queue succeeded.
type standstill struct {
	from, to time.Time
	cause    string // the resource whose write failed first
}

// loss is time that a job has waited in vain.
type loss struct {
	time  time.Duration
	cause string // the resource whose write it first waited for
}

func (l *loss) add(d time.Duration, cause string) {
	if d <= 0 {
		return
	}
	if l.time += d; l.cause == "" {
		l.cause = cause
	}
}

// progress is what an attempt means for the writes behind it.
type progress uint8

const (
	moved progress = iota
	notMoved
	ranOutOfTime
)

// place is one attempt's place in a queue. A nil place is that of a caller's Delete, which takes no lock.
type place struct {
	queues     *queues
	root, name string
	since      time.Time // when it got the lock
	unlock     func()
	left       sync.Once

	lastChanceAt time.Time // zero if the job has lost no time, or Timeout does not apply
	timers       []*time.Timer
}

// queueUp blocks until the job has the write lock, and adds to the job's loss. The caller must call leave on the place.
func (l *retryLoop) queueUp(ctx context.Context) (p *place, err error) {
	id, joined := l.write.targets[0], time.Now()
	p = &place{queues: l.queues, root: id.Root().Key(), name: id.String()}
	p.update(func(q *queue) { q.members++ })
	if p.unlock, err = l.Client.LockWrites(ctx, id, l.freeSlot); err != nil {
		p.update(func(q *queue) { q.members-- })
		return nil, err
	}
	if p.since = time.Now(); l.job.kind == undoJob {
		return p, nil // putting back is worth any wait
	}
	p.update(func(q *queue) {
		for _, s := range q.timedOut {
			l.lost.add(s.since(joined), s.cause)
		}
		l.lost.add(q.failing.since(joined), q.failing.cause)
	})
	return p, nil
}

// since returns how much of the standstill came after a moment. It is not positive if none did.
func (s standstill) since(t time.Time) time.Duration { return min(s.to.Sub(s.from), s.to.Sub(t)) }

func (p *place) update(change func(*queue)) {
	all := p.queues
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRoot == nil {
		all.byRoot = make(map[string]*queue)
	}
	q := all.byRoot[p.root]
	if q == nil {
		q = new(queue)
		all.byRoot[p.root] = q
	}
	if change(q); q.members == 0 {
		delete(all.byRoot, p.root)
	}
}

// leave ends the attempt: it tells the queue what has come of it, and releases the lock.
func (p *place) leave(result progress) {
	if p == nil {
		return
	}
	for _, timer := range p.timers {
		timer.Stop()
	}
	p.giveWay(result)
}

// giveWay may be called on any goroutine. Only the first call counts.
func (p *place) giveWay(result progress) {
	p.left.Do(func() {
		p.update(func(q *queue) { q.members--; q.note(result, p) })
		p.unlock()
	})
}

func (q *queue) note(result progress, p *place) {
	if result == moved {
		q.failing = standstill{}
		return
	}
	if q.failing.cause == "" {
		q.failing = standstill{from: p.since, cause: p.name}
		if last := len(q.timedOut) - 1; last >= 0 && p.since.Before(q.timedOut[last].to) {
			q.failing.from = q.timedOut[last].to // no time is lost twice
		}
	}
	if q.failing.to = time.Now(); result == ranOutOfTime {
		q.timedOut, q.failing = append(q.timedOut, q.failing), standstill{}
	}
}

// operationEnded releases the lock, so that the next write need not wait for the read that confirms this one. After a
// long operation it first leaves a moment for a failure to be noted, since the next job must know how much it has lost.
func (p *place) operationEnded() {
	if time.Since(p.since) < timing.Fresh {
		p.unlock()
		return
	}
	p.timers = append(p.timers, time.AfterFunc(time.Second, p.unlock))
}

// lastChance is how much lost time a job is forgiven.
func (w *worker) lastChance() time.Duration { return min(timing.Settle, w.Timeout/10) }

// planLastChance works out when the job's last chance begins. The job's wait must have been counted by now.
func (l *retryLoop) planLastChance(ctx context.Context, p *place) {
	if _, ownDeadline := ctx.Deadline(); p != nil && l.lost.time > 0 && !ownDeadline {
		p.lastChanceAt = time.Now().Add(l.timeLeft(ctx) - min(l.lost.time, l.lastChance()))
	}
}

// giveWayInTime serves a DELETE that ARM has accepted. It releases the lock when only the job's last chance is left.
func (p *place) giveWayInTime() {
	if !p.lastChanceAt.IsZero() {
		p.timers = append(p.timers, time.AfterFunc(time.Until(p.lastChanceAt), func() { p.giveWay(ranOutOfTime) }))
	}
}

// loseToSibling counts a wait for a rival as lost, if that is in the same queue and has not succeeded.
func (l *retryLoop) loseToSibling(rival *deleteAttempt, waitedFrom time.Time) {
	select {
	case <-rival.ended:
		if rival.wentWell {
			return
		}
	default:
	}
	if id, _ := armid.Parse(rival.name); l.job.node.ID.Root().Contains(id) && l.job.lane() == builtInLane {
		l.lost.add(time.Since(waitedFrom), rival.name)
	}
}

// longestTurnWait bounds [retryLoop.awaitTurn]. A job that is losing time does not wait past its Timeout.
func (l *retryLoop) longestTurnWait(ctx context.Context) time.Duration {
	if l.lost.time > 0 {
		return min(l.state.PatienceLeft(l.config), l.timeLeft(ctx))
	}
	return l.state.PatienceLeft(l.config)
}

// takeOver serves a child that its parent's delete, or a batch, has failed to remove. The child does not get all
// the time again that has been spent on that.
func (l *retryLoop) takeOver() {
	n := l.job.node
	if l.ledger.entryOf(n.DeletedWith).outOfPatience {
		l.state = retry.AfterPatience(l.config)
	}
	if l.job.kind == batchJob {
		n = l.job.members[0]
	}
	for _, earlier := range []*order.Node{n.DeletedWith, l.scheduler.statusOf(l.job.node).batch} {
		if earlier != nil {
			l.lost.add(l.ledger.entryOf(earlier).timedOutAfter-l.lost.time, earlier.Name)
		}
	}
}

// noteTimedOut notes for [retryLoop.takeOver] that Timeout has ended a delete.
func (l *retryLoop) noteTimedOut() {
	if spent := l.worked(); l.write.deletes {
		l.ledger.update(l.job.node, func(e *entry) { e.timedOutAfter = spent })
	}
}
