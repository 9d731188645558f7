package sweep_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"path"
	"strings"
	"time"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
)

const subscription = "00000000-0000-0000-0000-000000000000"

func nightly(ctx context.Context, client *deleter.Client) error {
	choices, err := sweep.Groups(ctx, client, sweep.Rule{
		Subscriptions: []string{subscription},
		Names:         []string{"ci-*"},
		ExpiryTag:     "DeleteAfter",
		OlderThan:     24 * time.Hour,
	})
	if err != nil {
		return err
	}
	graph := deleter.NewGraph(client)
	judged := make(map[string]map[string]string)
	for _, c := range choices {
		fmt.Printf("%s chosen=%t: %s\n", path.Base(c.ID), c.Chosen, c.Why)
		if !c.Chosen && !c.Due.IsZero() {
			fmt.Println("  warn its owner: it goes after", c.Due.Format(time.DateOnly))
		}
		if c.Chosen {
			judged[strings.ToLower(c.ID)] = c.Tags
			if err := graph.Discover(ctx, c.ID); err != nil {
				return err
			}
		}
	}
	// Keep a group that someone has tagged since it was chosen.
	d := deleter.Deleter{Keep: func(r deleter.Resource) bool {
		tags, chosen := judged[strings.ToLower(r.ID)]
		return chosen && !maps.Equal(tags, r.Tags)
	}}
	_, err = d.DeleteInOrder(ctx, graph)
	return err
}

func ExampleGroups() {
	const groups = "/subscriptions/" + subscription + "/resourceGroups/"
	server, err := armtest.NewServer(&armtest.Options{TimeScale: 1000})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	err = server.Load([]byte(`[
		{"id": "` + groups + `ci-1", "tags": {"DeleteAfter": "2020-06-30"}},
		{"id": "` + groups + `ci-2", "tags": {"DeleteAfter": "03/04/2020"}},
		{"id": "` + groups + `ci-3", "tags": {"DeleteAfter": "2999-06-30T12:00:00Z"}},
		{"id": "` + groups + `shop"}
	]`))
	if err != nil {
		panic(err)
	}
	client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
	if err != nil {
		panic(err)
	}

	err = nightly(context.Background(), client)
	fmt.Println(err, server.Exists(groups+"ci-1"), server.Exists(groups+"ci-2"))
	// Output:
	// ci-1 chosen=true: matches ci-*; expired at 2020-07-01T00:00:00Z
	// ci-2 chosen=false: DeleteAfter is "03/04/2020", which is ambiguous: write the year first, as in 2027-04-03
	// ci-3 chosen=false: expires at 2999-06-30T12:00:00Z
	//   warn its owner: it goes after 2999-06-30
	// shop chosen=false: the name matches no pattern
	// <nil> false true
}

func ExampleCheckProtect() {
	fmt.Println(sweep.CheckProtect("prod-*"))
	fmt.Println(sweep.CheckProtect("prod-.*"))
	// Output:
	// <nil>
	// the pattern `prod-.*` looks like a regular expression: write * for any text, ? for one character and [0-9] for a digit, as in prod-*; write a real dot or parenthesis in brackets, as in [.]*
}
