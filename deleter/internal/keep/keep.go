// Package keep decides what must stay, and why. It does no I/O.
//
// The caller's Keep func matches some resources. [Evaluate] starts from those and applies three rules:
//
//  1. A matched resource stays whole, with all that is in it and all that it depends on, at any
//     distance. What it is in stays too, but only as a container. (protect.go,
//     counts.go for what is no dependency, and grants.go for the graph's role assignments)
//  2. If a read failed, whatever might be affected by the missing answer is blocked. (unreadable.go)
//  3. A delete that would take along something from rule 1 or 2 is blocked. (cascade.go)
//
// Suppose Keep matches a disk that is encrypted with a key in a vault, and that a machine holds with
// deleteOption Delete. By rule 1 the disk and the vault are Kept, and so is their group, whose other
// contents may go. By rule 3 the machine is Blocked until its deleteOption is switched off.
//
// Evaluate works on what has been read so far, and returns the reads that it still needs. The caller
// makes them and evaluates again, until none are left. Only then may it use the verdicts.
package keep

import (
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/internal/catalog"
)

// Evaluation is the result of [Evaluate]. It is safe for concurrent use.
type Evaluation struct {
	index     *relation.Index
	states    map[*relation.Node]*state
	matched   map[string]bool // by key
	reads     relation.Reads
	known     *Known // only while Evaluate runs
	unknowns  unknowns
	undecided []dependency // those that do not count so far

	// linksToFollow holds, for each long list that has been followed, the links whose target does not stay whole yet.
	linksToFollow map[*relation.UsesList][]relation.Link
}

// state is what the three rules have found for one node.
type state struct {
	extent  extent
	keptFor *reason
	needed  bool // something that stays cannot do without it, so what it depends on matters

	unreadable *failedRead // a failed read, without which this node cannot be judged

	wouldRemove []*relation.Node // what this node's delete would remove, and must not
	switchable  []*relation.Node // those that it owns only by a deleteOption
	unavoidable bool             // switching off deleteOptions would not be enough
}

// Evaluate applies the rules to an index. matched holds the keys of the nodes that Keep matched.
// earlier is what previous evaluations of the same run have found.
func Evaluate(ix *relation.Index, matched map[string]bool, earlier *Known) (*Evaluation, []snapshot.Request) {
	e := &Evaluation{index: ix, matched: matched, known: earlier, unknowns: earlier.unknowns.clone(),
		linksToFollow: make(map[*relation.UsesList][]relation.Link), states: make(map[*relation.Node]*state, len(ix.Nodes()))}
	states := make([]state, len(ix.Nodes()))
	for i, n := range ix.Nodes() {
		e.states[n] = &states[i]
	}
	e.protectMatched()
	e.protectKnown()
	e.followUndecided()
	e.protectGrants()
	e.markUnreadable()
	e.blockCascades()
	e.known, e.undecided = nil, nil
	return e, e.reads.Requests
}

// NeededReads returns the reads that are needed before Keep is asked about anything: besides all that
// would be removed, what that is in and what uses it.
//
// With wholeGraph, a target that is listed but reads as absent is read until that is settled. It may
// have kept children, and nothing that they depend on may be deleted in the meantime. The children of
// a user are listed too where they hold references, as a private endpoint's DNS zone group does.
func NeededReads(ix *relation.Index, wholeGraph bool) []snapshot.Request {
	reads := relation.Reads{Requests: ix.Unread(true)}
	for _, n := range ix.Nodes() {
		if wholeGraph && n.Target != nil && n.Listed != nil && !n.ListedAsDeleting {
			reads.NeedAbsenceConfirmed(n)
		}
		switch {
		case n.UsesRemoved && wholeGraph && len(catalog.ListedChildren(n.ID)) > 0:
			reads.NeedWithParents(n, snapshot.WithChildren)
		case n.UsesRemoved:
			reads.NeedWithParents(n, snapshot.Body)
		case n.HoldsRemoved && !n.Removed:
			reads.Need(n, snapshot.Body)
		}
	}
	return reads.Requests
}

// Stays reports whether n must stay, whole or as a container. It is false on a nil Evaluation.
func (e *Evaluation) Stays(n *relation.Node) bool {
	return e != nil && e.states[n].extent != nothing && !e.goesWithWhatItWatches(n)
}

// Matched returns the resources that Keep matched. It is nil on a nil Evaluation.
func (e *Evaluation) Matched() (nodes []*relation.Node) {
	if e == nil {
		return nil
	}
	for _, n := range e.index.Nodes() {
		if e.matched[n.Key()] {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
