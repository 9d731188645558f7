package armclient

import (
	"context"
	"strings"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/apiversion"
	"github.com/disarm/disarm/internal/armid"
)

// Declaration returns what the metadata of id's provider says of id's type. An unknown provider declares nothing.
// Metadata that the caller may not read is an error.
func (c *Client) Declaration(ctx context.Context, id armid.ID) (apiversion.Declaration, error) {
	p, err := c.metadata(ctx, id)
	switch {
	case err == nil:
		return p.Declaration(id), nil
	case strings.EqualFold(errclass.Classify(err).Code, "InvalidResourceNamespace"):
		return apiversion.Declaration{}, nil
	}
	return apiversion.Declaration{}, err
}
