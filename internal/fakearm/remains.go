package fakearm

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// softDelete says what a provider keeps of a deleted resource. Paths have the placeholders of subject.expand.
// The bodies of remains that hold no name are inferred.
type softDelete struct {
	when      condition // default: always
	days      int
	daysField string // overrides days

	path     string   // where the remains are read; "": nowhere
	listings []string // where they are listed
	// idField is the property that gives the old id. Without one the remains repeat the resource's body.
	idField     string
	missingCode string // of the 404; default ResourceNotFound

	purgeMethod string // POST to path/purge, or DELETE of path; "": no purge
	purge       timing
	afterPurge  effect // also when the remains expire
	protectedBy string // the field that forbids a purge; the code and wording of that refusal are inferred

	// nameTaken refuses a new resource of the old id or, with globalName, of the old name in any group.
	nameTaken  *errorTemplate
	globalName bool
	// recoverWhen says which PUT of the old id brings the resource back. Default: none.
	recoverWhen condition
}

// remains is a soft-deleted resource.
type remains struct {
	*softDelete
	old       *node
	shown     *node // as it is read and listed
	listedIn  []string
	protected bool
}

// remainsTypesOf indexes the paths of remains, spelled as types.
func remainsTypesOf(all behaviors) map[string]*softDelete {
	sample, _ := parsePath("/subscriptions/s/resourceGroups/g")
	types := map[string]*softDelete{}
	for typ, b := range all {
		if b.softDelete == nil {
			continue
		}
		namespace, rest, _ := strings.Cut(typ, "/")
		p, _ := parsePath(sample.id + "/providers/" + namespace + "/" + strings.ReplaceAll(rest, "/", "/n/") + "/n")
		for _, template := range append([]string{b.softDelete.path}, b.softDelete.listings...) {
			if place, ok := parsePath(subject{n: &node{path: p}}.expand(template)); ok {
				types[place.typ] = b.softDelete
			}
		}
	}
	return types
}

// remainsKey lets a region be spelled "West US" or "westus".
func remainsKey(id string) string { return strings.ReplaceAll(keyOf(id), " ", "") }

// keepRemains soft-deletes a resource that is about to go, if its provider does that.
func (s *Server) keepRemains(x subject) {
	kind, n := s.behaviors[x.n.typ].softDelete, x.n
	if kind == nil || kind.when != nil && !kind.when(x) {
		return
	}
	days, err := strconv.Atoi(first(texts(n.body, kind.daysField)))
	if err != nil {
		days = kind.days
	}
	expires := s.after(time.Duration(days) * 24 * time.Hour)
	r := &remains{softDelete: kind, old: n, protected: is(kind.protectedBy, "true")(x)}
	for _, listing := range kind.listings {
		r.listedIn = append(r.listedIn, remainsKey(x.expand(listing)))
	}

	body := copyBody(n.body)
	if kind.idField != "" {
		tags := object{}
		maps.Copy(tags, at[object](n.body, "tags"))
		body = object{"location": n.location(), "properties": object{kind.idField: n.id, "location": n.location(), "tags": tags}}
	}
	props := properties(body)
	props["deletionDate"], props["scheduledPurgeDate"] = armTime(s.now), armTime(expires)
	if kind.protectedBy != "" {
		props["purgeProtectionEnabled"] = r.protected
	}
	p, ok := parsePath(x.expand(kind.path))
	if !ok {
		p = n.path
	}
	delete(body, "type")
	r.shown = s.detached(p, body)

	s.remains = slices.DeleteFunc(s.remains, func(other *remains) bool { return other.shown.key == p.key })
	s.remains = append(s.remains, r)
	s.schedule(expires, func() { s.endRemains(r) })
}

// endRemains removes remains for good, unless they were recovered or have gone already.
func (s *Server) endRemains(r *remains) {
	if slices.Contains(s.remains, r) {
		s.dropRemains(r)
		r.afterPurge.apply(s.subject(r.old, nil))
	}
}

func (s *Server) dropRemains(r *remains) {
	s.remains = slices.DeleteFunc(s.remains, func(other *remains) bool { return other == r })
}

func (s *Server) findRemains(match func(*remains) bool) *remains {
	if i := slices.IndexFunc(s.remains, match); i >= 0 {
		return s.remains[i]
	}
	return nil
}

// serveRemains lists, reads or purges soft-deleted resources.
func (s *Server) serveRemains(c *call, _ object) (*reply, *armError) {
	p := c.target
	purgeAction := p.collection && strings.EqualFold(p.name, "purge")
	if purgeAction {
		p, _ = parsePath(p.parent)
	}
	kind := s.remainsTypes[p.typ]
	isPurge := c.Method == kind.purgeMethod && purgeAction == (c.Method == http.MethodPost) && !p.collection
	if !isPurge && (c.Method != http.MethodGet || purgeAction) {
		return nil, notAllowed(c)
	}
	if p.collection {
		return s.listRemains(c)
	}
	r := s.findRemains(func(r *remains) bool { return remainsKey(r.shown.id) == remainsKey(p.id) })
	switch {
	case r == nil:
		return nil, failure(http.StatusNotFound, cmp.Or(kind.missingCode, "ResourceNotFound"), "The specified deleted resource '%s' does not exist.", p.name)
	case isPurge:
		return s.purge(c, r)
	}
	return respond(http.StatusOK, r.shown.body), nil
}

func (s *Server) listRemains(c *call) (*reply, *armError) {
	if c.target.group != "" && s.scope(c.target.parent) == nil {
		return nil, s.notFound(c.target)
	}
	if _, err := parseFilter(c); err != nil {
		return nil, err
	}
	items := []any{}
	for _, r := range s.remains {
		parentWent := r.old.depth > 1 && r.old.up.gone // A new parent of the same name does not inherit them.
		if !parentWent && slices.Contains(r.listedIn, remainsKey(c.target.id)) {
			items = append(items, r.shown.body)
		}
	}
	return page(c, items, nil), nil
}

func (s *Server) purge(c *call, r *remains) (*reply, *armError) {
	if r.protected {
		return nil, failure(http.StatusBadRequest, "MethodNotAllowed", "Operation 'Purge' is not allowed, because purge protection is enabled for '%s'.", r.old.name)
	}
	op := r.shown.op
	if op == nil {
		op = s.newTimedOperation(c, c.Method, r.shown.path, r.purge)
		s.run(op, r.shown, "Deleting", func() *armError {
			s.endRemains(r)
			s.record(Purged, r.old)
			return nil
		})
	}
	return s.accepted(c, op, http.StatusAccepted), nil
}

// holdsName reports whether the remains stand in the way of a new resource at p.
func (r *remains) holdsName(p path) bool {
	return r.old.key == p.key || r.globalName && r.old.typ == p.typ && strings.EqualFold(r.old.name, p.name)
}

// claimName checks the PUT of a new resource against the remains. It returns those that the PUT recovers, if any.
func (s *Server) claimName(c *call, body object) (*remains, *armError) {
	p := c.target
	r := s.findRemains(func(r *remains) bool { return r.holdsName(p) })
	if r == nil || s.nodes[p.key] != nil {
		return nil, nil
	}
	x := s.subject(s.detached(p, copyBody(body)), c)
	samePlace := r.old.key == p.key && regionName(x.n.location()) == regionName(r.old.location())
	switch {
	case samePlace && r.recoverWhen != nil && r.recoverWhen(x) && r.shown.op == nil:
		return r, nil
	case r.nameTaken != nil:
		return nil, firstRefusal([]rule{{answer: *r.nameTaken}}, x)
	}
	return nil, nil
}

// restore gives a resource that was just created the identity and the properties of its remains.
func (s *Server) restore(n *node, r *remains) {
	body := copyBody(r.old.body)
	for _, field := range stampsByType[n.typ].fields() {
		delete(properties(n.body), field)
	}
	delete(n.body, "systemData")
	maps.Copy(properties(body), properties(n.body))
	delete(n.body, "properties")
	maps.Copy(body, n.body)
	n.created = r.old.created
	s.setBody(n, body, s.now)
	s.dropRemains(r)
}

// checkName serves checkNameAvailability for a type whose names are global.
func (s *Server) checkName(_ *call, body object) (*reply, *armError) {
	p := path{typ: strings.ToLower(at[string](body, "type")), name: at[string](body, "name")}
	if kind := s.behaviors[p.typ].softDelete; kind == nil || p.name == "" {
		return nil, failure(http.StatusBadRequest, "BadRequest", "The request needs a name, and a type of this provider.")
	}
	taken := s.findRemains(func(r *remains) bool { return r.holdsName(p) }) != nil
	for n := range s.byType[p.typ] {
		taken = taken || strings.EqualFold(n.name, p.name)
	}
	if taken {
		return respond(http.StatusOK, object{"nameAvailable": false, "reason": "AlreadyExists", "message": "The name is already in use."}), nil
	}
	return respond(http.StatusOK, object{"nameAvailable": true}), nil
}

// keepOrphan keeps an extension that outlives the resource it was set on.
func (s *Server) keepOrphan(n *node) {
	if s.behaviors[n.typ].outlivesParent && n.up.gone {
		s.orphans[n.key] = s.detached(n.path, copyBody(n.body))
	}
}

// adoptOrphans gives a resource the extensions that an earlier one of its id left.
func (s *Server) adoptOrphans(n *node) {
	for _, key := range slices.Sorted(maps.Keys(s.orphans)) {
		if orphan := s.orphans[key]; keyOf(orphan.parent) == n.key {
			delete(s.orphans, key)
			if s.nodes[key] == nil {
				s.create(orphan.path, orphan.body)
			}
		}
	}
}

// Remains returns the old ids of the deleted resources that Azure still keeps: those whose name is held or would
// bring them back, oldest first, and then the diagnostic settings of deleted resources. Exists is false for them.
func (s *Server) Remains() []string {
	s.enter()
	defer s.mu.Unlock()
	var ids []string
	for _, r := range s.remains {
		if r.nameTaken != nil || r.recoverWhen != nil {
			ids = append(ids, r.old.id)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.orphans)) {
		ids = append(ids, s.orphans[key].id)
	}
	return ids
}
