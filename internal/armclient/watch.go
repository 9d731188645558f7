package armclient

import (
	"context"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// watch reads a resource between the polls of its delete, which Retry-After may space far wider
// than the work takes.
type watch struct {
	limiter *ratelimit.Limiter
	id      armid.ID
	read    func(context.Context) (*Document, error)
	watcher Watcher
	typical time.Duration
	began   time.Time
	unpaced bool // no Retry-After holds the polls back, so seeing the end brings the last one forward
	gone    bool
}

func newWatch(l *ratelimit.Limiter, id armid.ID, read func(context.Context) (*Document, error), watcher Watcher) *watch {
	return &watch{limiter: l, id: id, read: read, watcher: watcher, typical: catalog.Duration(id), began: time.Now()}
}

// addTo returns the options of a delete with the watch in place.
func (w *watch) addTo(plain operation.Options) operation.Options {
	// Polls that have no Retry-After can be few, as the reads fill the gaps.
	const longest = 20 * time.Second
	opts, ended := plain, false
	opts.Backoff, opts.Sleep = wait.Backoff{Initial: min(w.typical, longest), Max: longest}, w.sleep
	opts.OnEnded = func() { plain.OnEnded(); ended = true }
	opts.Read = func(ctx context.Context) (any, error) {
		// An operation can report success for a delete that then fails. That does no harm where ARM would refuse the
		// next delete. Nothing guards what a resource only connects to, so that waits for a 404.
		if ended && !catalog.OnlyConnects(w.id) {
			w.seemsGone()
		}
		return plain.Read(ctx)
	}
	return opts
}

const minGap = 500 * time.Millisecond

// gap is the time to the next read. It is least around the typical time, where the end is likeliest. A
// delete is late more often than early.
func (w *watch) gap() time.Duration {
	overdue := time.Since(w.began) - w.typical
	return max(minGap, w.typical/30, -overdue/5, overdue/6)
}

func (w *watch) seemsGone() {
	w.gone = true
	w.watcher.SeemsGone()
}

// need says how much depends on the polls and reads that are left. A child's are always pressing, since its siblings
// may be waiting for the write lock.
func (w *watch) need() ratelimit.Need {
	if !w.gone || w.id.IsChild() {
		return ratelimit.Pressing
	}
	return w.watcher.Need()
}

func (w *watch) sleep(ctx context.Context, d time.Duration) error {
	poll := time.Now().Add(d)
	// A read just before the poll would tell little that the poll will not.
	for gap := w.gap(); !w.gone && time.Until(poll) > gap*3/2; gap = w.gap() {
		if err := wait.Sleep(ctx, gap); err != nil {
			return err
		}
		if awaited := w.watcher.Awaited(); (awaited || w.unpaced) && w.look(ctx, awaited) == Gone {
			return nil // where a Retry-After still runs, the poller sleeps on
		}
	}
	if err := wait.Sleep(ctx, time.Until(poll)); err != nil || !w.lastPollMatters() {
		return err
	}
	return w.holdPoll(ctx, d)
}

// lastPollMatters reports whether work waits for the operation's own end, which only a poll can show. No job waits for
// a group, but the caller does, since its delete is the last of a chain.
func (w *watch) lastPollMatters() bool {
	canStartEarly := w.watcher.Awaited()
	return !w.unpaced && (w.id.IsGroup() || !canStartEarly && w.watcher.Need() == ratelimit.Pressing)
}

// maxHold is how long a poll may be put off.
const maxHold = 30 * time.Second

// holdPoll puts off a poll that is due while the resource shows that it is being deleted. A poll that came a moment too
// soon would bring another Retry-After, which is about d. A delete that is long overdue gains too little from that.
func (w *watch) holdPoll(ctx context.Context, d time.Duration) error {
	latest := time.Now().Add(maxHold)
	for !w.gone && w.gap() < d && time.Now().Before(latest) && w.look(ctx, true) == Going {
		if err := wait.Sleep(ctx, min(w.gap(), max(minGap, d/5), time.Until(latest))); err != nil {
			return err
		}
	}
	return nil
}

// Sighting is what a look at a resource has shown of its delete.
type Sighting uint8

// The sightings.
const (
	Unseen Sighting = iota // there was no way or no budget to look, or the read failed
	AtRest                 // the resource shows no sign of the delete
	Going
	Gone
)

// look asks about the resource if the budget allows it. awaited says that other work waits for the answer.
func (w *watch) look(ctx context.Context, awaited bool) (seen Sighting) {
	hasSpare := w.limiter.HasSpareRead(w.id, ratelimit.Early)
	// A subscription has only one listing of groups, so that needs no spare budget.
	if !hasSpare && awaited && !catalog.OnlyConnects(w.id) && (w.id.IsGroup() || w.limiter.HasSpareRead(w.id, ratelimit.Shared)) {
		seen = w.watcher.LookInListing(ctx, w.began)
	}
	overdue := (awaited || w.id.IsGroup()) && time.Since(w.began) >= w.typical
	if seen == Unseen && (hasSpare || overdue && w.limiter.HasSpareRead(w.id, ratelimit.Overdue)) {
		seen = sightingOf(w.read(ctx))
	}
	if seen == Gone {
		w.seemsGone()
	}
	return seen
}

func sightingOf(resource *Document, err error) Sighting {
	switch {
	case errclass.Is(err, errclass.NotFound):
		return Gone
	case err != nil:
		return Unseen
	case resource.State().Is(provisioning.Deleting):
		return Going
	}
	return AtRest
}
