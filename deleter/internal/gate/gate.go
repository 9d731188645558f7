// Package gate says whether a write may be sent. It only reads.
//
// Every write of a run passes here just before it leaves, and a plan passes each of its deletes here
// too. The gate is a list of filters, and each of them can stop a write:
//
//	check := g.NewCheck(gate.Write{Target: vault, Kind: gate.DeleteTarget}, env)
//	if verdict := check.Judge(ctx); verdict.Passes() {
//		// Send the DELETE, but no later than check.FreshUntil.
//	}
//
// Each filter names the reads that it needs, and a check makes only those. So a filter with nothing to
// protect costs nothing. Where a filter needs more than the resource itself, [Gate.Survey] first reads
// the whole graph, since an identity, for example, does not list the kept machine that uses it.
//
// A filter either ends the write, or names blockers, which the engine then handles like a refusal by ARM.
package gate

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// filter is one reason to stop a write.
type filter struct {
	// needs returns how far the reads before the write must reach.
	needs func(*Gate, Write) reach
	judge func(*Check, context.Context) Verdict
}

// filters returns every filter. Of several that forbid a write, the first gives the reason. It is a function
// because some filters pass other resources through the gate.
func filters() []filter {
	return []filter{
		{needsNothing, (*Check).notGoneWithScope},
		{needsSelf, (*Check).sameInstance},
		{needsNothing, (*Check).notAbsent},
		{needsUsers, (*Check).notKept},
		{needsNothing, (*Check).addressable},
		{needsCascade, (*Check).withinPlan},
		{needsNothing, (*Check).cascadeKnown},
		{needsNothing, (*Check).notManaged},
		{needsNothing, (*Check).nothingUnexpected},
		{needsSubjects, (*Check).usersKnown},
		{needsSubjects, (*Check).notNeeded},
		{needsNothing, (*Check).grantsNotNeeded},
		{needsSelf, (*Check).ownDataOnly},
	}
}

// reach says how much is read around a resource. Each reach includes those before it.
type reach uint8

const (
	readNothing reach = iota
	readSelf          // the resource, and what it owns
	readCascade       // all that its delete would remove, with its children and their listings
	readUsers         // what those are in, who uses them, and what the kept ones among them depend on
)

// needsNothing is for a filter that makes its own reads, or that uses those of the others.
func needsNothing(*Gate, Write) reach { return readNothing }

// needsSubjects is for a filter that must know what a write removes, which for a purge is the old resource.
func needsSubjects(g *Gate, w Write) reach {
	if w.Kind != Edit && g.searches(w) && g.store.CanRead(w.Target.ID) {
		return readSelf
	}
	return readNothing
}

func (g *Gate) reachFor(w Write) (farthest reach) {
	if g.Describe && w.removes() {
		farthest = readCascade
	}
	for _, f := range g.filters {
		farthest = max(farthest, f.needs(g, w))
	}
	return farthest
}

// Kind says what a write does.
type Kind uint8

// The kinds of write.
const (
	DeleteTarget Kind = iota // it deletes a resource of the graph, or prepares that delete
	DeleteOther              // it deletes a resource outside the graph, or prepares that delete
	Edit                     // it changes a resource that stays
	Purge                    // it purges soft-deleted remains, whose facts are those of the target
)

// Write is a request that would change something.
type Write struct {
	Target target.Target
	Kind   Kind
	// ApprovedAs is, for a delete outside the graph, the kind of the approved action that it serves, if any.
	ApprovedAs api.ActionKind

	// These tell of the earlier attempts at a delete.
	Accepted  bool // ARM has taken one, or may have
	Succeeded bool // an operation has said so, and yet no read has found the resource gone

	onlyProposed bool // nobody has been asked about it yet, and it will be judged again if it is approved
}

func (w Write) removes() bool { return w.Kind == DeleteTarget || w.Kind == DeleteOther }

// Verdict is the gate's answer. The zero Verdict lets the write pass.
type Verdict struct {
	// Outcome is set if the write must not be sent, now or later. It is Absent if it is needless.
	Outcome   outcome.Outcome
	KeptFor   string
	WhyKept   string // see [api.Result.Why]
	BlockedBy []string
	Why       string // completes a sentence about each of BlockedBy

	// Err says why the write does not pass. Without an Outcome it counts like a refusal by ARM: the write may
	// pass later, once the Blockers have been approved or cleared, or once a failed read works.
	Err      error
	Blockers blocker.List

	// AbsentSince is set if the resource reads as absent, and no DELETE may be sent to prove that.
	AbsentSince time.Time

	// Unread says what could not be looked for, and did not stop the write.
	Unread []string

	// These describe a delete that may be sent.
	Facts     *refs.Facts // nil unless the resource exists, or is still listed
	Along     relation.Along
	Approvals []api.Action // those that the delete itself makes use of
}

// Passes reports whether the write may be sent.
func (v Verdict) Passes() bool { return v.Outcome == "" && v.Err == nil && v.AbsentSince.IsZero() }

// blockedBy is the verdict that one other resource stops the write for good.
func blockedBy(name, why string, err error) Verdict {
	return Verdict{Outcome: outcome.Blocked, BlockedBy: []string{name}, Why: why, Err: err}
}

// heldBy is the verdict that blockers stop the write for now. It passes if there are none.
func heldBy(blockers blocker.List, text string) Verdict {
	if len(blockers) == 0 {
		return Verdict{}
	}
	return Verdict{Blockers: blockers, Err: errclass.WithClass(errors.New(text), errclass.InUse)}
}

// Config is what a gate protects.
type Config struct {
	Graph *target.Set
	Hooks *hook.Hooks
	Bound *Bound // the plan that is being applied; may be nil. [Gate.Survey] may replace it by a narrower one

	// RequireSearch is documented in package deleter.
	RequireSearch bool
	// Describe says to read all that each delete would remove, even if no filter needs that, as a plan does.
	Describe bool
}

// Gate serves one plan or run. It is safe for concurrent use once [Gate.Survey] has returned.
type Gate struct {
	Config
	store   *store.Store // reuses answers
	filters []filter
	survey  *Survey // nil until it is complete, and if none is needed

	// Begin sets these.
	order        *order.Order
	groups       map[string]bool     // the keys of those from which the graph is to remove something
	owners       map[string]armid.ID // the graph's resource whose body says that it owns another, by that one's key
	predecessors func() *order.Predecessors
	hiders       hiders

	mentions      mentions
	audiences     audiences
	groupListings groupListings
	keptReads     keptReads
	rereads       atomic.Int64 // counts the readings of all that stays
	likelyToStay  sync.Map     // holds the answers of isLikelyToStay, by node
	retagged      sync.Map     // holds the keys for which isRetagged was true

	mu         sync.Mutex
	known      keep.Known
	matched    map[string]armid.ID // what Keep has matched, by key
	matches    map[string]*matches // by the key of a group or a subscription
	types      typeSamples         // what the reads of staying resources have looked for
	tagDigests map[string]string
}

// reuseFor is how long a check may use another check's read. The rest of [timing.Fresh] is left for the
// write's wait for its budget.
const reuseFor = timing.Fresh / 2

// New returns a gate that reads through s. For a plan that must be a view which reuses every answer.
func New(s *store.Store, config Config) *Gate {
	if !config.Describe {
		s = s.Recent(reuseFor)
	}
	g := &Gate{
		Config: config, store: s, filters: filters(), keptReads: keptReads{busy: newLock()},
		groupListings: groupListings{busy: newLock(), latest: make(map[string]*managedGroups)},
		matched:       make(map[string]armid.ID), matches: make(map[string]*matches), types: make(typeSamples), tagDigests: make(map[string]string),
	}
	return g
}

// Clear implements [blocker.Gate].
func (g *Gate) Clear(ctx context.Context, change blocker.Change) blocker.Clearance {
	w := Write{Target: target.ByID(change.ID, target.Given), Kind: DeleteOther, ApprovedAs: change.ApprovedAs, onlyProposed: true}
	if change.Edits {
		w.Kind = Edit
	}
	verdict := g.NewCheck(w, blocker.Env{Store: g.store, Order: g.order, Gate: g, View: change.View}).Judge(ctx)
	objection := &blocker.Blocker{Name: change.ID.String(), Situation: situation.Immovable}
	switch {
	case verdict.Passes(), len(verdict.Blockers) > 0:
		return clearanceOf(verdict)
	case verdict.Outcome == outcome.Absent, !verdict.AbsentSince.IsZero():
		objection.Situation, objection.Why = situation.Lagging, "is gone"
	case armid.Key(verdict.KeptFor) == change.ID.Key():
		objection.Why = "is kept"
	case verdict.KeptFor != "":
		objection.Why = "is kept for " + verdict.KeptFor
	default:
		objection.Why = "is left alone: " + api.TextAfter(objection.Name, verdict.Err)
	}
	return blocker.Clearance{Objection: objection, Kept: verdict.KeptFor != ""}
}

// clearanceOf is for a proposed change that nothing forbids for good. The approvals that it lacks become part of the
// proposal. It is judged again before it is made, and does its waiting then.
func clearanceOf(v Verdict) blocker.Clearance {
	clearance := blocker.Clearance{Along: v.Along, Approvals: v.Approvals}
	for _, b := range v.Blockers {
		switch {
		case b.Situation == situation.Outside:
			clearance.Approvals = append(clearance.Approvals, b.ApprovalsThatSuffice()...)
			clearance.Why += "; " + b.Name + " " + b.Why
		case b.Situation == situation.BeingDeleted, isUndecided(b):
			clearance.MustWait = true
		case isExpectedToStay(b):
			clearance.MustWait, clearance.NeededBy = true, append(clearance.NeededBy, b)
		default:
			return blocker.Clearance{Objection: &b}
		}
	}
	return clearance
}
