package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClip(t *testing.T) {
	assert.Equal(t, "abc", clip("abc", 3))
	assert.Equal(t, "a…", clip("abc", 2))
	assert.Equal(t, "機…", clip("機械室", 4))
	assert.Equal(t, "…/web", clipStart("shop/web", 5))
}

func TestJSONIsASCII(t *testing.T) {
	var out strings.Builder
	require.NoError(t, writeJSON(&out, []byte(`"é😀"`)))
	assert.Equal(t, "\"\\u00e9\\ud83d\\ude00\"\n", out.String())
}
