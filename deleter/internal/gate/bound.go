package gate

import (
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
)

// Bound is what an approved plan shows, and so the most that applying it may do. It does not change.
type Bound struct {
	Leeway

	keptIDs    []string
	kept       map[string]bool      // the keys of what Keep matched
	tagDigests map[string]string    // see [Gate.TagDigests]
	steps      map[string]*api.Step // by key
	actions    map[api.Action]bool  // by their effect

	// going holds the key of each resource that the plan shows as going, by a step or along with one.
	going map[string]bool
	// shownUnder holds, for each resource that goes only if an action is approved, the keys of the
	// blockers under which the plan shows it.
	shownUnder map[string][]string
	// identities tells what the plan shows as going from its namesakes, by key.
	identities map[string]target.Identity
	// breaks holds the breaks that the plan shows a delete to need, by the key of what would be deleted.
	breaks map[string][]api.Action

	stale staleScopes
}

// Leeway says what a run may do about changes since its plan was made. Package deleter documents each field.
type Leeway struct {
	AskUnplanned   bool
	UnplannedKinds []api.ActionKind
	SkipStale      bool
}

// asksUnplanned reports whether an action of the kind may go beyond the plan. It is false for "", which is no action.
func (l Leeway) asksUnplanned(kind api.ActionKind) bool {
	return l.AskUnplanned && kind != "" && (l.UnplannedKinds == nil || slices.Contains(l.UnplannedKinds, kind))
}

// NewBound returns the bound of a plan.
func NewBound(steps []api.Step, kept []string, tagDigests map[string]string, leeway Leeway) (*Bound, error) {
	b := &Bound{
		Leeway: leeway, keptIDs: kept, tagDigests: tagDigests, kept: make(map[string]bool), steps: make(map[string]*api.Step),
		identities: make(map[string]target.Identity), breaks: make(map[string][]api.Action),
	}
	for _, id := range kept {
		b.kept[armid.Key(id)] = true
	}
	for i := range steps {
		step := &steps[i]
		b.steps[armid.Key(step.ID)] = step
		for id, text := range step.OtherInstances {
			identity, err := target.ParseIdentity(text)
			if err != nil {
				return nil, fmt.Errorf("the plan's step for %q: %w", step.ID, err)
			}
			b.identities[armid.Key(id)] = identity
		}
		b.addBreaks(step)
	}
	return b.without(nil), nil
}

// Expects returns the outcome that the plan expects for a resource if nothing is approved. It is "" on a nil Bound.
func (b *Bound) Expects(key string) outcome.Outcome {
	if b == nil || b.steps[key] == nil {
		return ""
	}
	return b.steps[key].Expect
}

// without returns the bound of the same plan, had it shown all that is in the scopes as staying.
func (b *Bound) without(stale staleScopes) *Bound {
	rest := *b
	rest.stale, rest.actions, rest.going, rest.shownUnder = stale, make(map[api.Action]bool), make(map[string]bool), make(map[string][]string)
	for _, step := range b.steps {
		if rest.stayingVerdict(step).Passes() && step.Expect != outcome.Kept && !step.Absent {
			rest.add(step)
		}
	}
	return &rest
}

// add adds what a step that may be carried out shows.
func (b *Bound) add(step *api.Step) {
	for _, id := range append([]string{step.ID}, step.With...) {
		b.going[armid.Key(id)] = true
	}
	for _, l := range step.Leftovers {
		if l.Kind == api.LeftoverDangling {
			b.going[armid.Key(l.ID)], b.actions[effectOf(api.Action{Kind: api.ActionTidy, ID: l.ID})] = true, true
		}
	}
	for _, shown := range step.Blockers {
		removed := slices.Clone(shown.With)
		for _, a := range slices.Concat(shown.Actions, shown.Instead) {
			if b.actions[effectOf(a)] = true; !api.KeepsID(a.Kind) {
				removed = append(removed, a.ID)
			}
		}
		for _, id := range removed {
			if key, under := armid.Key(id), armid.Key(shown.ID); !slices.Contains(b.shownUnder[key], under) {
				b.shownUnder[key] = append(b.shownUnder[key], under)
			}
		}
	}
}

// effectOf returns what identifies the change that an action makes. A run may need a delete for another of
// the graph's resources than the plan expected. What a detach or a break takes away, though, depends on whom it is for.
func effectOf(a api.Action) api.Action {
	effect := api.Action{Kind: a.Kind, ID: armid.Key(a.ID)}
	if id, err := armid.Parse(a.For); (a.Kind == api.ActionDetach || a.Kind == api.ActionBreak) && err == nil {
		effect.For = id.Root().Key()
	}
	return effect
}

// stayingVerdict returns the verdict on a step that the plan shows as staying whatever is approved. It
// passes for any other step, also for a child that only stays with its parent, and for a denial, which is only expected.
// A step in a stale scope counts as shown to stay.
func (b *Bound) stayingVerdict(step *api.Step) Verdict {
	if step.KeptFor != "" {
		return Verdict{Outcome: outcome.Kept, KeptFor: step.KeptFor, WhyKept: step.Why}
	}
	if stale := b.stale.around(step.ID); !stale.Passes() && step.Expect != outcome.Kept {
		return stale
	}
	for _, shown := range step.Blockers {
		if len(shown.Actions) == 0 && !shown.Denies {
			err := fmt.Errorf("the plan shows it as staying: %s %s", shown.ID, shown.Why)
			return blockedBy(shown.ID, shown.Why, errclass.WithClass(err, errclass.InUse))
		}
	}
	return Verdict{}
}

// settledVerdict returns the verdict on a resource of the graph that exists and stays, if the plan expects
// that to be its outcome. A nil Bound settles nothing.
func (b *Bound) settledVerdict(n *relation.Node) Verdict {
	if b == nil || n.Presence == snapshot.Absent {
		return Verdict{}
	}
	if step := b.steps[n.Key()]; step.Expect != outcome.Skipped || !b.stale.around(step.ID).Passes() {
		return unlessBeingDeleted(n, b.stayingVerdict(step))
	}
	return Verdict{}
}

// Kept returns what Keep matched when the plan was made. A nil Bound has nothing.
func (b *Bound) Kept() []string {
	if b == nil {
		return nil
	}
	return b.keptIDs
}

// MayAsk reports whether Allow may be asked about an action. A nil Bound allows every one.
func (b *Bound) MayAsk(a api.Action) bool {
	return b == nil || b.stale.around(a.ID).Passes() && (b.asksUnplanned(a.Kind) || b.actions[effectOf(a)])
}

// AllowsPurge reports whether the remains of a graph's resource may be purged. A nil Bound allows that.
func (b *Bound) AllowsPurge(id armid.ID) bool {
	return b == nil || b.steps[id.Key()].Purges && b.stayingVerdict(b.steps[id.Key()]).Passes()
}

// AllowsStep implements [blocker.Gate].
func (g *Gate) AllowsStep(id armid.ID, due *blocker.DueStep) bool {
	b := g.Bound
	if b == nil || b.steps[id.Key()] == nil {
		return true // a plan shows that a blocker goes, but not how
	}
	return b.asksUnplanned(due.Approval) || slices.Contains(b.steps[id.Key()].BeforeSteps, due.Name)
}
