package operation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// absenceProof is how long a resource must read as NotFound to overrule a delete that failed. A
// single 404 is not enough, because a replica of ARM that lags gives one too.
const absenceProof = 15 * time.Second

// finish takes the result of polling, confirms a success, and turns any error into an [*Error].
func (a *attempt) finish(ctx context.Context, err error) error {
	if a.Goal == Gone && KindOf(err) == Failed && errtext.SaysNotFound(a.classify(err).Code) {
		// The delete may have lost a race with another delete, or something else may be missing.
		// Only the resource can tell. These reads come before OnEnded, because a caller may take a
		// read after OnEnded as the sign that the operation succeeded.
		if a.confirmed = a.readWhileAbsent(ctx); a.confirmed {
			err = nil
		}
	}
	if !a.endUnproven {
		a.reportEnd(err)
	}
	if err == nil && a.needsConfirming() {
		err = a.confirm(ctx)
	}
	if a.endUnproven {
		a.reportEnd(err)
	}
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = &Error{Token: a.token, Err: err}
	}
	instead := errclass.Failed
	if e.Kind == Unknown {
		instead = errclass.Transient
	}
	e.State, e.Err = a.state, errtext.NotAbsence(errtext.Redact(e.Err), instead)
	return e
}

func (a *attempt) reportEnd(err error) {
	over := err == nil || KindOf(err) != Unknown
	if over && a.OnEnded != nil {
		a.OnEnded()
	}
}

func (a *attempt) needsConfirming() bool {
	switch {
	case a.Goal == Ended:
		return false
	case a.SkipConfirm:
		return !a.succeeded && !a.confirmed
	}
	return !a.confirmed || a.Consecutive > 1
}

// readWhileAbsent reads the resource again and again, and returns true once every read has been
// NotFound for absenceProof. Any other answer returns false at once.
func (a *attempt) readWhileAbsent(ctx context.Context) (gone bool) {
	absent := wait.Patience{Limit: absenceProof}
	loop := wait.Loop{Backoff: wait.Backoff{Initial: absenceProof / 3, Max: absenceProof / 3}}
	// The error can only say that ctx ended, and the operation's own failure tells more.
	_ = loop.Run(ctx, func(ctx context.Context) wait.Verdict {
		if _, err := a.read(ctx); a.classify(err).Class != errclass.NotFound {
			return wait.Done(nil)
		}
		if gone = absent.Spent(); gone {
			return wait.Done(nil)
		}
		return wait.Again(nil, 0)
	})
	return gone
}

func (a *attempt) confirm(ctx context.Context) error {
	a.contradicted.Reset()
	a.outage.Reset()
	opts := &provisioning.Options{
		FailedGrace: a.FailedGrace, NotFoundGrace: a.ConfirmGrace, Resting: a.Resting, Consecutive: a.Consecutive,
		Interval: a.Backoff.Initial, MaxInterval: a.Backoff.Max, Classify: a.classOfRead,
	}
	if !a.Backoff.Prompt {
		opts.Interval = a.Backoff.First() // without an Interval, package provisioning reads promptly
	}
	var err error
	if a.Goal == Gone {
		opts.FailedGrace = DefaultTimeout // readUntilGone enforces the real limit
		err = provisioning.WaitGone(ctx, a.readUntilGone, opts)
	} else {
		_, err = provisioning.Wait(ctx, a.Read, opts)
	}
	waited, ok := errors.AsType[*provisioning.Error](err)
	switch {
	case !ok:
		return err
	case KindOf(err) == StillThere:
		return err
	case waited.State != "":
		a.state = waited.State
	}
	if a.Goal == Settled && a.state.IsFailed() && errclass.Is(err, errclass.Failed) {
		return &Error{Kind: Failed, Err: waited.Err}
	}
	return fmt.Errorf("%w: %w", errUnconfirmed, waited.Err)
}

var errUnconfirmed = errors.New("the operation ended, but the resource does not confirm it")

// OnlyConfirmationFailed reports whether an attempt's error came after ARM had said that the operation succeeded.
func OnlyConfirmationFailed(err error) bool {
	return KindOf(err) == StillThere || errors.Is(err, errUnconfirmed)
}

// readUntilGone reads the resource for [provisioning.WaitGone]. It returns an error once the resource
// has existed in a resting state for ConfirmGrace.
func (a *attempt) readUntilGone(ctx context.Context) (any, error) {
	resource, err := a.Read(ctx)
	if err != nil {
		return nil, err
	}
	if a.state = provisioning.Of(resource); !a.isAtRest(a.state) {
		a.contradicted.Reset()
	} else if a.contradicted.Spent() {
		return nil, a.stillThere()
	}
	return resource, nil
}

// classOfRead classifies a read's error. A refused token counts as Transient for a while, because the
// token was good for the write. The first such error starts the outage timer.
func (a *attempt) classOfRead(err error) errclass.Class {
	if KindOf(err) == StillThere {
		return errclass.Failed
	}
	switch info := a.classify(err); {
	case a.Goal == Gone && a.succeeded && isForbidden(err):
		return errclass.NotFound // the caller's role was on the resource or its group, and has gone with it
	case info.Class == errclass.Unauthenticated && !a.outage.Spent(), a.awaitsRole(info):
		return errclass.Transient
	default:
		return info.Class
	}
}

func isForbidden(err error) bool {
	info := errclass.Classify(err)
	return info.Class == errclass.Denied && info.Status == http.StatusForbidden
}

// fetch gets the result of an operation that succeeded, which may be 404 for a moment.
func (a *attempt) fetch(ctx context.Context, get func(context.Context) (any, error)) error {
	a.contradicted.Reset()
	a.outage.Reset()
	return wait.Loop{Backoff: a.Backoff}.Run(ctx, func(ctx context.Context) wait.Verdict {
		result, err := get(ctx)
		if err != nil {
			class, delay := a.classOfRead(err), errclass.Classify(err).RetryAfter
			err = fmt.Errorf("the operation succeeded, but its result could not be read: %w", err)
			lags := class == errclass.NotFound || errors.Is(err, errNotReady)
			if class.Retryable() || lags && !a.contradicted.Spent() {
				return wait.Again(err, delay)
			}
			return wait.Done(err)
		}
		if a.state = provisioning.Of(result); a.state.IsFailed() && !a.state.Is(a.Resting...) {
			err = errors.New("the operation succeeded, but its result did not")
			return wait.Done(&Error{Kind: Failed, Err: errclass.WithClass(err, errclass.Failed)})
		}
		return wait.Done(nil)
	})
}
