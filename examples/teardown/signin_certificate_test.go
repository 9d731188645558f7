package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"
)

type certificate struct {
	*x509.Certificate
	key *rsa.PrivateKey
}

func newCertificate(t *testing.T) certificate {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	parsed, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	return certificate{parsed, key}
}

func (c certificate) publicPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw})
}

func (c certificate) pem() []byte {
	return slices.Concat(c.publicPEM(), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(c.key)}))
}

func (c certificate) pfx(t *testing.T, encoder *pkcs12.Encoder, password string, issuers ...*x509.Certificate) []byte {
	t.Helper()
	data, err := encoder.Encode(c.key, c.Certificate, issuers, password)
	require.NoError(t, err)
	return data
}

func TestCertificatesFromEachVariable(t *testing.T) {
	t.Parallel()
	own, issuer := newCertificate(t), newCertificate(t)
	for name, c := range map[string]struct {
		data              []byte
		password, refusal string
	}{
		"OpenSSL 3":              {data: own.pfx(t, pkcs12.Modern, secret), password: secret},
		"OpenSSL 3, a chain":     {data: own.pfx(t, pkcs12.Modern, secret, issuer.Certificate), password: secret},
		"OpenSSL 3, unlocked":    {data: own.pfx(t, pkcs12.Modern, "")},
		"legacy":                 {data: own.pfx(t, pkcs12.Legacy, secret), password: secret},
		"legacy, unlocked":       {data: own.pfx(t, pkcs12.Legacy, "")},
		"PEM, its issuer first":  {data: slices.Concat(issuer.publicPEM(), own.pem())},
		"wrong password":         {own.pfx(t, pkcs12.Modern, "other"), secret, "_CLIENT_CERTIFICATE_PASSWORD is wrong"},
		"legacy, wrong password": {own.pfx(t, pkcs12.Legacy, "other"), secret, "_CLIENT_CERTIFICATE_PASSWORD is wrong"},
		"no password":            {own.pfx(t, pkcs12.Modern, secret), "", "needs a password"},
		"no key":                 {own.publicPEM(), "", "a certificate and its RSA key"},
		"a secret":               {[]byte(secret), "", "it is not a certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			file := tempFile(t, c.data)
			for variable, value := range map[string]string{
				"AZURE_CLIENT_CERTIFICATE_PATH": file, "ARM_CLIENT_CERTIFICATE_PATH": file,
				"ARM_CLIENT_CERTIFICATE": base64.StdEncoding.EncodeToString(c.data),
			} {
				w := binaryWorld(t)
				auth := w.useOnly(variable, value)
				w.env = append(w.env, strings.TrimSuffix(variable, "_PATH")+"_PASSWORD="+c.password)
				if c.refusal == "" {
					_, stderr := w.run(exitDone, "--auth", auth, group)
					assert.Contains(t, stderr, variable)
				} else {
					_, stderr := w.run(exitMisuse, "--auth", auth, group)
					assert.Contains(t, stderr, c.refusal)
				}
			}
		})
	}
}

func TestTheChainIsSentOnRequest(t *testing.T) {
	t.Parallel()
	file := tempFile(t, newCertificate(t).pfx(t, pkcs12.Modern, "", newCertificate(t).Certificate))
	for value, want := range map[string]int{"": 0, "false": 0, "1": 2, "True": 2} {
		w := binaryWorld(t)
		w.useOnly("AZURE_CLIENT_CERTIFICATE_PATH", file)
		w.env = append(w.env, "AZURE_CLIENT_SEND_CERTIFICATE_CHAIN="+value)
		sent, _ := w.refusedSignIn()
		encoded, _, _ := strings.Cut(sent.Get("client_assertion"), ".")
		var header struct{ X5C []string }
		require.NoError(t, json.NewDecoder(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(encoded))).Decode(&header))
		assert.Len(t, header.X5C, want, value)
	}
}
