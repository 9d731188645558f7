package resend

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// maxBlockersRead bounds the reads after one refusal, which can name hundreds of resources.
const maxBlockersRead = 5

// Standing is what a read says about a blocker.
type Standing int

// The standings.
const (
	Unknown Standing = iota // no read can tell, so the refusal may be lag
	Gone
	Going // it is being deleted
	Alive
)

// Read returns the body of a resource.
type Read func(context.Context, armid.ID) (map[string]any, error)

// Blockers returns the first few of the resources that an InUse refusal names, and none for any other class.
func Blockers(refusal errclass.Info) (ids []armid.ID) {
	for _, text := range refusal.Blockers {
		if id, err := armid.Parse(text); err == nil && refusal.Class == errclass.InUse && len(ids) < maxBlockersRead {
			ids = append(ids, id)
		}
	}
	return ids
}

// StandingOf reads a blocker. It begins with the top-level resource, since a part such as an IP configuration may
// have no GET, and its 404 would prove nothing.
func StandingOf(ctx context.Context, id armid.ID, read Read) Standing {
	if serviceLinks.has(path.Base(id.Type())) {
		return Unknown // it reads as alive for as long as it lags
	}
	root := id.Root()
	body, err := read(ctx, root)
	standing := standingBy(body, err)
	if standing != Alive || root.Key() == id.Key() {
		return standing
	}
	if part := find(body, id); part != nil {
		return standingBy(part, nil)
	}
	if own := standingBy(read(ctx, id)); own != Unknown {
		return own
	}
	return Alive
}

func standingBy(body object, err error) Standing {
	switch {
	case errclass.Is(err, errclass.NotFound):
		return Gone
	case err != nil:
		return Unknown
	case provisioning.Of(body).Is(provisioning.Deleting):
		return Going
	}
	return Alive
}

// find returns the object within a body that describes id, or nil. An object with nothing but the id is a reference.
func find(value any, id armid.ID) object {
	var inner []any
	switch value := value.(type) {
	case object:
		if len(value) > 1 && armid.Key(jsonpath.String(value, "id")) == id.Key() {
			return value
		}
		inner = slices.Collect(maps.Values(value))
	case []any:
		inner = value
	}
	for _, item := range inner {
		if found := find(item, id); found != nil {
			return found
		}
	}
	return nil
}

// Grace gives each blocker some time, which starts when that blocker is first seen. So a write goes on waiting
// while its blockers leave one after another. It is not safe for concurrent use.
type Grace struct {
	Limit  time.Duration
	timers map[string]*wait.Patience // by the blocker's key
}

// Left starts the blocker's time if that is not running, and returns how much of it is left.
func (g *Grace) Left(id armid.ID) time.Duration {
	if g.timers == nil {
		g.timers = make(map[string]*wait.Patience)
	}
	if g.timers[id.Key()] == nil {
		g.timers[id.Key()] = &wait.Patience{Limit: g.Limit}
	}
	return g.timers[id.Key()].Left()
}

// Reset stops the blocker's time. Call it when the blocker shows a sign of leaving.
func (g *Grace) Reset(id armid.ID) { delete(g.timers, id.Key()) }
