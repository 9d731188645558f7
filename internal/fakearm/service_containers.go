package fakearm

const (
	agentPoolType   = clusterType + "/agentpools"
	environmentType = "microsoft.app/managedenvironments"
)

// removedByAgent is for what an agent in the cluster must uninstall. That its delete never ends without the agent is inferred.
var removedByAgent = behavior{
	hangsWhen:  exists(parent, anyOf(is("powerState.code", "Stopped"), is("connectivityStatus", "Offline", "Expired"))),
	forcedWhen: param("forceDelete", "true"),
}

var containerServices = behaviors{
	clusterType: {afterStore: manageGroup("nodeResourceGroup")},
	agentPoolType: {
		refuseDelete: []rule{{
			// The code and the wording are inferred.
			when:   allOf(is("mode", "System"), not(exists(via(parent, below(agentPoolType)), is("mode", "System")))),
			answer: badRequest("OperationNotAllowed", "There has to be at least one system agent pool."),
		}},
		afterOwnDelete: each(scaleSetsOfPool, remove),
	},
	environmentType: {afterStore: manageGroup("infrastructureResourceGroup")}, // inferred

	"microsoft.kubernetesconfiguration/extensions":         removedByAgent,
	"microsoft.kubernetesconfiguration/fluxconfigurations": removedByAgent,

	// This stands on a subnet, and is the way to delete the link that a container group left there.
	"microsoft.containerinstance/serviceassociationlinks": {
		alwaysExists: "default", staysWhen: always,
		insteadOfDelete: each(where(via(parent, unusedLinks), isNamed("acisal")), remove),
	},
}

func scaleSetsOfPool(pool subject) []*node {
	return where(via(parent, via(managedGroup, below(scaleSetType))), is("/tags.aks-managed-poolName", pool.n.name))(pool)
}
