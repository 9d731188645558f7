package errclass

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPatternCompiles(t *testing.T) {
	require.NotEmpty(t, allPatterns)
	for _, pattern := range allPatterns {
		assert.NotPanics(t, func() { pattern.compiled() })
	}
}
