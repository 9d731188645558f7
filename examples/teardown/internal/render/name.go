package render

import (
	"regexp"
	"strings"

	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

var (
	idStart       = regexp.MustCompile(`(?i)/subscriptions/[^/\s]+/resourceGroups/([^/\s]+)(?:/providers/[^/\s]+)?`)
	innerProvider = regexp.MustCompile(`(?i)/providers/\w+\.[\w.]+/`)
)

// shortType is ids.Type without the provider.
func shortType(id string) string {
	_, short, _ := strings.Cut(ids.Type(id), "/")
	return short
}

// Shorten leaves the group, types and names of each id in a text: "shop/virtualMachines/web-1".
func Shorten(text string) string {
	return innerProvider.ReplaceAllString(idStart.ReplaceAllString(text, "$1"), "/")
}

// Name is the short form of one id, safe for a terminal.
func Name(id string) string {
	if ids.IsGroup(id) {
		return "group " + printable(Shorten(id))
	}
	return printable(Shorten(id))
}
