package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// checkVersion1 refuses a plan of version 1 that is out of date. The library now finds more children
// than the first release did. Such a child is no sign of a change, and goes with its parent as it did then.
func (j *job) checkVersion1(ctx context.Context) error {
	unlisted, err := version1{j.saved}.unlisted(ctx, j.client)
	if err != nil {
		return err
	}
	hidden, err := version1{j.saved}.hiddenChildren(ctx, j.client, unlisted)
	if err != nil {
		return fmt.Errorf("checking whether the plan is out of date: %w", render.Brief(err))
	}
	if extra := slices.DeleteFunc(slices.Clone(unlisted), hidden.Has); len(extra) > 0 {
		return fmt.Errorf("%w, or the first release did not know all that goes along: it would now also delete:\n  %s",
			deleter.ErrStalePlan, list.Join(extra, "\n  "))
	}
	if len(unlisted) > 0 {
		j.view.Warn("A plan of version 1 cannot list these children, which go with their parents: %s.", list.Join(render.CountsByType(unlisted), ", "))
	}
	return nil
}

// hiddenChildren returns those of the ids that are nested in what the plan deletes, and that the first
// release could not have listed. It saw the types of version1Children, what a group's listing has,
// such as a database, and with a keep rule also each type that a provider declares.
func (p version1) hiddenChildren(ctx context.Context, client *deleter.Client, unlisted []string) (ids.Set, error) {
	going, steps := ids.Set{}, stepIDs(&p.Plan)
	for _, step := range p.Steps {
		if step.KeptFor == "" && !step.Absent {
			going.Add(step.ID)
			going.Add(step.With...)
		}
	}
	children := slices.DeleteFunc(slices.Clone(unlisted), func(id string) bool {
		return !going.Encloses(id) || steps.Has(id) || version1Children.Has(ids.Type(id))
	})
	hidden := ids.Set{}
	for _, typ := range list.Buckets(children, ids.Type) {
		info, err := client.Type(ctx, ids.Subscription(typ.Items[0]), typ.Key)
		if err != nil {
			return nil, err
		}
		if seen := info.Tracked || info.Declared && p.Request.HasUserRules(); !seen {
			hidden.Add(typ.Items...)
		}
	}
	return hidden, nil
}

// unlisted returns what the plan's deletes would now take, and it does not list: a new child, a disk
// that has been tied to its machine, a resource that was absent. To compare like with like, it plans
// again in the way that the plan was made.
func (p version1) unlisted(ctx context.Context, client *deleter.Client) ([]string, error) {
	graph, keep := deleter.NewGraph(client), newKeeper(p.rules())
	if err := errors.Join(graph.Discover(ctx, p.Request.IDs...), addAll(graph, keep.IDs)); err != nil {
		return nil, err
	}
	again, err := (&deleter.Deleter{Keep: keep.keepFunc()}).Plan(ctx, graph)
	if err != nil {
		return nil, err
	}
	listed, steps, along := ids.Set{}, ids.Set{}, ids.Set{}
	for _, step := range p.Steps {
		if step.KeptFor != "" {
			continue
		}
		if steps.Add(step.ID); !step.Absent {
			listed.Add(step.ID)
			along.Add(step.With...)
		}
	}
	// Version 1 lists a group that goes along, such as a cluster's node group, without its contents.
	isListed := func(id string) bool { return along.Has(id) || along.Has(ids.Group(id)) }
	var extra []string
	for _, step := range again.Steps {
		// What has arrived in a group is not taken: it blocks the group.
		taken := steps.Has(step.ID) || steps.Encloses(step.ID)
		if taken && step.Expect != deleter.Kept && !step.Absent {
			extra = append(extra, slices.DeleteFunc(listed.AddNew(append(step.With, step.ID)...), isListed)...)
		}
	}
	return extra, nil
}

// version1Children has the child types that the first release always looked for. It never changes.
var version1Children = ids.SetOf(strings.Fields(`
	microsoft.cache/redis/linkedservers
	microsoft.cdn/profiles/securitypolicies
	microsoft.compute/galleries/images
	microsoft.compute/galleries/images/versions
	microsoft.compute/hostgroups/hosts
	microsoft.compute/virtualmachines/extensions
	microsoft.compute/virtualmachinescalesets/virtualmachines
	microsoft.containerservice/fleets/members
	microsoft.containerservice/managedclusters/agentpools
	microsoft.dataprotection/backupvaults/backupinstances
	microsoft.devcenter/devcenters/attachednetworks
	microsoft.devcenter/devcenters/galleries
	microsoft.documentdb/cassandraclusters/datacenters
	microsoft.insights/privatelinkscopes/scopedresources
	microsoft.machinelearningservices/workspaces/computes
	microsoft.netapp/netappaccounts/capacitypools
	microsoft.netapp/netappaccounts/capacitypools/volumes
	microsoft.network/dnsforwardingrulesets/virtualnetworklinks
	microsoft.network/dnsresolvers/inboundendpoints
	microsoft.network/dnsresolvers/outboundendpoints
	microsoft.network/expressroutegateways/expressrouteconnections
	microsoft.network/firewallpolicies/rulecollectiongroups
	microsoft.network/loadbalancers/backendaddresspools
	microsoft.network/loadbalancers/inboundnatrules
	microsoft.network/networkmanagers/connectivityconfigurations
	microsoft.network/networkmanagers/networkgroups
	microsoft.network/networksecuritygroups/securityrules
	microsoft.network/networksecurityperimeters/resourceassociations
	microsoft.network/privatednszones/virtualnetworklinks
	microsoft.network/privateendpoints/privatednszonegroups
	microsoft.network/routetables/routes
	microsoft.network/virtualhubs/bgpconnections
	microsoft.network/virtualhubs/hubvirtualnetworkconnections
	microsoft.network/virtualhubs/ipconfigurations
	microsoft.network/virtualhubs/routingintent
	microsoft.network/virtualnetworks/subnets
	microsoft.network/virtualnetworks/virtualnetworkpeerings
	microsoft.network/vpngateways/vpnconnections
	microsoft.search/searchservices/sharedprivatelinkresources
	microsoft.sql/servers/virtualnetworkrules
`)...)
