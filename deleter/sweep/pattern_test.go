package sweep

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRegularExpressionsDoNotProtect(t *testing.T) {
	for pattern, matchesNoName := range map[string]bool{
		`prod-.*`: false, `.*prod`: false, `.*`: false, `prod.?`: false, `prod-..-eu`: false, `[a-z].*`: false,
		`\d`: false, `prod-\w`: false, `prod-[\d]`: false, `\bprod`: false, `prod\..*`: false,
		`(?i)prod`: false, `prod(-eu)?`: false, `prod(-eu)*`: false,
		`^prod`: true, `^prod-*`: true, `prod-.`: true, `prod\*`: true, `prod]`: true, `prod\[a\]`: true,
	} {
		assert.ErrorContains(t, CheckProtect(pattern), patternHelp, pattern)
		assert.Equal(t, matchesNoName, checkPattern(pattern) != nil, "%s in Names", pattern)
		_, err := Match(pattern, "")
		assert.NoError(t, err, "a saved plan can hold %s", pattern)
	}
	for _, pattern := range []string{``, `prod$`, `prod-.+`, `prod|live`, `[0-9]{3}`, `[[:digit:]]`, `prod-[`, `prod\`} {
		assert.ErrorContains(t, CheckProtect(pattern), patternHelp, pattern)
	}
}

func TestPatternsThatProtect(t *testing.T) {
	for pattern, name := range map[string]string{
		`prod-*`: "prod-1", `*`: "a", `prod-??`: "prod-eu", `prod-[0-9]*`: "prod-1a", `[^c]*`: "prod", `café*`: "CAFÉ",
		`prod[.]*`: "prod.eu", `prod\.*`: "prod.eu", `*.prod`: "eu.prod", `a.b`: "a.b", `a[.][.]b`: "a..b", `a[.?]b`: "a.b",
		`app(prod)`: "app(prod)", `app(?)`: "app(1)", `*(prod[)]*`: "a(prod)b", `a[_\-]b`: "a-b",
	} {
		require.NoError(t, CheckProtect(pattern))
		assert.Equal(t, pattern, firstMatch([]string{pattern}, name))
	}
}
