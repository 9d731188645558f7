package pager_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/pager"
)

const allResources = "/subscriptions/0000/resources?api-version=2021-04-01"

// newFakeARMClient returns a client for a fake ARM that holds the disks "db" and "web". An empty page
// comes before each page of its lists, as it often does in a large subscription.
func newFakeARMClient(faults ...armtest.Fault) *arm.Client {
	server, err := armtest.NewServer(nil)
	if err != nil {
		log.Fatal(err)
	}
	const disks = "/subscriptions/0000/resourceGroups/demo/providers/Microsoft.Compute/disks/"
	if err := server.Load(json.RawMessage(`[{"id": "` + disks + `db"}, {"id": "` + disks + `web"}]`)); err != nil {
		log.Fatal(err)
	}
	if err := server.Inject(append(faults, armtest.Fault{Kind: armtest.EmptyPages})...); err != nil {
		log.Fatal(err)
	}
	client, err := arm.NewClient("example", "v1.0.0", server.Credential(), server.ClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	return client
}

func ExampleList() {
	ctx, client := context.Background(), newFakeARMClient()

	for r, err := range pager.List[struct{ Name string }](ctx, client, allResources, nil) {
		if err != nil {
			fmt.Println("the list is incomplete:", err)
			return
		}
		fmt.Println(r.Name)
	}
	// Output:
	// db
	// web
}

func ExampleListFrom() {
	ctx, client := context.Background(), newFakeARMClient()
	pipeline, endpoint := client.Pipeline(), client.Endpoint()

	// pipeline is a runtime.Pipeline from azcore, and endpoint a URL such as "https://management.azure.com".
	opts := &pager.ListFromOptions{Header: http.Header{"Accept-Language": {"en-US"}}}
	const path = "/subscriptions/0000/resources?api-version=2021-04-01"
	all, err := pager.All(pager.ListFrom[struct{ Name string }](ctx, pipeline, endpoint, path, opts))
	fmt.Println(all, err)
	// Output: [{db} {web}] <nil>
}

func ExampleItems() {
	// An Azure SDK client returns a pager like this one from a method such as NewListPager.
	type response struct {
		Value    []string
		NextLink string
	}
	p := runtime.NewPager(runtime.PagingHandler[response]{
		More: func(page response) bool { return page.NextLink != "" },
		Fetcher: func(_ context.Context, previous *response) (response, error) {
			if previous == nil {
				return response{NextLink: "page 2"}, nil
			}
			return response{Value: []string{"db", "web"}}, nil
		},
	})

	all, err := pager.All(pager.Items(context.Background(), p, func(page response) []string { return page.Value }, nil))
	fmt.Println(all, err)
	// Output: [db web] <nil>
}

func ExampleQuery() {
	ctx, client := context.Background(), newFakeARMClient()

	type row struct{ ID, Name string }
	const query = "resources | project id, name | order by id asc"
	scope := &pager.QueryOptions{Subscriptions: []string{"0000"}}
	rows, err := pager.All(pager.Query[row](ctx, client, query, scope))
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range rows {
		fmt.Println(r.Name)
	}
	// Output:
	// db
	// web
}

// A list that cannot be read is an error, and never an empty list.
func ExampleAll() {
	client := newFakeARMClient(armtest.Fault{Status: http.StatusForbidden, Code: "AuthorizationFailed"})

	all, err := pager.All(pager.List[json.RawMessage](context.Background(), client, allResources, nil))
	fmt.Println(len(all), "items; failed:", err != nil)
	// Output: 0 items; failed: true
}

func ExampleFind() {
	type resource struct{ Name string }
	list := pager.List[resource](context.Background(), newFakeARMClient(), allResources, nil)

	fmt.Println(pager.Find(list, func(r resource) bool { return r.Name == "db" }))
	// Output: {db} <nil>
}

func ExampleOne() {
	ctx, client := context.Background(), newFakeARMClient()

	// client is an *arm.Client from azcore.
	type resource struct{ ID, Name string }
	query := url.Values{"api-version": {"2021-04-01"}, "$filter": {"name eq 'web'"}}
	r, err := pager.One(pager.List[resource](ctx, client, "/subscriptions/0000/resources?"+query.Encode(), nil))
	switch {
	case errors.Is(err, pager.ErrNotFound):
		fmt.Println("not on any page")
	case err != nil:
		fmt.Println("the search failed:", err)
	default:
		fmt.Println("found", r.Name)
	}
	// Output: found web
}
