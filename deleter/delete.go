package deleter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/engine"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/wait"
)

// DeleteOptions tune [Client.Delete]. Nil, or a zero field, means the default. Delete does not change them.
type DeleteOptions struct {
	// APIVersion is that of the DELETE and of the read that confirms it. Default: the provider's newest stable one,
	// which takes one more request for each provider and hour.
	APIVersion string

	// Query and Header are added to the DELETE, and to no other request.
	Query  url.Values
	Header http.Header

	// Contents lets ARM delete what is in a resource group, without a look at it. Default: a group that is not empty
	// is an error of the class InUse. A listing can miss a resource that is minutes old, or that you may not read.
	// A resource that is listed but reads as gone holds the delete back for 45 seconds, because it may be new.
	Contents bool

	// SkipConfirm believes a delete that reports success, and makes no read after it. Set it for a resource that its
	// DELETE only resets.
	SkipConfirm bool

	// Patience is how long the DELETE is sent again while ARM refuses it for no reason that can be found, which is
	// usually lag. It starts over while a blocker is being deleted. Default: 10 minutes.
	Patience time.Duration

	// BlockerGrace is how long it is sent again while a blocker is alive, in case someone is about to delete that.
	// It is at most Patience. Default: 45 seconds. Negative: not at all. A longer one reports a real blocker later, and
	// holds one of Terraform's slots until then.
	BlockerGrace time.Duration

	// OnEvent is told of the start, each wait and the end, on the caller's goroutine. A panic in it ends the call as
	// a cancellation does.
	OnEvent func(Event)
}

// Delete is the one call that a provider's Delete needs. It sends this DELETE, follows its operation, and blocks until
// the resource reads as gone. Deleting what is absent succeeds. Without a deadline on ctx, it ends after 2 hours.
//
// It sends the DELETE again while the refusal is lag or a busy parent, and waits for a blocker that another call on
// this Client is deleting. Its error names a blocker that is alive, and classifies as ARM's refusal does. Two calls
// that block each other both fail. A lock fails the delete at once, but one that has just been deleted counts as lag.
//
// It writes nothing else, and makes no search for the resource's users. What ARM removes along with the resource goes
// too. It adds only the parameters that prevent a cascade, such as an app's deleteEmptyServerFarm=false, unless Query
// sets them.
//
// The id is literal, with no URL escapes: a "%" is part of a name. A subscription, "?", ".." and empty segments are refused.
func (c *Client) Delete(ctx context.Context, id string, opts *DeleteOptions) (err error) {
	opts = cmp.Or(opts, new(DeleteOptions))
	single, err := c.newSingle(ctx, id, opts)
	if err != nil {
		return errclass.WithClass(fmt.Errorf("deleter: %w", err), errclass.Invalid)
	}
	ctx, endSpan := c.startSpan(ctx, "deleter.Delete")
	defer func() { endSpan(err) }()
	ctx, stop := wait.Bound(ctx, defaultTimeout)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	hooks := hook.New(hook.Funcs{OnEvent: opts.OnEvent}, defaultTimeout, cancel)
	if err := single.Execute(ctx, hooks); err != nil {
		return fmt.Errorf("deleter: %s: %w", id, err)
	}
	return nil
}

// newSingle checks the arguments of Delete.
func (c *Client) newSingle(ctx context.Context, id string, opts *DeleteOptions) (*engine.Single, error) {
	parsed, err := armid.ParseLiteral(id)
	switch {
	case ctx == nil:
		return nil, errors.New("the context is nil")
	case c.toARM() == nil:
		return nil, errors.New("the client is nil, or was not made by NewClient")
	case err != nil:
		return nil, err
	case parsed.IsSubscription():
		return nil, fmt.Errorf("%s is a subscription, which cannot be deleted", id)
	}
	s := &engine.Single{
		Client: c.arm, Peers: c.runs, Contents: opts.Contents,
		Patience: wait.Or(opts.Patience, defaultPatience), Grace: cmp.Or(opts.BlockerGrace, defaultGrace),
		Deletion: armclient.Deletion{ID: parsed, APIVersion: opts.APIVersion, Query: url.Values{}, Header: opts.Header, SkipConfirm: opts.SkipConfirm},
	}
	s.Deletion.Deadline, _ = ctx.Deadline()
	for name, values := range opts.Query {
		if strings.EqualFold(name, "api-version") {
			return nil, errors.New("give the api-version in DeleteOptions.APIVersion, and not in Query")
		}
		s.Deletion.Query[name] = values
	}
	return s, nil
}
