package deleter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// readTimeout leaves room for a provider's Retry-After, which can be 20 minutes.
const readTimeout = 30 * time.Minute

// Get returns the body of one subscription, resource group, resource, child or extension, such as a lock. It looks up the
// api-version, keeps within the rate limits, and retries temporary faults. It blocks for 30 minutes at most, unless ctx
// has a deadline. The id has no URL escapes. The body can hold secrets, and is {} for the few types that have no GET.
//
// The error has the class [errclass.NotFound] only if the resource is absent. One 404 does not prove that, so Get reads
// again after a second. It goes on for 45 seconds if a listing still shows the resource, or if its group cannot be listed.
// A malformed id is [errclass.Invalid], and so is one whose subscription, provider or type ARM does not know.
func (c *Client) Get(ctx context.Context, id string) (json.RawMessage, error) {
	parsed, err := armid.Parse(id)
	var body json.RawMessage
	err = c.read(ctx, "deleter.Get", err, func(ctx context.Context) (err error) {
		switch reading := store.Through(c).GetConfirmed(ctx, parsed, store.ExpectEither); {
		case reading.Presence == snapshot.Absent:
			return errclass.WithClass(fmt.Errorf("%s does not exist", id), errclass.NotFound)
		case reading.Document == nil:
			return fmt.Errorf("reading %s: %w", id, errtext.NotAbsence(reading.Err, errclass.Failed))
		default:
			body, err = json.Marshal(reading.Document.Body)
			return err
		}
	})
	return body, err
}

// TypeInfo is what [Client.Type] knows of a resource type.
type TypeInfo struct {
	// Declared says that the provider's metadata has the type. Providers leave out some child types, such as subnets.
	Declared bool

	// Tracked says that resources of the type are in their group's listing.
	Tracked bool

	// Listed says that a run with a [Deleter.Keep] looks for resources of the type in all that it would remove, and
	// shows them to Keep. It is false where that is in doubt. Keep then cannot be relied on to protect such a resource,
	// which may go with its parent or its group, unless it is added to the graph.
	Listed bool
}

// Type describes a resource type, such as "Microsoft.Sql/servers/databases", in the subscription that has the given GUID.
// An unknown type or provider is no error, and gives the zero TypeInfo. A malformed argument is [errclass.Invalid].
//
// It reads only the provider's metadata, which the Client remembers for an hour. It blocks for 30 minutes at most, unless
// ctx has a deadline.
func (c *Client) Type(ctx context.Context, subscription, name string) (TypeInfo, error) {
	sample, err := store.SampleOf(subscription, name)
	var info store.TypeInfo
	err = c.read(ctx, "deleter.Type", err, func(ctx context.Context) (err error) {
		info, err = store.TypeOf(ctx, c.arm, sample)
		return err
	})
	if err != nil {
		return TypeInfo{}, err
	}
	return TypeInfo(info), nil
}

// read calls do within a span and a time limit. badInput is the error, if any, that the caller's own arguments gave.
func (c *Client) read(ctx context.Context, span string, badInput error, do func(context.Context) error) (err error) {
	switch {
	case ctx == nil:
		return errclass.WithClass(errNilContext, errclass.Invalid)
	case c.toARM() == nil:
		return errclass.WithClass(errors.New("deleter: the client is nil, or was not made by NewClient"), errclass.Invalid)
	case badInput != nil:
		return errclass.WithClass(fmt.Errorf("deleter: %w", badInput), errclass.Invalid)
	}
	ctx, cancel := wait.Bound(ctx, readTimeout)
	defer cancel()
	ctx, endSpan := c.startSpan(ctx, span)
	defer func() { endSpan(err) }()
	if err := do(ctx); err != nil {
		return fmt.Errorf("deleter: %w", errtext.Brief(err))
	}
	return nil
}
