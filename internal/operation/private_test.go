package operation

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAzcoresPollerHasThePrivateFields(t *testing.T) {
	assert.NoError(t, checkLayout[string](reflect.TypeFor[runtime.Poller[string]]()))
}

func TestAPollerWithOtherPrivateFieldsIsAnError(t *testing.T) {
	var handler runtime.PollingHandler[string]
	for name, changed := range map[string]any{
		"the response is renamed": struct {
			op       runtime.PollingHandler[string]
			response *http.Response
		}{handler, nil},
		"the handler is renamed": struct {
			handler runtime.PollingHandler[string]
			resp    *http.Response
		}{handler, nil},
		"the response has another type": struct {
			op   runtime.PollingHandler[string]
			resp string
		}{handler, ""},
	} {
		// This poller is done, so without the check it would be a success.
		resp := &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody, Request: httptest.NewRequest(http.MethodPost, "/", nil)}
		poller, err := runtime.NewPoller[string](resp, runtime.Pipeline{}, nil)
		require.NoError(t, err)
		s := newAdapter(poller, Options{})
		require.NoError(t, follow(t.Context(), newAttempt(t.Context(), Options{}), s))

		s.layoutErr = checkLayout[string](reflect.TypeOf(changed))
		assert.ErrorContains(t, follow(t.Context(), newAttempt(t.Context(), Options{}), s), "azcore is not supported", name)
	}
}
