package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/wait"
)

// reader fills one snapshot, as far as a reach asks for.
type reader struct {
	gate     *Gate
	store    *store.Store
	snapshot *snapshot.Snapshot
	reach    reach
	matcher  *matcher

	skip func(armid.ID) bool // accepts the resources that need no read; may be nil
}

// evaluate reads all that deleting the snapshot's targets would remove. For readUsers it then asks
// Keep, and goes on reading until the evaluation is complete. Its only error is the context's.
func (r *reader) evaluate(ctx context.Context) (*relation.Index, *keep.Evaluation, error) {
	surveyed := cmp.Or(r.gate.survey, new(Survey))
	for ctx.Err() == nil {
		ix := relation.NewIndex(r.snapshot, r.gate.Graph, &surveyed.names)
		evaluation, requests := r.stillNeeded(ctx, ix)
		if len(requests) == 0 {
			return ix, evaluation, wait.Interrupted(ctx, nil)
		}
		removed := append(oneOfEachType(ix, evaluation), surveyed.removedTypes...)
		r.store.Fill(ctx, r.snapshot, requests, store.FillOptions{
			SkipChildren: r.reach < readCascade,
			WorthReading: func(source *catalog.Source) bool { return slices.ContainsFunc(removed, source.MayName) },
		})
	}
	return nil, nil, wait.Interrupted(ctx, nil)
}

// stillNeeded returns the reads that have yet to be made. The evaluation is nil until Keep can be asked.
func (r *reader) stillNeeded(ctx context.Context, ix *relation.Index) (*keep.Evaluation, []snapshot.Request) {
	g := r.gate
	if r.reach < readUsers {
		requests := ix.Unread(r.reach == readCascade)
		return nil, slices.DeleteFunc(requests, func(request snapshot.Request) bool { return r.skip != nil && r.skip(request.ID) })
	}
	if requests := keep.NeededReads(ix, g.survey == nil); len(requests) > 0 {
		return nil, requests
	}
	matched := r.matcher.ask(ctx, ix, g.keeps)
	g.mu.Lock()
	defer g.mu.Unlock()
	return keep.Evaluate(ix, matched, &g.known)
}

// oneOfEachType returns a resource of each type that would be removed, and is not known to stay. e may be nil.
func oneOfEachType(ix *relation.Index, e *keep.Evaluation) (ids []armid.ID) {
	seen := make(map[string]bool)
	for _, n := range ix.Nodes() {
		if typ := n.ID.Root().TypeKey(); n.Removed && !e.Stays(n) && !seen[typ] {
			seen[typ], ids = true, append(ids, n.ID)
		}
	}
	return ids
}

// remember lets later checks rely on what an evaluation found.
func (g *Gate) remember(e *keep.Evaluation, outsideTeardown bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.known.Add(e, outsideTeardown)
}
