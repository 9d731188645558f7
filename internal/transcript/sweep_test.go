package transcript

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/internal/recorded"
)

// secretShapes are made up. Each has a core that no escape changes, and that must not be in a transcript.
var secretShapes = []struct{ value, core string }{
	{"swordfish", "swordfish"},
	{"Summer2026!", "summer2026"},
	{"Winter2026", "winter2026"},
	{"zq7", "zq7"},
	{"correct horse battery", "horse"},
	{"Pä\"ß\\wört<9>&quokka", "quokka"},
	{"7c9e6679-7425-40de-944b-e07fc1f90ae7", "7c9e6679"},
	{"bWFkZS11cCBrZXkgb2YgMzIgYnl0ZXMgLi4uLi4uPz4=", "bwfkzs11"},
	{"sv=2022-11-02&sp=r&sig=Zm9vYmFy%2Bx%3D", "zm9vymfy"},
	{"https://a.blob.core.windows.net/c?sp=r&sig=Zm9vYmFy%2Bx%3D", "zm9vymfy"},
}

// plant returns a body that has value at a path such as "properties.users[].password".
func plant(path string, value any) any {
	for _, step := range slices.Backward(strings.Split(path, ".")) {
		for ; strings.HasSuffix(step, "[]"); step = strings.TrimSuffix(step, "[]") {
			value = []any{value}
		}
		value = map[string]any{strings.ReplaceAll(step, "*", "any"): value}
	}
	return value
}

func TestNoSecretMemberOfAnyTypeIsInATranscript(t *testing.T) {
	// Many write-only members hold a name or a choice, as createMode does. Only there may a word stay.
	holdsWord := regexp.MustCompile(`(?i)(names?|namespace|types?|mode|kind|version|location|format|action|size|operation|option|method|state|status|sku|groupid|error)$`)
	isWord := regexp.MustCompile(`^[A-Za-z\d ]+$`)

	isSecret := map[string]bool{}
	for _, row := range recorded.Read[struct{ Secret, SecretGuess, WriteOnly []string }](t, "types.jsonl") {
		for _, path := range row.WriteOnly {
			isSecret[path] = isSecret[path] || !holdsWord.MatchString(path)
		}
		for _, path := range slices.Concat(row.Secret, row.SecretGuess) {
			isSecret[path] = true
		}
	}
	assert.Greater(t, len(isSecret), 800)
	roles := map[string]role{}
	for path, hidesWords := range isSecret {
		for _, shape := range secretShapes {
			if hidesWords || !isWord.MatchString(shape.value) {
				r := newRedactor() // a new one, so that another path does not give the value away as a secret
				r.roles = roles
				kept := r.body(plant(path, shape.value), placeOfResponse(http.MethodGet, site, http.StatusOK))
				assert.NotContains(t, strings.ToLower(toJSON(kept)), shape.core, path)
			}
		}
	}
}
