package live

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/jsonpath"
)

// This file runs TestLive itself, as a process that signs in to the fake and talks to it over TLS, on the real clock.

const clientSecret = "Made-up-secret-1"

// process is one start of TestLive.
type process struct {
	*exec.Cmd
	server *armtest.Server
	dir    string
}

func newProcess(t *testing.T, opts armtest.Options) *process {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make a Go program trust the fake")
	}
	t.Parallel()
	opts.Listen, opts.TimeScale = true, 50
	self, err := os.Executable()
	require.NoError(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), self, "-test.run=^TestLive$", "-test.v", "-test.timeout=1h"), server: newFake(t, opts), dir: t.TempDir()}
	// At this speed the network is hardly ever busy, and armretry would have nothing to do.
	require.NoError(t, p.server.Inject(armtest.Fault{Method: "PUT", Path: "/level1/subnets/", Count: 1, Status: 409, Code: "AnotherOperationInProgress"}))
	url := p.server.URL()
	// Nothing is inherited, so neither a real account nor az can be found. A request for any host but loopback goes to
	// the proxy, which is the fake's port and no proxy, and so fails.
	p.Dir, p.Env = p.dir, []string{
		subscriptionVariable + "=" + subscriptionGUID, "DISARM_LIVE_ENDPOINT=" + url, "AZURE_AUTHORITY_HOST=" + url,
		"AZURE_TENANT_ID=tenant", "AZURE_CLIENT_ID=client", "AZURE_CLIENT_SECRET=" + clientSecret,
		"SSL_CERT_FILE=" + p.write(t, "fake.pem", p.server.Certificate()), "HTTPS_PROXY=" + url, "HTTP_PROXY=" + url,
	}
	return p
}

func (p *process) write(t *testing.T, name string, data []byte) (path string) {
	t.Helper()
	path = filepath.Join(p.dir, name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// run returns what the process has printed. If signal is not nil, it is sent once the estate exists.
func (p *process) run(t *testing.T, signal os.Signal, exitCode int) string {
	t.Helper()
	output, err := p.StdoutPipe()
	require.NoError(t, err)
	p.Stderr = p.Stdout
	require.NoError(t, p.Start())
	var printed strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		printed.WriteString(lines.Text() + "\n")
		if signal != nil && strings.HasSuffix(lines.Text(), "lro.Put creates the estate") {
			require.NoError(t, p.Process.Signal(signal))
			signal = nil
		}
	}
	_ = p.Wait() // its exit code says more
	require.Equal(t, exitCode, p.ProcessState.ExitCode(), printed.String())
	return printed.String()
}

func TestTheSuitePassesOverTLS(t *testing.T) {
	exhaustive.Only(t)
	p := newProcess(t, armtest.Options{Throttle: true})
	printed := p.run(t, nil, 0)
	assert.Contains(t, printed, " hold, 0 false, 0 unknown, 0 skipped\n")
	requireNothingLeft(t, p.server)

	path := regexp.MustCompile(`The transcript is (.*)`).FindStringSubmatch(printed)[1]
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	recorded, err := os.ReadFile(path)
	require.NoError(t, err)
	_, table, _ := strings.Cut(printed, "\nBelief ")
	requireShareable(t, p.server, string(recorded), table)
}

// requireShareable checks that a transcript has each request and each result. Neither it nor the table may hold a secret.
func requireShareable(t *testing.T, server *armtest.Server, recorded, table string) {
	t.Helper()
	private := []string{clientSecret, planted, subscriptionGUID, fakeTenant, fakePrincipal}
	requests := 0
	for _, r := range server.Requests() {
		if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
			requests++
			private = append(private, strings.Split(token, ".")[1])
		}
		var body object
		if r.Method == http.MethodPut && json.Unmarshal(r.Body, &body) == nil {
			private = append(private, jsonpath.Texts(body, "properties.osProfile.adminPassword")...)
		}
	}
	shared := strings.ToLower(recorded + table)
	for _, text := range slices.Compact(slices.Sorted(slices.Values(private))) {
		require.Zero(t, strings.Count(shared, strings.ToLower(text)), "%q would be shared", text)
	}
	events := make(map[string]int)
	for line := range strings.Lines(recorded) {
		var entry struct{ Event string }
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		events[entry.Event]++
	}
	assert.GreaterOrEqual(t, events["exchange"], requests)
	assert.Equal(t, strings.Count(table, " holds "), events["result"])
}

func TestTheSuiteFailsOverTLSIfABeliefIsFalse(t *testing.T) {
	exhaustive.Only(t)
	p := newProcess(t, armtest.Options{}) // without Throttle, the fake sends no rate-limit headers
	printed := p.run(t, nil, 1)
	assert.Regexp(t, `have rate-limit headers +FALSE +\d+\n`, printed)
	assert.Contains(t, printed, " hold, 1 false, 0 unknown, 0 skipped\n")
	requireNothingLeft(t, p.server)
}

func TestCtrlCCleansUp(t *testing.T) {
	exhaustive.Only(t)
	p := newProcess(t, armtest.Options{Throttle: true})
	printed := p.run(t, os.Interrupt, 1)
	assert.Regexp(t, `Nothing of the run is left +holds`, printed)
	requireNothingLeft(t, p.server)
}

func TestThePrintedCommandFinishesAKilledRun(t *testing.T) {
	exhaustive.Only(t)
	p := newProcess(t, armtest.Options{Throttle: true})
	printed := p.run(t, os.Kill, -1)
	command := regexp.MustCompile(`go run (\S+) (.*)`).FindStringSubmatch(printed)
	require.NotNil(t, command, printed)

	tool := filepath.Join(p.dir, "teardown")
	built, err := exec.Command("go", "-C", "../..", "build", "-buildvcs=false", "-o", tool, command[1]).CombinedOutput()
	require.NoError(t, err, "%s", built)
	cloud := fmt.Appendf(nil, `{"endpoints": {"resourceManager": %q, "activeDirectory": %[1]q, "activeDirectoryResourceId": %[1]q}}`, p.server.URL())
	finish := exec.CommandContext(t.Context(), tool, append([]string{"--yes", "--cloud", p.write(t, "cloud.json", cloud)}, strings.Fields(command[2])...)...)
	finish.Env = p.Env
	report, err := finish.CombinedOutput()
	require.NoError(t, err, "%s", report)
	requireNothingLeft(t, p.server)
}

func TestTheSuiteSendsNothingUnlessItIsSetUp(t *testing.T) {
	for name, c := range map[string]struct {
		variable, timeout string
		exitCode          int
		says              string
	}{
		"no subscription":      {"", "1h", 0, "SKIP"},
		"a name for the GUID":  {"Pay-As-You-Go", "1h", 1, "must be a subscription's GUID"},
		"go test's 10 minutes": {subscriptionGUID, "10m", 1, "add -timeout 1h"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProcess(t, armtest.Options{})
			p.Env = append(p.Env, subscriptionVariable+"="+c.variable, "AZURE_SUBSCRIPTION_ID="+subscriptionGUID)
			p.Args = append(p.Args, "-test.timeout="+c.timeout)
			assert.Contains(t, p.run(t, nil, c.exitCode), c.says)
			assert.Empty(t, p.server.Requests())
		})
	}
}
