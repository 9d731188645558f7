package engine

import (
	"context"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file keeps the stuck children of one resource from taking a whole Timeout each.
//
// The writes in one top-level resource queue for its write lock. Three rules say what that wait costs a delete:
//
//  1. A wait behind writes that fail is lost time, and counts against Timeout. Any other wait is free.
//  2. Once a write in the resource succeeds, the next attempt gets all its lost time back.
//  3. Lost time never takes the end of Timeout, the last chance, since the child may be healthy. So that the last
//     chances do not add up, a DELETE that is sent in one releases the lock as soon as ARM has accepted it.
//
// Only deletes lose time. An edit, a step or an undo that was cut short would leave something half changed.

// queues has a queue for each top-level resource that is being written. The zero queues is ready.
type queues struct {
	mu     sync.Mutex        // guards the queues too
	byRoot map[string]*queue // only while it has members
}

// queue knows how the writes that share one write lock have fared.
type queue struct {
	root      string
	members   int // the writes that have begun, and have not ended
	successes int

	// These describe the attempts that have failed since the last success. They are zero if none has.
	firstFailed             string // the id that the first one wrote to
	failedFrom, failedUntil time.Time
}

// loss is the time that a delete has waited behind writes that failed.
type loss struct {
	time  time.Duration
	cause string // the resource whose write it first waited for
}

// lastChance is how much of Timeout is left to a delete, however long it has waited. It is enough for a healthy
// resource of a type that is known to be slow.
func (l *retryLoop) lastChance() time.Duration {
	return max(min(timing.Settle, l.Timeout/10), min(3*catalog.Duration(l.write.targets[0]), l.Timeout/2))
}

// timeLeft is [worker.timeLeft], less the write's lost time.
func (l *retryLoop) timeLeft(ctx context.Context) time.Duration {
	return l.worker.timeLeft(ctx) - l.lost.time
}

// lose counts a wait as lost time, as far as that leaves the last chance.
func (l *retryLoop) lose(waited time.Duration, cause string) {
	waited = min(waited, l.Timeout-l.worked()-l.lost.time-l.lastChance())
	if waited <= 0 || !l.write.deletes {
		return
	}
	if l.lost.time += waited; l.lost.cause == "" {
		l.lost.cause = cause
	}
}

// joinQueue makes the write a member of its queue. The caller must call leaveQueue when the write has ended.
func (l *retryLoop) joinQueue() {
	all, root := l.queues, l.write.targets[0].Root().Key()
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRoot == nil {
		all.byRoot = make(map[string]*queue)
	}
	if all.byRoot[root] == nil {
		all.byRoot[root] = &queue{root: root}
	}
	l.queue = all.byRoot[root]
	l.queue.members++
	l.successesSeen = l.queue.successes
}

func (l *retryLoop) leaveQueue() {
	l.queues.mu.Lock()
	defer l.queues.mu.Unlock()
	if l.queue.members--; l.queue.members == 0 {
		delete(l.queues.byRoot, l.queue.root)
	}
}

// writeLock is one attempt's hold on the write lock. It is nil in a job with the caller's own Delete, which takes none.
type writeLock struct {
	loop         *retryLoop
	unlock       func() // may be called more than once
	heldSince    time.Time
	inLastChance bool
	unlockSoon   *time.Timer // see operationEnded
	released     bool
}

// lockWrites blocks until the attempt has the write lock, and brings the lost time up to date. The caller must call release.
func (l *retryLoop) lockWrites(ctx context.Context) (_ *writeLock, err error) {
	lock, waitedFrom := &writeLock{loop: l}, time.Now()
	l.waitUncounted(func() { lock.unlock, err = l.Client.LockWrites(ctx, l.write.targets[0], l.freeSlot) })
	if err != nil {
		return nil, err
	}
	l.queues.mu.Lock()
	q := *l.queue
	l.queues.mu.Unlock()

	if q.successes != l.successesSeen {
		l.lost, l.successesSeen = loss{}, q.successes
	}
	l.lose(min(q.failedUntil.Sub(q.failedFrom), q.failedUntil.Sub(waitedFrom)), q.firstFailed)
	lock.heldSince, lock.inLastChance = time.Now(), l.lost.time > 0 && l.timeLeft(ctx) <= l.lastChance()
	return lock, nil
}

// deleteAccepted lets the next write go, if this one is in its last chance.
func (k *writeLock) deleteAccepted() {
	if k.inLastChance {
		k.unlock()
	}
}

// operationEnded lets the next write go, so that it need not wait for the read that confirms this one. After a long
// operation it first leaves a second for release to note a failure, since the next write must know what it has lost.
func (k *writeLock) operationEnded() {
	switch {
	case k == nil: // a purge after the caller's own Delete
	case time.Since(k.heldSince) < timing.Fresh:
		k.unlock()
	case k.unlockSoon == nil:
		k.unlockSoon = time.AfterFunc(time.Second, k.unlock)
	}
}

// release tells the queue how the attempt has ended, and unlocks. Only the first call counts.
func (k *writeLock) release(succeeded bool) {
	if k == nil || k.released {
		return
	}
	if k.released = true; k.unlockSoon != nil {
		k.unlockSoon.Stop()
	}
	defer k.unlock()
	l, q := k.loop, k.loop.queue
	l.queues.mu.Lock()
	defer l.queues.mu.Unlock()
	switch {
	case succeeded:
		*q = queue{root: q.root, members: q.members, successes: q.successes + 1}
	case q.firstFailed == "":
		q.firstFailed, q.failedFrom, q.failedUntil = l.write.targets[0].String(), k.heldSince, time.Now()
	default:
		q.failedUntil = time.Now()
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
	if id, _ := armid.Parse(rival.name); l.queue != nil && l.job.node.ID.Root().Contains(id) {
		l.lose(time.Since(waitedFrom), rival.name)
	}
}

// longestTurnWait bounds [retryLoop.awaitTurn]. A delete that is losing time does not wait past its Timeout.
func (l *retryLoop) longestTurnWait(ctx context.Context) time.Duration {
	if l.lost.time > 0 {
		return min(l.state.PatienceLeft(l.config), l.timeLeft(ctx))
	}
	return l.state.PatienceLeft(l.config)
}

// inheritSpentTime serves a child that its parent's delete, or a batch, has failed to remove. The child does not get
// all the Patience and Timeout again that have been spent on that.
func (l *retryLoop) inheritSpentTime() {
	n := l.job.node
	if l.ledger.entryOf(n.DeletedWith).outOfPatience {
		l.state = retry.AfterPatience(l.config)
	}
	if l.job.kind == batchJob {
		n = l.job.members[0]
	}
	for _, earlier := range []*order.Node{n.DeletedWith, l.scheduler.statusOf(l.job.node).batch} {
		if earlier != nil {
			l.lose(l.ledger.entryOf(earlier).timedOutAfter-l.lost.time, earlier.Name)
		}
	}
}

// noteTimedOut notes for [retryLoop.inheritSpentTime] that Timeout has ended a delete.
func (l *retryLoop) noteTimedOut() {
	if spent := l.worked() + l.lost.time; l.write.deletes {
		l.ledger.update(l.job.node, func(e *entry) { e.timedOutAfter = spent })
	}
}
