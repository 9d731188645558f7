package resend_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/recorded"
	"github.com/disarm/disarm/internal/resend"
)

func decode(t *testing.T, data []byte) (body object) {
	t.Helper()
	require.NoError(t, json.Unmarshal(data, &body))
	return body
}

func guardOf(t *testing.T, method, id string, body []byte) *resend.Guard {
	t.Helper()
	req, err := http.NewRequest(method, "https://arm.test"+id, bytes.NewReader(body))
	require.NoError(t, err)
	guard := new(resend.Guard)
	guard.Saw(req)
	return guard
}

func TestWhatAWriteWouldDrop(t *testing.T) {
	const (
		subnets = `{"subnets": [{"id": "ID/subnets/a", "name": "a", "properties": {"delegations": [{"id": "ID/subnets/a/delegations/d", "name": "d"}]}}]}`
		disks   = `{"storageProfile": {"dataDisks": [{"lun": 0, "name": "data", "managedDisk": {"id": "/disks/data"}}]}}`
		newDisk = `{"storageProfile": {"dataDisks": [{"lun": 0, "createOption": "Empty"}]}}`
		oneNIC  = `{"networkProfile": {"networkInterfaces": [{"id": "/nics/a"}]}}`
		twoNICs = `{"networkProfile": {"networkInterfaces": [{"id": "/nics/a"}, {"id": "/nics/b"}]}}`
		osDisk  = `{"storageProfile": {"osDisk": {"managedDisk": {"id": "/disks/os"}}}}`
	)
	for name, c := range map[string]struct{ method, current, written, lost string }{
		"a child":                     {"PUT", subnets, `{"subnets": []}`, "ID/subnets/a"},
		"a list that is left out":     {"PUT", subnets, `{}`, "ID/subnets/a"},
		"a child's child":             {"PUT", subnets, `{"subnets": [{"name": "a"}]}`, "ID/subnets/a/delegations/d"},
		"names in another case":       {"PUT", subnets, `{"Subnets": [{"id": "ID/SUBNETS/A", "Properties": {"delegations": [{"Name": "D"}]}}]}`, ""},
		"a patch of the list":         {"PATCH", subnets, `{"subnets": [{"name": "a"}]}`, "ID/subnets/a/delegations/d"},
		"a patch of something else":   {"PATCH", subnets, `{"dhcpOptions": {}}`, ""},
		"a back reference":            {"PUT", `{"ipConfigurations": [{"id": "ID2/ipConfigurations/c", "name": "c"}], "rules": [{"id": "ID/rules/r"}]}`, `{}`, ""},
		"a child that ARM keeps":      {"PUT", `{"privateEndpointConnections": [{"id": "ID/privateEndpointConnections/c", "name": "c"}]}`, `{}`, ""},
		"a pool's NIC":                {"PUT", `{"addresses": [{"id": "ID/addresses/a", "properties": {"networkInterfaceIPConfiguration": {"id": "/nic"}}}]}`, `{}`, ""},
		"a disk":                      {"PUT", disks, `{"storageProfile": {"dataDisks": []}}`, "/disks/data"},
		"another disk in its slot":    {"PUT", disks, `{"storageProfile": {"dataDisks": [{"lun": 0, "managedDisk": {"id": "/disks/old"}}]}}`, "/disks/data"},
		"a disk that the body makes":  {"PUT", strings.Replace(disks, `"name"`, `"createOption": "Empty", "name"`, 1), newDisk, ""},
		"a new disk in a used slot":   {"PUT", strings.Replace(disks, `"name"`, `"createOption": "Attach", "name"`, 1), newDisk, "/disks/data"},
		"a scale set's disk":          {"PUT", `{"virtualMachineProfile": ` + newDisk + `}`, `{}`, "0 in dataDisks"},
		"a disk from the image":       {"PUT", strings.Replace(disks, `"name"`, `"createOption": "FromImage", "name"`, 1), `{}`, ""},
		"an OS disk that it makes":    {"PUT", osDisk, `{"storageProfile": {"osDisk": {"createOption": "FromImage"}}}`, ""},
		"an OS disk that was swapped": {"PUT", osDisk, strings.Replace(osDisk, "/os", "/old", 1), "/disks/os"},
		"a second NIC":                {"PUT", twoNICs, oneNIC, "/nics/b"},
		"the only NIC, by default":    {"PUT", oneNIC, `{}`, ""},
		"the only NIC, replaced":      {"PUT", oneNIC, strings.Replace(oneNIC, "/a", "/old", 1), "/nics/a"},
		"a vault's access policy":     {"PUT", `{"accessPolicies": [{"objectId": "them"}]}`, `{"accessPolicies": [{"objectId": "us"}]}`, "them in accessPolicies"},
		"odd values":                  {"PUT", `{"subnets": [null, 1, [], {"id": 2}], "storageProfile": "x"}`, `{"subnets": 3}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			wrap := func(properties string) []byte {
				return []byte("\ufeff" + `{"properties": ` + strings.ReplaceAll(properties, "ID", vnet) + `}`)
			}
			_, err := guardOf(t, c.method, vnet, wrap(c.written)).Check(resend.ReadingOf(decode(t, wrap(c.current)[3:]), nil))
			if c.lost == "" {
				assert.NoError(t, err)
				return
			}
			assert.ErrorContains(t, err, "lacks "+strings.ReplaceAll(c.lost, "ID", vnet)+",")
			assert.Equal(t, errclass.Conflict, errclass.Classify(err).Class)
		})
	}
}

// A recorded body can always be written back. With a body that cannot be seen, only Network's types have inline
// children that count. Those of other providers, such as extensions and endpoint connections, stay whatever it is.
func TestRecordedBodiesAreSentAgain(t *testing.T) {
	bodies, withheld := 0, 0
	for _, estate := range append(recorded.Estates(t), recorded.PlatformEstates(t)...) {
		for _, data := range estate.Resources {
			current := resend.ReadingOf(decode(t, data), nil)
			id, err := armid.Parse(jsonpath.String(current.Body, "id"))
			require.NoError(t, err)
			_, err = guardOf(t, http.MethodPut, id.Path(), data).Check(current)
			assert.NoError(t, err, id)

			var unseen resend.Guard
			unseen.Assume(current, false)
			_, err = unseen.Check(current)
			if bodies++; err != nil {
				withheld++
				assert.Equal(t, "microsoft.network", strings.ToLower(id.Namespace()), err)
			}
			if len(jsonpath.Texts(current.Body, "properties.subnets.name")) > 0 {
				assert.Error(t, err, id)
			}
		}
	}
	t.Logf("an unseen body is withheld for %d of %d resources", withheld, bodies)
}

func TestTheStandingOfABlocker(t *testing.T) {
	const nic, config = network + "networkInterfaces/nic", network + "networkInterfaces/nic/ipConfigurations/main"
	in := func(state string, members ...object) object {
		return object{"properties": object{"provisioningState": state, "items": decode(t, encode(object{"all": members}))["all"]}}
	}
	for name, c := range map[string]struct {
		id     string
		bodies map[string]object // nil: it cannot be read
		want   resend.Standing
	}{
		"alive":                       {nic, map[string]object{nic: in("Failed")}, resend.Alive},
		"being deleted":               {nic, map[string]object{nic: in("deleting")}, resend.Going},
		"gone":                        {config, nil, resend.Gone},
		"unreadable":                  {config, map[string]object{nic: nil}, resend.Unknown},
		"a part with no GET":          {config, map[string]object{nic: in("Succeeded", object{"id": strings.ToUpper(config), "name": "main"})}, resend.Alive},
		"a part of what is deleted":   {config, map[string]object{nic: in("Deleting")}, resend.Going},
		"a part that was removed":     {config, map[string]object{nic: in("Succeeded", object{"id": config})}, resend.Gone},
		"a child that is deleted":     {config, map[string]object{nic: in("Succeeded"), config: in("Deleting")}, resend.Going},
		"a child that cannot be read": {config, map[string]object{nic: in("Succeeded"), config: nil}, resend.Alive},
		"a service's link":            {vnet + "/subnets/a/serviceAssociationLinks/l", map[string]object{vnet: in("Succeeded")}, resend.Unknown},
	} {
		id, err := armid.Parse(c.id)
		require.NoError(t, err)
		assert.Equal(t, c.want, resend.StandingOf(t.Context(), id, func(_ context.Context, id armid.ID) (object, error) {
			switch body, exists := c.bodies[id.String()]; {
			case !exists:
				return nil, errclass.WithClass(errors.New("absent"), errclass.NotFound)
			case body == nil:
				return nil, errclass.WithClass(errors.New("forbidden"), errclass.Denied)
			default:
				return body, nil
			}
		}), name)
	}
}
