package fakearm

const (
	peeringType     = vnetType + "/virtualnetworkpeerings"
	privateZoneType = network + "privatednszones"
	rulesetType     = network + "dnsforwardingrulesets"
	flowLogType     = network + "networkwatchers/flowlogs"
	cdnProfileType  = "microsoft.cdn/profiles"
	cdnRouteType    = cdnProfileType + "/afdendpoints/routes"
)

var (
	farPeerings    = farHalves("remoteVirtualNetwork.id")
	isDisconnected = is("peeringState", "Disconnected")
	registers      = is("registrationEnabled", "true")

	emptyAliasRecords = do(emptyAliases("a"), emptyAliases("aaaa"), emptyAliases("cname"))
	sharedTurn        = behavior{oneAtATime: new(conflict("AnotherOperationInProgress", "Another operation on {topName} or a dependent resource is in progress."))}
)

// farHalves finds the other half of a link between two parents: the children of the subject's own type that lie
// under the resource in the field, and point back at the subject's parent.
func farHalves(field string) selector {
	return func(x subject) []*node {
		return where(via(target(field), children), hasType(x.n.typ), is(field, x.n.parent))(x)
	}
}

func watchesSubnet(flowLog subject) bool {
	p, ok := parseID(first(texts(flowLog.n.body, "targetResourceId")))
	return ok && p.typ == vnetType+"/subnets"
}

func emptyAliases(recordType string) effect {
	return each(referrers(network+"dnszones/"+recordType, "targetResource.id"), setField("targetResource.id", nil))
}

// unusedLinks finds a subnet's service association links, provided that no live service is behind them.
func unusedLinks(subnet subject) []*node {
	if len(subnet.s.usersOf(subnet.n.key, func(l *link) bool { return l.association != "" && !l.stale && !l.holder.gone })) > 0 {
		return nil
	}
	return below(associationType)(subnet)
}

// orphanLink keeps a service association link on its subnet, whatever becomes of the resource that it names.
func orphanLink(x subject) {
	for _, l := range x.n.links {
		x.s.release(l, x.s.now)
	}
	x.n.links, x.n.orphaned = nil, true
}

// heldByRoutes describes a part of a Front Door profile that a route names in the field.
func heldByRoutes(field string) behavior {
	return behavior{refuseDelete: []rule{{
		blockers: referrers(cdnRouteType, field),
		answer: badRequest("BadRequest",
			"This resource is still associated with a route. Please delete the association with the route first before deleting this resource"),
	}}}
}

var networkServices = behaviors{
	peeringType: {
		refuseWrite: []rule{{
			when: isNew, blockers: where(farPeerings, isDisconnected),
			answer: badRequest("RemotePeeringIsDisconnected",
				"Cannot create or update peering because remote peering {user} referencing parent virtual network {parent} is in Disconnected state. Delete the remote peering first."),
		}},
		afterStore: when(not(has("peeringState")), setField("peeringState", "Initiated"),
			when(exists(farPeerings, not(isDisconnected)), setField("peeringState", "Connected"), each(farPeerings, setField("peeringState", "Connected")))),
		afterDelete: each(farPeerings, setField("peeringState", "Disconnected")),
	},
	nsgType:                            {afterDelete: each(referrers(flowLogType, "targetResourceId"), remove)},
	publicIPType:                       {afterDelete: emptyAliasRecords},
	network + "trafficmanagerprofiles": {afterDelete: emptyAliasRecords},
	flowLogType: {refuseDelete: []rule{{
		when:   allOf(watchesSubnet, not(exists(target("targetResourceId")))),
		answer: badRequest("SubnetNotFoundForFlowLog", "Subnet resource passed for the flow log does not exist."),
	}}},
	// A record does not say which link registered it, so all go with the last link that registers.
	privateZoneType + "/virtualnetworklinks": {afterDelete: when(registers,
		each(where(parent, not(exists(children, registers))), each(where(children, is("isAutoRegistered", "true")), remove)))},
	// This covers a connection whose endpoint the fake does not hold, such as Front Door's.
	linkServiceType: {refuseDelete: []rule{{
		blockers: where(below(linkServiceType+"/privateendpointconnections"), not(exists(target("privateEndpoint.id")))),
		answer:   refusals[linkServiceType],
	}}},
	network + "firewallpolicies/rulecollectiongroups":    sharedTurn,
	network + "virtualhubs/hubvirtualnetworkconnections": sharedTurn,
	network + "virtualhubs/hubroutetables":               sharedTurn,
	network + "virtualhubs/bgpconnections":               sharedTurn,
	// That ARM refuses the next three deletes is inferred.
	network + "virtualhubs": {refuseDelete: []rule{{
		blockers: below(network+"virtualhubs/routingintent", network+"virtualhubs/ipconfigurations"), answer: inferredRefusal,
	}}},
	network + "azurefirewalls": {refuseDelete: []rule{{
		blockers: referrers(network+"virtualhubs/routingintent", "routingPolicies.nextHop"), answer: inferredRefusal,
	}}},
	network + "expressroutegateways": {refuseDelete: []rule{{
		blockers: below(network + "expressroutegateways/expressrouteconnections"), answer: inferredRefusal,
	}}},

	cdnProfileType + "/customdomains": heldByRoutes("customDomains.id"),
	cdnProfileType + "/origingroups":  heldByRoutes("originGroup.id"), // inferred from the other two
	cdnProfileType + "/rulesets":      heldByRoutes("ruleSets.id"),
	cdnProfileType + "/origingroups/origins": {refuseDelete: []rule{{
		when: not(exists(via(parent, children))), blockers: via(parent, referrers(cdnRouteType, "originGroup.id")),
		answer: badRequest("BadRequest", "Cannot disable or delete the last origin when the origin group is still associated with a route or a rule."),
	}}},
}
