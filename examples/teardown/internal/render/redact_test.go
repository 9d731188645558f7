package render

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReasonLosesOnlyTheTagsValue(t *testing.T) {
	assert.Equal(t, "tagged token=[redacted]; created 1 min ago", redactWhy("tagged token=1; created 1 min ago", map[string]string{"token": "1"}))
}
