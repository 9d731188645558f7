package blocker

import (
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// Member is a resource that the run is to delete, and how far it has got.
type Member struct {
	Node     *order.Node
	Verdict  keep.Verdict
	Outcome  report.Outcome // "" until it has ended
	Instance refs.Instance  // which resource it is, as far as the run has seen
	Replaced bool           // another resource has taken its id
	Running  bool           // its job has started, and is not waiting for other jobs
	Tried    bool           // its delete has been accepted, or has met a refusal that the run may clear
	// WaitsForAsker says that it cannot start before the write that is being examined has ended.
	WaitsForAsker bool
}

// willBeDeleted reports whether the run has yet to delete it, and Keep allows that.
func (m Member) willBeDeleted() bool { return m.Outcome == "" && !m.Verdict.Forbids() }

// Departed is a resource that the run has deleted, and whose type has a [catalog.Release].
type Departed struct {
	ID      armid.ID
	Facts   *refs.Facts // from before its delete; may be nil
	At      time.Time
	Remains *leftover.Remains // nil unless it is soft-deleted, and has not been purged
}

// View is what a finder may know of the run, or of the plan.
type View interface {
	// Locate returns the member whose delete removes id. A group is never that member, and neither
	// is something that the write's own resource is in.
	Locate(id armid.ID) (Member, bool)
	// RequiredBy returns the name of the graph's resource for whose sake a target is to be removed.
	RequiredBy(target armid.ID) string
	// Departed returns the deleted resources that may still hold on to others.
	Departed() []Departed
	// EditedModel returns the model that a resource had when this run last began to edit it, or "".
	EditedModel(armid.ID) catalog.Model
}

// Guard knows what Keep protects, and what an approved plan allows.
type Guard interface {
	// CheckAction reads what it needs to, and says whether an action of the kind may change id.
	CheckAction(ctx context.Context, id armid.ID, kind report.ActionKind) keep.Verdict
	// AskKeep reports whether Keep matches a resource of which only the facts are known.
	AskKeep(*refs.Facts) bool
	// Unconfirmed reports whether a resource of the graph read as absent when the run began.
	Unconfirmed(*order.Node) bool
	// ShowsStep reports whether the plan that is being applied, if any, shows a before-step of id.
	ShowsStep(id armid.ID, name string) bool
}

// Env is what a finder works with.
type Env struct {
	Reader *inventory.Reader
	Order  *order.Order
	Guard  Guard
	View   View

	// AwaitElsewhere reports whether another run can still delete a resource, and if so tells that run
	// that this one waits. It is nil in a plan.
	AwaitElsewhere func(armid.ID) bool

	// MayTakeStep reports whether the target's before-step of that name may be taken now. It is nil
	// for a resource that gets no steps.
	MayTakeStep func(name string) bool

	// Index is what a plan has read. It is nil in a run.
	Index *relation.Index
}

// Finder collects the blockers of one attempt at a write. It reads each resource at most once, and
// is not safe for concurrent use.
type Finder struct {
	env     Env
	targets []armid.ID

	// LagRuledOut stops the finder from assuming that a service link is only stale.
	LagRuledOut bool
	// DiscardSent says that the refused delete already had the parameters that need an ActionDiscard.
	DiscardSent bool

	found    List
	gaps     List
	verdicts map[report.Action]keep.Verdict // by kind and key
	holdings map[string]holding
	indirect bool // what is added now is indirect
	examined map[string]bool
	readings map[string]inventory.Reading
	locks    map[string]*Locks // by the key of the scope
}

// NewFinder returns a finder for a write that removes the targets, or edits the one target.
func NewFinder(env Env, targets ...armid.ID) *Finder {
	return &Finder{
		env: env, targets: targets, verdicts: make(map[report.Action]keep.Verdict), holdings: make(map[string]holding),
		examined: make(map[string]bool), readings: make(map[string]inventory.Reading), locks: make(map[string]*Locks),
	}
}

// Found returns the blockers that have been found so far.
func (f *Finder) Found() List { return f.found }

func (f *Finder) planning() bool { return f.env.Index != nil }

func (f *Finder) add(b Blocker) {
	b.Indirect = f.indirect
	f.found = append(f.found, b)
}

func (f *Finder) note(id armid.ID, s Situation, why string) {
	f.add(Blocker{Name: id.String(), Situation: s, Why: why})
}

// noteNoRemedy adds a live blocker that no action may clear for this write, but that nothing protects.
func (f *Finder) noteNoRemedy(id armid.ID, why string) {
	f.add(Blocker{Name: id.String(), Situation: Immovable, Why: why, MayBeDeleted: true})
}

// indirectly marks what find adds as indirect.
func (f *Finder) indirectly(find func()) {
	defer func(was bool) { f.indirect = was }(f.indirect)
	f.indirect = true
	find()
}

// markExamined notes that id is being examined, and reports whether this is the first time.
func (f *Finder) markExamined(id armid.ID) (first bool) {
	first = !f.examined[id.Key()]
	f.examined[id.Key()] = true
	return first
}

func (f *Finder) inRun(id armid.ID) bool {
	_, ok := f.env.View.Locate(id)
	return ok
}

// readAll reads side by side the resources that have not been read yet.
func (f *Finder) readAll(ctx context.Context, ids []armid.ID) {
	var unread []armid.ID
	for _, id := range ids {
		if _, known := f.readings[id.Key()]; !known {
			f.readings[id.Key()], unread = inventory.Reading{}, append(unread, id)
		}
	}
	f.env.Reader.Expect(unread...)
	readings := make([]inventory.Reading, len(unread))
	inventory.Parallel(len(unread), func(i int) { readings[i] = f.env.Reader.Get(ctx, unread[i]) })
	for i, id := range unread {
		f.readings[id.Key()] = readings[i]
	}
}

func (f *Finder) read(ctx context.Context, id armid.ID) inventory.Reading {
	reading, known := f.readings[id.Key()]
	if !known {
		reading = f.env.Reader.Get(ctx, id)
		f.readings[id.Key()] = reading
	}
	return reading
}

// instanceOf returns which resource the finder has found at id. It is zero if it has read none.
func (f *Finder) instanceOf(id armid.ID) refs.Instance {
	if r := f.readings[id.Key()].Resource; r != nil {
		return refs.InstanceOf(r.ID, r.Body)
	}
	return refs.Instance{}
}

// readFacts returns what a resource's body says, or nil if it cannot be read.
func (f *Finder) readFacts(ctx context.Context, id armid.ID) *refs.Facts {
	if f.planning() {
		if n := f.env.Index.Node(id.Key()); n != nil && n.Facts != nil {
			return n.Facts
		}
	}
	return f.read(ctx, id).Facts()
}

// checkAll asks the guard side by side about an action on each resource, for addIfProtected to use.
// kindOf returns "" for a resource that needs no action.
func (f *Finder) checkAll(ctx context.Context, ids []armid.ID, kindOf func(armid.ID) report.ActionKind) {
	kinds, verdicts := make([]report.ActionKind, len(ids)), make([]keep.Verdict, len(ids))
	for i, id := range ids {
		kinds[i] = kindOf(id)
	}
	inventory.Parallel(len(ids), func(i int) {
		if kinds[i] != "" {
			verdicts[i] = f.env.Guard.CheckAction(ctx, ids[i], kinds[i])
		}
	})
	for i, id := range ids {
		f.verdicts[report.Action{Kind: kinds[i], ID: id.Key()}] = verdicts[i]
	}
}

func (f *Finder) check(ctx context.Context, id armid.ID, kind report.ActionKind) keep.Verdict {
	key := report.Action{Kind: kind, ID: id.Key()}
	if _, known := f.verdicts[key]; !known {
		f.verdicts[key] = f.env.Guard.CheckAction(ctx, id, kind)
	}
	return f.verdicts[key]
}

// readLive reads a suspected blocker. If it is gone, being deleted or unreadable, readLive adds
// that as the blocker and returns nil.
func (f *Finder) readLive(ctx context.Context, id armid.ID) *inventory.Resource {
	reading := f.read(ctx, id)
	switch reading.Presence {
	case inventory.Present:
		return reading.Resource
	case inventory.Absent:
		f.note(id, Lagging, whyGone)
	case inventory.Deleting:
		f.note(id, BeingDeleted, whyBeingDeleted)
	case inventory.Unknown:
		// It may belong to a service that runs in a subscription of its own, and lets go by itself.
		why := "is named as its user, and cannot be read: " + errtext.Brief(reading.Err).Error()
		f.add(Blocker{Name: id.String(), Situation: Lagging, Why: why, Unreadable: true})
	}
	return nil
}

const (
	whyGone         = "is gone"
	whyBeingDeleted = "is being deleted"
)

func blockerFor(m Member) Blocker {
	b := Blocker{Name: m.Node.Name, Node: m.Node}
	switch {
	case m.Outcome.Gone():
		b.Situation = Lagging
	case m.Verdict.Outcome == report.Kept:
		b.Situation, b.Why = Immovable, "is kept"
	case m.Outcome == "":
		b.Situation = Pending
	default:
		b.Situation = NotDeleted
	}
	return b
}

// addMember adds a member of the run that is known to be in the way.
func (f *Finder) addMember(m Member) { f.add(blockerFor(m)) }

// addUnverified adds a member that only a message names, if believing the message can do no harm:
// the write then merely waits. It reports whether it added the member.
func (f *Finder) addUnverified(m Member) (added bool) {
	b := blockerFor(m)
	harmless := b.Situation == Lagging || b.Situation == Pending && !m.WaitsForAsker
	if harmless {
		f.add(b)
	}
	return harmless
}

// propose adds a live resource outside the graph, with a remedy of each kind that would free the
// held targets. If another run will delete the resource, or Keep protects it, propose adds that instead and returns false.
func (f *Finder) propose(ctx context.Context, id armid.ID, why string, held []armid.ID, kinds ...report.ActionKind) (proposed bool) {
	if f.env.AwaitElsewhere != nil && f.env.AwaitElsewhere(id) {
		f.note(id, BeingDeleted, "is to be deleted by another run")
		return false
	}
	if f.addIfProtected(ctx, id, kinds[0]) {
		return false
	}
	verdict := f.check(ctx, id, kinds[0])
	b := Blocker{Name: id.String(), Situation: Outside, Why: why, With: verdict.With, Owned: verdict.Owned, Instance: f.instanceOf(id)}
	for _, kind := range kinds {
		r := Remedy{Kind: kind, ID: id, Targets: held, Last: kind == report.Unlock}
		for _, target := range held {
			action := report.Action{Kind: kind, ID: id.String(), For: f.env.View.RequiredBy(target)}
			if !slices.Contains(r.Actions, action) {
				r.Actions = append(r.Actions, action)
			}
		}
		b.Remedies = append(b.Remedies, r)
	}
	f.add(b)
	return true
}

// proposeRemedy adds a remedy inside the target that needs an approval of the kind for id.
func (f *Finder) proposeRemedy(ctx context.Context, kind report.ActionKind, id armid.ID, why string, r Remedy) {
	checkAs := kind
	if r.Kind == report.Delete {
		checkAs = report.Delete
	}
	// The target's own check covers a change to the target itself.
	if id.Key() != f.targets[0].Key() && f.addIfProtected(ctx, id, checkAs) {
		return
	}
	r.Actions = []report.Action{{Kind: kind, ID: id.String(), For: f.env.View.RequiredBy(f.targets[0])}}
	with := f.verdicts[report.Action{Kind: checkAs, ID: id.Key()}].With
	f.add(Blocker{Name: id.String(), Situation: Outside, Why: why, Lasting: kind == report.Discard, Remedies: []Remedy{r}, With: with, Instance: f.instanceOf(id)})
}

// addIfProtected adds a blocker if Keep forbids an action of the kind on id, and reports whether it did.
func (f *Finder) addIfProtected(ctx context.Context, id armid.ID, kind report.ActionKind) (added bool) {
	verdict := f.check(ctx, id, kind)
	switch verdict.Outcome {
	case "":
		return false
	case report.Absent:
		f.note(id, Lagging, whyGone)
	case report.Kept:
		f.note(id, Immovable, "is kept for "+verdict.KeptFor)
	default:
		f.note(id, Immovable, "may not be touched: "+verdict.Err.Error())
	}
	return true
}
