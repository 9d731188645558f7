package fakearm

import "time"

const (
	pairingSettles = 30 * time.Second

	eventHubType   = "microsoft.eventhub/namespaces"
	serviceBusType = "microsoft.servicebus/namespaces"
)

var (
	isPaired = has("partnerNamespace")
	// otherAlias is the alias of the same name under the partner namespace.
	otherAlias selector = func(x subject) []*node {
		return where(via(target("partnerNamespace"), children), hasType(x.n.typ), isNamed(x.n.name))(x)
	}

	recoveryAlias = behavior{
		refuseDelete: []rule{{when: isPaired, answer: conflict("MetadataDRCannotDeleteWhenAliasPresentConflict",
			"DR config cannot be deleted because replication is in progress. Please failover or break pairing before attempting to delete the DR Config.")}},
		actions: map[string]action{"breakpairing": {
			refuse: []rule{{when: not(allOf(isPaired, is("role", "Primary"))), answer: badRequest("BadRequest", "Only the primary of a pair can break the pairing.")}},
			// The answer comes at once, and the alias settles later.
			effect: do(setField("provisioningState", "Accepted"), later(pairingSettles, each(otherAlias, remove),
				setField("partnerNamespace", ""), setField("role", "PrimaryNotReplicating"), setField("provisioningState", succeeded))),
		}},
	}
	// That ARM refuses this is inferred, and so are the code and the wording.
	namespaceRule = behavior{refuseDelete: []rule{{
		when:   isNamed("RootManageSharedAccessKey"),
		answer: badRequest("BadRequest", "The default authorization rule {name} cannot be deleted."),
	}}}
)

// messagingNamespace refuses the delete of an unsettled or paired namespace. Both refusals are inferred.
func messagingNamespace(typ string) behavior {
	return behavior{refuseDelete: []rule{
		{when: is("status", "Creating", "Activating"), answer: conflict("Conflict", "Namespace {name} is in transition. Please try again later.")},
		{
			blockers: where(below(typ+"/disasterrecoveryconfigs"), isPaired),
			answer:   conflict("Conflict", "Namespace {name} cannot be deleted while it is paired for disaster recovery."),
		},
	}}
}

var messagingServices = behaviors{
	eventHubType: messagingNamespace(eventHubType),
	eventHubType + "/disasterrecoveryconfigs": recoveryAlias,
	eventHubType + "/networkrulesets":         setting("default"),

	serviceBusType: messagingNamespace(serviceBusType),
	serviceBusType + "/disasterrecoveryconfigs": recoveryAlias,
	serviceBusType + "/networkrulesets":         setting("default"),
	serviceBusType + "/authorizationrules":      namespaceRule,
}
