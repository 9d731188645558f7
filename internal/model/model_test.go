package model_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/model"
)

func TestObjectTakesEveryClientsForm(t *testing.T) {
	type Network struct {
		Name string `json:"name"`
	}
	type response struct {
		Raw   *http.Response
		Model *Network
	}
	const text = `{"name": "hub"}`
	for _, resource := range []any{
		text, []byte("\ufeff" + text), json.RawMessage(text), map[string]any{"name": "hub"}, &Network{"hub"}, struct{ Network }{Network{"hub"}},
		&response{&http.Response{Request: new(http.Request)}, &Network{"hub"}},
	} {
		object, err := model.Object(resource)
		require.NoError(t, err)
		assert.Equal(t, map[string]any{"name": "hub"}, object, "%T", resource)
	}
	for _, resource := range []any{nil, (*Network)(nil), response{}, "Succeeded", 1} {
		object, err := model.Object(resource)
		require.NoError(t, err)
		assert.Nil(t, object)
	}
	_, err := model.Object(struct{ Close func() }{})
	assert.Error(t, err, "what cannot be looked at is not empty")
}
