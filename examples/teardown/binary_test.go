package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

func cloudFile(t *testing.T, url string) string {
	t.Helper()
	data, err := json.Marshal(object{"endpoints": object{"resourceManager": url, "activeDirectory": url, "activeDirectoryResourceId": url}})
	require.NoError(t, err)
	return tempFile(t, data)
}

func tempFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

var binaryDir string

var buildBinary = sync.OnceValues(func() (path string, err error) {
	if binaryDir, err = os.MkdirTemp("", "teardown"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "teardown")
	if built, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, built)
	}
	return path, nil
})

// secret is every made-up secret. No output may hold it.
const secret = "Made-up-secret-1"

// binaryWorld returns an empty world in which the built tool runs over TLS, signed in with a client secret.
func binaryWorld(t *testing.T) *world {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make a Go program trust the fake")
	}
	server, err := armtest.NewServer(&armtest.Options{Listen: true, TimeScale: 1000})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	// Nothing is inherited, so neither a real account nor az can be found. A request for any host
	// but loopback goes to the proxy, which is the fake's port and no proxy, and so fails.
	return &world{Server: server, t: t, ctx: t.Context(), env: []string{
		"AZURE_TENANT_ID=tenant", "AZURE_CLIENT_ID=client", "AZURE_CLIENT_SECRET=" + secret,
		"SSL_CERT_FILE=" + tempFile(t, server.Certificate()), "HTTPS_PROXY=" + server.URL(), "HTTP_PROXY=" + server.URL(),
	}}
}

// throughBinary runs a test through the built tool, on the real clock.
func throughBinary(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	t.Parallel()
	w := binaryWorld(t)
	require.NoError(t, w.Load(demoEstate))
	test(t, w)
}

// endToEnd runs a test both in process and through the built tool.
func endToEnd(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	t.Parallel()
	t.Run("in process", func(t *testing.T) { inWorld(t, test) })
	t.Run("binary", func(t *testing.T) { throughBinary(t, test) })
}

func (w *world) command(args ...string) *exec.Cmd {
	w.t.Helper()
	binary, err := buildBinary()
	require.NoError(w.t, err)
	cmd := exec.CommandContext(w.ctx, binary, append([]string{"--cloud", cloudFile(w.t, w.URL())}, args...)...)
	cmd.Env, cmd.Stdin = w.env, strings.NewReader(w.stdin)
	return cmd
}

func (w *world) runBinary(code int, args ...string) (stdout, stderr string) {
	w.t.Helper()
	var out, errs bytes.Buffer
	cmd := w.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // its exit code says more
	require.Equal(w.t, code, cmd.ProcessState.ExitCode(), "%v\n%s%s", args, &errs, &out)
	assert.NotContains(w.t, out.String()+errs.String(), secret)
	assert.NotContains(w.t, out.String()+errs.String(), "\x1b")
	return out.String(), errs.String()
}

func TestBinaryRunsASavedPlan(t *testing.T) {
	throughBinary(t, func(t *testing.T, w *world) {
		w.stdin = group + "\r\n"
		plan, _ := w.run(exitDone, "--format", "json")
		stdout, _ := w.run(exitDone, "--from", tempFile(t, []byte(plan)), "--delete", "--yes", "--allow", "detach,unlock")
		assert.Contains(t, stdout, "Done after")
		w.exist(false, group)
		w.exist(true, outsider)
	})
}

func TestBinaryReportsOnCtrlC(t *testing.T) {
	throughBinary(t, func(t *testing.T, w *world) {
		require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", ID: vault, Count: 1, Status: 429, Header: map[string][]string{"Retry-After": {"60"}}}))
		var report bytes.Buffer
		cmd := w.command("--delete", "--yes", vault)
		cmd.Stdout = &report
		progress, err := cmd.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		for lines := bufio.NewScanner(progress); lines.Scan() && !strings.Contains(lines.Text(), ": 429"); {
			t.Log(lines.Text())
		}
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		_, _ = io.Copy(io.Discard, progress)
		assert.EqualError(t, cmd.Wait(), "exit status 1")
		assert.Contains(t, report.String(), "interrupted shop/vaults/shop-secrets")
	})
}

func TestVersion(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		stdout, _ := w.run(exitDone, "--version")
		assert.Regexp(t, `^teardown \S+ go`, stdout)
	})
}
