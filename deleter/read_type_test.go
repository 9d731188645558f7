package deleter_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/recorded"
)

// keepsByType deletes scope under a Keep that matches the type of id, and reports whether id is still there.
func (az *azure) keepsByType(id, scope armid.ID) bool {
	az.Keep = func(r deleter.Resource) bool { return strings.EqualFold(r.Type, id.Type()) }
	az.allow(everyKind...)
	_, _ = az.DeleteInOrder(az.t.Context(), az.added(scope.String())) // what is left decides
	return az.Exists(id.String())
}

func TestListedSaysWhetherAKeepSeesTheType(t *testing.T) {
	const (
		blobs     = storage + "/blobServices/default"
		files     = storage + "/fileServices/default"
		topic     = bus + "/topics/t"
		bus       = group + "/providers/Microsoft.ServiceBus/namespaces/bus"
		publicDNS = network + "/dnszones/example.test"
	)
	type info = deleter.TypeInfo
	tracked, declared, listed := info{Declared: true, Tracked: true, Listed: true}, info{Declared: true}, info{Declared: true, Listed: true}
	// These are the child types that the providers declare. Storage does not declare its containers.
	var metadata []json.RawMessage
	for namespace, children := range map[string][]string{
		"Microsoft.ServiceBus": {"namespaces/topics", "namespaces/topics/subscriptions"},
		"Microsoft.Network":    {"dnszones/A"},
		"Microsoft.Storage":    {"storageAccounts/blobServices", "storageAccounts/fileServices/shares"},
	} {
		var types []obj
		for _, child := range children {
			types = append(types, obj{"resourceType": child, "apiVersions": []string{"2024-01-01"}})
		}
		metadata = append(metadata, encode(t, obj{"namespace": namespace, "resourceTypes": types}))
	}
	for _, c := range []struct {
		around   []obj
		resource obj
		want     info
	}{
		{nil, body(disk, nil), tracked},
		{[]obj{body(sqlServer, nil)}, body(database, nil), tracked},
		{[]obj{body(vm, nil)}, body(vm+"/extensions/e", nil), tracked},
		{bareNetwork(), part(subnetB, nil), info{Listed: true}},
		{[]obj{body(balancer, obj{"probes": []obj{part(balancer+"/probes/p", nil)}})}, part(balancer+"/probes/p", nil), info{Listed: true}},
		{[]obj{body(bus, nil)}, part(topic, nil), listed},
		{[]obj{body(bus, nil), part(topic, nil)}, part(topic+"/subscriptions/s", nil), listed},
		{[]obj{body(publicDNS, nil)}, part(publicDNS+"/A/www", nil), listed},

		{[]obj{body(bus, nil)}, part(bus+"/queues/q", nil), info{}},
		{[]obj{body(storage, nil), part(blobs, nil)}, part(blobs+"/containers/c", nil), info{}},
		{[]obj{body(storage, nil), part(files, nil)}, part(files+"/shares/s", nil), declared},
		{[]obj{body(disk, nil)}, part(disk+"/providers/Microsoft.Insights/diagnosticSettings/d", nil), declared},
		{[]obj{body(disk, nil)}, part(disk+"/providers/Microsoft.Authorization/roleAssignments/r", nil), declared},
		{nil, part(group+"/providers/Microsoft.Resources/deployments/d", nil), declared},
	} {
		id, err := armid.Parse(fmt.Sprint(c.resource["id"]))
		require.NoError(t, err)
		t.Run(id.Type(), func(t *testing.T) {
			scopes := []armid.ID{id.Group()}
			if c.want.Listed {
				scopes = scopesOf(id)
			}
			for _, scope := range scopes {
				inAzure(t, nil, func(t *testing.T, az *azure) {
					require.NoError(t, az.LoadProviders(metadata...))
					if az.load(c.around...); !az.Exists(id.String()) {
						az.load(c.resource)
					}
					got, err := az.client.Type(t.Context(), subscriptionGUID, strings.ToUpper(id.Type()))
					require.NoError(t, err)
					assert.Equal(t, c.want, got)
					assert.Len(t, az.Requests(), 1, "only the metadata is read")
					assert.Equal(t, got.Listed, az.keepsByType(id, scope), "deleting %s", scope)
				})
			}
		})
	}
}

// scopesOf returns all that id is in, up to its group.
func scopesOf(id armid.ID) (scopes []armid.ID) {
	for ; !id.IsGroup(); id = id.Parent() {
		scopes = append(scopes, id.Parent())
	}
	return scopes
}

// The recorded metadata declares far more than the fake's own, and leaves out much that exists.
func TestAKeepKeepsEveryListedTypeOfTheRecordedEstates(t *testing.T) {
	t.Parallel()
	tried := make(map[string]bool)
	estates := withMetadata(t, exhaustive.Sample(t, recorded.PlatformEstates(t), 4))
	for _, estate := range exhaustive.Sample(t, recorded.Estates(t), 2) {
		estates = append(estates, recordedEstate{Estate: estate}) // the recording of Network's metadata lacks the capabilities
	}
	for _, estate := range estates {
		listed := make(map[string]armid.ID)
		estate.in(t, func(t *testing.T, az *azure) {
			for _, text := range az.IDs() {
				id, err := armid.Parse(text)
				if err != nil || id.Group().IsZero() || id.IsGroup() || tried[id.TypeKey()] {
					continue
				}
				info, err := az.client.Type(t.Context(), id.Subscription(), id.Type())
				require.NoError(t, err)
				if info.Listed {
					listed[id.TypeKey()], tried[id.TypeKey()] = id, true
				}
			}
		})
		for _, key := range slices.Sorted(maps.Keys(listed)) {
			id := listed[key]
			for _, scope := range scopesOf(id) {
				estate.in(t, func(t *testing.T, az *azure) {
					assert.True(t, az.keepsByType(id, scope), "%s: %s went with %s", estate.Name, id, path.Base(scope.String()))
				})
			}
		}
	}
	assert.NotEmpty(t, tried)
}

func TestTypeOfWhatIsUnknown(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		az.Inject(
			fakearm.Fault{Path: "/providers/Example.None", Status: 404, Code: "InvalidResourceNamespace"},
			fakearm.Fault{Path: "/providers/Microsoft.Sql", Status: 403, Code: "AuthorizationFailed"},
		)
		for _, name := range []string{"Example.None/things", "Example.None/things/parts", "Microsoft.Compute/discs", "Microsoft.Compute/disks/parts"} {
			info, err := az.client.Type(t.Context(), subscriptionGUID, name)
			require.NoError(t, err, name)
			assert.Zero(t, info, name)
		}
		_, err := az.client.Type(t.Context(), subscriptionGUID, "Microsoft.Sql/servers")
		assert.True(t, errclass.Is(err, errclass.Denied), "metadata that cannot be read says nothing: %v", err)

		info, err := az.client.Type(t.Context(), subscriptionGUID, armid.GroupType)
		require.NoError(t, err)
		assert.Equal(t, deleter.TypeInfo{Declared: true, Listed: true}, info)
	})
}

func TestTypeRefusesWhatCouldAlterTheURL(t *testing.T) {
	inAzure(t, nil, func(t *testing.T, az *azure) {
		for _, name := range []string{
			"", "Microsoft.Compute", "Microsoft.Compute/", "/disks", "../disks", "A.B/..", "A.B?x=/c", "A.B#/c", "A.B%2F/c", "A.B//c", "A B/c",
			"A.B/c/providers/D.E/f", "A.B/c/providers/f", "A.B/" + strings.Repeat("c", 5000),
		} {
			_, err := az.client.Type(t.Context(), subscriptionGUID, name)
			assert.True(t, errclass.Is(err, errclass.Invalid), "%.40q: %v", name, err)
		}
		for _, guid := range []string{"", "..", "a?b", "a#b", "a%2Fb", subscription, "a/resourceGroups/b", "a/providers/A.B/c/d"} {
			_, err := az.client.Type(t.Context(), guid, "Microsoft.Compute/disks")
			assert.True(t, errclass.Is(err, errclass.Invalid), "%q: %v", guid, err)
		}
		assert.Empty(t, az.Requests())
	})
}
