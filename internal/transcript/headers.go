package transcript

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// keptHeaders lists the headers that stay, each with the rule for its value. Any other is dropped whole.
var keptHeaders = []struct {
	name  *regexp.Regexp
	value func(*redactor, string) string
}{
	{anyOf(`location|azure-asyncoperation|operation-location`), (*redactor).armURL},
	{anyOf(`x-ms-(correlation-|client-|arm-service-)?request-id`), (*redactor).requestID},
	{anyOf(`etag|if-match|if-none-match`), (*redactor).etag},
	{anyOf(`content-type|date|(x-ms-)?retry-after(-ms)?|azure-asyncnotification`), (*redactor).identities},
	{anyOf(`x-ms-(ratelimit-[a-z-]+|user-quota-[a-z-]+|tenant-subscription-limit-hit)`), (*redactor).identities},
	{anyOf(`x-ms-(error-code|failure-cause|force-delete|delete-snapshots)`), (*redactor).identities},
}

// anyOf matches a whole string, in any case.
func anyOf(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + pattern + `)$`) }

// headers returns the headers that stay, by their names in lower case.
func (r *redactor) headers(all http.Header) map[string]string {
	var kept map[string]string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, rule := range keptHeaders {
			if !rule.name.MatchString(name) {
				continue
			}
			if kept == nil {
				kept = make(map[string]string)
			}
			kept[strings.ToLower(name)] = rule.value(r, strings.Join(all[name], ", "))
		}
	}
	return kept
}
