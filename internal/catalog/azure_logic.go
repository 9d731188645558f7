package catalog

import "github.com/disarm/disarm/internal/armid"

func init() {
	register(
		Type{Name: "Microsoft.Logic/workflows", Publishes: Paths{"properties.accessEndpoint"}},
	)
}

// SharesHost reports whether id's endpoint is on a host that others use too. Only a key in the endpoint's
// path is then its own.
func SharesHost(id armid.ID) bool { return isOfType(id, "Microsoft.Logic/workflows") }
