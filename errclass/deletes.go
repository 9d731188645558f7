package errclass

import (
	"net/http"
	"strings"

	"github.com/disarm/disarm/internal/errcode"
)

// A delete has no body that could be wrong, and callers give up on Invalid. So a refused delete is
// assumed to be InUse, unless its message says that the refusal is permanent.

// Words of a delete's refusal.
const (
	removeVerbs  = `delete|remove|detach|unlink|disassociate|dissociate|unassign|unbind|unregister|disconnect|unmount`
	cannotDelete = `(?:can ?not|not (?:allowed|permitted|possible) to) (?:be )?(?:delete|drop)\w*|` +
		`(?:deletion|delete|deleting) .{0,60}(?:not allowed|not permitted|not possible|blocked)`
	// undeletableWords describe a resource that is deleted only with its parent, or never.
	undeletableWords = `default|system|built ?in|reserved|primary|last|only|master|root|mandatory`
)

var (
	refusedDelete = anyOf(cannotDelete, `(?:can ?not|could not|unable to|failed to) (?:be )?(?:delete|remove|drop)\w*`, `(?:deletion|delete operation) .{0,60}failed`)

	// deleteRules classify a refused delete that neither phraseRules nor its causes explain.
	deleteRules = []phraseRule{
		{"", anyOf(missing)},
		{Invalid, anyOf(`(?:must|should|has to|needs to) (?:have|be|contain) at least one`, `immutab\w+`, `purge protection`,
			`(?:deleted only|only be deleted) (?:at the time|with|by|through)`)},
		{InUse, anyOf(
			`(?:because|since|as|while|when|if|until|that|which|it) (?:\S+ ){0,6}(?:(?:has|have) (?:\d+|_|an?|one|some|\w+s)|contains?|exists?|still|using|uses|references?|depends?)`,
			`(?:there (?:are|is)|has|have|with|to|of) (?:\w+ ){0,3}(?:active|existing|dependent|child|connected|registered|protected|`+attachedWords+`)`,
			`there (?:are|exists?)`, `(?:still )?contains?`, `still has`, `(?:not|non) ?empty`, `in use`, `(?:used|referenced) (?:by|in)`, `dependenc(?:y|ies)`,
			`is (?:an? )?(?:part|member) of`, `(?:`+attachedWords+`|connected) (?:to|with)`,
			`(?:`+removeVerbs+`) (?:all|any|them|these|those|its)`, `first,? (?:`+removeVerbs+`)`, `(?:before|until|unless|after) .{0,80}(?:deleted|removed|detached)`,
			`(?:must|should|needs? to) (?:first )?be (?:deleted|removed|detached|unlinked|disassociated|empty)`, `(?:before|prior to) (?:the |its )?deletion`)},
		{Busy, retryLater},
		{Invalid, anyOf(
			`(?:^|(?:the|an?|is|are|delete|remove|drop) )(?:`+undeletableWords+`) \w+`, // alone, such a word may be a name
			`not supported`, `unsupported`, `retention`, `read only`, `directly`)},
		{InUse, anyOf(cannotDelete)},
	}

	// inUseOrExists matches a code with two meanings. For a write, the name is taken. For a delete,
	// another resource is in the way.
	inUseOrExists = anyOf(`in use`, `exists?$`, `present$`)
)

func (r request) deletes() bool { return r.method == http.MethodDelete }

// rule returns what a code means in answer to this request. known is false where the rule is a
// guess from the code's words, or where every service uses the code.
func (r request) rule(code string) (rule codeRule, known bool) {
	if rule, ok := r.serviceRule(code); ok {
		return rule, rule.kind != errcode.Vague && !isGeneric(code)
	}
	rule = ruleOf(code)
	rejectsInput := rule.class == Invalid || rule.class == Conflict
	if r.deletes() && rejectsInput && inUseOrExists.MatchString(splitWords(code)) {
		return codeRule{errcode.Vague, InUse}, false
	}
	_, listed := codes[strings.ToLower(code)]
	return rule, listed && rule.kind != errcode.Vague
}

// byDelete classifies a message that refuses a delete, or returns "". The request need not be a DELETE:
// a poll does not show the method that began its operation, and a PUT can remove a child.
func byDelete(message string, req request) Class {
	text := normalize(message)
	if !req.deletes() && !refusedDelete.MatchString(text) {
		return ""
	}
	return firstMatch(deleteRules, text)
}
