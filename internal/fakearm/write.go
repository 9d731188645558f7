package fakearm

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
)

// write serves PUT and PATCH. The new body shows at once; what it lets go of is held until the
// operation ends.
func (s *Server) write(c *call) (*reply, *armError) {
	p := c.target
	up, n := s.scope(p.parent), s.nodes[p.key]
	if up == nil || n == nil && c.Method == http.MethodPatch {
		return nil, s.notFound(p)
	}
	if !hasOwnWrites(p) {
		return nil, notAllowed(c)
	}
	if n != nil {
		p = n.path
	}
	if err := cmp.Or(s.denyLinked(c), s.groupBeingDeleted(p), s.locked(p, c.Method), precondition(c, n), s.busy(c.Method, p, up), s.waitingForTurn(p)); err != nil {
		return nil, err
	}
	body, err := s.requestedBody(c, n)
	if err != nil {
		return nil, badContent(err)
	}
	recovered, taken := s.claimName(c, body)
	if taken != nil {
		return nil, taken
	}
	var disks []part
	if p.typ == vmType {
		disks = s.planDisks(p, body)
	}
	parts, err := split(p, body, true)
	if err != nil {
		return nil, badContent(err)
	}
	dropped := s.dropped(parts)
	if err := cmp.Or(s.refuseWrite(c, parts), s.validate(parts, disks, dropped)); err != nil {
		return nil, err
	}

	op := s.newOperation(c, c.Method, p)
	if vm := s.machineOf(n); vm != nil && vm.deleting() {
		op.failWith = markedForDeletion("startTenantUpdate", vm)
	}
	status, state, before := http.StatusCreated, "Creating", object(nil)
	if n != nil {
		status, before = http.StatusOK, n.body
	}
	if n != nil || p.is(network) {
		state = "Updating"
	}
	parts = append(parts, disks...)
	s.assign(parts)
	n = s.apply(parts, op.end)
	for _, d := range dropped {
		s.remove(d)
	}
	if recovered != nil {
		s.restore(n, recovered)
	}
	s.addImplied(n, before == nil)
	for _, embedded := range parts[1:] {
		s.behaviors[embedded.typ].afterStore.apply(s.subject(s.nodes[embedded.key], c))
	}
	finish := func() *armError { return nil }
	if n.typ == scaleSetType && before != nil {
		finish = s.rollOut(op, n, before)
	}
	s.run(op, n, state, finish)
	return s.takeTurn(op, s.accepted(c, op, status)), nil
}

// requestedBody returns the whole body that a write asks for.
func (s *Server) requestedBody(c *call, n *node) (object, error) {
	var body object
	if err := decode(c.Body, &body); err != nil {
		return nil, err
	}
	if body == nil {
		return nil, errors.New("the body is null")
	}
	if c.Method == http.MethodPatch || n != nil && s.behaviors[n.typ].mergesPut {
		patch := body
		if n.is(network) { // which patches only tags
			patch = object{}
			if tags, ok := body["tags"]; ok {
				patch["tags"] = tags
			}
		}
		body = without(s.render(n, false)).(object)
		merge(body, patch)
	}
	if c.target.is(compute) {
		if n != nil {
			keepLinkedFields(n, body)
		}
		body = without(body, withheld...).(object)
		// That Compute drops it is inferred: azurerm sends it empty, and sees a change where it comes back.
		if props := at[object](body, "properties"); len(at[object](props, "additionalCapabilities")) == 0 {
			delete(props, "additionalCapabilities")
		}
	}
	return body, nil
}

// dropped returns the embedded children that a write leaves out, and so removes.
func (s *Server) dropped(parts []part) []*node {
	written := map[string]bool{}
	for _, p := range parts {
		written[p.key] = true
	}
	var dropped []*node
	for _, p := range parts {
		n := s.nodes[p.key]
		for _, e := range embeddingsIn(p.typ) {
			if n == nil || e.readOnly || e.optional && !p.fields[e.field] {
				continue
			}
			dropped = append(dropped, slices.DeleteFunc(s.childrenOf(n, e.childType()), func(child *node) bool { return written[child.key] })...)
		}
	}
	return dropped
}

// apply stores the parts of a write, and returns the node of the first.
func (s *Server) apply(parts []part, end time.Time) *node {
	var top *node
	for _, p := range parts {
		n, kind := s.nodes[p.key], Updated
		if n == nil {
			n, kind = s.insert(p.path, s.scope(p.parent)), Created
		}
		if top == nil {
			top = n
			if kind == Updated {
				end = end.Add(max(0, s.lagEnd(StaleReference, n).Sub(s.now)))
			}
		}
		before := n.body
		delete(p.body, "etag")
		p.body["name"], p.body["type"] = before["name"], before["type"]
		if before["etag"] != nil {
			p.body["etag"] = before["etag"]
		}
		s.stamp(n, p.body, false)
		s.setBody(n, n.identify(p.body), end)
		n.setState(succeeded)
		if n == top || !reflect.DeepEqual(before, n.body) {
			s.record(kind, n)
		}
	}
	return top
}

// validate checks what a write removes and what it refers to.
func (s *Server) validate(parts, made []part, dropped []*node) *armError {
	own := parts[0]
	exists := map[string]bool{}
	for _, p := range slices.Concat(parts, made) {
		exists[p.key] = true
	}
	for _, d := range dropped {
		if err := s.refuseIfUsed(d, own.key); err != nil {
			return err
		}
		exists[d.key] = false
	}
	for _, p := range parts {
		var alreadyUsed map[string]bool
		if n := s.nodes[p.key]; n != nil {
			alreadyUsed = n.targets()
		}
		for _, l := range linksIn(p.path, p.body) {
			present, decided := exists[l.target.key]
			if l.owner || present || !decided && alreadyUsed[l.target.key] && l.target.typ != publicIPType {
				continue
			}
			target := s.nodes[l.target.key]
			if decided || target == nil && !alreadyUsed[l.target.key] {
				return invalidReference(own.path, l.target)
			}
			if err := s.attachable(own.path, target, alreadyUsed[l.target.key]); err != nil {
				return err
			}
		}
	}
	return s.failedUser(own.path)
}

func invalidReference(holder, target path) *armError {
	if !holder.is(network) && !holder.is(scaleSetType) {
		return failure(http.StatusBadRequest, "InvalidParameter", "Resource %s referenced by resource %s was not found.", target.id, holder.id)
	}
	return failure(http.StatusBadRequest, "InvalidResourceReference",
		"Resource %s referenced by resource %s was not found. Please make sure that the referenced resource exists, and that both resources are in the same region.",
		upperCaseNames(target.id), holder.id).because("NotFound", "Resource %s not found.", upperCaseNames(target.id))
}

// attachable refuses a reference to a resource that is unsettled or taken. A reference that the holder
// has already needs only a target that has not failed.
func (s *Server) attachable(holder path, target *node, alreadyUsed bool) *armError {
	if target == nil {
		return nil
	}
	if holder.is(network) && target.is(network) {
		switch state := target.state(); {
		case state == failed:
			return notProvisioned(target, holder.id)
		case target.op != nil && !alreadyUsed:
			cause := notProvisioned(target, holder.id)
			return failure(http.StatusTooManyRequests, "RetryableError", "A retryable error occurred.").because(cause.code, "%s", cause.message)
		}
	}
	if alreadyUsed || holder.typ != vmType || at[any](target.body, "properties", "maxShares") != nil {
		return nil
	}
	others := s.usersOf(target.key, func(l *link) bool { return l.deleteOption && l.holder.key != holder.key })
	switch {
	case len(others) == 0:
		return nil
	case target.typ == diskType:
		return failure(http.StatusConflict, "ConflictingUserInput",
			"Cannot attach the disk %s to VM %s because it is already attached to VM %s. A disk can be attached to only one VM at a time.",
			target.name, holder.id, others[0].holderID)
	}
	return refusals[nicType].fill("{id}", target.id, "{user}", others[0].userID())
}

// failedUser refuses to write a subnet, or its network, while a NIC in it is Failed.
func (s *Server) failedUser(p path) *armError {
	if p.typ != vnetType && p.typ != subnetType {
		return nil
	}
	links := s.usersOf(p.key, func(l *link) bool { return !l.stale && l.holder.is(nicType) && l.holder.outermost().state() == failed })
	if len(links) == 0 {
		return nil
	}
	return notProvisioned(links[0].holder, links[0].target.id)
}

func notProvisioned(n *node, usedBy string) *armError {
	last := "PutNicOperation"
	if !n.is(nicType) {
		last = cmp.Or(n.op, &operation{method: http.MethodPut, node: n}).name()
	}
	return failure(http.StatusBadRequest, "ReferencedResourceNotProvisioned",
		"Cannot proceed with operation because resource %s used by resource %s is not in Succeeded state. Resource is in %s state and the last operation that updated/is updating the resource is %s.",
		n.id, usedBy, n.shownState(), last)
}

// machineOf returns the VM that n is a NIC of, if any.
func (s *Server) machineOf(n *node) *node {
	if n == nil || n.typ != nicType {
		return nil
	}
	if links := s.usersOf(n.key, func(l *link) bool { return !l.stale && l.holder.typ == vmType }); len(links) > 0 {
		return links[0].holder
	}
	return nil
}

// post serves a resource's actions.
func (s *Server) post(c *call) (*reply, *armError) {
	p, _ := parsePath(c.target.parent)
	if p.isSecretConfig() && strings.EqualFold(c.target.name, "list") {
		return s.listSecrets(c, p)
	}
	if name, lists := strings.CutPrefix(strings.ToLower(c.target.name), "list"); lists {
		if config, _ := p.child("config", name); config.isStaticSiteSettings() {
			return s.listSecrets(c, config)
		}
	}
	n := s.nodes[p.key]
	if n == nil {
		return nil, s.notFound(p)
	}
	if err := cmp.Or(s.groupBeingDeleted(p), s.locked(p, c.Method)); err != nil {
		return nil, err
	}
	a, known := s.behaviors[n.typ].actions[strings.ToLower(c.target.name)]
	if err := s.busy(c.Method, p, n.up); err != nil && !a.interrupts {
		return nil, err
	}
	if known {
		return s.runAction(c, n, a)
	}
	finish := func() *armError { return nil }
	switch action := strings.ToLower(c.target.name); {
	case n.typ == scaleSetType && action == "manualupgrade":
		instances, err := s.chosenInstances(n, c.Body)
		if err != nil {
			return nil, err
		}
		finish = s.upgrading(n, instances)
	case !n.is(vmType) || !powerActions[action]:
		return nil, notAllowed(c)
	}
	op := s.newOperation(c, c.Method, n.path)
	s.run(op, n, "Updating", finish)
	return s.accepted(c, op, http.StatusAccepted), nil
}
