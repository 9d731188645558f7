package deleter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// Discover reads each id, and adds it with the edges that its body shows and the children that matter
// to the order. For a group it does the same with all that is in it. It never adds a resource because
// another refers to it, nor a lock, a backup or a group's deployment stack that has deny settings.
// It only reads, and blocks until it is done: for two hours at most, unless ctx has a deadline.
//
// An id that does not exist is added, and ends as [Absent]. A resource that its group lists is added even
// if it cannot be read, and so is a parent whose children cannot be listed: a plan shows both as unread.
// An id that cannot be read, or a group that cannot be listed, adds nothing. The others go on, and the
// errors are joined.
//
// A listed resource whose id cannot be addressed safely, such as one that ends in a space, is never sent a request.
// It blocks its group until [ActionDelete] is approved for it, and is [Blocked] if the group is only to be emptied.
//
// A group whose managedBy is alive and outside the graph, or cannot be read, is Blocked with all that Discover found in it,
// until [ActionDiscard] is approved for the group. A resource in it that is named by its own id may still go.
func (g *Graph) Discover(ctx context.Context, ids ...string) error {
	return g.discover(ctx, ids, (*store.Store).Discover)
}

// DiscoverAttached is [Graph.Discover], and also adds what is attached to these resources alone: a
// machine's NICs and disks, and a NIC's public addresses. It leaves out an attachment that anything
// else uses too, such as a shared disk, and one that cannot be read is an error.
func (g *Graph) DiscoverAttached(ctx context.Context, ids ...string) error {
	return g.discover(ctx, ids, (*store.Store).DiscoverAttached)
}

func (g *Graph) discover(ctx context.Context, ids []string, find func(*store.Store, context.Context, armid.ID) ([]target.Target, error)) (err error) {
	if g == nil {
		return errNilGraph
	}
	if ctx == nil {
		return errNilContext
	}
	ctx, cancel := wait.Bound(ctx, defaultTimeout)
	defer cancel()
	ctx, endSpan := g.client.startSpan(ctx, "deleter.Discover")
	defer func() { endSpan(err) }()

	parsed, errs := make([]armid.ID, len(ids)), make([]error, len(ids))
	for i, id := range ids {
		parsed[i], errs[i] = target.ParseID(id)
	}
	s := store.New(g.client.toARM(), g.apiVersion).Since(time.Now())
	s.ExpectDiscovery(ctx, parsed)
	found := make([][]target.Target, len(ids))
	store.Parallel(len(ids), func(i int) {
		if errs[i] == nil {
			found[i], errs[i] = find(s, ctx, parsed[i])
		}
		if errs[i] != nil {
			found[i], errs[i] = nil, fmt.Errorf("deleter: discovering %q: %w", ids[i], errtext.Brief(errs[i]))
		}
	})
	g.addDiscovered(slices.Concat(found...), s)
	return errors.Join(errs...)
}

// addDiscovered adds resources to the graph, and keeps what s has read of them for the next run.
func (g *Graph) addDiscovered(found []target.Target, s *store.Store) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reads == nil {
		g.reads = store.New(nil, nil)
	}
	for _, t := range found {
		g.reads.TakeOver(s, t.ID)
	}
	g.merge(found)
}
