package live

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path"
)

// This file has the bodies that the suite writes. They are closed to the internet, which is also what most policies ask.

func reference(id string) object { return object{"id": id} }

func (s *suite) located(properties object) object {
	return object{"location": s.location, "properties": properties}
}

// with returns a copy of body that has one more member.
func with(body object, name string, value any) object {
	body = maps.Clone(body)
	body[name] = value
	return body
}

// subnetOf returns the id of the subnet that each network of the suite has.
func subnetOf(network string) string { return network + "/subnets/subnet0" }

// subnetBody returns a network's nth subnet.
func subnetBody(n int) object {
	return object{"name": fmt.Sprint("subnet", n), "properties": object{"addressPrefix": fmt.Sprintf("10.0.%d.0/24", n)}}
}

func (s *suite) networkBody() object {
	return s.located(object{"addressSpace": object{"addressPrefixes": []any{"10.0.0.0/16"}}, "subnets": []any{subnetBody(0)}})
}

// nicBody takes "" for no address, and for no security group.
func (s *suite) nicBody(subnet, address, nsg string) object {
	configuration := object{"subnet": reference(subnet), "privateIPAllocationMethod": "Dynamic"}
	properties := object{"ipConfigurations": []any{object{"name": "primary", "properties": configuration}}}
	if address != "" {
		configuration["publicIPAddress"] = reference(address)
	}
	if nsg != "" {
		properties["networkSecurityGroup"] = reference(nsg)
	}
	return s.located(properties)
}

// nsgBody is a network security group, the cheapest and quickest resource to make.
func (s *suite) nsgBody() object { return s.located(object{}) }

func (s *suite) addressBody() object {
	return with(s.located(object{"publicIPAllocationMethod": "Static"}), "sku", object{"name": "Standard"})
}

func (s *suite) identityBody() object { return object{"location": s.location} }

func actingAs(identity string) object {
	return object{"type": "UserAssigned", "userAssignedIdentities": object{identity: object{}}}
}

var closedFirewall = object{"defaultAction": "Deny", "bypass": "AzureServices"}

func (s *suite) storageBody() object {
	return object{"location": s.location, "kind": "StorageV2", "sku": object{"name": "Standard_LRS"}, "properties": object{
		"minimumTlsVersion": "TLS1_2", "supportsHttpsTrafficOnly": true, "allowBlobPublicAccess": false, "allowSharedKeyAccess": false,
		"networkAcls": closedFirewall,
	}}
}

func (s *suite) vaultBody(tenant string) object {
	return s.located(object{
		"tenantId": tenant, "sku": object{"family": "A", "name": "standard"}, "accessPolicies": []any{},
		"enableRbacAuthorization": true, "enableSoftDelete": true, "softDeleteRetentionInDays": 7, "networkAcls": closedFirewall,
	})
}

func zoneBody() object { return object{"location": "global"} }

func zoneLinkBody(network string) object {
	return object{"location": "global", "properties": object{"virtualNetwork": reference(network), "registrationEnabled": false}}
}

func lockBody() object { return object{"properties": object{"level": "CanNotDelete"}} }

// machineBody has a password that nobody learns. The machine has no public address either.
func (s *suite) machineBody(size string) object {
	return with(s.located(object{
		"hardwareProfile": object{"vmSize": size},
		"storageProfile": object{
			"imageReference": object{"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest"},
			"osDisk": object{
				"name": path.Base(s.disk), "createOption": "FromImage", "deleteOption": "Delete",
				"managedDisk": object{"storageAccountType": "StandardSSD_LRS"},
			},
		},
		"osProfile":      object{"computerName": "machine", "adminUsername": "disarm", "adminPassword": rand.Text() + "a1!"},
		"networkProfile": object{"networkInterfaces": []any{reference(s.machineNIC)}},
	}), "identity", actingAs(s.identity))
}
