package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

const someGUID = "3f2a9c1e-7b4d-4e8a-9c3b-1d5e7f9a2b4c"

func TestSecretTags(t *testing.T) {
	for _, tag := range [][2]string{
		{"password", "made-up"}, {"DB_PWD", "1"}, {"adminPassword2", "P@ss.word"}, {"APIKey", someGUID}, {"apikey", "x"}, {"sas", "x"},
		{"client-secret", "x"}, {"SqlConnection", "x"}, {"connectionstring", "x"}, {"token-for-ci", "x"},
		{"a", "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=x"},
		{"a", "Server=s; User ID=u; Password = two words;"},
		{"a", "InstrumentationKey=" + someGUID},
		{"a", `{"clientSecret": "x"}`},
		{"a", "https://a.example.test/c?sv=2020&sig=x"},
		{"a", "https://a.example.test/api/f?code=x"},
		{"a", "postgres://user:made/up@db.example.test/x"},
		{"a", "user:made-up@db.example.test"},
		{"db", "user/made-up@db:1521/orders"},
		{"connectionString", "https://a.example.test/made-up"},
		{"a", "login --client-secret made-up"},
		{"a", "eyJhbGciOiJub25lIn0.e30."},
		{"a", "-----BEGIN MADE-UP KEY-----\nabc"},
		{"a", "0123456789abcdef0123456789abcdef"},
		{"a", "https://hooks.example.test/services/aB3dE5gH7jK9mN1pQ3sT5vW7"},
		{"a", base64.StdEncoding.EncodeToString([]byte("a made-up secret of 32 bytes ..."))},
	} {
		assert.True(t, InTag(tag[0], tag[1]), tag)
	}
}

func TestRandomKeysAreSecret(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{32, 64} {
		for range 500 {
			key := make([]byte, size)
			_, _ = random.Read(key)
			assert.True(t, InTag("a", base64.StdEncoding.EncodeToString(key)), key)
		}
	}
}

func TestReadableTags(t *testing.T) {
	for _, tag := range [][2]string{
		{"owner", "ann.o'neil@example.test"}, {"secret-owner", "ann@example.test"}, {"a", "mailto:ann@example.test"}, {"a", "owner:ann@example.test"},
		{"token-expiry", "2027-04-03T18:00:00+02:00"}, {"key", "2027-04-03"}, {"keyId", someGUID}, {"a", "run-" + someGUID},
		{"secret", "https://keys.vault.example.test/secrets/db"}, {"a", "https://example.test:8443/Org/Project/_build/results?buildId=41234"},
		{"KeyVault", "kv-prod"}, {"monkey", "george"}, {"secretary", "Ann"}, {"hasSecrets", "true"}, {"a", "team=search;env=test"},
		{"commit", "9fceb02d0ae598e95dc970b74767f19372d61af8"},
		{"a", "/subscriptions/" + someGUID + "/resourceGroups/MC_shop_aks01_westeurope2/providers/Microsoft.Network/networkSecurityGroups/WebTier01"},
	} {
		assert.False(t, InTag(tag[0], tag[1]), tag)
	}
}

func TestNotesLoseOnlyTheirSecrets(t *testing.T) {
	assert.Equal(t, "Until 2027-04-03. [redacted] Ask ann@example.test", Redact("Until 2027-04-03. Password: 'a b' Ask ann@example.test"))
	assert.Equal(t, "Use [redacted] here", Redact("Use -----BEGIN X-----\nabc\n-----END X----- here"))
}
