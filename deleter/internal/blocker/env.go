package blocker

import (
	"context"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
)

// Env is what the rules work with.
type Env struct {
	Store *store.Store
	Order *order.Order
	Gate  Gate
	View  View
}

// View is what the rules may know of the teardown, as seen from one write. In a plan nothing has been
// deleted yet.
type View interface {
	// Locate returns the member whose delete removes id. A group is never that member, and neither
	// is something that the write's own resource is in.
	Locate(id armid.ID) (Member, bool)
	// FateOf is a quick look at a resource of the graph. One that is about to give up counts as staying.
	FateOf(*order.Node) Fate
	// CanGoFirst reports whether a wait of the strength could put a member before the write.
	CanGoFirst(*order.Node, schedule.Strength) bool
	// RequiredBy returns the name of the graph's resource for whose sake a target is to be removed.
	RequiredBy(target armid.ID) string
	// Departed returns the deleted resources that may still hold on to others.
	Departed() []Departed
	// KnownUsers returns the uses of id, and of what is in it, that have been read beforehand.
	KnownUsers(id armid.ID) []relation.Use
	// EditedModel returns the model that a resource had when the run last began to edit it, or "".
	EditedModel(armid.ID) catalog.Model
	// AwaitElsewhere reports whether another run can still delete a resource, and if so tells that run
	// that this one waits.
	AwaitElsewhere(armid.ID) bool
	// MayTakeStep reports whether the write's resource may get the before-step of that name now.
	MayTakeStep(name string) bool
}

// Gate is the part of package gate that the rules ask, so that they propose nothing that it would stop.
type Gate interface {
	// Clear reads what it needs to, and says whether a change may be made.
	Clear(context.Context, Change) Clearance
	// Keeps reports whether a resource, of which only the facts are known, is to be kept.
	Keeps(*refs.Facts) bool
	// AllowsStep reports whether the plan that is being applied, if any, allows a before-step of id.
	AllowsStep(id armid.ID, step *DueStep) bool
}

// Change is a write to a resource outside the graph.
type Change struct {
	ID    armid.ID
	Edits bool // the resource stays
	// ApprovedAs is, for a delete, the kind of action that Allow must approve for it.
	ApprovedAs api.ActionKind
	View       View // of the write that proposes it; without one, what others need is not checked
}

// Clearance is the gate's answer about a [Change].
type Clearance struct {
	Objection *Blocker // nil if the change may be made
	Kept      bool     // the objection is that Keep protects the resource
	Along     relation.Along
	// Approvals are those that the change needs besides its own, and Why says what for. It starts with a separator.
	Approvals []api.Action
	Why       string
	MustWait  bool // see [Blocker.MustWait]
	NeededBy  List // see [Blocker.NeededBy]
}

// Fate says whether a member will be gone.
type Fate uint8

// The fates. In a plan none is undecided, since a plan goes by what it expects.
const (
	Undecided Fate = iota
	Goes
	Stays
)

// Member is a resource that the run is to delete, and how far it has got.
type Member struct {
	Node    *order.Node
	Verdict outcome.Outcome // Kept or Blocked if the gate forbade its delete when the run began
	Outcome outcome.Outcome // "" until it has ended
	Fate    Fate
	Ended   time.Time // zero until it has ended

	Started bool // its job has started
	Running bool // its job has started, and is not waiting for other jobs
	Tried   bool // its delete has been accepted, or has met a refusal that the run may clear
	// WaitsForAsker says that it cannot start before the write that is being examined has ended.
	WaitsForAsker bool
}

// willBeDeleted reports whether the run has yet to delete it, and the gate allows that.
func (m Member) willBeDeleted() bool { return m.Outcome == "" && m.Verdict == "" }

// CanBeAwaited reports whether it has not ended, and can end while the write that is being examined waits.
func (m Member) CanBeAwaited() bool { return m.Outcome == "" && !m.WaitsForAsker }

// AsBlocker returns the member as something in a write's way.
func (m Member) AsBlocker() Blocker {
	b := Blocker{Name: m.Node.Name, Node: m.Node}
	switch {
	case outcome.Gone(m.Outcome):
		b.Situation = situation.Lagging
	case m.Verdict == outcome.Kept:
		b.Situation, b.Why = situation.Immovable, "is kept"
	case m.Outcome == "":
		b.Situation = situation.Pending
	default:
		b.Situation = situation.NotDeleted
	}
	return b
}

// asLateHolder returns a member that is gone as a blocker that ARM may go on seeing for some time.
func (m Member) asLateHolder(lag time.Duration) Blocker {
	return Blocker{Name: m.Node.Name, Situation: situation.Lagging, Why: "has been deleted, and has yet to let go", Until: m.Ended.Add(lag)}
}

// Departed is a resource that the run has deleted, and whose type has a [catalog.Release].
type Departed struct {
	ID      armid.ID
	Facts   *refs.Facts // from before its delete; may be nil
	At      time.Time
	Remains *leftover.Remains // nil unless it is soft-deleted, and has not been purged
}
