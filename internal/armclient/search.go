package armclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errcode"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/pager"
)

// ErrNoSearch is in the error of a search in a cloud that has no Resource Graph, such as Azure Stack Hub.
// The class of that error is Invalid.
var ErrNoSearch = errors.New("this cloud has no Resource Graph")

// queryKind is a query that takes a list of terms.
type queryKind struct {
	from     string // a table, and what narrows it
	test     string // what stands before the list
	columns  string
	pageSize int
	narrow   bool // it looks at only some types
}

const (
	summaryColumns = "id, type, location, tags, managedBy"
	bodyColumns    = summaryColumns + ", kind, identity, properties"

	// Resource Graph refuses a page above 16 MiB, which 1,000 whole bodies can exceed.
	bodiesPerPage    = 250
	summariesPerPage = 1000
)

// The query language's operators ignore case only for ASCII, so both sides of a test are in lower case.
var (
	byMention = queryKind{"resources", `tolower(strcat(tostring(properties), " ", tostring(identity), " ", tostring(tags))) has_any`, bodyColumns, bodiesPerPage, false}
	byGroup   = queryKind{"resources", `tolower(strcat(subscriptionId, "/", resourceGroup)) in`, summaryColumns, summariesPerPage, false}
)

// Search asks Resource Graph for the resources, in all subscriptions that the caller can read, whose
// properties, identity or tags hold any of the terms. A term matches in any case, and only as whole words:
// "dev" matches "dev-1" but not "device".
//
// The answer has whole bodies, which must not be changed. It lags by seconds or more, and may also hold
// what other callers have just asked for.
func (c *Client) Search(ctx context.Context, terms []string) ([]*Document, error) {
	return c.searchMentions(ctx, byMention, terms)
}

// SearchTable is [Client.Search] among the resources of some types, in any of Resource Graph's tables.
func (c *Client) SearchTable(ctx context.Context, table string, types, terms []string) ([]*Document, error) {
	kind := byMention
	kind.narrow = true
	kind.from = fmt.Sprintf("%s | where type in~ (%s)", table, strings.ToLower(quoteList(types)))
	return c.searchMentions(ctx, kind, terms)
}

func (c *Client) searchMentions(ctx context.Context, kind queryKind, terms []string) ([]*Document, error) {
	var spellings []string
	for _, term := range terms {
		for _, lower := range lowerSpellings(strings.Trim(term, "/")) {
			spellings = append(spellings, lower, strings.ReplaceAll(lower, " ", "%20")) // as Azure Monitor writes ids
		}
	}
	return c.search(ctx, kind, spellings, func(armid.ID) bool { return true })
}

// SearchGroups asks Resource Graph for the resources in the groups. Their bodies have an id, a type, a location,
// tags and managedBy, and no properties.
func (c *Client) SearchGroups(ctx context.Context, groups ...armid.ID) ([]*Document, error) {
	var terms []string
	wanted := make(map[string]bool)
	for _, group := range groups {
		terms, wanted[group.Key()] = append(terms, lowerSpellings(group.Subscription()+"/"+group.Name())...), true
	}
	return c.search(ctx, byGroup, terms, func(id armid.ID) bool { return wanted[id.Group().Key()] })
}

var finalSigma = regexp.MustCompile(`σ(\PL|$)`)

// lowerSpellings returns what tolower may make of a text that equals s in any case. s may be an [armid.Key],
// which has non-ASCII letters in upper case. That loses the difference between σ and the ς at a word's end,
// and between the Greek μ and the micro sign.
func lowerSpellings(s string) []string {
	lower := strings.ToLower(s)
	return slices.Compact([]string{lower, finalSigma.ReplaceAllString(lower, "ς$1"), strings.ReplaceAll(lower, "\u03bc", "\u00b5")})
}

// search returns each wanted resource once, as the latest query showed it.
func (c *Client) search(ctx context.Context, kind queryKind, terms []string, wanted func(armid.ID) bool) (found []*Document, err error) {
	slices.Sort(terms)
	terms = slices.DeleteFunc(slices.Compact(terms), func(term string) bool { return term == "" }) // it would match everything
	rows, err := c.queries.ask(ctx, kind, terms, c.query)
	if err != nil {
		return nil, err
	}
	position := make(map[string]int)
	for _, row := range rows {
		if i, seen := position[row.ID.Key()]; seen {
			found[i] = row
		} else if wanted(row.ID) {
			position[row.ID.Key()], found = len(found), append(found, row)
		}
	}
	return found, nil
}

func (c *Client) query(ctx context.Context, kind queryKind, terms []string, patience time.Duration) (found []*Document, err error) {
	query := fmt.Sprintf("%s | where %s (%s) | project %s | order by id asc", kind.from, kind.test, quoteList(terms), kind.columns)
	opts := &pager.QueryOptions{AllSubscriptions: true, PageSize: kind.pageSize, Options: pager.Options{RetryFor: max(time.Nanosecond, patience)}}
	for row, err := range pager.Query[json.RawMessage](ratelimit.AsRead(ctx), c.arm, query, opts) {
		switch {
		case err != nil && len(found) == 0 && saysNoSearch(err):
			return nil, errclass.WithClass(fmt.Errorf("%w: %w", ErrNoSearch, err), errclass.Invalid)
		case err != nil:
			return nil, fmt.Errorf("asking Resource Graph: %w", err)
		}
		body, _ := decode(row) // what is no object has no id
		if id, err := armid.ParseListed(jsonpath.Text(body, "id")); err == nil {
			found = append(found, newDocument(id, body))
		}
	}
	return found, nil
}

// saysNoSearch reports whether ARM does not know Resource Graph's address, its provider or its type.
func saysNoSearch(err error) bool {
	info := errclass.Classify(err)
	if info.Class != errclass.NotFound && info.Class != errclass.Invalid {
		return false
	}
	unknown := func(code string) bool { return strings.EqualFold(code, info.Code) }
	return info.Status == http.StatusNotFound || unknown("InvalidResourceNamespace") || slices.ContainsFunc(errcode.WrongVersion, unknown)
}

// literalEscapes are the escapes that the query language documents. It lacks some of Go's.
var literalEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// quoteList returns string literals of the query language, with commas between them.
func quoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, s := range texts {
		quoted[i] = `"` + literalEscapes.Replace(s) + `"`
	}
	return strings.Join(quoted, ", ")
}
