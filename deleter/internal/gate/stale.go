package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/internal/armid"
)

// This file says what a run with [Leeway.SkipStale] leaves alone.

// staleScope is the group of a stale step, or the step's own resource if that is in no group.
type staleScope struct {
	id      armid.ID
	changes []string // the first few
}

// staleScopes holds them by key. A nil staleScopes has none.
type staleScopes map[string]*staleScope

// add notes what has changed for the step of a resource.
func (s staleScopes) add(id armid.ID, change string) {
	id = cmp.Or(id.Group(), id)
	scope := cmp.Or(s[id.Key()], &staleScope{id: id})
	if s[id.Key()] = scope; len(scope.changes) < api.MaxCauses && !slices.Contains(scope.changes, change) {
		scope.changes = append(scope.changes, change)
	}
}

// around returns the verdict of the outermost scope that a resource is in. It passes if there is none.
func (s staleScopes) around(name string) (v Verdict) {
	if len(s) == 0 {
		return v
	}
	for id, _ := armid.Parse(name); !id.IsZero(); id = id.Parent() {
		if scope := s[id.Key()]; scope != nil {
			v = scope.verdict()
		}
	}
	return v
}

func (s *staleScope) verdict() Verdict {
	err := staleError(strings.Join(s.changes, "; "))
	return blockedBy(s.id.String(), "is left alone, since "+err.Error(), err)
}

// outsideStale stops a write that would change or remove anything in a stale scope, in the graph or not.
func (c *Check) outsideStale() Verdict {
	stale := c.gate.Bound.stale
	if v := stale.around(c.Target.Name); !v.Passes() || !c.removes() || len(stale) == 0 {
		return v
	}
	for _, other := range c.removed() {
		if v := stale.around(other.Name); !v.Passes() {
			return v
		}
	}
	// No listing may show a scope that is a child of the resource.
	for _, scope := range stale {
		if c.Target.ID.Contains(scope.id) {
			return scope.verdict()
		}
	}
	return Verdict{}
}
