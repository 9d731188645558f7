package signin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/disarm/disarm/examples/teardown/internal/textfile"
)

// variable is the name of an environment variable. Errors give that name and never the value, which can be a secret
// even where it should not be.
type variable string

// fileVariables has each variable that holds the path of a file, with advice for someone who gave it the content.
var fileVariables = map[variable]string{
	"AZURE_CLIENT_CERTIFICATE_PATH": "save a certificate to a file first, or put a client secret in AZURE_CLIENT_SECRET",
	"AZURE_FEDERATED_TOKEN_FILE":    "save a token to a file first",
	"ARM_CLIENT_CERTIFICATE_PATH":   "a certificate itself goes in ARM_CLIENT_CERTIFICATE as base64, and a client secret in ARM_CLIENT_SECRET",
	"ARM_CLIENT_ID_FILE_PATH":       "the id itself goes in ARM_CLIENT_ID",
	"ARM_CLIENT_SECRET_FILE_PATH":   "the secret itself goes in ARM_CLIENT_SECRET",
	"ARM_OIDC_TOKEN_FILE_PATH":      "the token itself goes in ARM_OIDC_TOKEN",
}

// firstSet returns the first variable that has a value, or "".
func firstSet(variables ...variable) variable {
	for _, v := range variables {
		if v.value() != "" {
			return v
		}
	}
	return ""
}

func (v variable) value() string { return os.Getenv(string(v)) }

func (v variable) namesFile() bool { return fileVariables[v] != "" }

// file returns the content of the file that v names.
func (v variable) file() ([]byte, error) {
	data, err := readFile(v.value())
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nit must hold the path of a file; %s", v, err, fileVariables[v])
	}
	return data, nil
}

// text returns the value, or the text of the file that v names.
func (v variable) text() (string, error) {
	if !v.namesFile() {
		return v.value(), nil
	}
	data, err := v.file()
	if err != nil {
		return "", err
	}
	text, err := textfile.Read(bytes.NewReader(data))
	return strings.TrimSpace(string(text)), err
}

// idCharacters fits a GUID, a tenant's domain and an app's URI. It does not fit a certificate, or a client secret as
// Entra ID makes them, with a "~".
var idCharacters = regexp.MustCompile(`^[\w.:/@-]*$`)

// id returns the text of a client id or a tenant id. It refuses what cannot be one, so that a secret is not sent as an id.
func (v variable) id() (string, error) {
	id, err := v.text()
	if !idCharacters.MatchString(id) {
		return "", fmt.Errorf("%s does not give an id, such as a GUID; check it for a secret, quotes or spaces", v)
	}
	return id, err
}

const maxFileSize = 1 << 20 // bytes; a certificate with its chain has about 10 KB

// readFile returns a small file. Its error does not quote the path.
func readFile(path string) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failed.Err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
	}
	return data, err
}
