package errclass

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/errcode"
)

// The page says that the class nearest the top wins. The tests of package catalog generate the tables of codes.
func TestDocsListTheClassesByPrecedence(t *testing.T) {
	page, err := os.ReadFile("../docs/errors.md")
	require.NoError(t, err)
	rest := strings.ToLower(string(page))
	for _, class := range precedence {
		var found bool
		_, rest, found = strings.Cut(rest, "\n| `"+strings.ReplaceAll(string(class), "_", "")+"` |")
		require.True(t, found, "%s is missing, or out of order", class)
	}
}

func TestEachListedCodeHasOneKnownClass(t *testing.T) {
	listed := 0
	for _, row := range errcode.Common {
		assert.Contains(t, precedence, Class(row.Class))
		listed += len(row.Codes)
	}
	assert.Len(t, codes, listed, "a code stands in two rows")
	for _, row := range errcode.Services {
		if row.Class != "" {
			assert.Contains(t, precedence, Class(row.Class))
		}
	}
}
