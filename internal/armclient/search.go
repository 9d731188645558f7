package armclient

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/pager"
)

const (
	termsPerQuery  = 100
	searchPatience = 20 * time.Second // the callers can do without an answer
	searchColumns  = " | project id, type, location, tags, identity, properties | order by id asc"
)

// Search asks Resource Graph for the resources, in all subscriptions that the caller can read, whose
// properties or identity hold any of the terms, in any case. It leaves out those in some groups. The
// answer lags by seconds or more, so it is only a hint. It may also hold what other callers have just
// asked for, in any group.
func (c *Client) Search(ctx context.Context, terms []string, exceptGroups []armid.ID) (found []*Document, err error) {
	names := make(map[string][]string)
	for _, group := range exceptGroups {
		subscription := armid.Key(group.Subscription())
		names[subscription] = append(names[subscription], quote(group.Name()))
	}
	var outside strings.Builder
	for _, subscription := range slices.Sorted(maps.Keys(names)) {
		groups := strings.Join(names[subscription], ", ")
		fmt.Fprintf(&outside, "not(subscriptionId =~ %s and resourceGroup in~ (%s)) and ", quote(subscription), groups)
	}
	for batch := range slices.Chunk(terms, termsPerQuery) {
		var tests []string
		for _, term := range quoteAll(batch) {
			tests = append(tests, "tostring(properties) contains "+term, "tostring(identity) contains "+term)
		}
		rows, err := c.queries.ask(ctx, outside.String()+"("+strings.Join(tests, " or ")+")", len(batch), c.query)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// SearchByType asks Resource Graph for the resources of one type, in all subscriptions that the caller can read.
func (c *Client) SearchByType(ctx context.Context, typ string) ([]*Document, error) {
	rows, err := c.queries.ask(ctx, "type =~ "+quote(typ), 1, c.query)
	return slices.DeleteFunc(slices.Clone(rows), func(r *Document) bool { return r.ID.TypeKey() != armid.Key(typ) }), err
}

func (c *Client) query(ctx context.Context, conditions []string) (found []*Document, err error) {
	query := "resources | where (" + strings.Join(conditions, ") or (") + ")"
	opts := &pager.QueryOptions{AllSubscriptions: true, Options: pager.Options{RetryFor: searchPatience}}
	for row, err := range pager.Query[json.RawMessage](ratelimit.AsRead(ctx), c.arm, query+searchColumns, opts) {
		if err != nil {
			return nil, fmt.Errorf("asking Resource Graph: %w", err)
		}
		body, _ := decode(row) // what is no object has no id
		if id, err := armid.Parse(jsonpath.Text(body, "id")); err == nil {
			found = append(found, &Document{ID: id, Body: body})
		}
	}
	return found, nil
}

// quote returns a string literal of the query language, which escapes quotes and backslashes as Go does.
func quote(s string) string { return strconv.Quote(s) }

func quoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, s := range texts {
		quoted[i] = quote(s)
	}
	return quoted
}
