package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLastColumns(t *testing.T) {
	assert.Equal(t, "abc", lastColumns("abc", 3))
	assert.Equal(t, "…/web", lastColumns("shop/web", 5))
	assert.Equal(t, "…室", lastColumns("機械室", 4))
}

func TestJSONIsASCII(t *testing.T) {
	var out strings.Builder
	require.NoError(t, writeJSON(&out, []byte(`"é😀"`)))
	assert.Equal(t, "\"\\u00e9\\ud83d\\ude00\"\n", out.String())
}
