package fakearm

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// inUse returns the refusal that a delete of n meets, if any.
func (s *Server) inUse(n *node) *armError {
	if w, ok := ownedRefusals[n.typ]; ok {
		if owner := s.ownerOf(n); owner != nil {
			return w.fill("{id}", n.id, "{owner}", owner.id)
		}
	}
	if n.typ == groupType {
		return nil // a group finds out as it goes
	}
	if n.reservedUntil.After(s.now) {
		return failure(http.StatusBadRequest, "NicReservedForAnotherVm",
			"Nic(s) in request is reserved for another Virtual Machine for %d seconds. Please provide another nic(s) or retry after %[1]d seconds. Reserved VM: %s",
			s.retryAfter(int(nicReservation.Seconds())), n.reservedFor)
	}
	return cmp.Or(s.nested(n), s.refuseIfUsed(n, n.key))
}

// nested refuses the parent of children that must go first. Like ARM, it names only some of them.
func (s *Server) nested(n *node) *armError {
	var ids []string
	for child := range n.children {
		if refusesParent[child.typ] {
			ids = append(ids, child.relative())
		}
	}
	if len(ids) > 0 {
		slices.Sort(ids)
		return failure(http.StatusConflict, "CannotDeleteResource",
			"Cannot delete resource while nested resources exist. Some existing nested resource IDs include: '%s'. Please delete all nested resources before deleting this resource.",
			strings.Join(ids[:min(len(ids), 3)], ", "))
	}
	if n.nestedUntil.After(s.now) {
		return failure(http.StatusConflict, "CannotDeleteResource", "Can not delete resource before nested resources are deleted.")
	}
	return nil
}

// refuseIfUsed refuses to remove n while something outside the given scope uses it or one of its children.
func (s *Server) refuseIfUsed(n *node, scope string) *armError {
	if n.is(vnetType) {
		for _, d := range n.subtree() {
			if d.typ == associationType {
				return refusals[subnetType].fill("{name}", d.up.name, "{user}", d.id)
			}
		}
	}
	links := s.usersOf(n.key, func(l *link) bool { return l.blocks() && !within(l.holder.key, scope) && !s.disconnected(l) })
	if len(links) == 0 {
		return nil
	}
	// Network names an IP configuration where it has one.
	first := links[max(0, slices.IndexFunc(links, func(l *link) bool { return l.back == "ipConfigurations" }))]
	owner := first.holder.top()
	subject, w := n.path, inferredRefusal
	for _, p := range []path{first.target, n.path} { // the later one wins
		if found, ok := refusalsFor[owner.typ][p.typ]; ok {
			subject, w = p, found
		} else if found, ok := refusals[p.typ]; ok {
			subject, w = p, found
		}
	}
	var users, names, parts []string
	for _, l := range links {
		users, names = append(users, l.userID()), append(names, l.holder.name)
		if l.holder.top().key == owner.key && !slices.Contains(parts, l.target.id) {
			parts = append(parts, l.target.id)
		}
	}
	users = slices.Compact(users)
	return w.fill("{id}", subject.id, "{name}", subject.name, "{user}", first.userID(), "{owner}", owner.id,
		"{users}", strings.Join(users, ", "), "{names}", strings.Join(slices.Compact(names), ","),
		"{count}", strconv.Itoa(len(users)), "{parts}", strings.Join(parts, ", "))
}

// disconnected reports whether a link service has dropped its connection to the endpoint that names it.
func (s *Server) disconnected(l *link) bool {
	return l.target.typ == linkServiceType && !l.stale && s.connection(l) == nil
}

// userID is the holder as a refusal gives it.
func (l *link) userID() string {
	switch {
	case l.shownAs != "":
		return subject{n: l.holder}.expand(l.shownAs, "{subnet}", l.target.name, "{guid}", guid(l.serial))
	case l.target.typ == subnetType && l.holder.is(scaleSetType):
		return l.pipedID()
	case l.target.typ == subnetType && l.holder.is(nicType), l.target.typ == nicType && l.stale:
		return upperCaseNames(l.holderID)
	}
	return l.holderID
}

// pipedID is the name that Network has for an IP configuration of a scale set's instance.
func (l *link) pipedID() string {
	set := l.holder.top()
	instance, nic, config := "0", set.name, "ipconfig1"
	if h := l.holder; h.typ == instanceType+"/networkinterfaces/ipconfigurations" {
		instance, nic, config = h.up.up.name, h.up.name, h.name
	}
	return set.groupID() + "/providers/Microsoft.Network/networkInterfaces/|providers|Microsoft.Compute|virtualMachineScaleSets|" +
		set.name + "|virtualMachines|" + instance + "|networkInterfaces|" + nic + "/ipConfigurations/" + config
}

// locked refuses a request that a lock forbids. A lock below the target counts against its delete.
func (s *Server) locked(p path, method string) *armError {
	if p.typ == lockType {
		return nil
	}
	var scopes []string
	for _, lock := range s.scoped[lockType].nodes {
		if lock.gone && !lock.enforcedUntil.After(s.now) {
			continue
		}
		above, below := within(p.key, lock.up.key), within(lock.up.key, p.key)
		readOnly := strings.EqualFold(at[string](lock.body, "properties", "level"), "ReadOnly")
		if (method == http.MethodDelete && (above || below) || above && readOnly) && !slices.Contains(scopes, lock.up.id) {
			scopes = append(scopes, lock.up.id)
		}
	}
	if len(scopes) == 0 {
		return nil
	}
	verb := "write"
	if method == http.MethodDelete {
		verb = "delete"
	}
	return failure(http.StatusConflict, "ScopeLocked",
		"The scope '%s' cannot perform %s operation because following scope(s) are locked: '%s'. Please remove the lock and try again.",
		p.id, verb, strings.Join(scopes, ","))
}

// ownedLocked fails a delete late, for a lock on something else that it would have to remove.
func (s *Server) ownedLocked(n *node) *armError {
	for _, o := range s.ownedBy(n) {
		if err := s.locked(o.path, http.MethodDelete); err != nil && o.typ != associationType {
			return err
		}
	}
	return nil
}

// precondition checks If-Match and If-None-Match against n, which may be nil. For Network the wording is inferred.
func precondition(c *call, n *node) *armError {
	switch {
	case c.IfMatch != "" && n == nil,
		c.IfMatch != "" && c.IfMatch != "*" && n.etag() != "" && c.IfMatch != n.etag(),
		c.Header.Get("If-None-Match") == "*" && n != nil:
		return failure(http.StatusPreconditionFailed, "PreconditionFailed", "The resource %s has been modified (etag mismatch).", c.target.name)
	}
	return nil
}
