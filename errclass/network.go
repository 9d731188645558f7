package errclass

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"
)

var (
	// A certificate or a URL that is wrong stays wrong.
	permanentText = lazy(`x509: |tls: failed to verify|unsupported protocol scheme|` +
		`server gave http response to https client|authenticated requests are not permitted for non tls`)
	networkText = lazy(`connection (?:reset|refused|timed out|was forcibly closed|was aborted)|broken pipe|i/o timeout|` +
		`tls handshake timeout|no such host|server misbehaving|temporary failure in name resolution|network is unreachable|no route to host|` +
		`use of closed network connection|http2: |stream error: |server closed idle connection|transport connection broken|` +
		`client\.timeout|timeout awaiting response headers|\b(?:dial|read|write) (?:tcp|udp)\b|` +
		`dropped connection|"https?://[^"]*": (?:unexpected eof|eof|context deadline exceeded)|http response was nil; connection may have been reset`)
)

var connectionErrnos = []syscall.Errno{syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.EPIPE}

// fromNetwork classifies an error that holds no answer from ARM. Its text stays out of the Info,
// since it holds the URL, and a polling URL is signed.
func fromNetwork(run []error, text string) Info {
	text = strings.ToLower(text)
	text = text[max(len(text)-2*maxSearched, 0):] // the cause comes last
	if permanentText.MatchString(text) {
		return Info{Class: Invalid}
	}
	sending := false
	for _, err := range run {
		switch err := err.(type) { //nolint:errorlint // one link at a time
		case *tls.CertificateVerificationError:
			return Info{Class: Invalid}
		case *url.Error:
			if err.Op == "parse" {
				return Info{Class: Invalid}
			}
			sending = true
		case *net.OpError, *net.DNSError:
			sending = true
		case syscall.Errno:
			sending = sending || slices.Contains(connectionErrnos, err)
		case net.Error:
			sending = sending || err.Timeout() && !errors.Is(err, context.DeadlineExceeded)
		}
	}
	switch last := run[len(run)-1]; {
	case strings.HasSuffix(text, context.Canceled.Error()):
		return Info{Class: Unknown}
	case sending, is(last, io.ErrUnexpectedEOF), is(last, io.EOF), networkText.MatchString(text):
		return Info{Class: Transient}
	}
	return Info{Class: Unknown}
}
