package transcript

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// Attach makes every client that is built from options record each attempt, when that attempt ends.
func (r *Recorder) Attach(options *arm.ClientOptions) {
	// A policy, unlike a wrapped Transport, leaves each client its own default transport and its limits.
	// The list is copied, since other options may share it.
	options.PerRetryPolicies = slices.Concat(options.PerRetryPolicies, []policy.Policy{recording{r}})
}

// exchange is the line of one attempt. Its time is when the request was sent.
type exchange struct {
	head
	Milliseconds int64  `json:"ms"`
	Method       string `json:"method"`
	URL          string `json:"url"`
	Status       int    `json:"status,omitempty"`
	Error        string `json:"error,omitempty"`
	Request      part   `json:"request,omitzero"`
	Response     part   `json:"response,omitzero"`
}

// part is a request or a response.
type part struct {
	Headers map[string]string `json:"headers,omitempty"`
	Body    any               `json:"body,omitempty"`
	// OmittedBytes is the size of a body that is not JSON. Nothing tells which parts of such a body are harmless.
	OmittedBytes int `json:"omittedBytes,omitempty"`
}

type recording struct{ *Recorder }

func (r recording) Do(req *policy.Request) (*http.Response, error) {
	raw := req.Raw()
	if isSignIn(raw) {
		return req.Next()
	}
	line := exchange{head: head{"exchange", time.Now().UTC()}, Method: raw.Method, Request: partOf(requestBody(req))}
	start := time.Now()
	resp, err := req.Next()
	line.Milliseconds = time.Since(start).Milliseconds()
	if resp != nil {
		line.Status, line.Response = resp.StatusCode, partOf(responseBody(resp))
	}
	r.write(func() any {
		r.redact.learnNames(raw.URL.Path)
		r.redact.learnIDs(line.Request.Body)
		r.redact.learnIDs(line.Response.Body)
		line.URL, line.Request.Headers = r.redact.armURL(raw.URL.String()), r.redact.headers(raw.Header)
		if resp != nil {
			line.Response.Headers = r.redact.headers(resp.Header)
		}
		// The request comes first, since an error may repeat its secrets.
		line.Request.Body = r.redact.body(line.Request.Body, placeOfRequest(raw.URL.Path))
		line.Response.Body = r.redact.body(line.Response.Body, placeOfResponse(raw.Method, raw.URL.Path, line.Status))
		if err != nil {
			line.Error = r.redact.text(err.Error())
		}
		return line
	})
	return resp, err
}

// isSignIn recognises the requests of a credential that was given the same options. Those ask for a token, so they
// carry none. The exception is Azure Pipelines, which exchanges one token for another.
func isSignIn(req *http.Request) bool {
	return !strings.HasPrefix(req.Header.Get("Authorization"), "Bearer ") || strings.HasSuffix(strings.ToLower(req.URL.Path), "/oidctoken")
}

// requestBody reads the body, and leaves it ready to be sent.
func requestBody(req *policy.Request) []byte {
	if req.Body() == nil {
		return nil
	}
	// If either fails, so does the send, and the client hears of it there.
	data, _ := io.ReadAll(req.Body())
	_ = req.RewindBody()
	return data
}

// responseBody returns what azcore has downloaded. It does not touch a body that the client reads as a stream.
func responseBody(resp *http.Response) []byte {
	if downloaded, ok := resp.Body.(interface{ Bytes() []byte }); ok {
		return downloaded.Bytes()
	}
	return nil
}

// partOf returns a part whose body is not yet redacted.
func partOf(data []byte) part {
	text := bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if tree, length := decode(text); length == len(text) {
		return part{Body: tree}
	}
	return part{OmittedBytes: len(data)}
}
