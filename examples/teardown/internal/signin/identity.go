package signin

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
)

// identity is a credential, with what is known of its owner before any request.
type identity struct {
	credential     azcore.TokenCredential
	client, tenant string // either can be "" for the Azure CLI
	source         string // such as "AZURE_CLIENT_SECRET"
}

var guid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// hideIDs takes each id that is not a GUID out of the text of a failed sign-in. Entra ID repeats an id that it does
// not know, and such an id can be a secret in the wrong variable. The tenant comes back in lower case.
func (i identity) hideIDs(text string) string {
	for _, id := range []struct{ value, name string }{{i.client, "client"}, {i.tenant, "tenant"}} {
		if id.value != "" && !guid.MatchString(id.value) {
			quoted := regexp.MustCompile(`(?i)` + regexp.QuoteMeta(id.value) + `(\W|$)`)
			text = quoted.ReplaceAllString(text, "[the "+id.name+" id, not a GUID]$1")
		}
	}
	return text
}

// tokenClaims is what an access token says about its owner.
type tokenClaims struct {
	UPN, AppID, TID string
	UniqueName      string `json:"unique_name"`
}

// claimsOf reads a token without verifying it. A token need not be readable, and its claims are then empty.
func claimsOf(token string) (claims tokenClaims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return claims
}

// describe says who is signed in. Only the token tells that for the Azure CLI.
func (i identity) describe(token string) string {
	claims := claimsOf(token)
	name := cmp.Or(claims.UPN, claims.UniqueName)
	if app := cmp.Or(i.client, claims.AppID); name == "" && app != "" {
		name = "the app " + app
	}
	return fmt.Sprintf("%s in the tenant %s, through %s",
		cmp.Or(name, "an unknown account"), cmp.Or(i.tenant, claims.TID, "unknown"), i.source)
}
