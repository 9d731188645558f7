package gate

import (
	"context"
	"maps"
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
	known    *keep.Known     // the gate's mutex guards it
	names    *relation.Names // of resources outside the snapshot; may be nil
	roles    roleScopes

	// farGroups holds the listed groups from which the teardown removes nothing, by key. They need no reads of their own.
	farGroups map[string]*store.Document

	skip func(armid.ID) bool // accepts the resources that need no read; may be nil

	// partialIndex says to use [relation.NewPartialIndex], until a resource with a long list of Uses turns out to stay.
	partialIndex bool
}

func (g *Gate) newReader(s *store.Store, into *snapshot.Snapshot, reach reach) *reader {
	r := &reader{gate: g, store: s, snapshot: into, reach: reach, matcher: new(matcher), known: &g.known}
	if g.survey != nil {
		r.names, r.roles = &g.survey.names, g.survey.roles
	}
	return r
}

// evaluate reads all that deleting the snapshot's targets would remove. For readUsers it then asks
// Keep, and goes on reading until the evaluation is complete. Its only error is the context's.
func (r *reader) evaluate(ctx context.Context) (*relation.Index, *keep.Evaluation, error) {
	for ctx.Err() == nil {
		newIndex := relation.NewIndex
		if r.partialIndex {
			newIndex = relation.NewPartialIndex
		}
		ix := newIndex(r.snapshot, r.gate.Graph, r.names)
		evaluation, requests := r.stillNeeded(ctx, ix)
		if r.partialIndex && slices.ContainsFunc(ix.Nodes(), func(n *relation.Node) bool { return n.HasLongUses() && evaluation.Stays(n) }) {
			r.partialIndex = false // all that it uses must stay too
			continue
		}
		var types typeSamples
		if evaluation != nil {
			types = r.gate.typesThatMatter(ix, evaluation)
			requests = append(r.withoutNeedless(requests, ix, types), skippedTooSoon(ix, types)...)
		}
		if len(requests) == 0 && !r.addHiddenCascades(ctx, ix, evaluation) {
			return ix, evaluation, wait.Interrupted(ctx, nil)
		}
		r.store.Fill(ctx, r.snapshot, requests, store.FillOptions{SkipChildren: r.reach < readCascade, WorthReading: types.mayBeNamedBy, Groups: r.farGroups})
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
	g.noteTags(ix)
	return keep.Evaluate(ix, matched, r.known)
}

// typeSamples holds one resource of each of some top-level types, by the type's key.
type typeSamples map[string]armid.ID

func (t typeSamples) any(matches func(armid.ID) bool) bool {
	for _, id := range t {
		if matches(id) {
			return true
		}
	}
	return false
}

func (t typeSamples) mayBeNamedBy(source *catalog.Source) bool { return t.any(source.MayName) }

// mayBeNeededBy reports whether the body, the children or the sources of a resource could name one of the types.
func (t typeSamples) mayBeNeededBy(holder armid.ID) bool {
	return t.any(func(used armid.ID) bool { return catalog.MayNeed(holder, used) }) || slices.ContainsFunc(catalog.Sources(holder), t.mayBeNamedBy)
}

// typesThatMatter returns the types that would be removed, or that need such, and are not known to stay.
func (g *Gate) typesThatMatter(ix *relation.Index, e *keep.Evaluation) typeSamples {
	g.mu.Lock()
	types := maps.Clone(g.types)
	g.mu.Unlock()
	for _, n := range ix.Nodes() {
		if (n.Removed || n.Indexed) && !n.ID.IsZero() && !n.ID.IsGroup() && !e.Stays(n) {
			types[n.ID.Root().TypeKey()] = n.ID
			types[n.ID.TypeKey()] = n.ID
		}
	}
	return types
}

// withoutNeedless drops the reads of staying resources that could name none of the types. If a role assignment may lead
// from such a resource to the types, it asks for the body alone, which shows the resource's principal.
func (r *reader) withoutNeedless(requests []snapshot.Request, ix *relation.Index, types typeSamples) (needed []snapshot.Request) {
	principalsMatter := len(requests) > 0 && r.roles.mayLeadTo(types)
	for _, request := range requests {
		id, n := request.ID, ix.Node(request.ID.Key())
		mayHoldGrant := principalsMatter && !id.IsExtension()
		switch {
		case request.Depth != snapshot.WithSources, id.IsGroup(), n.Removed, n.HoldsRemoved, n.UsesRemoved,
			types.mayBeNeededBy(id), mayHoldGrant && r.roles.onTeardown:
			needed = append(needed, request)
		case mayHoldGrant && n.Depth < snapshot.Body:
			needed = append(needed, snapshot.Request{ID: id, Depth: snapshot.Body})
		}
	}
	return needed
}

// skippedTooSoon asks again for the resources that have a source which has only now become worth reading.
func skippedTooSoon(ix *relation.Index, types typeSamples) (requests []snapshot.Request) {
	for _, n := range ix.Nodes() {
		if slices.ContainsFunc(n.SkippedSources, types.mayBeNamedBy) {
			requests = append(requests, snapshot.Request{ID: n.ID, Depth: snapshot.WithSources})
		}
	}
	return requests
}

// remember lets later checks rely on what an evaluation found.
func (g *Gate) remember(e *keep.Evaluation, outsideTeardown bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.known.Add(e, outsideTeardown)
	for _, n := range e.Matched() {
		if !n.ID.IsZero() {
			g.matched[n.Key()] = n.ID
		}
	}
}
