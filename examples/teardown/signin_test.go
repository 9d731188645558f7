package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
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

func certificatePEM(t *testing.T) []byte {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	)
}

func TestEachWayToSignIn(t *testing.T) {
	certificate := certificatePEM(t)
	secretFile, certificateFile := tempFile(t, []byte(secret+"\r\n")), tempFile(t, certificate)
	for name, value := range map[string]string{
		"AZURE_CLIENT_SECRET": secret, "AZURE_CLIENT_CERTIFICATE_PATH": certificateFile, "AZURE_FEDERATED_TOKEN_FILE": secretFile,
		"ARM_CLIENT_SECRET": secret, "ARM_CLIENT_SECRET_FILE_PATH": secretFile, "ARM_OIDC_TOKEN": secret, "ARM_OIDC_TOKEN_FILE_PATH": secretFile,
		"ARM_CLIENT_CERTIFICATE_PATH": certificateFile, "ARM_CLIENT_CERTIFICATE": base64.StdEncoding.EncodeToString(certificate),
	} {
		w := binaryWorld(t)
		auth, client, tenant := "azure", "client", "tenant"
		if strings.HasPrefix(name, "ARM_") {
			auth, client, tenant = "terraform", "pipeline", "theirs"
			w.env = append(w.env, "ARM_CLIENT_ID="+client, "ARM_TENANT_ID="+tenant)
		} else {
			w.env = append(w.env, "AZURE_CLIENT_SECRET=")
		}
		w.env = append(w.env, name+"="+value)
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
