package armclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/pager"
)

// ErrFirstPage is in the error of a listing that ARM refused outright, or answered with something that
// is no list. Whether that means that there is nothing to list is for the caller to say.
var ErrFirstPage = errors.New("the listing was refused")

// ErrTooMany is the error of a listing that has more items than its caller wants to read.
var ErrTooMany = errors.New("the listing is too long")

// Contents lists the tracked resources of a group, children among them. Their bodies have tags and a
// createdTime, and no properties. The list lags in both directions. It is NotFound only where the group itself reads so.
func (c *Client) Contents(ctx context.Context, group armid.ID) (contents []*Document, err error) {
	var final error // what the listing's own retries have given up on
	err = retryRead(ctx, func(ctx context.Context) error {
		contents, final = c.list(ctx, request{path: group.Path() + "/resources", version: catalog.ResourcesAPIVersion, query: expandCreatedTime}, listOptions{of: group})
		if !errclass.Is(final, errclass.NotFound) {
			return nil
		}
		if _, err := c.get(ctx, group, ""); err != nil {
			return err
		}
		return errclass.WithClass(final, errclass.Busy)
	})
	if i := slices.IndexFunc(contents, func(r *Document) bool { return !group.Contains(r.ID) }); i >= 0 {
		final = errclass.WithClass(fmt.Errorf("%s lists %s, which does not lie in it", group, contents[i].ID), errclass.Invalid)
	}
	if err = cmp.Or(err, final); err != nil {
		return nil, err
	}
	return contents, nil
}

// Locks lists the management locks at, above and below a scope.
func (c *Client) Locks(ctx context.Context, scope armid.ID) ([]*Document, error) {
	return c.list(ctx, request{path: scope.Path() + catalog.LocksPath, version: catalog.LocksAPIVersion}, listOptions{of: scope.Group()})
}

// Siblings lists the collection that id is in, with whole bodies.
func (c *Client) Siblings(ctx context.Context, id armid.ID) ([]*Document, error) {
	items, _, err := c.ListByType(ctx, id, id.Parent(), 0)
	return items, err
}

// ListByType lists the resources of id's type in a scope, with whole bodies. The scope is id's parent or, if that is a
// group, its subscription. It gives up after limit items, if that is not 0. pages is 1 only if one answer held them all.
func (c *Client) ListByType(ctx context.Context, id, scope armid.ID, limit int) (items []*Document, pages int, err error) {
	address := path.Dir(id.String())
	if scope.Key() != id.Parent().Key() {
		address = scope.String() + "/providers/" + id.Type()
	}
	items, err = c.listAt(ctx, Call{Path: address}, listOptions{within: scope, limit: limit, pages: &pages})
	return items, pages, err
}

// List reads the collection that a call addresses. Its items may be anywhere: a plan lists the sites
// that run on it.
func (c *Client) List(ctx context.Context, call Call) ([]*Document, error) {
	return c.listAt(ctx, call, listOptions{})
}

func (c *Client) listAt(ctx context.Context, call Call, opts listOptions) (items []*Document, err error) {
	if _, opts.of, err = call.request(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFirstPage, err)
	}
	if err := c.awaitProvider(ctx, opts.of); err != nil {
		return nil, err
	}
	err = c.atAddress(ctx, call, func(r request, _ armid.ID) (err error) {
		items, err = c.list(ctx, r, opts)
		return err
	})
	return items, err
}

type listOptions struct {
	of     armid.ID // has the type that is listed
	within armid.ID // if it is set, items that are not in it are left out
	limit  int
	date   *time.Time // if it is set, a complete listing stores the Date header of its last page here
	pages  *int       // if it is set, a complete listing stores about how many pages it had here
}

// list keeps an item whose id is not [armid.ID.Addressable], since it exists all the same. Only one with no
// id of any kind fails the listing.
func (c *Client) list(ctx context.Context, r request, opts listOptions) (resources []*Document, err error) {
	defer func() { c.outages.note(ctx, opts.of, err) }()
	var last *http.Response
	var counted *http.Response
	pagesWithItems := 0
	retry := &pager.Options{RetryFor: max(time.Nanosecond, c.patience(ctx, opts.of))}
	for item, err := range pager.List[json.RawMessage](policy.WithCaptureResponse(ctx, &last), c.arm, r.target(), retry) {
		if err != nil {
			if err = reclassify(ctx, err); isFirstPage(last, r) && isRefusal(last, err) {
				err = fmt.Errorf("%w: %w", ErrFirstPage, err)
			}
			return nil, err
		}
		if last != counted {
			counted, pagesWithItems = last, pagesWithItems+1
		}
		body, _ := decode(item) // what is no object has no id
		text := "/" + strings.Trim(jsonpath.Text(body, "id"), "/")
		id, err := armid.ParseListed(text)
		switch {
		case !opts.within.IsZero() && !strings.HasPrefix(armid.Key(text), opts.within.Key()+"/"):
		case text == "/" && !opts.of.IsGroup() && !opts.of.IsSubscription(): // some collections hold plain values
		case err != nil:
			return nil, errclass.WithClass(fmt.Errorf("%s lists what cannot be addressed: %w", r.path, err), errclass.Invalid)
		case opts.limit > 0 && len(resources) == opts.limit:
			return nil, ErrTooMany
		default:
			resources = append(resources, newDocument(id, body))
		}
	}
	if opts.date != nil && last != nil {
		*opts.date, _ = http.ParseTime(last.Header.Get("Date")) // an error leaves it zero
	}
	if opts.pages != nil {
		if *opts.pages = 1; !isFirstPage(last, r) {
			*opts.pages = max(2, pagesWithItems)
		}
	}
	return resources, nil
}

func isRefusal(first *http.Response, err error) bool {
	if first.StatusCode == http.StatusOK {
		return errclass.Is(err, errclass.Failed) // it is a single resource
	}
	return first.StatusCode == http.StatusNotImplemented || errclass.Is(err, errclass.NotFound, errclass.Invalid, errclass.Conflict)
}

func isFirstPage(resp *http.Response, first request) bool {
	return resp != nil && resp.Request != nil && strings.HasSuffix(first.target(), "?"+resp.Request.URL.RawQuery)
}
