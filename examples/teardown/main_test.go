package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/signin"
)

func TestMain(m *testing.M) {
	// The developer's own settings must not reach a test.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ARM_") || strings.HasPrefix(name, "AZURE_") {
			os.Unsetenv(name)
		}
	}
	// The tests of the built tool mostly wait, on the real clock. The command line is parsed later, and wins.
	_ = flag.Set("test.parallel", strconv.Itoa(max(8, runtime.GOMAXPROCS(0))))
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		os.RemoveAll(binaryDir)
		os.Exit(code)
	}))
}

const subscription = "00000000-0000-0000-0000-000000000000"

// These are in the demo's estate.
const (
	group    = demoGroup
	machine1 = group + "/providers/Microsoft.Compute/virtualMachines/web-1"
	machine2 = group + "/providers/Microsoft.Compute/virtualMachines/web-2"
	disk2    = group + "/providers/Microsoft.Compute/disks/web-2-os"
	sql      = group + "/providers/Microsoft.Sql/servers/orders"
	vault    = group + "/providers/Microsoft.KeyVault/vaults/shop-secrets"
	storage  = group + "/providers/Microsoft.Storage/storageAccounts/shopassets"
	lock     = storage + "/providers/Microsoft.Authorization/locks/hold"
	network  = demoNetwork + "virtualNetworks/shop"
	routes   = demoNetwork + "routeTables/egress"
	alerts   = group + "/providers/Microsoft.Insights/actionGroups/café alerts"
	outsider = demoGroups + "shared/providers/Microsoft.Network/virtualNetworks/hub/subnets/tools"
)

// world runs the tool against a fake that holds the demo's estate: in process, where it never signs
// in, or as the built binary.
type world struct {
	*armtest.Server
	t             *testing.T
	ctx           context.Context
	stdin         string
	terminal      *fakeTerminal // nil for none
	screen        func() (int, int)
	savesVersion1 bool
	env           []string // of the binary; nil in process
}

type fakeTerminal struct {
	io.Reader
	shown bytes.Buffer
}

func (f *fakeTerminal) Write(p []byte) (int, error) { return f.shown.Write(p) }
func (f *fakeTerminal) Close() error                { return nil }

func inWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		require.NoError(t, server.Load(demoEstate))
		test(t, &world{Server: server, t: t, ctx: t.Context()})
	})
}

type object = map[string]any

func (w *world) load(bodies ...object) {
	w.t.Helper()
	data, err := json.Marshal(bodies)
	require.NoError(w.t, err)
	require.NoError(w.t, w.Load(data))
}

func (w *world) signIn(context.Context, signin.Source, string) (*signin.Session, error) {
	return &signin.Session{Credential: w.Credential(), Options: *w.ClientOptions(), Who: "a test"}, nil
}

// run requires the exit code, and returns the output.
func (w *world) run(code int, args ...string) (stdout, stderr string) {
	w.t.Helper()
	if w.env != nil {
		return w.runBinary(code, args...)
	}
	var out, errs bytes.Buffer
	sys := system{
		stdin: strings.NewReader(w.stdin), stdout: &out, stderr: &errs, screen: w.screen, signIn: w.signIn,
		openTerminal: func() (io.ReadWriteCloser, error) {
			if w.terminal == nil {
				return nil, errors.New("no such device")
			}
			return w.terminal, nil
		},
	}
	require.Equal(w.t, code, run(w.ctx, sys, args), "%v\n%s%s", args, &errs, &out)
	return out.String(), errs.String()
}

// delete deletes unasked, and returns the report's outcomes by id.
func (w *world) delete(code int, args ...string) (outcomes map[string]deleter.Outcome, stderr string) {
	w.t.Helper()
	stdout, stderr := w.run(code, append([]string{"--delete", "--yes", "--format=json"}, args...)...)
	var report deleter.Report
	require.NoError(w.t, json.Unmarshal([]byte(stdout), &report))
	outcomes = make(map[string]deleter.Outcome)
	for _, r := range report.Results {
		outcomes[r.ID] = r.Outcome
	}
	return outcomes, stderr
}

// readByPOST matches a sign-in, a query, and the listing of an app's settings.
var readByPOST = regexp.MustCompile(`/token$|/Microsoft.ResourceGraph/|/list$`)

func (w *world) writes() (paths []string) {
	for _, r := range w.Requests() {
		if r.Method != http.MethodGet && !readByPOST.MatchString(r.Path) {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

func (w *world) exist(want bool, all ...string) {
	w.t.Helper()
	for _, id := range all {
		assert.Equal(w.t, want, w.Exists(id), id)
	}
}

type fix struct {
	Kind     deleter.ActionKind
	ID, Flag string
	Instead  bool
}

// output is the JSON of a plan or a report.
type output struct {
	Results  []deleter.Result
	Totals   map[string]int
	Warnings []string
	Groups   []struct {
		ID     string
		Chosen bool
		Why    string
	}
	Fixes          []fix
	Error, Stopped string
}

// runJSON is run with --format json.
func (w *world) runJSON(code int, args ...string) (out output, stderr string) {
	w.t.Helper()
	stdout, stderr := w.run(code, append([]string{"--format=json"}, args...)...)
	require.NoError(w.t, json.Unmarshal([]byte(stdout), &out), stdout)
	return out, stderr
}

// oneLine undoes the wrapping of a text.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
