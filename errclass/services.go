package errclass

import (
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errcode"
)

// serviceCode is a row of [errcode.Services] that gives a class. It goes before the common codes and
// before any wording.
type serviceCode struct {
	resourceType string // also covers the types nested in it. A namespace alone covers all its types
	method       string // "" for any
	rule         codeRule
}

// serviceRows indexes those rows by code, in lower case.
var serviceRows = func() map[string][]serviceCode {
	index := map[string][]serviceCode{}
	for _, row := range errcode.Services {
		if row.Class == "" {
			continue
		}
		for _, code := range row.Codes {
			code = strings.ToLower(code)
			index[code] = append(index[code], serviceCode{row.Type, row.Method, ruleOfRow(row)})
		}
	}
	return index
}()

func ruleOfRow(row errcode.Row) codeRule {
	if row.Vague {
		return codeRule{errcode.Vague, Class(row.Class)}
	}
	return codeRule{errcode.Specific, Class(row.Class)}
}

// serviceRule returns the rule that serviceRows has for a code in answer to this request.
func (r request) serviceRule(code string) (codeRule, bool) {
	for _, row := range serviceRows[strings.ToLower(code)] {
		if row.appliesTo(r, code) {
			return row.rule, true
		}
	}
	return codeRule{}, false
}

func (s serviceCode) appliesTo(r request, code string) bool {
	resourceType := armid.Key(s.resourceType)
	if s.method != "" && s.method != r.method {
		return false
	}
	if strings.HasPrefix(r.target.TypeKey()+"/", resourceType+"/") {
		return true
	}
	// A poll, a deployment and most printed errors do not show the type. The code must then identify
	// the service by itself, or together with the namespace in the poll's path.
	switch namespace, _, _ := strings.Cut(resourceType, "/"); {
	case s.rule.kind != errcode.Specific, isGeneric(code):
		return false
	case numericCode.MatchString(code):
		return r.pollNamespace == namespace
	}
	return true
}

// isGeneric reports whether every service uses the code, as they do BadRequest.
func isGeneric(code string) bool {
	rule, listed := codes[strings.ToLower(code)]
	return listed && rule.kind == errcode.Vague
}

var (
	numericCode = lazy(`^\d+$`)
	// leadingCode matches the database engine's code in a message such as "55006: database is being accessed".
	leadingCode = lazy(`^(\d{5}): `)
)
