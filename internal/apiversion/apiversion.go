// Package apiversion finds an api-version for any resource type, from its provider's metadata. Where the
// caller may not read that, it asks with a version that no type has, and ARM's refusal lists the real ones.
package apiversion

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
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

const (
	// metadataVersion is the api-version at which a provider's metadata is read.
	metadataVersion = "2021-04-01"

	// probeVersion exists for no type, so ARM answers it with the list of those that do.
	probeVersion = "2000-01-01"

	maxVersionsTried = 5
	metadataLifetime = time.Hour
	denialLifetime   = time.Minute // a role may be granted at any moment
)

// Get sends one GET to ARM. Any status but 2xx is an error.
type Get func(ctx context.Context, path, version string) (*http.Response, error)

// Cache holds what providers say of their types. The zero Cache is ready to use. It is safe for concurrent use.
type Cache struct {
	fetching wait.KeyedLock
	mu       sync.Mutex
	byURL    map[string]*Provider
}

// Provider is one provider's metadata. It is not changed once made.
type Provider struct {
	// Missing says why there is no metadata, if that is forbidden or the provider is unknown.
	Missing error

	versions map[string][]string    // by type key
	children map[string][]ChildType // by the type key of the parent
	declared map[string]Declaration // by type key
	expires  time.Time
}

// Declaration is what a provider's metadata says of a type. It is zero for a type that the metadata lacks.
type Declaration struct {
	Declared bool
	Tracked  bool // all its resources are in their group's listing, which those attached to another resource are not
}

// ChildType is a type that a provider declares directly under another.
type ChildType struct {
	Name    string // its last segment
	Tracked bool   // its resources are in their group's listing
}

// Provider returns the metadata of id's provider at an endpoint. It calls get if that is not known yet. It makes
// one attempt, so that those who queue behind it do not each sit out an outage.
func (c *Cache) Provider(ctx context.Context, endpoint string, id armid.ID, get Get) (*Provider, error) {
	address := "/providers/" + id.Namespace()
	if subscription := id.Subscription(); subscription != "" {
		address = "/subscriptions/" + subscription + address
	}
	key := armid.Key(endpoint + address)
	done, err := c.fetching.Lock(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	defer done()
	c.mu.Lock()
	p := c.byURL[key]
	c.mu.Unlock()
	if p != nil && time.Now().Before(p.expires) {
		return p, nil
	}
	if p, err = fetch(ctx, get, address, id.Namespace()); err != nil {
		return nil, fmt.Errorf("looking up the api-versions of %s: %w", id.Namespace(), err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byURL == nil {
		c.byURL = make(map[string]*Provider)
	}
	c.byURL[key] = p
	return p, nil
}

func fetch(ctx context.Context, get Get, address, namespace string) (*Provider, error) {
	p := &Provider{versions: make(map[string][]string), children: make(map[string][]ChildType), declared: make(map[string]Declaration)}
	p.expires = time.Now().Add(metadataLifetime)
	resp, err := get(ctx, address, metadataVersion)
	if tenant := "/providers/" + namespace; errclass.Is(err, errclass.Denied) && address != tenant {
		// A role on one group need not cover the subscription's metadata.
		if shared, sharedErr := get(ctx, tenant, metadataVersion); sharedErr == nil {
			resp, err = shared, nil
		}
	}
	if errclass.Is(err, errclass.Denied, errclass.NotFound) {
		// Probing still works.
		p.Missing, p.expires = errtext.NotAbsence(err, errclass.Invalid), time.Now().Add(denialLifetime)
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	var metadata struct {
		ResourceTypes []struct {
			ResourceType string
			APIVersions  []string
			Capabilities string
		}
	}
	if err := runtime.UnmarshalAsJSON(resp, &metadata); err != nil {
		return nil, err
	}
	for _, t := range metadata.ResourceTypes {
		key := armid.Key(namespace + "/" + t.ResourceType)
		p.versions[key] = t.APIVersions
		child := ChildType{Name: path.Base(t.ResourceType), Tracked: strings.Contains(t.Capabilities, "SupportsLocation")}
		p.children[path.Dir(key)] = append(p.children[path.Dir(key)], child)
		p.declared[key] = Declaration{Declared: true, Tracked: child.Tracked && !strings.Contains(t.Capabilities, "SupportsExtension")}
	}
	return p, nil
}

// HasTypes reports whether the metadata declares any type.
func (p *Provider) HasTypes() bool { return len(p.versions) > 0 }

// Declaration returns what the metadata says of id's type.
func (p *Provider) Declaration(id armid.ID) Declaration { return p.declared[id.TypeKey()] }

// ChildTypes returns the types that are declared directly under id's.
func (p *Provider) ChildTypes(id armid.ID) []ChildType { return p.children[id.TypeKey()] }

// Try calls try with the best api-version for id, and then with the next best for as long as ARM refuses the
// version: a new one may not have reached every region.
func (p *Provider) Try(id armid.ID, try func(version string) error) error {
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
			return fmt.Errorf("no api-version found for %s: %w", id.Type(), cmp.Or(p.Missing, err))
		}
	}
}

// candidates tries the exact type first, and then its parents, since many child types are unlisted.
func (p *Provider) candidates(id armid.ID) []string {
	for typ := id.TypeKey(); strings.Contains(typ, "/"); typ = path.Dir(typ) {
		if listed := p.versions[typ]; len(listed) > 0 {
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
