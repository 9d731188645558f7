package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/signin"
)

//go:embed demo.json
var demoEstate []byte

const (
	demoGroups  = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/"
	demoGroup   = demoGroups + "shop"
	demoNetwork = demoGroup + "/providers/Microsoft.Network/"
	demoSpeed   = 30
)

const demoIntro = `This is a simulation: a fake Azure in this process, %d times as fast as the
real one. Nothing real is touched. It does what this command would:

  teardown --delete --yes --purge --allow detach,unlock -g shop

The group holds two machines behind a load balancer, a web app, a vault, a
database behind a private endpoint, and their network. These are in the way:

  - the group's listing has empty pages
  - web-1's NIC is still "in use" after web-1 has gone
  - the storage account has a lock
  - a subnet of another group, which must stay, uses the route table
  - the load balancer is busy, and the vault is throttled
  - the database server's delete is accepted, and then fails

`

var demoFaults = []armtest.Fault{
	{Kind: armtest.EmptyPages, ID: demoGroup + "/resources", N: 2},
	{Kind: armtest.StaleReference, ID: demoGroup + "/providers/Microsoft.Compute/virtualMachines/web-1", Lag: time.Minute},
	{
		Method: http.MethodDelete, ID: demoNetwork + "loadBalancers/web", Count: 1, Status: http.StatusConflict,
		Code: "AnotherOperationInProgress", Message: "Another operation on this or dependent resource is in progress.",
	},
	{
		Method: http.MethodDelete, Path: "/vaults/", Count: 1, Status: http.StatusTooManyRequests,
		Code: "TooManyRequests", Message: "Too many requests. Try again later.", Header: http.Header{"Retry-After": {"3"}},
	},
	{
		Kind: armtest.FailOperation, Method: http.MethodDelete, ID: demoGroup + "/providers/Microsoft.Sql/servers/orders", Count: 1,
		Code: "InternalServerError", Message: "An unexpected error occurred while processing the request.",
	},
}

// demo runs the tool's own job on the embedded fake. As Mermaid, it only draws the plan.
func demo(ctx context.Context, sys system, opts *options) error {
	server, err := armtest.NewServer(&armtest.Options{TimeScale: demoSpeed})
	if err != nil {
		return err
	}
	defer server.Close()
	if err := errors.Join(server.Load(demoEstate), server.Inject(demoFaults...)); err != nil {
		return err
	}
	opts.purge, opts.allow = true, input.Approvals{{Kind: deleter.ActionDetach}, {Kind: deleter.ActionUnlock}}
	j := newJob(opts, sys)
	if err := j.openTrace(); err != nil {
		return err
	}
	defer j.closeTrace()
	if err := j.connect(&signin.Session{Credential: server.Credential(), Options: *server.ClientOptions()}); err != nil {
		return err
	}
	if err := j.prepare(ctx, &source{Input: input.Input{IDs: []string{demoGroup}}}); err != nil {
		return err
	}
	if opts.format == formatMermaid {
		fmt.Fprintln(sys.stderr, "This is the plan for a simulated estate.")
		return j.showPlan()
	}

	fmt.Fprintf(sys.stderr, demoIntro, demoSpeed)
	fmt.Fprintln(sys.stderr, j.view.PlanText())
	err = j.apply(ctx)
	if err == nil && server.Exists(demoGroup) {
		err = errors.New("the report says that the group is gone, but the fake still has it")
	}
	fmt.Fprintf(sys.stderr, "That was a simulation, of %d requests. teardown --help tells the rest.\n", len(server.Requests()))
	return err
}
