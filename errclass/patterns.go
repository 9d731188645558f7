package errclass

import (
	"strings"
	"unicode"

	"github.com/disarm/disarm/internal/errcode"
)

// anyOf matches one of the patterns as whole words.
func anyOf(patterns ...string) *lazyRegexp {
	return lazy(`\b(?:` + strings.Join(patterns, "|") + `)\b`)
}

// codePatterns classify a code that is in no table by its words. The first match decides.
var codePatterns = []struct {
	codeRule
	pattern *lazyRegexp
}{
	{codeRule{errcode.Specific, Invalid}, anyOf(
		`(?:name|domain|dns record|label) (?:is )?(?:already )?(?:in use|taken|not available|unavailable)`,
		`^(?:subscription|tenant|resource type|resource provider) not found`, `api version(?: not \w+| invalid| parameter)?$`,
		`(?:referenced?|linked resource|linked subscription) .*not found`, `length limit`, `out of range`, `overlap\w*`, `(?:used|referenced) by multiple`)},
	{codeRule{errcode.Vague, NotFound}, anyOf(`(?:not ?found|not exists?|doesnt exist)(?: error| exception)?$`)},
	{codeRule{errcode.Specific, Failed}, anyOf(`^vm extension .*(?:error|timeout|failed)`)}, // its message is a script's output
	{codeRule{errcode.Stateful, Busy}, anyOf(`not (?:in )?(?:succeeded|provisioned|ready)`, `non terminal`, `must (?:be|have) (?:in )?(?:succeeded|provisioned|ready)`)},
	{codeRule{errcode.Specific, DependencyFailed}, anyOf(`in failed (?:provisioning )?state`, `dependency failed`, `failed dependency`)},
	{codeRule{errcode.Vague, Invalid}, anyOf(`no (?:\w+ )*(?:in progress|in use|ongoing)`, `not (?:in progress|in use|ongoing)`)},
	{codeRule{errcode.Specific, Busy}, anyOf(
		`in ?progress`, `preempted`, `superseded`, `busy`, `another (?:\w+ )?operation`, `ongoing`, `being (?:`+changeVerbs+`)`,
		`concurrent (?:\w+ )*(?:writes?|updates?|operations?|requests?)`, `conflicting (?:\w+ )?operations?`,
		`(?:operations?|delete|deletion|update) pending`, `pending (?:\w+ )?operations?`, `(?:is|in) (?:`+runningStates+`)(?: state)?$`,
		`in transition`, `transitioning`, `(?:marked|scheduled) for delet\w+`, `simultaneous`)},
	{codeRule{errcode.Specific, InUse}, anyOf(
		`in ?use`, `(?:on|under) lease`, `used by`, `referenced by`, `(?:not|non) empty`, `has (?:\w+ )*references?`, `still (?:has|exists?|referenced|`+attachedWords+`)`,
		`can ?not (?:delete|remove) .*(?:with|referenced|used|`+attachedWords+`)`, `with .* can ?not be (?:deleted|removed)`)},
	{codeRule{errcode.Vague, Invalid}, anyOf(`can ?not (?:delete|remove) (?:the )?(?:`+undeletableWords+`)`, `(?:`+undeletableWords+`) .*can ?not be (?:deleted|removed)`)},
	{codeRule{errcode.Vague, InUse}, anyOf(
		`can ?not (?:be )?(?:deleted?|drop|dropped)`, `(?:delete|deletion) blocked`, `(?:child|children|dependent|nested|resources) (?:\w+ )*(?:exists?|existing|present)`,
		`(?:is|already) (?:attached|associated|linked|mounted|referenced)`,
		`(?:has|contains) (?:(?:active|existing|dependent|child|nested|`+attachedWords+`) .*|(?:\w+ )?\w+[^su]s$|children)`)},
	{codeRule{errcode.Vague, Throttled}, anyOf(`throttl\w+`, `too many (?:\w+ )*requests`, `rate limit\w*`, `request rate`, `^429$`)},
	{codeRule{errcode.Specific, Quota}, anyOf(
		`quota (?:\w+ )*(?:exceeded|reached|exhausted)`, `(?:insufficient|exceeds?|exceeded|over|out of|not enough|no) (?:\w+ )*(?:quota|capacity)`,
		`limit (?:reached|exceeded)`, `count over limit`, `allocation (?:failed|failure)`, `overconstrained`, `offer restricted`,
		`capacity (?:not available|unavailable|exceeded|reached)`, `max(?:imum)? .*(?:exceeded|reached)$`, `insufficient (?:subnet size|resources|free addresses)`)},
	{codeRule{errcode.Specific, Unauthenticated}, anyOf(
		`authentication (?:token|failed|info)`, `(?:expired|invalid) (?:access )?token`, `token expired`, `unauthenticated`)},
	{codeRule{errcode.Specific, Denied}, anyOf(
		`authorization (?:failed|failure|permission)`, `denied`, `(?:disallowed|blocked) by`, `unauthorized`, `not authorized`,
		`(?:insufficient|missing) (?:\w+ )*(?:permissions?|privileges?)`, `disabled subscription`, `subscription (?:is )?disabled`,
		`policy violation`, `^(?:append|modify) policies`)},
	{codeRule{errcode.Vague, Denied}, anyOf(`forbidden`)},
	{codeRule{errcode.Vague, Conflict}, anyOf(`already`, `\w+ exists$`, `etag`, `precondition (?:failed|not)`, `soft deleted`)},
	{codeRule{errcode.Vague, NotFound}, anyOf(`not ?found`, `not exists?`)},
	{codeRule{errcode.Vague, Transient}, anyOf(
		`internal (?:\w+ )*(?:error|failure|exception)`, `^(?:server|unexpected) error`, `bad gateway`, `(?:service|server|database|temporarily) unavailable`,
		`^50[0234]$`, `transient`, `^retry?i?able`, `connection (?:failed|failure|error|time ?out)$`, `^(?:operation|request|server|service|gateway) (?:timed out|time ?out)`)},
	{codeRule{errcode.Vague, Invalid}, anyOf(
		`invalid`, `not (?:allowed|support\w*|valid|registered|enabled|permitted|match\w*|compatible|eligible)`, `unsupported`, `missing`, `required`, `bad`,
		`malformed`, `validation`, `can ?not`, `must`, `mismatch\w*`, `duplicate`, `incompatible`, `immutable`, `incorrect`, `improper\w*`,
		`too (?:long|short|large|small|big|high|low)`, `deprecated`, `retired`, `feature (?:\w+ )*disabled`)},
	{codeRule{errcode.Vague, Quota}, anyOf(`quota`, `capacity`, `exhausted`, `exceed\w* (?:\w+ )*limit`)},
	{codeRule{errcode.Vague, Busy}, anyOf(`^(?:\w+ ){1,2}(?:updating|deleting|upgrading|migrating|dropping)$`)},
	{codeRule{errcode.Vague, Conflict}, anyOf(`conflict`)},
}

// ruleOf looks a code up in the table. For a code that is not there, it matches the code's words.
func ruleOf(code string) codeRule {
	if rule, known := codes[strings.ToLower(code)]; known {
		return rule
	}
	words := splitWords(code)
	for _, candidate := range codePatterns {
		if candidate.pattern.MatchString(words) {
			return candidate.codeRule
		}
	}
	return codeRule{kind: errcode.Vague}
}

// splitWords turns "VMInUse" into "vm in use", so that a pattern matches whole words only.
func splitWords(code string) string {
	var words strings.Builder
	runes := []rune(head(code, 256))
	for i, r := range runes {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		} else if i > 0 && unicode.IsUpper(r) &&
			(!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(r))
	}
	return strings.Join(strings.Fields(words.String()), " ")
}
