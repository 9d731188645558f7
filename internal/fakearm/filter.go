package fakearm

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// filter is a listing's $filter: alternatives joined by "or", each of terms joined by "and".
type filter [][]filterTerm

type filterTerm struct{ field, operator, value string } // field and operator are in lower case

const odataString = `'((?:[^']|'')*)'`

var (
	filterComparison = regexp.MustCompile(`(?i)^(\w+)\s+(eq|ne)\s+` + odataString)
	filterSubstring  = regexp.MustCompile(`(?i)^substringof\(\s*` + odataString + `\s*,\s*(name|resourceGroup)\s*\)`)
	filterPrefix     = regexp.MustCompile(`(?i)^startswith\(\s*(tagName)\s*,\s*` + odataString + `\s*\)`)
	filterAtScope    = regexp.MustCompile(`(?i)^atScope\(\)`)
	filterAssignedTo = regexp.MustCompile(`(?i)^assignedTo\(\s*` + odataString + `\s*\)`)
	filterJoin       = regexp.MustCompile(`(?i)^\s+(and|or)\s+`)
)

// filterFields lists what each listing can be filtered by. Any other listing refuses a $filter.
// That locks take atScope() is inferred.
var filterFields = map[string]map[string]bool{
	resourcesType:      set("name", "resourcetype", "location", "resourcegroup", "tagname", "tagvalue"),
	groupType:          set("tagname", "tagvalue"),
	lockType:           set("atscope"),
	roleAssignmentType: set("atscope", "principalid"),

	recoveryVaultType + "/backupprotecteditems":       set("backupmanagementtype", "itemtype"),
	recoveryVaultType + "/backupprotectioncontainers": set("backupmanagementtype"),
	recoveryVaultType + "/backuppolicies":             set("backupmanagementtype"),
}

// parseFilter refuses what it cannot evaluate, since a filter that is ignored would let a test pass.
func parseFilter(c *call) (filter, *armError) {
	text, fields := strings.TrimSpace(c.Query.Get("$filter")), filterFields[c.target.typ]
	if text == "" {
		return nil, nil
	}
	if fields == nil {
		return nil, notModelled("a $filter on this listing").fill()
	}
	invalid := failure(http.StatusBadRequest, "InvalidFilterInQueryString", "Invalid $filter '%s' specified in the query string.", text)
	f := filter{nil}
	for rest := text; ; {
		term, length := nextFilterTerm(rest)
		if !fields[term.field] {
			return nil, invalid
		}
		f[len(f)-1], rest = append(f[len(f)-1], term), rest[length:]
		if rest == "" {
			break
		}
		join := filterJoin.FindStringSubmatch(rest)
		if join == nil {
			return nil, invalid
		}
		if rest = rest[len(join[0]):]; strings.EqualFold(join[1], "or") {
			f = append(f, nil)
		}
	}
	if (f.has("tagname") || f.has("tagvalue")) && !f.isOneTag() {
		return nil, invalid
	}
	return f, nil
}

func nextFilterTerm(text string) (term filterTerm, length int) {
	found := func(whole, field, operator, value string) (filterTerm, int) {
		return filterTerm{strings.ToLower(field), strings.ToLower(operator), strings.ReplaceAll(value, "''", "'")}, len(whole)
	}
	if m := filterComparison.FindStringSubmatch(text); m != nil {
		return found(m[0], m[1], m[2], m[3])
	}
	if m := filterSubstring.FindStringSubmatch(text); m != nil {
		return found(m[0], m[2], "substringof", m[1])
	}
	if m := filterPrefix.FindStringSubmatch(text); m != nil {
		return found(m[0], m[1], "startswith", m[2])
	}
	if m := filterAssignedTo.FindStringSubmatch(text); m != nil { // The fake knows no groups of principals.
		return found(m[0], "principalid", "eq", m[1])
	}
	if m := filterAtScope.FindString(text); m != "" {
		return found(m, "atscope", "", "")
	}
	return filterTerm{}, 0
}

func (f filter) has(field string) bool {
	return slices.ContainsFunc(slices.Concat(f...), func(t filterTerm) bool { return t.field == field })
}

// isOneTag reports whether f names one tag, perhaps with its value. ARM combines a tag with nothing else.
func (f filter) isOneTag() bool {
	if len(f) != 1 || f[0][0].field != "tagname" || f[0][0].operator == "ne" {
		return false
	}
	rest := f[0][1:]
	return len(rest) == 0 || len(rest) == 1 && rest[0].field == "tagvalue" && rest[0].operator == "eq"
}

func (f filter) matches(n *node) bool {
	if len(f) == 0 {
		return true
	}
	if f.isOneTag() {
		// A tag's name ignores case, and its value does not.
		for name, value := range at[object](n.body, "tags") {
			if f[0][0].accepts(name) && (len(f[0]) == 1 || value == f[0][1].value) {
				return true
			}
		}
		return false
	}
	values := map[string]string{
		"name": n.fullName(), "resourcetype": n.typ, "location": n.location(), "resourcegroup": n.group,
		"principalid": at[string](n.body, "properties", "principalId"), "itemtype": at[string](n.body, "properties", "workloadType"),
		"backupmanagementtype": at[string](n.body, "properties", "backupManagementType"),
	}
	return slices.ContainsFunc(f, func(terms []filterTerm) bool {
		return !slices.ContainsFunc(terms, func(t filterTerm) bool { return !t.accepts(values[t.field]) })
	})
}

func (t filterTerm) accepts(value string) bool {
	value, wanted := strings.ToLower(value), strings.ToLower(t.value)
	switch t.operator {
	case "ne":
		return value != wanted
	case "substringof":
		return strings.Contains(value, wanted)
	case "startswith":
		return strings.HasPrefix(value, wanted)
	}
	return value == wanted
}
