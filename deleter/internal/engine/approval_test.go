package engine

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/errclass"
)

const needsAllow = "the run needs the approval of Deleter.Allow to "

func needing(action api.Action, name, why string) blocker.Blocker {
	return blocker.Blocker{Name: name, Situation: situation.Outside, Why: why, Remedies: []blocker.Remedy{{Actions: []api.Action{action}}}}
}

func TestAMissingApprovalDoesNotReadAsAMissingPermission(t *testing.T) {
	for kind, words := range map[api.ActionKind]string{
		api.ActionDelete: "delete", api.ActionDetach: "take a reference out of", api.ActionUpgrade: "upgrade the instances of",
		api.ActionRepair: "repair", api.ActionUnlock: "remove", api.ActionDiscard: "discard the contents of", api.ActionModify: "modify",
		api.ActionPurge: "purge", api.ActionTidy: "remove", api.ActionBreak: "delete it in spite of",
	} {
		action := api.Action{Kind: kind, ID: b, For: a}
		text := blocked(blocker.List{needing(action, b, "uses it")}, action, errRefused).err.Error()
		assert.Equal(t, needsAllow+words+" "+b+", which uses it: refused", text)

		// errclass reads the wording only of a message, so the text is also tried as one, as a service would pass it on.
		body := `{"error": {"code": "BadRequest", "message": ` + strconv.Quote(text) + `}}`
		passedOn := runtime.NewResponseError(&http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(body))})
		for _, flattened := range []error{errors.New(text), passedOn} {
			assert.NotEqual(t, errclass.Denied, errclass.Classify(flattened).Class, text)
		}
	}
}

func TestAnApprovalIsWordedForWhatItNames(t *testing.T) {
	for kind, words := range map[api.ActionKind]string{
		api.ActionDetach: "switch off its deleteOption", api.ActionBreak: "delete it without a search for its users",
	} {
		own := api.Action{Kind: kind, ID: a, For: a}
		assert.EqualError(t, blocked(blocker.List{needing(own, b, "is kept")}, own, errRefused).err, needsAllow+words+"; "+b+" is kept: refused")
	}

	first, next := api.Action{Kind: api.ActionDelete, ID: b, For: a}, api.Action{Kind: api.ActionDelete, ID: c, For: a}
	blockers := blocker.List{needing(first, b, "uses it"), needing(next, c, "uses it")}
	blockers[1].Indirect = true
	assert.EqualError(t, blocked(blockers, next, errRefused).err, needsAllow+"delete "+c+", which is in the way; "+b+" uses it: refused")
}
