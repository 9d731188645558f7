package fakearm

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// behavior is what a provider does with one type beyond storing it. The service_ files hold these as tables,
// written in the conditions, selectors and effects of terms.go. Every field is optional.
type behavior struct {
	// endsEarly is how long before the resource has gone its delete reports success.
	endsEarly time.Duration
	// oneAtATime refuses a write or delete while another runs on such a child of the same top-level resource.
	// Most of these codes and wordings are inferred.
	oneAtATime *errorTemplate

	// alwaysExists is the name of a setting that can be read whenever its parent exists, or anyName.
	alwaysExists string
	// computed gives properties that are worked out at each read. A nil value hides the property.
	computed func(subject) object
	// whenAbsent replaces, by method, the 404 of a GET and the 204 of a DELETE.
	whenAbsent map[string][]rule

	refuseWrite []rule // the subject has the body that was asked for
	mergesPut   bool   // a PUT changes only the fields that it holds
	afterStore  effect // after a write or a load

	noDelete     bool // DELETE answers 405
	refuseDelete []rule
	// hangsWhen makes a delete that is accepted never end. A DELETE that meets forcedWhen ends any delete at once.
	hangsWhen, forcedWhen condition
	// staysWhen makes a DELETE succeed with the effect insteadOfDelete, and leave the resource readable.
	staysWhen       condition
	insteadOfDelete effect
	// afterDelete runs however the resource went. Its children have gone, and what it owns has not yet.
	// Every delay in such an effect is inferred.
	afterDelete effect
	// afterOwnDelete runs last, and only where a client's DELETE addressed the resource itself.
	afterOwnDelete effect
	softDelete     *softDelete
	// outlivesParent keeps an extension readable after its resource has gone, and gives it to a new resource of that id.
	outlivesParent bool
	// deniesGroup puts a deny assignment on all that lies in the group that the resource manages.
	deniesGroup bool

	actions map[string]action // by the last segment of a POST's path, in lower case
}

const anyName = "*"

// behaviors is keyed by type, in lower case.
type behaviors map[string]behavior

// allBehaviors joins the tables of the services. A Server holds the result, because the tables refer to its methods.
func allBehaviors() behaviors {
	all := behaviors{}
	for _, table := range []behaviors{
		aiServices, apiManagement, backupServices, computeServices, containerServices, databaseServices, dataServices,
		keyVault, managementServices, messagingServices, monitorServices, networkServices, storageServices, webServices,
	} {
		for typ, b := range table {
			if _, taken := all[typ]; taken {
				panic(fmt.Sprintf("fakearm: two tables describe %s", typ))
			}
			all[typ] = b
		}
	}
	return all
}

// subject is the resource that a table's entry is evaluated for, with the request that led there. A cascade
// and a group's delete have no request, and so no query and no headers.
type subject struct {
	s      *Server
	n      *node
	query  url.Values
	header http.Header
}

func (s *Server) subject(n *node, c *call) subject {
	if c == nil {
		return subject{s: s, n: n}
	}
	return subject{s, n, c.Query, c.Header}
}

// about turns to another resource, under the same request.
func (x subject) about(n *node) subject {
	x.n = n
	return x
}

// expand fills in the placeholders that describe the subject.
func (x subject) expand(template string, more ...string) string {
	n := x.n
	return strings.NewReplacer(append(more,
		"{id}", n.id, "{name}", n.name, "{parent}", n.parent, "{topName}", n.top().name, "{groupName}", n.group,
		"{group}", n.groupID(), "{subscription}", "/subscriptions/"+n.subscription, "{location}", regionName(n.location()),
	)...).Replace(template)
}

// rule refuses a request when its condition holds and it finds blockers. Either may be left out. Beside the
// placeholders of expand, the message can give the blockers' {names}, their {count} and the first one's id as {user}.
type rule struct {
	when     condition
	blockers selector
	answer   errorTemplate
}

func firstRefusal(rules []rule, x subject) *armError {
	for _, r := range rules {
		if r.when != nil && !r.when(x) {
			continue
		}
		var ids, names []string
		if r.blockers != nil {
			for _, n := range r.blockers(x) {
				ids, names = append(ids, n.id), append(names, n.name)
			}
			if len(ids) == 0 {
				continue
			}
		}
		message := x.expand(r.answer.message, "{names}", strings.Join(names, ", "), "{count}", strconv.Itoa(len(ids)), "{user}", first(ids))
		return &armError{status: r.answer.status, code: r.answer.code, message: message}
	}
	return nil
}

func badRequest(code, message string) errorTemplate {
	return errorTemplate{http.StatusBadRequest, code, message}
}

func conflict(code, message string) errorTemplate {
	return errorTemplate{http.StatusConflict, code, message}
}

// noDeleteMethod is for a type that has a DELETE only in some cases.
var noDeleteMethod = errorTemplate{http.StatusMethodNotAllowed, "MethodNotAllowed", "The requested resource does not support http method 'DELETE'."}

// notModelled answers a request whose meaning the fake does not know. To accept it would let a test pass for no reason.
func notModelled(what string) errorTemplate {
	return badRequest("NotModelledByFake", "The fake ARM server does not model "+what+". Load the result, or add a route with Handle.")
}

// refuseDelete returns the refusal that a new delete of n meets, if any. c is nil where ARM itself deletes.
func (s *Server) refuseDelete(n *node, c *call) *armError {
	return cmp.Or(s.inUse(n), firstRefusal(s.behaviors[n.typ].refuseDelete, s.subject(n, c)))
}

// refuseWrite applies the providers' rules to each part of a write.
func (s *Server) refuseWrite(c *call, parts []part) *armError {
	for _, p := range parts {
		if rules := s.behaviors[p.typ].refuseWrite; rules != nil {
			if err := firstRefusal(rules, s.subject(s.detached(p.path, p.body), c)); err != nil {
				return err
			}
		}
	}
	return nil
}

// absentAnswer returns a provider's own way to say that the target does not exist, if it has one.
func (s *Server) absentAnswer(c *call) *armError {
	rules := s.behaviors[c.target.typ].whenAbsent[c.Method]
	if rules == nil || s.scope(c.target.parent) == nil {
		return nil
	}
	return firstRefusal(rules, s.subject(s.detached(c.target, object{}), c))
}

// detached returns a node that is in no listing and no index.
func (s *Server) detached(p path, body object) *node {
	n := &node{path: p, up: cmp.Or(s.scope(p.parent), s.nodes[""]), body: body}
	n.identify(body)
	return n
}

// lookup returns the resource at p, which may be a setting that nobody has written or one that outlived its parent.
func (s *Server) lookup(p path) *node {
	if n := cmp.Or(s.nodes[p.key], s.orphans[p.key]); n != nil {
		return n
	}
	name := s.behaviors[p.typ].alwaysExists
	if (name == anyName || strings.EqualFold(name, p.name)) && s.scope(p.parent) != nil {
		return s.detached(p, object{"properties": object{}})
	}
	return nil
}

// syncTurn is how long a synchronous request of a oneAtATime type is in flight, so that two can overlap.
const syncTurn = time.Second

// waitingForTurn refuses a write or delete of p while a sibling has the turn.
func (s *Server) waitingForTurn(p path) *armError {
	answer := s.behaviors[p.typ].oneAtATime
	if answer == nil {
		return nil
	}
	if top := s.find(p.top().id); top != nil && top.turnUntil.After(s.now) {
		return answer.fill("{topName}", top.name)
	}
	return nil
}

// takeTurn gives an accepted operation its top-level resource's turn, and delays a synchronous reply meanwhile.
func (s *Server) takeTurn(op *operation, r *reply) *reply {
	if s.behaviors[op.node.typ].oneAtATime == nil {
		return r
	}
	if top := s.find(op.node.top().id); top != nil {
		top.turnUntil = op.end
		if op.style == Sync {
			top.turnUntil, r.delay = s.after(syncTurn), s.scaled(syncTurn)
		}
	}
	return r
}
