package armclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

const (
	// probeVersion exists for no type, so ARM answers it with the list of those that do.
	probeVersion = "2000-01-01"

	maxVersionsTried = 5
	metadataLifetime = time.Hour
	denialLifetime   = time.Minute // a role may be granted at any moment
)

// versions caches what providers say of their types.
type versions struct {
	fetching keyedLock
	mu       sync.Mutex
	byPath   map[string]*provider
}

// provider is not changed once made.
type provider struct {
	types    map[string]resourceType // by type key
	children map[string][]ChildType  // by the type key of the parent
	missing  error                   // why there are none
	expires  time.Time
}

type resourceType struct {
	ResourceType string
	APIVersions  []string
	Capabilities string
}

// atVersion calls try with the best api-version for id, and then with the next best for as long as
// ARM refuses the version: a new one may not have reached every region. pinned is never replaced.
func (c *Client) atVersion(ctx context.Context, id armid.ID, pinned string, try func(version string) error) error {
	if version := cmp.Or(pinned, catalog.Of(id).APIVersion); version != "" {
		return try(version)
	}
	p, err := c.provider(ctx, id)
	if err != nil {
		return err
	}
	candidates, tried := p.candidates(id), []string(nil)
	for {
		err := try(candidates[0])
		supported, wrong := errtext.WrongVersion(err)
		if !wrong {
			return err
		}
		tried = append(tried, candidates[0])
		if supported != nil {
			candidates = bestFirst(supported)
		}
		candidates = slices.DeleteFunc(candidates, func(v string) bool { return slices.Contains(tried, v) })
		if len(candidates) == 0 || len(tried) == maxVersionsTried {
			return fmt.Errorf("no api-version found for %s: %w", id.Type(), cmp.Or(p.missing, err))
		}
	}
}

// candidates tries the exact type first, and then its parents, since many child types are unlisted.
func (p *provider) candidates(id armid.ID) []string {
	for typ := id.TypeKey(); strings.Contains(typ, "/"); typ = path.Dir(typ) {
		if listed := p.types[typ].APIVersions; len(listed) > 0 {
			return bestFirst(slices.Clone(listed))
		}
	}
	return []string{probeVersion}
}

// bestFirst puts stable versions before previews, and the newer first. The newest of all comes second at
// the latest, since a provider that refuses its stable version has often moved on to a preview. A
// provider's default is no guide: it is often years old, and an edit at an old version drops newer settings.
func bestFirst(versions []string) []string {
	suffixed := func(v string) int { return min(1, max(0, len(v)-len(probeVersion))) }
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(suffixed(a)-suffixed(b), strings.Compare(b, a)) })
	if at := slices.IndexFunc(versions, func(v string) bool { return v > versions[0] }); at > 1 {
		preview := versions[at]
		versions = slices.Insert(slices.Delete(versions, at, at+1), 1, preview)
	}
	return versions
}

func (c *Client) provider(ctx context.Context, id armid.ID) (*provider, error) {
	address := "/providers/" + id.Namespace()
	if subscription := id.Subscription(); subscription != "" {
		address = "/subscriptions/" + subscription + address
	}
	v, key := &c.versions, armid.Key(address)
	done, err := v.fetching.lock(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	defer done()
	v.mu.Lock()
	p := v.byPath[key]
	v.mu.Unlock()
	if p != nil && time.Now().Before(p.expires) {
		return p, nil
	}
	if p, err = c.fetchProvider(ctx, address, id.Namespace()); err != nil {
		return nil, fmt.Errorf("looking up the api-versions of %s: %w", id.Namespace(), err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byPath == nil {
		v.byPath = make(map[string]*provider)
	}
	v.byPath[key] = p
	return p, nil
}

// fetchProvider makes one attempt, so that those who queue behind it do not each sit out an outage.
func (c *Client) fetchProvider(ctx context.Context, address, namespace string) (*provider, error) {
	p := &provider{types: make(map[string]resourceType), children: make(map[string][]ChildType), expires: time.Now().Add(metadataLifetime)}
	resp, err := c.send(ratelimit.Urgent(ctx), request{method: http.MethodGet, path: address, version: catalog.ResourcesAPIVersion})
	if tenant := "/providers/" + namespace; errclass.Is(err, errclass.Denied) && address != tenant {
		// A role on one group need not cover the subscription's metadata.
		if shared, sharedErr := c.send(ratelimit.Urgent(ctx), request{method: http.MethodGet, path: tenant, version: catalog.ResourcesAPIVersion}); sharedErr == nil {
			resp, err = shared, nil
		}
	}
	if errclass.Is(err, errclass.Denied, errclass.NotFound) {
		// Probing still works.
		p.missing, p.expires = errtext.NotAbsence(err, errclass.Invalid), time.Now().Add(denialLifetime)
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	var metadata struct{ ResourceTypes []resourceType }
	if err := runtime.UnmarshalAsJSON(resp, &metadata); err != nil {
		return nil, err
	}
	for _, t := range metadata.ResourceTypes {
		key := armid.Key(namespace + "/" + t.ResourceType)
		p.types[key] = t
		child := ChildType{Name: path.Base(t.ResourceType), Tracked: strings.Contains(t.Capabilities, "SupportsLocation")}
		p.children[path.Dir(key)] = append(p.children[path.Dir(key)], child)
	}
	return p, nil
}

// awaitProvider fetches the metadata of id's provider if that is not known yet, through temporary faults.
func (c *Client) awaitProvider(ctx context.Context, id armid.ID) error {
	if catalog.Of(id).APIVersion != "" {
		return nil
	}
	err := wait.RetryRead(ctx, c.patience(ctx, id), func(ctx context.Context) error { _, err := c.provider(ctx, id); return err })
	if err != nil {
		c.outages.note(ctx, id, err)
	}
	return err
}

// ChildType is a type that a provider declares directly under another.
type ChildType struct {
	Name    string // its last segment
	Tracked bool   // its resources are in their group's listing
}

// ChildTypes returns the types that id's provider declares directly under id's. Providers leave some
// children out, and declare actions that are no collections.
func (c *Client) ChildTypes(ctx context.Context, id armid.ID) (types []ChildType, err error) {
	var p *provider
	if err := wait.RetryRead(ctx, c.patience(ctx, id), func(ctx context.Context) (err error) { p, err = c.provider(ctx, id); return err }); err != nil {
		return nil, err
	}
	if p.missing != nil {
		return nil, fmt.Errorf("looking up the types of %s: %w", id.Namespace(), p.missing)
	}
	return p.children[id.TypeKey()], nil
}
