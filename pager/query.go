package pager

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/disarm/disarm/internal/wait"
)

// QueryOptions gives a query its scope: subscriptions or management groups, not both.
type QueryOptions struct {
	Options

	// Subscriptions are GUIDs, and ManagementGroups are names; neither are whole ids.
	Subscriptions, ManagementGroups []string

	// AllSubscriptions is a scope of its own: every subscription that the caller can read.
	AllSubscriptions bool

	// PageSize is the most rows in a page. Default, and Resource Graph's limit: 1,000. Resource Graph
	// refuses a page above 16 MiB. [Query] then halves the size, down to one row, and goes on. Each refusal uses
	// quota, so set a smaller size, such as 250, for a query that projects properties.
	PageSize int
}

const (
	queryPath   = "/providers/Microsoft.ResourceGraph/resources?api-version=2022-10-01"
	maxPageSize = 1000
)

type queryRequest struct {
	Subscriptions    []string `json:"subscriptions,omitempty"`
	ManagementGroups []string `json:"managementGroups,omitempty"`
	Query            string   `json:"query"`
	Options          struct {
		Top          int    `json:"$top"`
		SkipToken    string `json:"$skipToken,omitempty"`
		ResultFormat string `json:"resultFormat"`
	} `json:"options"`
}

type queryResponse[T any] struct {
	Data         *[]T            `json:"data"`
	SkipToken    string          `json:"$skipToken"`
	TotalRecords int64           `json:"totalRecords"`
	Truncated    json.RawMessage `json:"resultTruncated"` // the string "true", or a boolean
}

// Query yields the rows of an Azure Resource Graph query, each decoded from JSON into a T. Without a
// scope in opts it is an error, since Resource Graph would search all that the caller can read.
//
// A result that is truncated, has fewer rows than its total or leaves subscriptions out is an error too.
// Resource Graph cannot page a query that has limit, take or sample, or no plain column, and it may repeat or skip
// rows of one with no order: project id, and order by it. Query waits between pages when the caller's quota is spent.
//
// One page may take 30 minutes, unless ctx has a deadline.
func Query[T any](ctx context.Context, client *arm.Client, query string, opts *QueryOptions) iter.Seq2[T, error] {
	if opts == nil {
		opts = &QueryOptions{}
	}
	request, invalid := newQueryRequest(query, opts)
	return stream(ctx, &opts.Options, func() (fetcher[T], error) {
		if invalid != nil {
			return nil, invalid
		}
		conn, err := connectionOf(client)
		if err != nil {
			return nil, err
		}
		at, err := newCursor(conn.endpoint, queryPath)
		if err != nil {
			return nil, err
		}
		run := queryRun[T]{conn: conn, url: at.url.String(), request: request, expectedRows: math.MaxInt64}
		return run.fetch, nil
	})
}

func newQueryRequest(query string, opts *QueryOptions) (queryRequest, error) {
	request := queryRequest{
		Subscriptions: slices.Clone(opts.Subscriptions), ManagementGroups: slices.Clone(opts.ManagementGroups), Query: query,
	}
	request.Options.ResultFormat, request.Options.Top = "objectArray", maxPageSize
	if opts.PageSize > 0 {
		request.Options.Top = min(opts.PageSize, maxPageSize)
	}
	switch {
	case strings.TrimSpace(query) == "":
		return request, invalidf("the query is empty")
	case opts.AllSubscriptions && len(opts.Subscriptions)+len(opts.ManagementGroups) > 0:
		return request, invalidf("the query has AllSubscriptions and another scope")
	case !opts.AllSubscriptions && len(opts.Subscriptions)+len(opts.ManagementGroups) == 0:
		return request, invalidf("the query has no scope: set QueryOptions.Subscriptions or ManagementGroups")
	case len(opts.Subscriptions) > 0 && len(opts.ManagementGroups) > 0:
		return request, invalidf("the query has both subscriptions and management groups, and Resource Graph takes one kind")
	}
	for _, scope := range slices.Concat(opts.Subscriptions, opts.ManagementGroups) {
		if scope == "" || strings.ContainsAny(scope, "/ \t\r\n") {
			return request, invalidf("the scope %.100q is neither a subscription's GUID nor a management group's name", scope)
		}
	}
	return request, nil
}

// queryRun is one reading of a query.
type queryRun[T any] struct {
	conn    connection
	url     string
	request queryRequest

	rows          int64
	expectedRows  int64     // the smallest total that any page gave, since resources come and go during the query
	quotaResetsAt time.Time // when there is quota again
}

func (q *queryRun[T]) fetch(ctx context.Context) (page[T], error) {
	resp, err := q.send(ctx)
	if err != nil {
		return page[T]{}, err
	}
	raw, err := payload(resp)
	if err != nil {
		return page[T]{}, err
	}
	var body queryResponse[T]
	if err := json.Unmarshal(raw, &body); err != nil {
		return page[T]{}, badAnswerf("decoding the answer: %w", err)
	}
	switch {
	case body.Data == nil:
		return page[T]{}, badAnswerf(`the answer has no "data"`)
	case strings.EqualFold(strings.Trim(string(body.Truncated), `"`), "true"):
		return page[T]{}, invalidf("Resource Graph truncated the result: project id, and use no limit, take or sample")
	case strings.EqualFold(resp.Header.Get("x-ms-tenant-subscription-limit-hit"), "true"):
		return page[T]{}, invalidf("Resource Graph left subscriptions out, as the scope has too many: query fewer at a time")
	}
	q.rows, q.expectedRows = q.rows+int64(len(*body.Data)), min(q.expectedRows, body.TotalRecords)
	if body.SkipToken == "" && q.rows < q.expectedRows {
		return page[T]{}, badAnswerf("Resource Graph gave %d of %d rows: order the query by id", q.rows, q.expectedRows)
	}
	q.request.Options.SkipToken, q.quotaResetsAt = body.SkipToken, time.Now().Add(quotaPause(resp.Header))
	return page[T]{items: *body.Data, more: body.SkipToken != "", link: body.SkipToken}, nil
}

// send asks for the next page, and for half as many rows each time that the page is too large. $top
// overrides the size in a skip token, so the token stays good.
func (q *queryRun[T]) send(ctx context.Context) (*http.Response, error) {
	for {
		if err := wait.Sleep(ctx, time.Until(q.quotaResetsAt)); err != nil {
			return nil, err
		}
		resp, err := q.conn.send(ctx, q.url, q.request)
		refusal, ok := errors.AsType[*azcore.ResponseError](err)
		if !ok || q.request.Options.Top == 1 || !saysTooLarge(refusal.RawResponse) {
			return resp, err
		}
		q.request.Options.Top /= 2
		q.quotaResetsAt = time.Now().Add(quotaPause(refusal.RawResponse.Header))
	}
}

func saysTooLarge(resp *http.Response) bool {
	if resp == nil || resp.StatusCode != http.StatusBadRequest {
		return false
	}
	type detail struct{ Code string }
	var body struct{ Error struct{ Details []detail } }
	raw, err := payload(resp)
	return err == nil && json.Unmarshal(raw, &body) == nil && slices.Contains(body.Error.Details, detail{"ResponsePayloadTooLarge"})
}

func quotaPause(header http.Header) time.Duration {
	reset, err := time.Parse(time.TimeOnly, header.Get("x-ms-user-quota-resets-after"))
	if err != nil || header.Get("x-ms-user-quota-remaining") != "0" {
		return 0
	}
	return reset.Sub(reset.Truncate(24 * time.Hour))
}
