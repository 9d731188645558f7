package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/internal/fakearm"
)

const (
	stateFile = "testdata/terraform.tfstate"
	appGroup  = demoGroups + "app"
)

func TestState(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		lost := diskIn("app") + "-lost"
		w.load(object{"id": diskIn("app")}, object{"id": lost})
		plan, _ := w.run(exitBlockers, "--from", stateFile, "--detailed-exitcode")
		for _, want := range []string{
			"azurerm_storage_account_network_rules.shared", "app/disks/d-lost (not in the state)", "--allow delete=" + lost, "prevent_destroy",
		} {
			assert.Contains(t, plan, want)
		}
		w.delete(exitDone, "--from", stateFile, "--allow", "delete="+lost)
		w.exist(false, appGroup)
		w.exist(true, storage, vault)
	})
}

func TestWhatTheStateHasLostStays(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		lost := diskIn("app") + "-lost"
		w.load(object{"id": diskIn("app")}, object{"id": lost})
		w.save("--from", stateFile)
		for _, from := range []string{"-", stateFile} {
			outcomes, stderr := w.delete(exitIncomplete, "--from", from)
			assert.Equal(t, deleter.Blocked, outcomes[appGroup])
			assert.Contains(t, stderr, "by:     app/disks/d-lost (not in the state)")
			w.exist(true, lost)
			w.exist(false, diskIn("app"))
		}
	})
}

func TestAnEmptyStateIsAFinishedJob(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		for _, w.stdin = range []string{`{"format_version": "1.0"}`, `{"version": 4, "resources": []}`} {
			outcomes, _ := w.delete(exitDone)
			assert.Empty(t, outcomes)
		}
	})
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	state, err := os.ReadFile(stateFile)
	require.NoError(t, err)
	for _, text := range []string{
		strings.Replace(string(state), `"`+secret+`"`, secret, 1), "wrapper output\n" + string(state), string(state[1:]),
		`password = "` + secret + `"`, "https://example.com/state?sig=" + secret,
	} {
		_, err := input.Parse(strings.NewReader(text))
		require.Error(t, err)
		assert.NotRegexp(t, secret+"|'M'", err.Error())
	}
}

// TestFinishARealDestroy runs under .ci/azurerm.
func TestFinishARealDestroy(t *testing.T) {
	program, plugins := os.Getenv("TF_ACC_TERRAFORM_PATH"), os.Getenv("AZURERM_PLUGINS")
	if program == "" || plugins == "" {
		t.Skip("needs Terraform and the azurerm provider: run it through .ci/azurerm")
	}
	w, dir := binaryWorld(t), t.TempDir()
	config, err := os.ReadFile("testdata/estate.tf")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "estate.tf"), config, 0o600))
	w.env = append(w.env,
		"HOME="+dir, "CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "ARM_PROVIDER_ENHANCED_VALIDATION=false",
		"TF_VAR_host="+strings.TrimPrefix(w.URL(), "https://"), "TF_VAR_password="+secret,
		"ARM_SUBSCRIPTION_ID="+subscription, "ARM_TENANT_ID="+subscription, "ARM_CLIENT_ID="+subscription, "ARM_CLIENT_SECRET="+secret,
	)
	terraform := func(code int, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, w.env
		output, _ := cmd.CombinedOutput() // its exit code says more
		require.Equal(t, code, cmd.ProcessState.ExitCode(), "%v\n%s", args, output)
		return string(output)
	}

	const (
		scaleSet = appGroup + "/providers/Microsoft.Compute/virtualMachineScaleSets/workers"
		subnet   = appGroup + "/providers/Microsoft.Network/virtualNetworks/app/subnets/app"
		address  = appGroup + "/providers/Microsoft.Network/publicIPAddresses/address-0"
	)
	w.load(object{"id": demoGroups + "theirs", "location": "westeurope"})
	require.NoError(t, w.Inject(armtest.Fault{Kind: armtest.FailOperation, Method: "PUT", ID: scaleSet, Count: 1, Code: "AllocationFailed"}))
	terraform(0, "init", "-plugin-dir="+plugins)
	assert.Contains(t, terraform(1, "apply", "-auto-approve"), "AllocationFailed")
	assert.Contains(t, terraform(1, "destroy", "-auto-approve"), "InUseSubnetCannotBeDeleted")
	w.exist(false, address)
	w.exist(true, subnet, scaleSet)

	path := filepath.Join(dir, "terraform.tfstate")
	state, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(state), secret)

	plan, _ := w.run(exitBlockers, "--auth", "terraform", "--from", path, "--detailed-exitcode")
	t.Log(plan)
	assert.Contains(t, plan, "app/virtualMachineScaleSets/workers (not in the state)")
	w.stdin = terraform(0, "show", "-json")
	shown, _ := w.run(exitBlockers, "--auth", "terraform", "--detailed-exitcode")
	assert.Equal(t, plan, shown)

	w.run(exitDone, "--auth", "terraform", "--from", path, "--delete", "--yes", "--allow", "delete="+scaleSet)
	w.exist(false, appGroup)
	w.exist(true, demoGroups+"theirs")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, state, after)

	// Terraform then finds it all gone, and empties its state.
	terraform(0, "destroy", "-auto-approve")
	assert.Empty(t, terraform(0, "state", "list"))
}

// stateOf returns a state that has one resource.
func stateOf(typ, id string) string {
	return `{"version": 4, "resources": [{"mode": "managed", "type": "` + typ + `", "instances": [{"attributes": {"id": "` + id + `"}}]}]}`
}

func TestTheOnlyResourceOfAStateStaysForItsUser(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.loadKeyVault()
		w.loadKeyUser("live", 0, nil)
		w.stdin = stateOf("azurerm_key_vault", keyVault)
		w.delete(exitIncomplete)
		w.save()
		w.delete(exitIncomplete)
		w.exist(true, keyVault)
	})
}

func TestAChildThatTheStateLacks(t *testing.T) {
	t.Run("needs an approval if Azure refuses its parent for it", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			const zone = ours + "Network/privateDnsZones/corp.example"
			const link = zone + "/virtualNetworkLinks/theirs"
			w.load(object{"id": link, "properties": object{"virtualNetwork": object{"id": network}}})
			w.stdin = stateOf("azurerm_private_dns_zone", zone)
			report, plan := w.run(exitIncomplete, "--delete", "--yes")
			for _, text := range []string{plan, report} {
				assert.Contains(t, oneLine(text), "virtualNetworkLinks/theirs (not in the state)")
				assert.Contains(t, text, "fix:    --allow delete="+link)
			}
			w.exist(true, link)
			planned, _ := w.runJSON(exitDone, "--allow", "delete="+link)
			out, _ := w.runJSON(exitDone, "--delete", "--yes", "--allow", "delete="+link)
			assert.Equal(t, []int{2, 2}, []int{planned.Totals["delete"], out.Totals["deleted"]})
		})
	})
	t.Run("otherwise goes with its parent, and is shown", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			require.NoError(t, w.Load(fakearm.SQLServer(ours+"Sql/servers/s", "orders")))
			w.stdin = stateOf("azurerm_mssql_server", ours+"Sql/servers/s")
			report, plan := w.run(exitDone, "--delete", "--yes")
			for _, text := range []string{plan, report} {
				assert.Regexp(t, `Sql/servers/databases \(\d\): .*orders`, text)
				assert.NotContains(t, text, "Outside the input")
			}
		})
	})
}

func TestStatesOfOtherForms(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.stdin = `{"version": 3, "terraform_version": "0.11.13", "lineage": "x", "modules": [{"path": ["root"], "resources": {}}]}`
		_, stderr := w.run(exitMisuse)
		assert.Contains(t, stderr, "state pull")

		w.load(object{"id": alerts})
		w.stdin = stateOf("azurerm_monitor_action_group", strings.ReplaceAll(alerts, " ", "%20"))
		w.delete(exitDone)
		w.exist(false, alerts)
	})
}
