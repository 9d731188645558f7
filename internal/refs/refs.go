// Package refs finds and edits the references in a resource's body.
//
// [Read] walks a body and returns its [Facts]. A NIC whose body holds
//
//	"ipConfigurations": [{"id": "…/nic/ipConfigurations/a", "properties": {"subnet": {"id": "…/subnets/apps"}}}]
//
// has one child, and one [Ref] from that child to the subnet, spelled "ipConfigurations.subnet".
// What a path means is in package catalog. This package names no Azure type.
package refs

import (
	"maps"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
)

// Ref is one id in a body.
type Ref struct {
	Holder    armid.ID // the resource, or the child in its body, that holds the id
	Target    armid.ID
	Path      string // where the id is, as the key that [catalog.Paths] are matched with
	Spelled   string // the same for messages, such as "ipConfigurations.subnet"
	Direction catalog.Direction
	Guessed   bool   // the catalog does not know the place, so Forward is only the likeliest direction
	Loose     bool   // the id is in a tag or a setting, where ARM takes no notice of it
	Through   string // see [catalog.Meaning]

	Detachable bool // the holder is valid without the reference: see [Detach]
	ByOption   bool // the holder owns the target only because of a deleteOption: see [SwitchOffDelete]
}

// HolderUsesTarget reports whether the holder depends on the target.
func (r Ref) HolderUsesTarget() bool {
	return r.Direction == catalog.Forward || r.Direction.IsSoft() || r.Direction == catalog.Owns
}

// TargetUsesHolder reports whether the target depends on the holder.
func (r Ref) TargetUsesHolder() bool {
	return r.Direction == catalog.Back || r.Direction == catalog.OwnedBy || r.Direction == catalog.BackAndRemoved
}

// Facts is what a body says that matters to a delete. It is not changed once made.
type Facts struct {
	ID       armid.ID
	Refs     []Ref
	Children []armid.ID // the children that are in the body, at any depth
	Tagged   []armid.ID // the children in the body that have a location or tags
	Mentions []Mention  // the names, hosts and GUIDs by which it may refer to others
	Tokens   []string   // the hosts and GUIDs by which others may refer to it, besides [TokensOfID]
	Tags     map[string]string
	Tracked  bool // it has a location, and so tags of its own

	// These are for references by a private IP address.
	Addresses []string   // its own
	SendsTo   []Mention  // those of others
	Peers     []armid.ID // for a network: the networks that it is peered with

	Location, ManagedBy string
	Instance            Instance
	Principal           string         // the GUID of its identity, which is deleted with it
	Assigned            []string       // the GUIDs of the other identities that it acts as
	Grantee             string         // for a grant: the GUID of the principal that it is for, in lower case
	Body                map[string]any // kept only where the catalog asks about it; it must not be changed
}

// Read returns the facts in a decoded body.
func Read(id armid.ID, body map[string]any) *Facts {
	facts := &Facts{ID: id, Location: jsonpath.String(body, "location"), ManagedBy: jsonpath.String(body, "managedBy"), Instance: InstanceOf(id, body)}
	facts.Tracked = facts.Location != ""
	for key, value := range jsonpath.Object(body, "tags") {
		if facts.Tags == nil {
			facts.Tags = make(map[string]string)
		}
		facts.Tags[key], _ = value.(string)
	}
	facts.addTagLinks()
	for _, text := range catalog.PeersOf(id, body) {
		if peer, ok := parse(text); ok {
			facts.Peers = append(facts.Peers, peer)
		}
	}
	facts.Principal, facts.Assigned = catalog.PrincipalOf(id, body), catalog.AssignedPrincipals(body)
	if catalog.IsGrant(id) {
		facts.Grantee = catalog.GranteeOf(body)
	}
	if catalog.NeedsBody(id) || len(catalog.OwningChildren(id)) > 0 {
		facts.Body = body
	}
	w := newWalker(id, body)
	w.onChild = func(child armid.ID, body map[string]any) {
		facts.Children = append(facts.Children, child)
		if jsonpath.String(body, "location") != "" || jsonpath.Object(body, "tags") != nil {
			facts.Tagged = append(facts.Tagged, child)
		}
	}
	w.onRef = func(ref Ref, _ map[string]any) bool {
		facts.Refs = append(facts.Refs, ref)
		return false
	}
	w.onText = facts.noteText
	w.walk(body)
	facts.finishTokens()
	facts.Refs = append(facts.Refs, w.byName...)
	return facts
}

// MayLeaveSomething reports whether the resource has a principal that may have roles, has a host that a DNS record
// may name, or is of a type that leaves soft-deleted remains. It is false for nil.
func (f *Facts) MayLeaveSomething() bool {
	return f != nil && (f.Principal != "" || f.HasHost() || catalog.Of(f.ID).Remains != nil)
}

// HasHost reports whether others can refer to the resource by a host name. It is false for nil.
func (f *Facts) HasHost() bool {
	return f != nil && slices.ContainsFunc(f.Tokens, func(token string) bool { return strings.Contains(token, ".") })
}

// Networks returns the virtual networks that the body names, or names a part of. A network, and anything
// in its body, counts as naming that network.
func (f *Facts) Networks() (networks []armid.ID) {
	if root := f.ID.Root(); catalog.IsNetwork(root) {
		networks = append(networks, root)
	}
	for _, ref := range f.Refs {
		if root := ref.Target.Root(); catalog.IsNetwork(root) && !Within(networks, root) {
			networks = append(networks, root)
		}
	}
	return networks
}

// addTagLinks adds the ids that are in the names of tags.
func (f *Facts) addTagLinks() {
	for _, name := range slices.Sorted(maps.Keys(f.Tags)) {
		rest, isLink := catalog.LinkInTag(f.ID, name)
		if target, ok := parse(strings.TrimSpace(rest)); isLink && ok && !target.Contains(f.ID) {
			f.Refs = append(f.Refs, Ref{Holder: f.ID, Target: target, Path: "tags", Spelled: "tags", Direction: catalog.Watches, Loose: true})
		}
	}
}

// ReadSecret returns the references in a body that holds secrets for the resource id, such as a site's
// settings. The result has nothing of the body but ids and tokens, and gives where as their place.
func ReadSecret(id armid.ID, body map[string]any, where string) *Facts {
	facts := &Facts{ID: id}
	w := newWalker(id, body)
	w.onText = func(s, _, _ string) { facts.noteText(s, catalog.SettingPath, where) }
	w.onRef = func(ref Ref, _ map[string]any) bool {
		if !isMoreThanID(ref.Target.String()) {
			facts.Refs = append(facts.Refs, Ref{Holder: id, Target: ref.Target, Spelled: where, Direction: catalog.Soft, Loose: true})
		}
		return false
	}
	w.walk(body)
	facts.Tokens = nil
	facts.finishTokens()
	return facts
}

// Children returns the bodies of all children that are in their parent's, by the key of their id.
func Children(parent armid.ID, body map[string]any) map[string]map[string]any {
	bodies := make(map[string]map[string]any)
	w := newWalker(parent, body)
	w.onChild = func(id armid.ID, body map[string]any) { bodies[id.Key()] = body }
	w.walk(body)
	return bodies
}

// isMoreThanID reports whether a text that parses as an id may go on with something else, as "<id>;Key=…" does.
func isMoreThanID(s string) bool { return strings.ContainsAny(s, " ;=&,:|'\"") }

// parse reads an id as services write them: some add a slash at the end or lack the first, and Azure Monitor
// escapes a space.
func parse(s string) (armid.ID, bool) {
	rest := strings.TrimPrefix(s, "/")
	first, _, nested := strings.Cut(rest, "/")
	startsLikeID := strings.EqualFold(first, "subscriptions") || strings.EqualFold(first, "providers")
	if !nested || !startsLikeID {
		return armid.ID{}, false
	}
	id, err := armid.Parse(armid.Unpipe("/" + strings.ReplaceAll(strings.TrimSuffix(rest, "/"), "%20", " ")))
	return id, err == nil
}
