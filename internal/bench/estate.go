// Package bench times a teardown against the fake ARM, on the virtual clock. Every figure from it is
// simulated.
//
// An [Estate] is a set of resources with their true dependencies. Its floor is the shortest time in
// which any client could delete them one by one. [Measure] has a [Client] delete an estate, and
// compares the time with the floor:
//
//	run := bench.Measure(t, bench.Machines(20), bench.Discovered, bench.Conditions{Seed: 1})
//	t.Log(run.Ratio()) // 1.14 means 14% over the floor
//
// The fake answers in 100 ms. It enforces ARM's documented buckets (250 reads and 200 deletes, refilled
// at 25 and 10 a second), Network's limits for five minutes, and Compute's for each machine. It refuses
// to delete what is in use, and refuses a second operation on one network. Only a [Case] injects faults.
//
// A delete takes its type's usual time in public recordings of small, idle resources, times a seeded
// 0.7 to 1.3. Those times and each type's Retry-After are in internal/fakearm/table_timing.go. The
// deleter's own estimates, which decide when it reads, come from the same recordings. So they fit the
// fake better than they will fit Azure. TestSpeedWithPoorEstimates in deleter measures a bad fit.
//
// The comparisons with other tools are in the top-level folder benchmarks.
package bench

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"
)

const (
	subscriptionID = "00000000-0000-4000-8000-000000000001"
	subscription   = "/subscriptions/" + subscriptionID
)

// The types that the estates hold.
const (
	GroupType     = "Microsoft.Resources/resourceGroups"
	DiskType      = "Microsoft.Compute/disks"
	ScaleSetType  = "Microsoft.Compute/virtualMachineScaleSets"
	VMType        = "Microsoft.Compute/virtualMachines"
	GatewayType   = "Microsoft.Network/applicationGateways"
	BalancerType  = "Microsoft.Network/loadBalancers"
	NICType       = "Microsoft.Network/networkInterfaces"
	NSGType       = "Microsoft.Network/networkSecurityGroups"
	ZoneType      = "Microsoft.Network/privateDnsZones"
	LinkType      = ZoneType + "/virtualNetworkLinks"
	EndpointType  = "Microsoft.Network/privateEndpoints"
	AddressType   = "Microsoft.Network/publicIPAddresses"
	NetworkType   = "Microsoft.Network/virtualNetworks"
	SubnetType    = NetworkType + "/subnets"
	VaultType     = "Microsoft.KeyVault/vaults"
	PostgresType  = "Microsoft.DBforPostgreSQL/flexibleServers"
	SQLServerType = "Microsoft.Sql/servers"
	DatabaseType  = SQLServerType + "/databases"
	PlanType      = "Microsoft.Web/serverfarms"
	SiteType      = "Microsoft.Web/sites"
	StorageType   = "Microsoft.Storage/storageAccounts"
)

// Estate is what is to be torn down, with its true graph.
type Estate struct {
	Name      string
	Resources []*Resource // each after all that it uses or lies in

	bodies    []json.RawMessage
	durations map[string]time.Duration // by type, in place of the fake's
	staying   []string                 // what is kept, blocked or outside the teardown, and so is not in Resources
}

// Resource is something that a person would declare. What Azure makes and removes by itself, such
// as a private endpoint's NIC, is only in the fake.
type Resource struct {
	ID, Type string
	Parent   *Resource // the group or resource that it lies in; nil for a group
	Uses     []*Resource
}

// Dependencies returns what may be deleted only after r.
func (r *Resource) Dependencies() []*Resource {
	if r.Parent == nil {
		return r.Uses
	}
	return append([]*Resource{r.Parent}, r.Uses...)
}

type object = map[string]any

func ref(id string) object { return object{"id": id} }

// one is an array of a single embedded child.
func one(name string, properties object) []object {
	return []object{{"name": name, "properties": properties}}
}

func (e *Estate) load(id string, properties object) {
	e.loadBody(object{"id": id, "location": "westeurope", "properties": properties})
}

func (e *Estate) loadBody(members object) {
	body, err := json.Marshal(members)
	if err != nil {
		panic(err) // the bodies are literals
	}
	e.bodies = append(e.bodies, body)
}

func (e *Estate) add(parent *Resource, typ, name string, properties object, uses ...*Resource) *Resource {
	r := &Resource{Type: typ, Parent: parent, Uses: uses}
	switch {
	case parent == nil:
		r.ID = subscription + "/resourceGroups/" + name
	case parent.Type == GroupType:
		r.ID = parent.ID + "/providers/" + typ + "/" + name
	default:
		r.ID = parent.ID + "/" + path.Base(typ) + "/" + name
	}
	if typ == SubnetType {
		e.loadBody(object{"id": r.ID, "properties": properties}) // as in the recordings, it has no location of its own
	} else {
		e.load(r.ID, properties)
	}
	e.Resources = append(e.Resources, r)
	return r
}

// stay takes resources out of those that can be deleted.
func (e *Estate) stay(resources ...*Resource) {
	e.Resources = slices.DeleteFunc(e.Resources, func(r *Resource) bool { return slices.Contains(resources, r) })
	e.staying = append(e.staying, idsOf(resources)...)
}

// ofType returns the resources that have one of the types.
func (e *Estate) ofType(types ...string) []*Resource {
	return slices.DeleteFunc(slices.Clone(e.Resources), func(r *Resource) bool { return !slices.Contains(types, r.Type) })
}

func idsOf(resources []*Resource) []string {
	ids := make([]string, len(resources))
	for i, r := range resources {
		ids[i] = r.ID
	}
	return ids
}

// site adds a group, an NSG, and a network of four subnets that use it.
func (e *Estate) site(name string) (group *Resource, subnets []*Resource) {
	group = e.add(nil, GroupType, name, object{})
	nsg := e.add(group, NSGType, "nsg", object{})
	network := e.add(group, NetworkType, "network", object{})
	for i := range 4 {
		subnets = append(subnets, e.add(network, SubnetType, fmt.Sprint("subnet", i), object{"networkSecurityGroup": ref(nsg.ID)}, nsg))
	}
	return group, subnets
}

func (e *Estate) machines(groupName string, n int) (group *Resource, subnets []*Resource) {
	group, subnets = e.site(groupName)
	for i := range n {
		subnet := subnets[i%len(subnets)]
		address := e.add(group, AddressType, fmt.Sprint("ip", i), object{})
		nic := e.add(group, NICType, fmt.Sprint("nic", i), object{
			"ipConfigurations": one("primary", object{"subnet": ref(subnet.ID), "publicIPAddress": ref(address.ID)}),
		}, subnet, address)
		disk := e.add(group, DiskType, fmt.Sprint("disk", i), object{})
		e.add(group, VMType, fmt.Sprint("vm", i), object{
			"networkProfile": object{"networkInterfaces": []object{ref(nic.ID)}},
			"storageProfile": object{"osDisk": object{"managedDisk": ref(disk.ID)}},
		}, nic, disk)
	}
	return group, subnets
}

// Machines is a group with an NSG, a network of four subnets, and n machines, each with a NIC, a
// public IP and a disk.
func Machines(n int) *Estate {
	e := &Estate{Name: fmt.Sprint(n, " machines")}
	if n == 1 {
		e.Name = "1 machine"
	}
	e.machines("machines", n)
	return e
}

// Groups is 25 groups in one subscription, each like Machines(4).
func Groups() *Estate {
	e := &Estate{Name: "25 groups"}
	for i := range 25 {
		e.machines(fmt.Sprint("group", i), 4)
	}
	return e
}

// Mixed is a group with an NSG and a network, four scale sets behind load balancers, eight storage
// accounts behind private endpoints, their private DNS zone, and an application gateway.
func Mixed() *Estate {
	e := &Estate{Name: "Mixed"}
	group, subnets := e.site("mixed")
	for i := range 4 {
		e.scaleSet(group, subnets[i%2], fmt.Sprint("pool", i))
	}

	zone := e.zone(subnets[0].Parent, "privatelink.blob.core.windows.net")
	for i := range 8 {
		e.privateEndpoint(subnets[2], zone, e.add(group, StorageType, fmt.Sprint("store", i), object{}))
	}

	address := e.add(group, AddressType, "gateway", object{})
	e.add(group, GatewayType, "gateway", object{
		"gatewayIPConfigurations":  one("inside", object{"subnet": ref(subnets[3].ID)}),
		"frontendIPConfigurations": one("front", object{"publicIPAddress": ref(address.ID)}),
	}, subnets[3], address)
	return e
}

// WebApps is a group with an NSG and a network, eight web apps on two plans, two SQL servers with three
// databases each, two PostgreSQL servers and four vaults. Each app, server and vault has a private
// endpoint.
func WebApps() *Estate { return webApps("Web apps", false) }

// WebAppsWithDNS is WebApps, with a private DNS zone for each service that is linked to the network.
func WebAppsWithDNS() *Estate { return webApps("Web apps with private DNS", true) }

func webApps(name string, zones bool) *Estate {
	// These are the medians of the recorded deletes. Those of apps, plans and vaults end at once.
	e := &Estate{Name: name, durations: map[string]time.Duration{
		PostgresType: 63 * time.Second, SQLServerType: 15 * time.Second, DatabaseType: 15 * time.Second,
		EndpointType: 12 * time.Second, ZoneType: 31 * time.Second, LinkType: 60 * time.Second,
	}}
	group, subnets := e.site("shop")
	network := subnets[0].Parent
	service := func(domain string, n int, add func(i int) *Resource) {
		var zone *Resource
		if zones {
			zone = e.zone(network, "privatelink."+domain)
		}
		for i := range n {
			e.privateEndpoint(subnets[0], zone, add(i))
		}
	}
	plans := []*Resource{e.add(group, PlanType, "front", object{}), e.add(group, PlanType, "back", object{})}
	service("azurewebsites.net", 8, func(i int) *Resource {
		plan := plans[i%len(plans)]
		return e.add(group, SiteType, fmt.Sprint("app", i), object{"serverFarmId": plan.ID}, plan)
	})
	service("database.windows.net", 2, func(i int) *Resource {
		server := e.add(group, SQLServerType, fmt.Sprint("sql", i), object{})
		for j := range 3 {
			e.add(server, DatabaseType, fmt.Sprint("database", j), object{})
		}
		return server
	})
	service("postgres.database.azure.com", 2, func(i int) *Resource { return e.add(group, PostgresType, fmt.Sprint("postgres", i), object{}) })
	service("vaultcore.azure.net", 4, func(i int) *Resource {
		return e.add(group, VaultType, fmt.Sprint("vault", i), object{"enableSoftDelete": true})
	})
	return e
}

// Sweep is n groups like Machines(1), whose names start with "test". In every tenth, a NIC from another
// group blocks the network. In every twentieth, a spare disk has the tag that Keep matches. The
// floor and Resources cover only what can go.
func Sweep(n int) *Estate {
	e := &Estate{Name: fmt.Sprint("A sweep of ", n, " groups")}
	outside := e.add(nil, GroupType, "outside", object{})
	e.stay(outside)
	for i := range n {
		group, subnets := e.machines(fmt.Sprint("test", i), 1)
		switch {
		case i%10 == 0:
			nic := e.nic(outside, fmt.Sprint("nic", i), subnets[1], object{})
			e.stay(append(subnets, nic, subnets[0].Parent, subnets[0].Uses[0], group)...)
		case i%20 == 1:
			disk := e.add(group, DiskType, "spare", object{})
			e.loadBody(object{"id": disk.ID, "location": "westeurope", "tags": object{keepTag: "yes"}})
			e.stay(disk, group)
		}
	}
	return e
}

func (e *Estate) nic(group *Resource, name string, subnet *Resource, properties object) *Resource {
	properties["ipConfigurations"] = one("primary", object{"subnet": ref(subnet.ID)})
	return e.add(group, NICType, name, properties, subnet)
}

func (e *Estate) scaleSet(group, subnet *Resource, name string) {
	address := e.add(group, AddressType, name, object{})
	balancer := e.add(group, BalancerType, name, object{
		"frontendIPConfigurations": one("front", object{"publicIPAddress": ref(address.ID)}),
		"backendAddressPools":      one("back", object{}),
	}, address)
	configurations := one("primary", object{
		"subnet":                          ref(subnet.ID),
		"loadBalancerBackendAddressPools": []object{ref(balancer.ID + "/backendAddressPools/back")},
	})
	e.add(group, ScaleSetType, name, object{"virtualMachineProfile": object{
		"networkProfile": object{"networkInterfaceConfigurations": one("nic", object{"ipConfigurations": configurations})},
	}}, subnet, balancer)
}

func (e *Estate) zone(network *Resource, name string) *Resource {
	zone := e.add(network.Parent, ZoneType, name, object{})
	e.add(zone, LinkType, "link", object{"virtualNetwork": ref(network.ID)}, network)
	return zone
}

// privateEndpoint adds an endpoint for a service, with a record in the zone unless that is nil.
func (e *Estate) privateEndpoint(subnet, zone, service *Resource) {
	group, name := service.Parent, path.Base(service.ID)
	nic := group.ID + "/providers/" + NICType + "/" + name
	endpoint := e.add(group, EndpointType, name, object{
		"subnet":                        ref(subnet.ID),
		"networkInterfaces":             []object{ref(nic)},
		"privateLinkServiceConnections": one(name, object{"privateLinkServiceId": service.ID}),
	}, subnet, service)
	e.load(nic, object{"privateEndpoint": ref(endpoint.ID), "ipConfigurations": one("primary", object{"subnet": ref(subnet.ID)})})
	if zone != nil {
		endpoint.Uses = append(endpoint.Uses, zone)
		e.load(endpoint.ID+"/privateDnsZoneGroups/default", object{"privateDnsZoneConfigs": one(name, object{"privateDnsZoneId": zone.ID})})
	}
}
