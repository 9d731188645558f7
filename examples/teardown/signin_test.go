package main

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// tenantsAsked returns the tenants in which the tool has asked for a token.
func (w *world) tenantsAsked() (tenants []string) {
	for _, r := range w.Requests() {
		if tenant, ok := strings.CutSuffix(r.Path, "/oauth2/v2.0/token"); ok {
			tenants = list.AppendNew(tenants, tenant[1:])
		}
	}
	return tenants
}

// useOnly makes one variable the proof of identity, and returns the value of --auth that reads it.
func (w *world) useOnly(name, value string) (auth string) {
	w.env = append(w.env, "AZURE_CLIENT_SECRET=", name+"="+value)
	if !strings.HasPrefix(name, "ARM_") {
		return "azure"
	}
	w.env = append(w.env, "ARM_CLIENT_ID=pipeline", "ARM_TENANT_ID=theirs")
	return "terraform"
}

// failOnCloud runs the built tool with a --cloud other than the fake's, and requires the exit code.
func (w *world) failOnCloud(code int, cloud string) (output string) {
	w.t.Helper()
	cmd := w.command(group)
	cmd.Args[slices.Index(cmd.Args, "--cloud")+1] = cloud
	printed, _ := cmd.CombinedOutput() // its exit code says more
	require.Equal(w.t, code, cmd.ProcessState.ExitCode(), "%s", printed)
	assert.NotContains(w.t, strings.ToLower(string(printed)), strings.ToLower(secret))
	return string(printed)
}

// refusedSignIn runs the built tool against a login host that knows no app, and returns the form that the tool sent.
// The fake cannot serve here, since it accepts any app and keeps no form.
func (w *world) refusedSignIn() (sent url.Values, output string) {
	w.t.Helper()
	forms := make(chan url.Values, 8)
	login := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		tenant := "https://" + r.Host + "/" + strings.Split(r.URL.Path, "/")[1]
		body := object{"token_endpoint": tenant + "/token", "authorization_endpoint": tenant, "issuer": tenant + "/v2.0"}
		if r.Method == http.MethodPost {
			body = object{"error_description": "AADSTS700016: Application with identifier '" + r.PostFormValue("client_id") + "' was not found"}
			forms <- r.PostForm
			out.WriteHeader(http.StatusBadRequest)
		}
		_ = json.NewEncoder(out).Encode(body)
	}))
	defer login.Close()
	w.env = append(w.env, "SSL_CERT_FILE="+tempFile(w.t, certificate{Certificate: login.Certificate()}.publicPEM()))
	output = w.failOnCloud(exitIncomplete, cloudFile(w.t, login.URL))
	require.Len(w.t, forms, 1, output)
	return <-forms, output
}

func TestEachWayToSignIn(t *testing.T) {
	certificate := newCertificate(t).pem()
	secretFile, certificateFile := tempFile(t, []byte(secret+"\r\n")), tempFile(t, certificate)
	for name, value := range map[string]string{
		"AZURE_CLIENT_SECRET": secret, "AZURE_CLIENT_CERTIFICATE_PATH": certificateFile, "AZURE_FEDERATED_TOKEN_FILE": secretFile,
		"ARM_CLIENT_SECRET": secret, "ARM_CLIENT_SECRET_FILE_PATH": secretFile, "ARM_OIDC_TOKEN": secret, "ARM_OIDC_TOKEN_FILE_PATH": secretFile,
		"ARM_CLIENT_CERTIFICATE_PATH": certificateFile, "ARM_CLIENT_CERTIFICATE": base64.StdEncoding.EncodeToString(certificate),
	} {
		w := binaryWorld(t)
		auth, client, tenant := w.useOnly(name, value), "client", "tenant"
		if auth == "terraform" {
			client, tenant = "pipeline", "theirs"
		}
		_, stderr := w.run(exitDone, "--auth", auth, group)
		assert.Equal(t, "Signed in as the app "+client+" in the tenant "+tenant+", through "+name+".", oneLine(stderr))
		assert.Equal(t, []string{tenant}, w.tenantsAsked(), name)
	}
}

func TestIncompleteVariablesAreMisuse(t *testing.T) {
	w := binaryWorld(t)
	w.env = append(w.env, "ARM_CLIENT_SECRET="+secret)
	_, stderr := w.run(exitMisuse, "--auth", "terraform", group)
	assert.Contains(t, stderr, "needs ARM_TENANT_ID and ARM_CLIENT_ID")

	w.env = append(w.env, "AZURE_TENANT_ID=")
	_, stderr = w.run(exitMisuse, group)
	assert.Contains(t, stderr, "AZURE_TENANT_ID")
	assert.Empty(t, w.Requests())
}

func TestIgnoredVariablesGetAWarning(t *testing.T) {
	w := binaryWorld(t)
	w.env = append(w.env, "ARM_CLIENT_ID=pipeline", "ARM_CLIENT_SECRET="+secret)
	out, stderr := w.runJSON(exitDone, group)
	const warning = "set and ignored: ARM_CLIENT_ID, ARM_CLIENT_SECRET. Add --auth terraform"
	assert.Equal(t, 1, strings.Count(oneLine(stderr), warning), stderr)
	assert.Contains(t, list.Join(out.Warnings, " "), warning)
	assert.Equal(t, []string{"tenant"}, w.tenantsAsked())
}

func TestAzureCLIGivesTheAccountAndTheSubscription(t *testing.T) {
	w := binaryWorld(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "az"), []byte("#!/bin/sh\necho '{\"id\": \""+subscription+"\"}'\n"), 0o700))
	w.load(object{"id": vault})
	_, stderr := w.run(exitMisuse, "-g", "shop")
	assert.Contains(t, stderr, "no subscription: give --subscription")

	w.env = append(w.env, "PATH="+dir)
	stdout, stderr := w.run(exitDone, "-g", "shop")
	assert.Contains(t, stderr, subscription+", from the Azure CLI")
	assert.Contains(t, stdout, "2 to delete")
	_, stderr = w.run(exitMisuse, "--match", "*")
	assert.Contains(t, stderr, "a sweep does not use the Azure CLI's default")
}

func TestSubscriptionFromTheEnvironment(t *testing.T) {
	w := binaryWorld(t)
	first, second := "1"+subscription[1:], "2"+subscription[1:]
	w.env = append(w.env, "ARM_SUBSCRIPTION_ID="+second)
	_, stderr := w.run(exitDone, "-g", "a")
	assert.Contains(t, stderr, second+", from ARM_SUBSCRIPTION_ID")

	w.env = append(w.env, "AZURE_SUBSCRIPTION_ID="+first, "ARM_TENANT_ID=t", "ARM_CLIENT_ID=c", "ARM_CLIENT_SECRET="+secret)
	stdout, _ := w.run(exitDone, "-v", "-g", "a", "-g", "b")
	assert.Contains(t, stdout, first+"/resourceGroups/b")
	stdout, _ = w.run(exitDone, "-v", "-g", "a", "--auth", "terraform")
	assert.Contains(t, stdout, second+"/resourceGroups/a")
	stdout, _ = w.run(exitDone, "-v", "-g", "a", "--subscription", subscription)
	assert.Contains(t, stdout, demoGroups+"a")
}

// clientSecret has the form that Entra ID gives one. Each run checks that no output has the secret in it.
const clientSecret = "abc8Q~" + secret

func TestAVariableThatNamesAFileIsNeverQuoted(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), secret)
	require.NoError(t, os.Mkdir(folder, 0o700))
	large := filepath.Join(folder, "large")
	require.NoError(t, os.WriteFile(large, make([]byte, 1<<20+1), 0o600))
	for name, want := range map[string]struct {
		code   int
		advice string
	}{
		"AZURE_CLIENT_CERTIFICATE_PATH": {exitMisuse, "save a certificate to a file"},
		"AZURE_FEDERATED_TOKEN_FILE":    {exitIncomplete, "save a token to a file"},
		"ARM_CLIENT_CERTIFICATE_PATH":   {exitMisuse, "goes in ARM_CLIENT_CERTIFICATE as base64"},
		"ARM_CLIENT_SECRET_FILE_PATH":   {exitMisuse, "goes in ARM_CLIENT_SECRET"},
		"ARM_OIDC_TOKEN_FILE_PATH":      {exitIncomplete, "goes in ARM_OIDC_TOKEN"},
		"ARM_CLIENT_ID_FILE_PATH":       {exitMisuse, "goes in ARM_CLIENT_ID"},
	} {
		for value, cause := range map[string]string{
			clientSecret: "no such file", strings.Repeat(secret, 300): "file name too long", folder: "is a directory", large: "the file is larger",
		} {
			w := binaryWorld(t)
			auth := w.useOnly(name, value)
			if name == "ARM_CLIENT_ID_FILE_PATH" {
				w.env = append(w.env, "ARM_CLIENT_ID=", "ARM_CLIENT_SECRET="+secret)
			}
			_, stderr := w.runJSON(want.code, "--auth", auth, group)
			assert.Contains(t, stderr, name+": "+cause)
			assert.Contains(t, stderr, want.advice)
		}
	}
}

func TestASecretGivenAsAnIDIsNotSentOrPrinted(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{
		"AZURE_CLIENT_ID": clientSecret, "AZURE_TENANT_ID": clientSecret, "AZURE_SUBSCRIPTION_ID": clientSecret,
		"ARM_CLIENT_ID": clientSecret, "ARM_TENANT_ID": clientSecret, "ARM_SUBSCRIPTION_ID": clientSecret,
		"ARM_CLIENT_ID_FILE_PATH": tempFile(t, []byte(clientSecret)),
	} {
		w := binaryWorld(t)
		family, _, _ := strings.Cut(name, "_")
		auth := w.useOnly(family+"_CLIENT_SECRET", secret)
		w.env = append(w.env, "AZURE_SUBSCRIPTION_ID="+subscription, strings.TrimSuffix(name, "_FILE_PATH")+"=", name+"="+value)
		_, stderr := w.run(exitMisuse, "--auth", auth, "-g", "shop")
		assert.Contains(t, stderr, name)
		assert.Empty(t, w.Requests(), name)
	}
}

func TestARefusedIDIsPrintedOnlyIfItIsAGUID(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, value, want string }{
		{"AZURE_CLIENT_ID", secret, "'[the client id, not a GUID]' was not found"},
		{"AZURE_TENANT_ID", secret, "/[the tenant id, not a GUID]/token"},
		{"AZURE_CLIENT_ID", subscription, "'" + subscription + "' was not found"},
	} {
		w := binaryWorld(t)
		w.env = append(w.env, "AZURE_CLIENT_ID="+subscription, "AZURE_TENANT_ID="+subscription, c.name+"="+c.value)
		_, output := w.refusedSignIn()
		assert.Contains(t, output, c.want)
	}
}

func TestCloudQuotesNeitherItsValueNorItsFile(t *testing.T) {
	t.Parallel()
	w := binaryWorld(t)
	for value, want := range map[string]string{
		clientSecret: "it is not public, usgov, china or a file: no such file or directory",
		tempFile(t, []byte("ARM_CLIENT_SECRET="+secret)):                        `the file is not the JSON that "az cloud show" prints`,
		tempFile(t, []byte(`{"endpoints": {"resourceManager": "`+secret+`"}}`)): `endpoints.resourceManager must be an https URL, as "az cloud show" prints it`,
	} {
		assert.Equal(t, "teardown: --cloud: "+want+"\n  nothing was deleted\n", w.failOnCloud(exitMisuse, value))
	}
}
