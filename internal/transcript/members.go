package transcript

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/disarm/disarm/internal/secret"
)

// zone says who chose the names and values in a part of a body, and so how much of that part can stay.
type zone int

const (
	// appSettings keeps nothing but its shape, not even the names.
	appSettings zone = iota
	// private is what a name calls a secret or a person. It keeps only ids, URLs and stand-ins.
	private
	// userData, such as tags, keeps only values whose own shape shows that they are harmless. The names in it prove
	// nothing, since a tag may be called "state".
	userData
	// schema is what a provider defines, so a member's name can be believed.
	schema
	// failure is schema in which messages stay. Elsewhere a message may be the output of somebody's script.
	failure
)

// role is what a member's name says about its value.
type role int

const (
	unknown role = iota
	holdsSettings
	holdsUserData
	holdsPrivate // a secret, or the name of a person or a subscription
	holdsItems   // a listing or the rows of a query at the top of a body, and user data anywhere else
	holdsError
	holdsMessage
	holdsNextLink
	holdsETag
	holdsHost // this and the roles below let a word stay
	holdsName
	holdsEnum
)

// roles is tried in order.
var roles = []struct {
	role    role
	matches func(name string) bool
}{
	{holdsSettings, anyOf(`.*appsettings|connectionstrings`).MatchString},
	// In a tag a connection is a connection string. In a body it is a link between two resources.
	{unknown, anyOf(`.+connections?`).MatchString},
	{holdsPrivate, secret.IsName},
	{holdsPrivate, anyOf(`pin|protectedsettings|.*login|.*phone(number)?|` +
		`.*(user|login|display|friendly|first|last|given|sur|full|principal|contact|owner|subscription|tenant|company|organization|publisher|subject)_?name`).MatchString},
	{holdsUserData, anyOf(`.*tags|tags.*|.*(parameters|parametervalues|variables|outputs|inputs|headers|metadata|labels|annotations|contacts?)|` +
		`description|notes?|comments?|env|(public)?settings|definition|template|(custom|type|extended|additional)properties|defaultvalue|configurations?|` +
		`spark(conf|properties)|scriptactions|authorization|repositoryaccess|administrators?|owners?|users?|.*receivers|.*(creat|modifi|updat|review|request|approv)edby`).MatchString},
	{holdsItems, anyOf(`values?|data`).MatchString},
	{holdsError, anyOf(`.*errors?`).MatchString},
	{holdsMessage, anyOf(`.*message(template)?|details?|reason`).MatchString},
	{holdsNextLink, anyOf(`.*nextlink`).MatchString},
	{holdsETag, anyOf(`etag`).MatchString},
	{holdsHost, anyOf(`.*(hosts?|hostnames?|fqdns?|domains?|domainname|server)`).MatchString},
	{holdsName, anyOf(`.*(names?|resourcegroup|namespace)|target`).MatchString},
	{holdsEnum, anyOf(`(error|status|extended)?code|.*(state|status|types?|kind|mode|tier|sku|size|family|locations?|region|zones?|level|option|method|` +
		`actions?|access|protocol|direction|versions?|role|policy|policies|capabilities|(key|artifact)source|groupids?|purpose|operation|portranges?|format|operationgroup|redundancy)`).MatchString},
}

// roleOf remembers its answers, since a listing repeats the same few names.
func (r *redactor) roleOf(name string) role {
	found, ok := r.roles[name]
	if ok || len(name) > longestName {
		return found
	}
	for _, rule := range roles {
		if rule.matches(name) {
			found = rule.role
			break
		}
	}
	// Providers write their members in camel case. A name such as DB_NAME is a user's, so it vouches for nothing.
	if found >= holdsHost && strings.ContainsAny(name, "_.- ") {
		found = unknown
	}
	r.roles[name] = found
	return found
}

// place is where a value stands in a body.
type place struct {
	zone zone
	role role // of the nearest member
	top  bool // the value is the body itself
	// Two of the body's own members depend on the request's path.
	hasSettings, hasQuery bool
}

var (
	settingsPath = regexp.MustCompile(`(?i)/config/(\w*appsettings|connectionstrings|[^/]+/list)(/|$)|/list\w*appsettings$`)
	queryPath    = regexp.MustCompile(`(?i)^/providers/Microsoft\.ResourceGraph/`)
)

func placeOfRequest(path string) place {
	return place{zone: schema, top: true, hasSettings: settingsPath.MatchString(path), hasQuery: queryPath.MatchString(path)}
}

func placeOfResponse(method, path string, status int) place {
	at := place{zone: schema, top: true, hasSettings: settingsPath.MatchString(path)}
	switch {
	case status >= http.StatusBadRequest:
		at.zone, at.role = failure, holdsMessage
	case method == http.MethodPost && status == http.StatusOK && !queryPath.MatchString(path):
		at.zone = userData // ARM hands out secrets through actions, such as listKeys
	}
	return at
}

// inside returns the place of a member of the object at p.
func (p place) inside(name string, role role) place {
	at := place{zone: p.zone, role: role}
	switch {
	case role == holdsSettings, p.hasSettings && name == "properties":
		at.zone = appSettings
	case role == holdsPrivate:
		at.zone = min(p.zone, private)
	case role == holdsUserData, role == holdsItems && !p.top:
		at.zone = min(p.zone, userData)
	case p.zone == schema && (role == holdsError || role == holdsMessage && p.top):
		at.zone = failure
	}
	// The items of a listing are like the body of one of them.
	at.hasSettings = p.hasSettings && role == holdsItems
	at.hasQuery = p.hasQuery && name == "query"
	return at
}
