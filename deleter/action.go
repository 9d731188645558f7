package deleter

import "github.com/disarm/disarm/deleter/internal/api"

// ActionKind is a kind of change outside the graph. Its values are stable, and may be stored. More
// will come, so [Deleter.Allow] should refuse one that it does not know.
//
// No action is ever proposed for a subscription or a management group.
type ActionKind = api.ActionKind

// The kinds of action.
const (
	// ActionDelete deletes a resource that is in the way, with all that ARM removes along with it.
	// Each of its own users needs an approval too. It is not proposed for a user that a detach would clear.
	ActionDelete ActionKind = api.ActionDelete
	// ActionDetach takes one reference out of a resource that stays. Where ID is For, it switches
	// that resource's deleteOption for something that is to stay.
	//
	// A network can lose its DDoS plan; a subnet its NSG, route table, NAT gateway or service endpoint policy; a NIC or a
	// scale set its NSG, application security group, backend pool, NAT pool or NAT rule; a NIC or a NAT gateway its public
	// addresses; a machine a data disk; a firewall policy its base policy; a Front Door route a domain or a rule set.
	//
	// The edit keeps the members that it does not know, and sends If-Match. Without an ETag that is "*", which does not
	// protect a change that someone else makes at the same moment.
	ActionDetach ActionKind = api.ActionDetach
	// ActionUpgrade brings a scale set's instances up to its model, which can restart them. It is
	// never proposed for instances that were already behind the model. It is not sent if someone changes the model's
	// image, size, extensions or applications after the run's detach. Other changes in that interval are not seen.
	ActionUpgrade ActionKind = api.ActionUpgrade
	// ActionRepair writes a Failed resource back unchanged, if its type is known to lose nothing by that.
	ActionRepair ActionKind = api.ActionRepair
	// ActionUnlock deletes a management lock. It is put back if anything that it guarded stays. A lock
	// above a resource group is never proposed. It also deletes a deployment stack whose deny assignment is in
	// the way, and detaches the stack's resources. A stack cannot be put back.
	//
	// It is proposed for a stack in a group that the graph has, or in one of which the graph has some resources and all that
	// the stack protects. It is not proposed if the stack protects anything that is kept, or for a managed application.
	ActionUnlock ActionKind = api.ActionUnlock
	// ActionDiscard destroys data that ARM guards against the delete, such as a vault's backups. For a
	// resource group, it empties a group that a live resource manages.
	//
	// It also deletes the children that ARM blames without naming them, and forces the delete of a cluster extension or a Flux
	// configuration that has run for 30 minutes. No plan shows those, so Apply needs [Deleter.AskUnplanned] for them.
	// [Deleter.Force] forces such a delete from the start.
	ActionDiscard ActionKind = api.ActionDiscard
	// ActionModify changes a resource that stays in any other way than a detach, such as ending its pairing.
	// It is not needed if the run deletes the other side of the pairing too.
	ActionModify ActionKind = api.ActionModify
	// ActionPurge purges the remains of a graph's resource that block another, where [Deleter.Purge] is not set.
	ActionPurge ActionKind = api.ActionPurge
	// ActionTidy removes a leftover that only points at what the run deleted, and holds no data.
	// Tidies come after the deletes. Only a subnet's flow log goes first, since ARM cannot delete it later.
	ActionTidy ActionKind = api.ActionTidy
	// ActionBreak deletes For although ID, which stays, needs it. ID is For where its users could not be looked for.
	ActionBreak ActionKind = api.ActionBreak
)

// Action is a change that needs the approval of [Deleter.Allow]. It has a Kind, the ID of what would be
// changed, and the resource of the graph that it is For. See [api.Action].
type Action = api.Action
