package render

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShorten(t *testing.T) {
	const remains = "/subscriptions/s/providers/Microsoft.KeyVault/locations/l/deletedVaults/n"
	assert.Equal(t, remains, Name(remains))
	assert.Equal(t, "g/disks/d e/locks/l", Name(disk+" e/providers/Microsoft.Authorization/locks/l"))
	assert.Equal(t, "g/disks/d uses it (g/disks/d)", Shorten(disk+" uses it ("+disk+")"))
	assert.Equal(t, "g/disks/d: 409 InUse: by "+disk, Shorten(disk+": 409 InUse: by "+disk))
	for _, text := range []string{
		"waits for " + remains, "/providers/Microsoft.Management/managementGroups/m", "scope '" + disk + "'", "see https://example.test" + disk,
		"the operation failed: InUse: by " + disk,
	} {
		assert.Equal(t, text, Shorten(text))
	}

	answer := errors.New("unexpected status 400 (400 Bad Request) with error: inUse: Used by " + disk + ".")
	assert.Equal(t, "g/disks/d failed: inUse: Used by "+disk+".", shortenAbout(disk+" failed: inUse: Used by "+disk+".", answer))
	assert.Equal(t, "g/disks/d is in the way", shortenAbout(disk+" is in the way", errors.New(disk+" is in the way")))
}
