package armclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

const readPatience = 3 * time.Minute // how long a read is retried through temporary faults

// Document is a body as it was read. Its numbers are [json.Number], so that it can be written back
// without loss.
type Document struct {
	ID   armid.ID
	Body map[string]any
	// ReadAt is when the answer arrived.
	ReadAt time.Time

	etag, version string

	once  sync.Once
	facts *refs.Facts

	childrenOnce sync.Once
	children     map[string]map[string]any
}

func newDocument(id armid.ID, body map[string]any) *Document {
	return &Document{ID: id, Body: body, ReadAt: time.Now()}
}

// State returns the resource's provisioningState.
func (r *Document) State() provisioning.State { return provisioning.Of(r.Body) }

// Facts returns what the body said of other resources at the first call. It is safe for concurrent use.
func (r *Document) Facts() *refs.Facts {
	r.once.Do(func() { r.facts = refs.Read(r.ID, r.Body) })
	return r.facts
}

// Child returns the body of a child that is in this one, or nil. It is safe for concurrent use.
func (r *Document) Child(id armid.ID) map[string]any {
	r.childrenOnce.Do(func() { r.children = refs.Children(r.ID, r.Body) })
	return r.children[id.Key()]
}

// Clone returns a copy whose body may be changed.
func (r *Document) Clone() *Document {
	data, _ := json.Marshal(r.Body) // it was decoded from JSON
	body, _ := decode(data)
	return &Document{ID: r.ID, Body: body, ReadAt: r.ReadAt}
}

// Location returns the region in the body. It is "" for a resource that is not tracked.
func (r *Document) Location() string { return jsonpath.Text(r.Body, "location") }

// IsGone reports whether the body is one that its type shows for a deleted resource.
func (r *Document) IsGone() bool {
	gone := catalog.Of(r.ID).GoneWhen
	return gone.At != "" && gone.Holds(r.Body)
}

// Get reads a resource, at the given api-version or, for "", the best one.
func (c *Client) Get(ctx context.Context, id armid.ID, version string) (r *Document, err error) {
	err = wait.RetryRead(ctx, c.patience(ctx, id), func(ctx context.Context) (err error) { r, err = c.get(ctx, id, version); return err })
	c.outages.note(ctx, id, err)
	return r, err
}

func (c *Client) get(ctx context.Context, id armid.ID, pinned string) (*Document, error) {
	if catalog.ReadThroughParent(id) {
		return c.getPart(ctx, id, pinned)
	}
	if err := armid.CheckPath(id.Path()); err != nil {
		return c.getListed(ctx, id, err)
	}
	var r *Document
	err := c.atVersion(ctx, id, pinned, func(version string) (err error) { r, err = c.getAt(ctx, id, version); return err })
	info := errclass.Classify(err)
	switch {
	case info.Class == errclass.NotFound && info.Code == "":
		return nil, cmp.Or(c.checkEndpoint(ctx, id), err)
	case err == nil && r.IsGone():
		return nil, absent(id)
	}
	return r, err
}

func (c *Client) getAt(ctx context.Context, id armid.ID, version string) (*Document, error) {
	if catalog.IsReadByHEAD(id) {
		if _, err := c.send(ctx, request{method: http.MethodHead, path: id.Path(), version: version}); err != nil {
			return nil, err
		}
		return newDocument(id, map[string]any{}), nil
	}
	resp, err := c.send(ctx, request{method: http.MethodGet, path: id.Path(), version: version})
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusNoContent {
		return nil, absent(id) // as a few providers put it
	}
	data, err := runtime.Payload(resp)
	if err != nil {
		return nil, err
	}
	body, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("the body of %s is not a JSON object: %w", id, err)
	}
	r := newDocument(id, body)
	r.version, r.etag = version, cmp.Or(resp.Header.Get("ETag"), jsonpath.Text(body, "etag"))
	return r, nil
}

// ErrNotARM is in the error of a read whose answer could have come from any web server.
var ErrNotARM = errors.New("the endpoint does not answer as Azure Resource Manager does")

// checkEndpoint is for a 404 with no error code, or a 204. A wrong endpoint or a proxy answers every
// request so, and that must not pass for "absent". ARM shows itself by the provider's metadata.
func (c *Client) checkEndpoint(ctx context.Context, id armid.ID) error {
	p, err := c.provider(ctx, id)
	if err != nil {
		return errtext.NotAbsence(err, errclass.Invalid)
	}
	if !p.HasTypes() && errclass.Classify(p.Missing).Code == "" {
		return errclass.WithClass(fmt.Errorf("reading %s: %w", id, ErrNotARM), errclass.Invalid)
	}
	return nil
}

// getPart reads through the parent, since a 404 for the part's own id would prove nothing.
func (c *Client) getPart(ctx context.Context, id armid.ID, pinned string) (*Document, error) {
	parent, err := c.get(ctx, id.Parent(), pinned)
	if err != nil {
		return nil, err
	}
	body := parent.Child(id)
	if body == nil {
		return nil, absent(id)
	}
	return newDocument(id, body), nil
}

// getListed reads a resource that cannot be addressed from the listing of its type. It never finds it absent,
// since two listings may spell an odd name differently.
func (c *Client) getListed(ctx context.Context, id armid.ID, unaddressable error) (*Document, error) {
	siblings, err := c.Siblings(Optional(ctx), id) // the caller retries
	if errclass.Is(err, errclass.Transient, errclass.Throttled) {
		return nil, err
	}
	for _, r := range siblings {
		if r.ID.Key() == id.Key() {
			return r, nil
		}
	}
	return nil, errclass.WithClass(unaddressable, errclass.Invalid)
}

func absent(id armid.ID) error {
	return errclass.WithClass(fmt.Errorf("%s does not exist", id), errclass.NotFound)
}

func decode(data []byte) (body map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&body)
	return body, err
}

// retryRead repeats a read while its faults are temporary.
func retryRead(ctx context.Context, read func(context.Context) error) error {
	return wait.RetryRead(ctx, patienceOf(ctx), read)
}

type optionalKey struct{}

// Optional marks ctx's reads as ones that the caller can do without. They are not retried.
func Optional(ctx context.Context) context.Context {
	return context.WithValue(ctx, optionalKey{}, true)
}

func patienceOf(ctx context.Context) time.Duration {
	if ctx.Value(optionalKey{}) != nil {
		return 0
	}
	return readPatience
}

// patience is how long a read of id, or of its collection, is retried.
func (c *Client) patience(ctx context.Context, id armid.ID) time.Duration {
	return min(patienceOf(ctx), c.outages.patience(id))
}
