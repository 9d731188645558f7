package fakearm

import (
	"net/http"
	"strings"
)

// This file holds what App Service does with a site or a slot.

func (p path) isSecretConfig() bool {
	return (p.typ == siteType+"/config" || p.typ == slotType+"/config") && secretConfigs[strings.ToLower(p.name)] || p.isStaticSiteSettings()
}

const staticSiteType = "microsoft.web/staticsites"

// isStaticSiteSettings is true for the settings that a static site, or one of its builds, shows by POST {id}/list{name}.
func (p path) isStaticSiteSettings() bool {
	isConfig := p.typ == staticSiteType+"/config" || p.typ == staticSiteType+"/builds/config"
	return isConfig && containsFold([]string{"appsettings", "functionappsettings"}, p.name)
}

// visible is the body of n as a client may see it. That a GET of secret settings answers 200 with empty properties is inferred.
func (s *Server) visible(n *node) object {
	body := s.render(n, true)
	if n.isSecretConfig() {
		body = copyBody(body)
		body["properties"] = object{}
	}
	return body
}

// extractSettings moves the settings and connection strings in a site's body to config/appsettings and
// config/connectionstrings, where neither a GET nor Resource Graph can see them.
func (s *Server) extractSettings(site *node) {
	s.extractList(site, "appSettings", func(item any) any { return at[any](item, "value") })
	s.extractList(site, "connectionStrings", func(item any) any {
		return object{"value": at[any](item, "connectionString"), "type": at[any](item, "type")}
	})
}

func (s *Server) extractList(site *node, field string, valueOf func(item any) any) {
	keys := []string{"properties", "siteConfig", field}
	list := at[[]any](site.body, keys...)
	if list == nil {
		return
	}
	settings := object{}
	for _, item := range list {
		settings[at[string](item, "name")] = valueOf(item)
	}
	setAt(site.body, nil, keys...)
	p, _ := site.child("config", strings.ToLower(field))
	s.create(p, object{"properties": settings})
}

// listSecrets serves the POST that shows a secret config. It only reads, but a ReadOnly lock refuses every POST.
func (s *Server) listSecrets(c *call, config path) (*reply, *armError) {
	if s.find(config.parent) == nil {
		return nil, s.notFound(config)
	}
	if err := s.locked(config, c.Method); err != nil {
		return nil, err
	}
	if n := s.nodes[config.key]; n != nil {
		return respond(http.StatusOK, s.render(n, true)), nil
	}
	if strings.EqualFold(config.name, "backup") {
		return nil, failure(http.StatusNotFound, "NotFound", "Backup configuration not found for site '%s'.", s.find(config.parent).name)
	}
	return respond(http.StatusOK, object{"id": config.id, "name": config.name, "type": config.typeName, "properties": object{}}), nil
}
