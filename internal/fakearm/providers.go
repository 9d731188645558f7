package fakearm

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// versionsOf returns a type's api-versions, and whether the options named them. A child with none
// of its own has its parent's.
func (s *Server) versionsOf(typ string) (list []string, given bool) {
	for {
		if list, ok := s.opts.APIVersions[typ]; ok {
			return list, true
		}
		if list := s.declaredVersions(typ); list != nil {
			return list, false
		}
		if list, ok := versions[typ]; ok {
			return list, false
		}
		cut := strings.LastIndexByte(typ, '/')
		if cut < 0 {
			return usualVersions, false
		}
		typ = typ[:cut]
	}
}

var plausibleVersion = regexp.MustCompile(`^20(1[4-9]|[23]\d)-(0[1-9]|1[0-2])-[0-3]\d(-(?i:preview|privatepreview|alpha|beta|rc))?$`)

func (s *Server) checkVersion(c *call) *armError {
	version, p := c.version(), c.target
	if version == "" {
		return missingVersion()
	}
	strict := s.opts.StrictAPIVersions
	if p.depth == 0 {
		if !plausibleVersion.MatchString(version) || strict && !slices.Contains(armVersions, version) {
			return invalidVersion(version)
		}
		return nil
	}
	top := p.top()
	if _, known := s.types[top.typ]; strict && !known && c.Method != http.MethodPut && p.key != graphPath {
		return failure(http.StatusNotFound, "InvalidResourceType",
			"The resource type could not be found in the namespace '%s' for api version '%s'.", p.namespace(), version)
	}
	list, given := s.versionsOf(p.typ)
	if slices.Contains(list, version) || (!strict || p.key == graphPath) && !given && plausibleVersion.MatchString(version) {
		return nil
	}
	location := s.find(top.id).location()
	return failure(http.StatusBadRequest, "NoRegisteredProviderFound",
		"No registered resource provider found for location '%s' and API version '%s' for type '%s'. The supported api-versions are '%s'. The supported locations are '%s'.",
		location, version, strings.TrimPrefix(top.typeName, top.namespace()+"/"), strings.Join(list, ", "), location)
}

func missingVersion() *armError {
	return failure(http.StatusBadRequest, "MissingApiVersionParameter", "The api-version query parameter (?api-version=) is required for all requests.")
}

func invalidVersion(version string) *armError {
	return failure(http.StatusBadRequest, "InvalidApiVersionParameter",
		"The api-version '%s' is invalid. The supported versions are '%s'.", version, strings.Join(armVersions, ","))
}

// providers serves the metadata of one namespace, or of all that have a known type.
func (s *Server) providers(p path) *reply {
	if !p.collection {
		return respond(http.StatusOK, s.provider(p.parent, p.name))
	}
	namespaces := map[string]string{}
	for _, typ := range slices.Sorted(maps.Keys(s.types)) {
		namespace, _, _ := strings.Cut(s.types[typ], "/")
		namespaces[strings.ToLower(namespace)] = namespace
	}
	var all []any
	for _, namespace := range slices.Sorted(maps.Values(namespaces)) {
		all = append(all, s.provider(p.parent, namespace))
	}
	return respond(http.StatusOK, object{"value": all})
}

func (s *Server) provider(scope, namespace string) object {
	types := []any{}
	for _, typ := range s.typesIn(namespace) {
		_, name, _ := strings.Cut(s.types[typ], "/")
		list, given := s.versionsOf(typ)
		if entry := s.declared[typ]; entry != nil && !given {
			types = append(types, entry)
			continue
		}
		entry := object{"resourceType": name, "apiVersions": list, "locations": []string{"West US", "East US", "West Europe"}}
		entry["capabilities"] = capabilitiesOf(typ)
		if len(list) > 0 && !strings.Contains(name, "/") {
			entry["defaultApiVersion"] = list[len(list)-1]
		}
		types = append(types, entry)
	}
	return object{"id": scope + "/providers/" + namespace, "namespace": namespace, "registrationState": "Registered", "resourceTypes": types}
}

// typesIn returns the known types of a namespace, sorted and in lower case.
func (s *Server) typesIn(namespace string) (types []string) {
	for typ, name := range s.types {
		if spelled, _, _ := strings.Cut(name, "/"); strings.EqualFold(spelled, namespace) {
			types = append(types, typ)
		}
	}
	slices.Sort(types)
	return types
}

// capabilitiesOf words what a type supports as recorded metadata does.
func capabilitiesOf(typ string) string {
	switch isTopLevel := strings.Count(typ, "/") == 1; {
	case containsFold(extensionTypes, typ), typ == diagnosticSettingType, strings.HasPrefix(typ, "microsoft.authorization/"):
		return "SupportsExtension"
	case trackedChildren[typ], isTopLevel && !untrackedTypes[typ] && !containsFold(viewTypes, typ):
		return "SupportsTags, SupportsLocation"
	}
	return "None"
}

// asOf hides the fields that the api-version does not have.
func asOf(version string, body object) object {
	for field, since := range introduced {
		if version < since {
			body = without(body, field).(object)
		}
	}
	return body
}

// existsAt reports whether the api-version can address p. Before 2017 a resource had one diagnostic
// setting, named "service", and no stable version is newer.
func existsAt(version string, p path) bool {
	return p.typ != diagnosticSettingType || version >= "2017" || strings.EqualFold(p.name, "service")
}

// unknownSetting answers for a diagnostic setting that the api-version cannot address.
func (s *Server) unknownSetting(c *call) (*reply, *armError) {
	if s.scope(c.target.parent) == nil {
		return nil, s.notFound(c.target)
	}
	return nil, failure(http.StatusNotFound, "OperationNotFound", "This path doesn't exist.")
}
