package fakearm

import (
	"cmp"
	"net/http"
	"strings"
)

// action is a POST to a resource.
type action struct {
	seconds    float64 // inferred for every action; 0: done when it answers
	status     int     // of a synchronous answer; default 200
	interrupts bool    // it is accepted while an operation runs
	refuse     []rule
	effect     effect
}

// runAction serves a POST that the type's behavior knows.
func (s *Server) runAction(c *call, n *node, a action) (*reply, *armError) {
	x := s.subject(n, c)
	if err := firstRefusal(a.refuse, x); err != nil {
		return nil, err
	}
	act := func() {
		s.record(Updated, n)
		a.effect.apply(x)
	}
	op := s.newTimedOperation(c, c.Method, n.path, timing{style: BothHeaders, write: a.seconds})
	if op.style == Sync { // It leaves the provisioning state to the effect.
		act()
		return respond(cmp.Or(a.status, http.StatusOK), nil), nil
	}
	s.run(op, n, "Updating", func() *armError {
		s.endOperation(op, nil) // first, or an effect that removes n would preempt it
		act()
		return nil
	})
	return s.accepted(c, op, http.StatusAccepted), nil
}

// route is a request that addresses no resource of its own: its method, and its path spelled as a type.
type route struct{ method, typ string }

// handler serves a route. body is the request's.
type handler func(s *Server, c *call, body object) (*reply, *armError)

func providerRoutes() map[route]handler {
	return map[route]handler{
		{http.MethodPost, "microsoft.web/locations/purgeunusedvirtualnetworkintegration"}: (*Server).purgeIntegration,
		{http.MethodPost, "microsoft.recoveryservices/locations/backupstatus"}:            (*Server).backupStatus,
		{http.MethodPost, "microsoft.keyvault/checknameavailability"}:                     (*Server).checkName,
		{http.MethodPost, "microsoft.appconfiguration/checknameavailability"}:             (*Server).checkName,
		{http.MethodPut, keyVaultType + "/accesspolicies"}:                                (*Server).editAccessPolicies,
		{http.MethodGet, "microsoft.authorization/permissions"}:                           (*Server).listPermissions,
		{http.MethodGet, volumeType + "/replicationstatus"}:                               (*Server).replicationStatus,
		{http.MethodPut, siteType + "/networkconfig"}:                                     (*Server).joinNetwork,
		{http.MethodPut, slotType + "/networkconfig"}:                                     (*Server).joinNetwork,
	}
}

// providerHandler returns what serves a request that is not for a stored resource, or nil.
func (s *Server) providerHandler(c *call) handler {
	if s.remainsTypes[strings.TrimSuffix(c.target.typ, "/purge")] != nil {
		return (*Server).serveRemains
	}
	return s.handlers[route{c.Method, c.target.typ}]
}

func (s *Server) serveProvider(c *call, serve handler) (*reply, *armError) {
	if !plausibleVersion.MatchString(c.version()) {
		return nil, invalidVersion(c.version())
	}
	var body object
	if len(c.Body) > 0 {
		if err := decode(c.Body, &body); err != nil {
			return nil, badContent(err)
		}
	}
	return serve(s, c, body)
}
