package signin

import (
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"software.sslmate.com/src/go-pkcs12"
)

// readCertificate returns the certificates and the key that source gives, as PEM or as PKCS#12.
func readCertificate(source, password variable) ([]*x509.Certificate, crypto.PrivateKey, error) {
	data, err := certificateBytes(source)
	if err != nil {
		return nil, nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		chain, key, err := azidentity.ParseCertificates(data, nil)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: PEM must hold a certificate and its RSA key, not encrypted: %w", source, err)
		}
		return chain, key, nil
	}

	// azidentity cannot read the AES and SHA-256 that OpenSSL 3 uses by default.
	key, first, others, err := pkcs12.DecodeChain(data, password.value())
	_, unsupported := errors.AsType[pkcs12.NotImplementedError](err)
	switch {
	case err == nil:
		return append([]*x509.Certificate{first}, others...), key, nil
	case unsupported:
		return nil, nil, fmt.Errorf("%s: %w", source, err)
	case !errors.Is(err, pkcs12.ErrIncorrectPassword): // its text is a dump of the ASN.1 parser's state
		return nil, nil, fmt.Errorf("%s: it is not a certificate with its key, as PEM or PKCS#12 (.pfx)", source)
	case password.value() == "":
		return nil, nil, fmt.Errorf("%s: the certificate needs a password; set %s", source, password)
	default:
		return nil, nil, fmt.Errorf("%s: the password in %s is wrong", source, password)
	}
}

func certificateBytes(source variable) ([]byte, error) {
	if source.namesFile() {
		return source.file()
	}
	data, err := base64.StdEncoding.DecodeString(source.value())
	if err != nil {
		return nil, fmt.Errorf("%s must hold a certificate as base64; the path of a file goes in %[1]s_PATH", source)
	}
	return data, nil
}
