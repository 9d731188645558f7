package deleter_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/fakearm"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and wins.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", quickChecks)
	if exhaustive.On() {
		_ = flag.Set("rapid.checks", exhaustiveChecks)
	}
	flag.Parse()

	// The tests allocate much and keep little, so a lazier collector saves time. A benchmark must
	// measure the collector that users have.
	if os.Getenv("GOGC") == "" && flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(400)
	}
	goleak.VerifyTestMain(m)
}

// These are how many cases each property test draws. With -short, rapid draws a fifth of them.
const (
	quickChecks      = "50"
	exhaustiveChecks = "300"
)

const (
	subscription = "/subscriptions/00000000-0000-0000-0000-000000000000"
	group        = subscription + "/resourceGroups/rg"
	network      = group + "/providers/Microsoft.Network"
	compute      = group + "/providers/Microsoft.Compute"

	vm       = compute + "/virtualMachines/vm"
	disk     = compute + "/disks/disk"
	scaleSet = compute + "/virtualMachineScaleSets/set"
	nic      = network + "/networkInterfaces/nic"
	address  = network + "/publicIPAddresses/ip"
	vnet     = network + "/virtualNetworks/vnet"
	subnet   = vnet + "/subnets/a"
	subnetB  = vnet + "/subnets/b"
	nsg      = network + "/networkSecurityGroups/nsg"
	routes   = network + "/routeTables/routes"
	balancer = network + "/loadBalancers/lb"
	pool     = balancer + "/backendAddressPools/pool"
	zone     = network + "/privateDnsZones/example.test"
	zoneLink = zone + "/virtualNetworkLinks/link"
	endpoint = network + "/privateEndpoints/pe"
	storage  = group + "/providers/Microsoft.Storage/storageAccounts/store"
	identity = group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/me"
	vault    = group + "/providers/Microsoft.KeyVault/vaults/vault"
	hub      = network + "/virtualHubs/hub"

	sqlServer    = group + "/providers/Microsoft.Sql/servers/sql"
	database     = sqlServer + "/databases/db"
	environment  = group + "/providers/Microsoft.App/managedEnvironments/env"
	cluster      = group + "/providers/Microsoft.ContainerService/managedClusters/aks"
	webPlan      = group + "/providers/Microsoft.Web/serverfarms/plan"
	site         = group + "/providers/Microsoft.Web/sites/site"
	managedGroup = subscription + "/resourceGroups/managed"
)

// obj is a JSON object.
type obj = map[string]any

func ref(id string) obj { return obj{"id": id} }

func refList(ids ...string) (list []obj) {
	for _, id := range ids {
		list = append(list, ref(id))
	}
	return list
}

// body is a tracked resource. Each of more adds top-level members.
func body(id string, properties obj, more ...obj) obj {
	b := part(id, properties)
	b["location"] = "westeurope"
	for _, members := range more {
		maps.Copy(b, members)
	}
	return b
}

// part is a child with no location of its own.
func part(id string, properties obj) obj {
	if properties == nil {
		properties = obj{}
	}
	return obj{"id": id, "name": path.Base(id), "properties": properties}
}

var keepTag = obj{"tags": obj{"keep": "yes"}}

func tagged(r deleter.Resource) bool { return r.Tags["keep"] == "yes" }

func named(ids ...string) func(deleter.Resource) bool {
	return func(r deleter.Resource) bool { return containsID(ids, r.ID) }
}

func containsID(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(other string) bool { return strings.EqualFold(other, id) })
}

// elsewhere moves an id to another group and subscription.
func elsewhere(id string) string { return otherGroup + id[len(group):] }

func under(scope, id string) bool {
	return strings.HasPrefix(strings.ToLower(id)+"/", strings.ToLower(scope)+"/")
}

func nicBody(id, subnet string, config obj, more ...obj) obj {
	properties := obj{"subnet": ref(subnet)}
	maps.Copy(properties, config)
	return body(id, obj{"ipConfigurations": []obj{part(id+"/ipConfigurations/config", properties)}}, more...)
}

func vmBody(id, nic, disk, deleteOption string, more ...obj) obj {
	return body(id, obj{
		"networkProfile": obj{"networkInterfaces": refList(nic)},
		"storageProfile": obj{"osDisk": obj{"deleteOption": cmp.Or(deleteOption, "Detach"), "managedDisk": ref(disk)}},
	}, more...)
}

func scaleSetBody(id, subnet string, config obj, more ...obj) obj {
	properties := obj{"subnet": ref(subnet)}
	maps.Copy(properties, config)
	return body(id, obj{
		"upgradePolicy": obj{"mode": "Manual"},
		"virtualMachineProfile": obj{"networkProfile": obj{"networkInterfaceConfigurations": []obj{{
			"name": "nic", "properties": obj{"ipConfigurations": []obj{{"name": "config", "properties": properties}}},
		}}}},
	}, append(more, obj{"sku": obj{"capacity": 2}})...)
}

func lockOn(scope string) string { return scope + "/providers/Microsoft.Authorization/locks/lock" }

func lockBody(scope, level string) obj { return part(lockOn(scope), obj{"level": level}) }

// bareNetwork is a network of two subnets, one of them with an NSG.
func bareNetwork() []obj {
	return []obj{body(nsg, nil), body(vnet, obj{"subnets": []obj{part(subnet, obj{"networkSecurityGroup": ref(nsg)}), part(subnetB, nil)}})}
}

// machine is a VM with all that it stands on.
func machine() []obj {
	return append(bareNetwork(),
		body(address, nil),
		nicBody(nic, subnet, obj{"publicIPAddress": ref(address)}),
		body(disk, nil),
		vmBody(vm, nic, disk, ""),
	)
}

// clusterBodies is a cluster and its node group.
func clusterBodies(more ...obj) []obj {
	return []obj{body(cluster, obj{"nodeResourceGroup": "managed"}, more...), body(managedGroup, nil, obj{"managedBy": cluster})}
}

// azure is a fake ARM, a client for it, and a deleter that notes what it is asked and told.
type azure struct {
	*fakearm.Server
	deleter.Deleter
	t      *testing.T
	client *deleter.Client
	asked  []deleter.Action
	events []deleter.Event
	took   time.Duration
}

// inAzure runs a test on the virtual clock.
func inAzure(t *testing.T, bodies []obj, test func(t *testing.T, az *azure)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{})
		az.load(bodies...)
		test(t, az)
	})
}

func newAzure(t *testing.T, opts fakearm.Options) *azure {
	t.Helper()
	opts.StrictAPIVersions = true
	return lenientAzure(t, opts)
}

// lenientAzure serves any api-version, unless the options say otherwise.
func lenientAzure(t *testing.T, opts fakearm.Options) *azure {
	t.Helper()
	opts.Latency = 100 * time.Millisecond
	server, err := fakearm.New(&opts)
	require.NoError(t, err)
	client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
	require.NoError(t, err)
	az := &azure{Server: server, t: t, client: client}
	az.OnEvent = func(e deleter.Event) { az.events = append(az.events, e) }
	t.Cleanup(func() {
		if t.Failed() {
			for _, r := range az.Requests()[max(0, len(az.Requests())-80):] {
				t.Logf("%s %s %s %d %s", r.Time.Format("04:05.0"), r.Method, strings.TrimPrefix(r.Path, subscription), r.Status, r.Code)
			}
		}
	})
	return az
}

// through replaces the client by one whose requests pass a func first.
func (az *azure) through(do func(*http.Request) (*http.Response, error)) {
	opts := az.ClientOptions()
	opts.Transport = transport(do)
	var err error
	az.client, err = deleter.NewClient(az.Credential(), &deleter.ClientOptions{ClientOptions: *opts})
	require.NoError(az.t, err)
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) Do(req *http.Request) (*http.Response, error) { return t(req) }

func encode[T any](t require.TestingT, value T) json.RawMessage {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return data
}

func (az *azure) load(bodies ...obj) {
	if len(bodies) > 0 {
		require.NoError(az.t, az.Load(encode(az.t, bodies)))
	}
}

// allow says yes to the given kinds, and notes every question.
func (az *azure) allow(kinds ...deleter.ActionKind) {
	az.Allow = func(_ context.Context, action deleter.Action) bool {
		az.asked = append(az.asked, action)
		return slices.Contains(kinds, action.Kind)
	}
}

var allKinds = []deleter.ActionKind{
	deleter.ActionDelete, deleter.ActionDetach, deleter.ActionUpgrade, deleter.ActionRepair, deleter.ActionUnlock,
}

// added is a graph with no edges.
func (az *azure) added(ids ...string) *deleter.Graph {
	graph := deleter.NewGraph(az.client)
	for _, id := range ids {
		require.NoError(az.t, graph.Add(deleter.Resource{ID: id}))
	}
	return graph
}

func (az *azure) discovered(ids ...string) *deleter.Graph {
	graph := deleter.NewGraph(az.client)
	require.NoError(az.t, graph.Discover(az.t.Context(), ids...))
	return graph
}

type outcomes = map[string]deleter.Outcome

// run deletes a graph, checks that the report is true and has the wanted outcomes, and returns the
// results by id. A resource with no wanted outcome must be Deleted.
func (az *azure) run(graph *deleter.Graph, want outcomes) map[string]deleter.Result {
	az.t.Helper()
	start := time.Now()
	report, err := az.DeleteInOrder(az.t.Context(), graph)
	az.took = time.Since(start)
	results, fine := make(map[string]deleter.Result), true
	for _, r := range report.Results {
		results[r.ID] = r
		assert.Equal(az.t, cmp.Or(want[r.ID], deleter.Deleted), r.Outcome, "%s: %v", r.ID, r.Err)
		gone := r.Outcome == deleter.Deleted || r.Outcome == deleter.Absent
		if strings.HasPrefix(r.ID, "/") {
			assert.Equal(az.t, !gone, az.Exists(r.ID), "%s is %s", r.ID, r.Outcome)
		}
		assert.Equal(az.t, gone || r.Outcome == deleter.Kept, r.Err == nil, r.ID)
		fine = fine && r.Err == nil
	}
	assert.Equal(az.t, fine, err == nil, "%v", err)
	for id := range want {
		assert.Contains(az.t, results, id)
	}
	return results
}

// writes returns each request that was not a read, as "METHOD name status".
func (az *azure) writes() (writes []string) {
	for _, r := range az.Requests() {
		if !r.Read {
			writes = append(writes, r.Method+" "+path.Base(r.Path)+" "+http.StatusText(r.Status))
		}
	}
	return writes
}

func (az *azure) refusals() (refused []fakearm.Request) {
	for _, r := range az.Requests() {
		if !r.Read && r.Status >= 400 && r.Status != http.StatusNotFound || r.Poll && r.Code != "" {
			refused = append(refused, r)
		}
	}
	return refused
}

// when returns the time of a resource's first change of a kind.
func (az *azure) when(kind fakearm.ChangeKind, id string) time.Time {
	az.t.Helper()
	for _, c := range az.Changes() {
		if c.Kind == kind && strings.EqualFold(c.ID, id) {
			return c.Time
		}
	}
	require.Failf(az.t, "no such change", "%s was never %s", id, kind)
	return time.Time{}
}

func action(kind deleter.ActionKind, id, forID string) deleter.Action {
	return deleter.Action{Kind: kind, ID: id, For: forID}
}

func assertActions(t *testing.T, got []deleter.Action, want ...deleter.Action) {
	t.Helper()
	assert.Equal(t, want, got)
}
