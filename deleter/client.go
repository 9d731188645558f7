package deleter

import (
	"fmt"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/disarm/disarm/deleter/internal/engine"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armclient"
)

// ClientOptions configures a [Client]. nil means the public cloud.
type ClientOptions struct {
	// ClientOptions are azcore's, with three exceptions. Provider registration is always off, as it
	// would write during a read. APIVersion is ignored: see [Resource.APIVersion]. Of Retry only
	// TryTimeout counts (default 90 s), since the run paces and retries requests by itself. That default does
	// not cut off the DELETE of a [Client.Delete] whose context has a deadline.
	//
	// The default Transport follows no redirects, and neither should yours.
	arm.ClientOptions

	// OnThrottle is called when requests begin to be held back for 5 seconds or more, by a 429, by a Retry-After on
	// a fault, or by the Client's own budgets. It is called once for each pause, and again only if what is left of it
	// more than doubles. Shorter waits that follow each other count as one pause, once they add up to 5 seconds.
	//
	// It may be called concurrently. Requests wait for it, so it must return soon, and must not use the Client.
	OnThrottle func(Throttle)
}

// Throttle says why requests are held back.
type Throttle struct {
	// Limit is for people, and its wording may change. It completes "waiting for", as in "Microsoft.Storage's limit on listings".
	Limit string
	// Wait is about how long the requests that are waiting now will be held back.
	Wait time.Duration
}

// Client is a connection to ARM, for any number of subscriptions. It is safe for concurrent use,
// and should be shared. It holds each subscription's request budget, and across all its runs it sends
// the writes under one resource one at a time. A run that is blocked by a resource of another run on
// the same Client waits for that run. A Client has no goroutine, and needs no closing.
type Client struct {
	connection
	arm  *armclient.Client
	runs *engine.Peers
}

// connection lets package sweep read through a Client.
type connection = store.Connection

// NewClient returns a client. It sends nothing.
func NewClient(cred azcore.TokenCredential, opts *ClientOptions) (*Client, error) {
	if opts == nil {
		opts = new(ClientOptions)
	}
	client, err := armclient.New(cred, opts.ClientOptions)
	if err != nil {
		return nil, fmt.Errorf("deleter: %w", err)
	}
	if tell := opts.OnThrottle; tell != nil {
		client.OnThrottle(func(limit string, wait time.Duration) { tell(Throttle{Limit: limit, Wait: wait}) })
	}
	return &Client{connection: store.NewConnection(client), arm: client, runs: new(engine.Peers)}, nil
}

// toARM returns nil for a nil Client.
func (c *Client) toARM() *armclient.Client {
	if c == nil {
		return nil
	}
	return c.arm
}

// peers returns nil for a nil Client.
func (c *Client) peers() *engine.Peers {
	if c == nil {
		return nil
	}
	return c.runs
}
