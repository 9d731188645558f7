// Package armfixture gives the unit tests under deleter/internal a fake ARM and a store that reads it.
// Only tests may import it.
//
//	armfixture.Run(t, "a disk is read", func(t *testing.T, arm *armfixture.ARM) {
//		arm.Put(disk, `"tags": {"keep": "yes"}`)
//		reading := arm.NewStore().Get(t.Context(), armfixture.ID(disk))
//	})
package armfixture

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/fakearm"
)

// The scopes that most tests need. An id in the group is InGroup + "Microsoft.Compute/disks/d".
const (
	Subscription = "/subscriptions/00000000-0000-0000-0000-000000000001"
	Group        = Subscription + "/resourceGroups/g"
	InGroup      = Group + "/providers/"
)

// ARM is a fake ARM in this process, with a client for it.
type ARM struct {
	*fakearm.Server
	Client *armclient.Client

	t *testing.T
}

// New returns an empty ARM. Call it inside a synctest bubble, so that no wait is real. opts may be nil.
func New(t *testing.T, opts *fakearm.Options) *ARM {
	t.Helper()
	server, err := fakearm.New(opts)
	require.NoError(t, err)
	client, err := armclient.New(server.Credential(), *server.ClientOptions())
	require.NoError(t, err)
	return &ARM{Server: server, Client: client, t: t}
}

// Run runs a subtest in a synctest bubble, with an empty ARM.
func Run(t *testing.T, name string, test func(*testing.T, *ARM)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, New(t, nil)) })
	})
}

// NewStore returns an empty store that reads the fake.
func (a *ARM) NewStore() *store.Store { return store.New(a.Client, nil) }

// Seed loads bodies, such as those that package fakearm builds.
func (a *ARM) Seed(bodies ...json.RawMessage) {
	a.t.Helper()
	require.NoError(a.t, a.Load(bodies...))
}

// Put loads the resource that [Body] describes, or replaces its body.
func (a *ARM) Put(id string, members ...string) {
	a.t.Helper()
	a.Seed(Body(id, members...))
}

// RequestsFor returns the requests so far for one resource, or for the listing with that path.
func (a *ARM) RequestsFor(id string) (requests []fakearm.Request) {
	for _, r := range a.Requests() {
		if strings.EqualFold(r.ID, id) {
			requests = append(requests, r)
		}
	}
	return requests
}

// Body returns a resource's body. Each member is JSON such as `"tags": {"keep": "yes"}`.
func Body(id string, members ...string) json.RawMessage {
	return json.RawMessage("{" + strings.Join(append([]string{fmt.Sprintf(`"id": %q`, id)}, members...), ", ") + "}")
}

// ID parses an id, and panics if it is malformed.
func ID(text string) armid.ID {
	id, err := armid.Parse(text)
	if err != nil {
		panic(err)
	}
	return id
}
