package input

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const actionGroups = group + "/providers/Microsoft.Insights/actionGroups/"

func TestAnEscapeNeverChangesWhatIsAddressed(t *testing.T) {
	for _, start := range []string{"", "https://management.azure.com", "https://portal.azure.com/#@t/resource"} {
		id, err := ParseID(start + actionGroups + "a%20b%20c")
		require.NoError(t, err)
		assert.Equal(t, actionGroups+"a b c", id)

		for _, name := range []string{"a%2Fb%2fc", "a b%2Fc%2Fd", "a%2F", "%2E%2E", "a/b/%2e%2e", "a%3Fb", "a%2520b", "a%252F", "a%20", "%20", "a%5Cb", "a%00", "a%"} {
			_, err := ParseID(start + actionGroups + name)
			assert.Error(t, err, start+name)
		}
	}
	_, err := ParseID(actionGroups + "a%20b%2Fc")
	assert.ErrorContains(t, err, "without URL escapes")
}

func TestReadingsOfAPastedName(t *testing.T) {
	for _, c := range []struct{ pasted, real, cause string }{
		{"a\u00a0b\u00a0c", "a b c", "U+00A0"},
		{"a\u202fb\u3000c", "a b c", "U+202F"},
		{"a\u2800b", "a b", "U+2800"},
		{"a\u2011b", "a-b", "U+2011"},
		{"a\u2212b", "a-b", "U+2212"},
		{"a—b", "a--b", "U+2014"},
		{"a\u00a0–\u00a0b", "a – b", "U+00A0"},
		{"a\u00a0–\u00a0Bo’s cafe\u0301", "a - Bo's café", "U+2019"},
		{"a\ufe0fb\u3164", "ab", "U+FE0F"},
		{"ﬁles", "files", "ligature"},
		{"a&amp;b", "a&b", "HTML"},
		{"a (b).", "a (b)", "full stop"},
		{"a).", "a", "bracket"},
		{"a–b,westeurope", "a-b", "alone"},
	} {
		id, err := ParseID(actionGroups + c.pasted)
		require.NoError(t, err, c.pasted)
		readings := OtherReadings(id, false)
		at := slices.IndexFunc(readings, func(r Reading) bool { return r.ID == actionGroups+c.real })
		require.GreaterOrEqual(t, at, 0, "%q: %q", c.pasted, readings)
		assert.Contains(t, readings[at].Cure, c.cause)
	}
	for _, name := range []string{"a-b", "a b (c)", "a／b／c", "a "} {
		assert.Empty(t, OtherReadings(actionGroups+name, true), name)
	}
	assert.Len(t, OtherReadings(actionGroups+strings.Repeat("a b", 50), false), maxReadings)
}

func TestAPastedCharacterThatNoIDCanHoldIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		actionGroups + "a\u200bb": "invisible character (U+200B)",
		actionGroups + "a\u00adb": "invisible character (U+00AD)",
		actionGroups + "a\u2028b": "unusual space (U+2028)",
		group + "\u2011old":       "U+2011",
	} {
		_, err := ParseID(text)
		assert.ErrorContains(t, err, want)
	}
	id, err := ParseID("\ufeff\u200e`" + vault + "`")
	require.NoError(t, err)
	assert.Equal(t, vault, id)
}
