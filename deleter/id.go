package deleter

import (
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// Key returns an id in a form that is the same for all its spellings, and for no other id. Compare ids by it.
// [strings.EqualFold] and [strings.ToLower] do not follow ARM, and would take two resources for one.
func Key(id string) string { return armid.Key(id) }

// SplitID returns the GUID of an id's subscription, the id of the group that it is or lies in, and its whole
// type, such as "Microsoft.Network/virtualNetworks/subnets". They are spelled as in the id. A part that the id
// lacks is "", and so are all three for a text that is no id.
func SplitID(id string) (subscription, group, typ string) {
	parsed, _ := armid.ParseListed(id)
	return parsed.Subscription(), parsed.Group().String(), parsed.Type()
}

// HoldsData reports whether the delete of a resource of this id's type loses data that no redeployment brings back,
// as with a disk, a database or a vault. It knows the common types, so false does not mean that nothing is lost.
func HoldsData(id string) bool {
	parsed, _ := armid.ParseListed(id)
	return catalog.Has(parsed, catalog.HoldsData)
}
