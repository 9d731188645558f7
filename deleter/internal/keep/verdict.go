package keep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// Verdict says whether a resource may be changed. The zero Verdict says that it may.
type Verdict struct {
	Outcome   report.Outcome // Kept, Blocked or Absent if it may not be changed
	KeptFor   string
	BlockedBy []string
	Why       string // completes a sentence about each of BlockedBy
	Err       error

	// SwitchOff is set if the resource is Blocked only by its own deleteOptions for these resources.
	SwitchOff []armid.ID

	// These are set for a delete that may go ahead.
	With     []string      // see [relation.Node.TakesAlong]
	Owned    []armid.ID    // see [relation.Node.Owned]
	MayLeave []*refs.Facts // see [relation.MayLeaveSomething]
}

// Forbids reports whether the resource must be left as it is.
func (v Verdict) Forbids() bool { return v.Outcome != "" }

// Result returns the result of a resource that the verdict forbids to delete.
func (v Verdict) Result() report.Result {
	return report.Result{Outcome: v.Outcome, KeptFor: v.KeptFor, BlockedBy: v.BlockedBy, Err: v.Err}
}

// ForTarget returns the verdict on deleting a resource of the graph. One that reads as absent gets
// the zero Verdict: see [Evaluation.Unconfirmed].
func (e *Evaluation) ForTarget(n *relation.Node) Verdict {
	if n.Presence == inventory.Absent && n.Target.Delete == nil {
		return Verdict{}
	}
	return e.forDelete(n)
}

// Unconfirmed reports whether a target reads as absent, but might be a new resource that Keep has
// not seen. It must not be sent a DELETE before it has been checked again.
//
// A target that is listed as being deleted is different. Only another DELETE can follow that one to its end.
func (e *Evaluation) Unconfirmed(n *relation.Node) bool {
	if n.Presence != inventory.Absent {
		return false
	}
	usesKept := slices.ContainsFunc(n.Uses, func(use relation.Edge) bool {
		return use.Evidence == relation.IDInUsed && e.Stays(use.Node)
	})
	s := e.states[n]
	protected := e.Stays(n) || usesKept || s.unreadable != nil || s.wouldRemove != nil
	return !n.ListedAsDeleting || protected
}

// ForRemains returns the verdict on purging what is left of a deleted resource.
func (e *Evaluation) ForRemains(n *relation.Node) Verdict { return e.forDelete(n) }

// ForAction returns the verdict on an action that deletes a resource or, if deletes is false, edits it.
func (e *Evaluation) ForAction(n *relation.Node, deletes bool) Verdict {
	if n.Presence == inventory.Absent {
		return Verdict{Outcome: report.Absent}
	}
	verdict := e.forEdit(n)
	if deletes {
		verdict = e.forDelete(n)
	}
	if verdict.Forbids() {
		return verdict
	}
	// ARM does not refuse an action for a user's sake, so every user must have been shown to Keep.
	for _, other := range e.index.Nodes() {
		if other.UsesRemoved && isUnreadable(other) {
			return cannotTell(failedReadOf(other))
		}
	}
	return Verdict{}
}

func (e *Evaluation) forDelete(n *relation.Node) Verdict {
	switch s := e.states[n]; {
	case s.extent != nothing:
		return s.keptFor.verdict()
	case s.unreadable != nil:
		return cannotTell(s.unreadable)
	case s.wouldRemove != nil:
		return e.forCascade(s)
	}
	return Verdict{}
}

// forEdit is forDelete without what concerns only a delete: cascades, and children that cannot be listed.
func (e *Evaluation) forEdit(n *relation.Node) Verdict {
	s := e.states[n]
	if s.extent != nothing {
		return s.keptFor.verdict()
	}
	unreadable := cmp.Or(unreadableAround(n.Parent), unreadableUser(n), e.unreadableDependent(n))
	if n.ReadErr != nil {
		unreadable = failedReadOf(n)
	}
	if unreadable != nil {
		return cannotTell(unreadable)
	}
	return Verdict{}
}

func (r *reason) verdict() Verdict {
	switch n := r.node; {
	case n.ReadErr != nil:
		return cannotTell(failedReadOf(n))
	case n.Presence == inventory.Absent && n.Listed != nil:
		return blockedBy(n, "is kept, and is still listed although it reads as gone")
	case r.outsideTeardown:
		return blockedBy(n, "is kept, and depends on it")
	}
	return Verdict{Outcome: report.Kept, KeptFor: r.node.Name}
}

func (e *Evaluation) forCascade(s *state) Verdict {
	removed := s.wouldRemove[0]
	verdict := blockedBy(removed, "must stay, and would be deleted with it")
	if !e.Stays(removed) {
		verdict.Why = "would be deleted with it, and there is no telling whether Keep protects that"
		verdict.Err = fmt.Errorf("deleting it would remove %s: %w", removed.Name, cannotTell(e.states[removed].unreadable).Err)
	}
	for _, other := range s.wouldRemove[1:] {
		verdict.BlockedBy = append(verdict.BlockedBy, other.Name)
	}
	if !s.unavoidable {
		for _, owned := range s.switchable {
			verdict.SwitchOff = append(verdict.SwitchOff, owned.ID)
		}
	}
	return verdict
}

func blockedBy(n *relation.Node, why string) Verdict {
	err := errclass.WithClass(errors.New(n.Name+" "+why), errclass.InUse)
	return Verdict{Outcome: report.Blocked, BlockedBy: []string{n.Name}, Why: why, Err: err}
}

// cannotTell is the verdict where a read failed. Its error wraps that read's.
func cannotTell(failed *failedRead) Verdict {
	name, cause := failed.node.Name, errtext.NotAbsence(errtext.Brief(failed.err), errclass.Invalid)
	why := "could not be read, so there is no telling what Keep protects: " + cause.Error()
	err := fmt.Errorf("cannot tell what Keep protects, since %s could not be read: %w", name, cause)
	return Verdict{Outcome: report.Blocked, BlockedBy: []string{name}, Why: why, Err: err}
}
