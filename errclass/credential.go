package errclass

import (
	"reflect"
	"strconv"
	"strings"
)

var (
	// credentialStart matches the errors of azidentity, adal and go-azure-sdk's authorizers. The
	// credentials are named, since resource types end in "Credential" too.
	credentialStart = lazy(`\b(?:DefaultAzure|ChainedToken|Client(?:Secret|Certificate|Assertion)|Environment|` +
		`(?:Managed|Workload)Identity|Azure(?:CLI|DeveloperCLI|PowerShell|Pipelines)|DeviceCode|InteractiveBrowser|OnBehalfOf|UsernamePassword)` +
		`Credential(?:: | authentication failed| can't acquire)|\bAADSTS\d+|` +
		`\badal: |Failed to refresh the Token|could not acquire access token|authorizing request: |clientCredentialsToken: `)
	credentialStatus = lazy(`(?:RESPONSE |Status ?Code ?= ?'?|HTTP status )([1-5]\d\d)\b`)
	credentialCode   = lazy(`\b(AADSTS\d+)`)
)

// fromAzidentity reports whether err's type comes from azidentity. It compares the package's path, so
// that this package need not import azidentity.
func fromAzidentity(err error) bool {
	return strings.HasSuffix(reflect.Indirect(reflect.ValueOf(err)).Type().PkgPath(), "/sdk/azidentity")
}

func printsCredentialError(text string) bool {
	at := credentialStart.FindStringIndex(head(text, 4*maxSearched))
	if at == nil {
		return false
	}
	_, quoted := fromPrinted(text[:at[0]]) // if so, ARM's answer quotes a provider's own credential error
	return !quoted
}

// fromCredential reads a failure to get a token. Its status is the login service's, so a 404 in it
// says nothing of the resource.
func fromCredential(text string) Info {
	text = head(text, 4*maxSearched)
	info := Info{Class: Unauthenticated, Code: group(credentialCode, text)}
	info.Status, _ = strconv.Atoi(group(credentialStatus, text))
	switch class := (exchange{status: info.Status}).byStatus(); {
	case strings.Contains(text, "Attempted credentials:"): // most members of a chain are expected to be unreachable
	case class.Retryable():
		info.Class = class
	case info.Status == 0 && strings.Contains(text, "context canceled"):
		info.Class = Unknown
	case info.Status == 0 && networkText.MatchString(strings.ToLower(text)):
		info.Class = Transient
	}
	return info
}
