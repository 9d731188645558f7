package armclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/disarm/disarm/internal/apiversion"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

// atVersion calls try as [apiversion.Provider.Try] does. pinned, or else the catalog's version, is never replaced.
func (c *Client) atVersion(ctx context.Context, id armid.ID, pinned string, try func(version string) error) error {
	if version := cmp.Or(pinned, catalog.Of(id).APIVersion); version != "" {
		return try(version)
	}
	p, err := c.provider(ctx, id)
	if err != nil {
		return err
	}
	return p.Try(id, try)
}

func (c *Client) provider(ctx context.Context, id armid.ID) (*apiversion.Provider, error) {
	return c.versions.Provider(ctx, c.Endpoint(), id, func(ctx context.Context, path, version string) (*http.Response, error) {
		return c.send(ratelimit.Urgent(ctx), request{method: http.MethodGet, path: path, version: version})
	})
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

// ChildTypes returns the types that id's provider declares directly under id's. Providers leave some
// children out, and declare actions that are no collections.
func (c *Client) ChildTypes(ctx context.Context, id armid.ID) ([]apiversion.ChildType, error) {
	p, err := c.metadata(ctx, id)
	if err != nil {
		return nil, err
	}
	return p.ChildTypes(id), nil
}

// metadata fetches the metadata of id's provider through temporary faults, and fails if there is none.
func (c *Client) metadata(ctx context.Context, id armid.ID) (p *apiversion.Provider, err error) {
	if err := wait.RetryRead(ctx, c.patience(ctx, id), func(ctx context.Context) (err error) { p, err = c.provider(ctx, id); return err }); err != nil {
		return nil, err
	}
	if p.Missing != nil {
		return nil, fmt.Errorf("looking up the types of %s: %w", id.Namespace(), p.Missing)
	}
	return p, nil
}
