package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/sharedlist"
)

// This file notices deletes that are at work on the same thing, and lets them take turns.
//
// The deletes of a firewall and of a gateway both change their virtual hub. ARM accepts both, and fails one with
// an error that does not say why. No list of such types is complete, so any two deletes are rivals if their
// resources are in, or need, the same top-level resource. Only a delete that has failed ever waits for a rival.

// overlaps knows which attempts at a delete are under way. The zero overlaps is ready, and is safe for concurrent use.
type overlaps struct {
	mu    sync.Mutex
	byKey map[string]*sharedResource // only those that are wanted
}

// sharedResource is a resource that deletes may be at work on.
type sharedResource struct {
	key              string
	underWay         []*deleteAttempt
	wanted           int // by how many attempts; one that has failed wants it for good, to learn how its rivals fare
	begun, succeeded int
}

// deleteAttempt is one attempt at a delete. Other jobs read only name and ended, and wentWell once it has ended.
type deleteAttempt struct {
	name     string
	ended    chan struct{}
	wentWell bool

	on               []*sharedResource // where it looks for rivals
	noted            []*sharedResource // where its rivals look for it
	begun, succeeded int               // the sums over on, just after it began
	overlapped       bool              // a rival was under way at some time during it; complete once it has ended
}

// begin notes the start of an attempt. If alone is set and a rival is under way, it returns that rival instead.
func (o *overlaps) begin(name string, keys overlapKeys, alone bool) (begun, rival *deleteAttempt) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byKey == nil {
		o.byKey = make(map[string]*sharedResource)
	}
	a := &deleteAttempt{name: name, ended: make(chan struct{})}
	// both has no spare capacity, so what is appended for one list cannot overwrite the other.
	both := o.resources(make([]*sharedResource, 0, len(keys.both)), keys.both)
	a.on, a.noted = o.resources(both, keys.watched), o.resources(both, keys.noted)
	for shared := range a.resources {
		shared.wanted++
	}
	for _, shared := range a.on {
		if len(shared.underWay) > 0 {
			rival = shared.underWay[0]
		}
	}
	if a.overlapped = rival != nil; a.overlapped && alone {
		o.release(a)
		return nil, rival
	}
	for _, shared := range a.noted {
		shared.underWay = append(shared.underWay, a)
		shared.begun++
	}
	a.begun, a.succeeded = a.sums()
	return a, nil
}

// resources appends the resource for each key to a list. It needs the mutex.
func (o *overlaps) resources(list []*sharedResource, keys []string) []*sharedResource {
	for _, key := range keys {
		shared := o.byKey[key]
		if shared == nil {
			shared = &sharedResource{key: key}
			o.byKey[key] = shared
		}
		list = append(list, shared)
	}
	return list
}

// resources yields those of on, and then those of noted.
func (a *deleteAttempt) resources(yield func(*sharedResource) bool) {
	for _, list := range [][]*sharedResource{a.on, a.noted} {
		for _, shared := range list {
			if !yield(shared) {
				return
			}
		}
	}
}

// sums needs the mutex.
func (a *deleteAttempt) sums() (begun, succeeded int) {
	for _, shared := range a.on {
		begun, succeeded = begun+shared.begun, succeeded+shared.succeeded
	}
	return begun, succeeded
}

func (o *overlaps) end(a *deleteAttempt, succeeded bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	begun, _ := a.sums()
	a.overlapped = a.overlapped || begun > a.begun
	for _, shared := range a.noted {
		at := slices.Index(shared.underWay, a)
		if shared.underWay = slices.Delete(shared.underWay, at, at+1); succeeded {
			shared.succeeded++
		}
	}
	if succeeded {
		o.release(a)
	}
	a.wentWell = succeeded
	close(a.ended)
}

// release forgets the resources that only this attempt has wanted. It needs the mutex.
func (o *overlaps) release(a *deleteAttempt) {
	for shared := range a.resources {
		if shared.wanted--; shared.wanted == 0 {
			delete(o.byKey, shared.key)
		}
	}
}

// rivalsOf returns the rivals of an attempt that has ended, as far as they are under way now.
func (o *overlaps) rivalsOf(a *deleteAttempt) []*deleteAttempt {
	o.mu.Lock()
	defer o.mu.Unlock()
	rivals := make(map[*deleteAttempt]bool)
	for _, shared := range a.on {
		for _, rival := range shared.underWay {
			rivals[rival] = true
		}
	}
	return slices.Collect(maps.Keys(rivals))
}

// rivalSucceeded reports whether a rival has succeeded since a failed attempt began.
func (o *overlaps) rivalSucceeded(a *deleteAttempt) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, succeeded := a.sums()
	return succeeded > a.succeeded
}

// sharedKeys returns the keys of what the write's delete may be at work on. It returns none for an edit.
func (l *retryLoop) sharedKeys() overlapKeys {
	if !l.write.deletes {
		return overlapKeys{}
	}
	n := l.job.node
	keys := append(make([]string, 0, 4), n.Key(), n.ID.Root().Key())
	if n.Name != n.ID.String() {
		keys[0] = target.KeyOf(n.Name) // as the Uses of others may spell it
	}
	if !sharedlist.IsLong(n.Uses) {
		for _, used := range n.Uses {
			keys = append(keys, target.KeyOf(used))
		}
	}
	for _, use := range relation.Resolve(l.resource.facts, nil) {
		if use.Evidence == relation.IDInUser && use.Holds() && !use.Soft {
			keys = append(keys, use.Used.Root().Key())
		}
	}
	slices.Sort(keys)
	return l.scheduler.lots.keysFor(slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" }), n.Uses)
}

// awaitTurn begins an attempt once no rival is under way. It returns nil if Patience or ctx ends first, so that
// many deletes which fail for a reason of their own are not all tried one after another.
func (l *retryLoop) awaitTurn(ctx context.Context) *deleteAttempt {
	keys, since, limit := l.sharedKeys(), time.Now(), time.NewTimer(l.longestTurnWait(ctx))
	defer limit.Stop()
	defer func() { l.state = l.state.Spend(time.Since(since)) }()
	for {
		begun, rival := l.scheduler.overlaps.begin(l.job.node.Name, keys, true)
		if begun != nil {
			return begun
		}
		l.freeSlot()
		waitedFrom := time.Now()
		select {
		case <-rival.ended:
			l.loseToSibling(rival, waitedFrom)
		case <-limit.C:
			l.loseToSibling(rival, waitedFrom)
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// awaitRivals waits for the rivals of the latest attempt. It is progress if one has succeeded.
func (l *retryLoop) awaitRivals(ctx context.Context) retry.Event {
	rivals := l.scheduler.overlaps.rivalsOf(l.latest)
	if len(rivals) > 0 {
		e := api.Event{Reason: "its delete has failed while others are at work on a resource that they share"}
		for _, rival := range rivals {
			e.BlockedBy = append(e.BlockedBy, rival.name)
		}
		slices.Sort(e.BlockedBy)
		l.emitWait(e)
	}
	l.freeSlot()
	l.waitUncounted(func() {
		for _, rival := range rivals {
			waitedFrom := time.Now()
			<-rival.ended // this holds after a cancel too, since the rivals then end at once
			l.loseToSibling(rival, waitedFrom)
		}
	})
	return progressIf(l.scheduler.overlaps.rivalSucceeded(l.latest) && ctx.Err() == nil)
}
