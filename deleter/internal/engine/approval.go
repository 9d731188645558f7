package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
)

// This file words the error of a write that lacks an approval. Words such as "not allowed" would send the
// reader to look for a missing Azure role, so the error names the field that decides.

// unapproved is [blocked] for a write that may have asked for an approval. It adds that Allow was never
// asked, if the plan that is being applied does not show the action.
func (w *worker) unapproved(blockers blocker.List, action api.Action, refusal error) *ending {
	end := blocked(blockers, action, refusal)
	if action != (api.Action{}) && !w.Gate.Bound.MayAsk(action) {
		end.err = fmt.Errorf("a new plan is needed, since this one lacks an action: %w", end.err)
	}
	return end
}

// needsApproval says which action lacks an approval, and why the resource that it names is in the way. It
// returns the blockers that it has not told of, so that the error names no resource twice.
func needsApproval(action api.Action, blockers blocker.List) (reason string, others blocker.List) {
	reason = "the run needs the approval of Deleter.Allow to " + describe(action)
	at := slices.IndexFunc(blockers, func(b blocker.Blocker) bool {
		return strings.EqualFold(b.Name, action.ID) && slices.Contains(blocker.List{b}.Actions(), action)
	})
	if at < 0 {
		return reason, blockers
	}
	why := blockers[at].Why
	if blockers[at].Indirect { // its Why is about another blocker, and would read as if it were about the target
		why = "is in the way"
	}
	return reason + ", which " + why, slices.Delete(slices.Clone(blockers), at, at+1)
}

// describe says what an action would do. In its words "it" is the resource that the run wants to delete.
func describe(action api.Action) string {
	isOwn := strings.EqualFold(action.ID, action.For)
	switch action.Kind {
	case api.ActionDetach:
		if isOwn {
			return "switch off its deleteOption"
		}
		return "take a reference out of " + action.ID
	case api.ActionBreak:
		if isOwn {
			return "delete it without a search for its users"
		}
		return "delete it in spite of " + action.ID
	case api.ActionUpgrade:
		return "upgrade the instances of " + action.ID
	case api.ActionDiscard:
		return "discard the contents of " + action.ID
	case api.ActionUnlock, api.ActionTidy:
		return "remove " + action.ID
	}
	return string(action.Kind) + " " + action.ID // the other kinds are verbs that need no more words
}
