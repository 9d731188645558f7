package fakearm

import (
	"net/http"
	"time"
)

const apiServiceType = "microsoft.apimanagement/service"

// Only a service with a gatewayUrl, as every real one has, insists on the header.
var needsIfMatch = rule{when: allOf(lacksIfMatch, exists(topLevel, has("gatewayUrl"))), answer: badRequest("ValidationError", "The If-Match header is required.")}

// The specification requires If-Match on these deletes. No recording shows a delete without it, so the refusal is inferred.
var apiChild = behavior{refuseDelete: []rule{needsIfMatch}}

var productSubscriptions = referrers(apiServiceType+"/subscriptions", "scope")

var apiManagement = behaviors{
	apiServiceType: {
		refuseDelete: []rule{{
			when:   anyOf(isRunning, is("provisioningState", "Activating", "Updating")),
			answer: conflict("ServiceLocked", "The API Service {name} is transitioning at this time. Please try the request again later."),
		}},
		afterDelete: keepHolding(time.Hour),
		softDelete: &softDelete{
			days:        2,
			path:        "{subscription}/providers/Microsoft.ApiManagement/locations/{location}/deletedservices/{name}",
			listings:    []string{"{subscription}/providers/Microsoft.ApiManagement/deletedservices"},
			idField:     "serviceId",
			purgeMethod: http.MethodDelete, purge: timing{style: Location, delete: 61},
			nameTaken: new(conflict("ServiceAlreadyExistsInSoftDeletedState",
				"Api service {name} was soft-deleted. In order to create the new service with the same name, you have to either undelete the service or purge it. See https://aka.ms/apimsoftdelete.")),
			globalName: true, recoverWhen: is("restore", "true"),
		},
	},
	apiServiceType + "/apis":          apiChild,
	apiServiceType + "/backends":      apiChild,
	apiServiceType + "/certificates":  apiChild,
	apiServiceType + "/groups":        apiChild,
	apiServiceType + "/loggers":       apiChild,
	apiServiceType + "/namedvalues":   apiChild,
	apiServiceType + "/subscriptions": apiChild,
	apiServiceType + "/users":         apiChild,
	apiServiceType + "/products": {
		refuseDelete: []rule{needsIfMatch, {
			when: not(param("deleteSubscriptions", "true")), blockers: productSubscriptions,
			answer: badRequest("ValidationError", "Product with existing subscriptions cannot be deleted."),
		}},
		afterOwnDelete: each(productSubscriptions, remove),
	},
	apiServiceType + "/policies":  {refuseDelete: []rule{needsIfMatch}, staysWhen: always, insteadOfDelete: setField("value", "<policies />")},
	apiServiceType + "/templates": {refuseDelete: []rule{needsIfMatch}, staysWhen: always, insteadOfDelete: setField("isDefault", true)},
}
