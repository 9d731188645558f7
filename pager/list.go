package pager

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// List yields the items of any ARM list, each decoded from JSON into a T. path starts with "/" and
// carries its api-version, as in "/subscriptions/…/resources?api-version=2021-04-01". Escape what
// users gave with [net/url.PathEscape] or [net/url.QueryEscape]; List escapes only what no URL may hold.
//
// A link to another host or scheme than the client's is an error, and is not followed. So is an
// answer that is not a list. A link may be relative or unescaped, and gets the api-version if it has none.
//
// Set DisableRPRegistration on the client. Otherwise azcore registers a provider that is not registered, which is a write.
//
// One page may take 30 minutes, unless ctx has a deadline.
func List[T any](ctx context.Context, client *arm.Client, path string, opts *Options) iter.Seq2[T, error] {
	return list[T](ctx, func() (connection, error) { return connectionOf(client) }, path, opts)
}

// ListFromOptions tunes [ListFrom]. nil, or a zero field, means the default.
type ListFromOptions struct {
	Options

	// Header is sent with every page, in place of any header of the same name that ListFrom sets, such as
	// Accept. ListFrom copies it when it is called, and never changes it. Default: none.
	Header http.Header
}

// ListFrom is [List] for a caller who has a pipeline and no [arm.Client], or who sends headers. endpoint is
// ARM's URL, such as "https://management.azure.com", and only links to it are followed. The pipeline must add the token.
//
// A zero pipeline, or a malformed endpoint or header, is an [errclass.Invalid] error, and nothing is sent.
func ListFrom[T any](ctx context.Context, pl runtime.Pipeline, endpoint, path string, opts *ListFromOptions) iter.Seq2[T, error] {
	if opts == nil {
		opts = &ListFromOptions{}
	}
	header := opts.Header.Clone()
	return list[T](ctx, func() (connection, error) { return newConnection(pl, endpoint, header) }, path, &opts.Options)
}

func list[T any](ctx context.Context, connect func() (connection, error), path string, opts *Options) iter.Seq2[T, error] {
	body := opts.withDefaults().Body
	return stream(ctx, opts, func() (fetcher[T], error) {
		conn, err := connect()
		if err != nil {
			return nil, err
		}
		at, err := newCursor(conn.endpoint, path)
		if err != nil {
			return nil, err
		}
		link, first := "", true
		return func(ctx context.Context) (page[T], error) {
			// A bad link is an error only here, so that the page which held it is still yielded.
			next, err := at.follow(link)
			if err != nil {
				return page[T]{}, err
			}
			resp, err := conn.send(ctx, next.url.String(), body)
			if err != nil {
				return page[T]{}, err
			}
			if resp.StatusCode == http.StatusNoContent && first { // how the billing services say "none"
				return page[T]{}, nil
			}
			p, err := decodeList[T](resp)
			if err != nil {
				return page[T]{}, err
			}
			at, link, first = next, p.link, false
			return p, nil
		}, nil
	})
}

// payload returns the body. azcore's UnmarshalAsJSON is not used, because it accepts an empty body,
// which would then look like the last page.
func payload(resp *http.Response) ([]byte, error) {
	body, err := runtime.Payload(resp)
	return bytes.TrimLeft(body, "\ufeff \t\r\n"), err
}

// listBody holds every spelling of a page. Its items stay raw, to tell null from absent.
type listBody struct {
	Value      json.RawMessage `json:"value"`
	Values     json.RawMessage `json:"values"`
	Properties struct {        // Cost Management
		Rows     json.RawMessage `json:"rows"`
		NextLink string          `json:"nextLink"`
	} `json:"properties"`

	NextLink    string `json:"nextLink"`
	AtNextLink  string `json:"@nextLink"`
	AtODataLink string `json:"@odata.nextLink"`
	ODataLink   string `json:"odata.nextLink"`
}

func decodeList[T any](resp *http.Response) (page[T], error) {
	raw, err := payload(resp)
	if err != nil {
		return page[T]{}, err
	}
	var body listBody
	if bytes.HasPrefix(raw, []byte("[")) { // Compute's image lists have no envelope
		body.Value = raw
	} else if err := json.Unmarshal(raw, &body); err != nil {
		return page[T]{}, badAnswerf("the answer is not a list: %w", err)
	}
	var p page[T]
	p.link = strings.TrimSpace(cmp.Or(body.NextLink, body.AtNextLink, body.AtODataLink, body.ODataLink, body.Properties.NextLink))
	p.more = p.link != ""
	for _, items := range []json.RawMessage{body.Value, body.Values, body.Properties.Rows} {
		if items == nil {
			continue
		}
		if err := json.Unmarshal(items, &p.items); err != nil {
			return page[T]{}, badAnswerf("decoding the items: %w", err)
		}
		return p, nil
	}
	if !onlyLinks(raw) {
		return page[T]{}, badAnswerf(`the answer has no "value", so it is not a list; does the path name one resource?`)
	}
	return p, nil
}

// onlyLinks reports whether a page is an object with nothing but its link, as from a service that
// leaves out an empty array.
func onlyLinks(raw []byte) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return false
	}
	for name := range fields {
		if !strings.HasSuffix(strings.ToLower(name), "nextlink") {
			return false
		}
	}
	return true
}
