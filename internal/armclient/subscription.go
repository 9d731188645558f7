package armclient

import (
	"context"
	"net/url"
	"time"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// expandCreatedTime asks a listing for the time at which each item was created.
var expandCreatedTime = url.Values{"$expand": {"createdTime"}}.Encode()

// Groups lists the resource groups of a subscription. It asks for each group's createdTime, which
// ARM does not promise to give for groups. date is the time of the answer by ARM's clock, in whole
// seconds, or zero if the answer has no readable Date header.
func (c *Client) Groups(ctx context.Context, subscription armid.ID) (groups []*Document, date time.Time, err error) {
	r := request{path: subscription.Path() + "/resourcegroups", version: catalog.ResourcesAPIVersion, query: expandCreatedTime}
	groups, err = c.list(ctx, r, listOptions{date: &date})
	return groups, date, err
}

// Resources lists the tracked resources of a subscription, as [Client.Contents] lists those of a group.
// Their bodies have tags and a createdTime, and no properties. It gives up after limit items, if that is not 0.
func (c *Client) Resources(ctx context.Context, subscription armid.ID, limit int) ([]*Document, error) {
	r := request{path: subscription.Path() + "/resources", version: catalog.ResourcesAPIVersion, query: expandCreatedTime}
	return c.list(ctx, r, listOptions{of: subscription, limit: limit})
}
