package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/armtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(collecting{m}) }

// collecting ends the tests with a collection. go-plugin never closes the pipes that it makes for
// each server, so their readers end only when a finalizer does.
type collecting struct{ *testing.M }

func (c collecting) Run() int {
	defer goruntime.GC()
	return c.M.Run()
}

const (
	subscription = "/subscriptions/00000000-0000-0000-0000-000000000000"
	groupID      = subscription + "/resourceGroups/demo"
	networkID    = groupID + "/providers/Microsoft.Network/virtualNetworks/hub"
	subnetID     = networkID + "/subnets/machines"
	nicID        = groupID + "/providers/Microsoft.Network/networkInterfaces/nic"
	machineID    = groupID + "/providers/Microsoft.Compute/virtualMachines/machine"
	scaleSetID   = groupID + "/providers/Microsoft.Compute/virtualMachineScaleSets/workers"
)

// fake is an ARM for one acceptance test.
type fake struct {
	*armtest.Server
	t *testing.T
	// plain runs the provider on a [plainClient].
	plain bool
}

func newFake(t *testing.T) fake {
	t.Helper()
	return newFakeAt(t, 30)
}

// newFakeAt returns a fake that is so many times faster than Azure. It skips the test where there is no Terraform, which
// terraform-plugin-testing would download.
func newFakeAt(t *testing.T, speed float64) fake {
	t.Helper()
	if os.Getenv("TF_ACC") == "" || os.Getenv("TF_ACC_TERRAFORM_PATH") == "" {
		const why = "needs OpenTofu or Terraform: run it through .ci/terraform, or set TF_ACC and TF_ACC_TERRAFORM_PATH"
		require.Empty(t, os.Getenv("CI"), why)
		t.Skip(why)
	}
	t.Parallel()
	server, err := armtest.NewServer(&armtest.Options{Listen: true, TimeScale: speed})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return fake{Server: server, t: t}
}

// test runs the steps with the provider in this process. Each step's Config gets the provider's block.
func (f fake) test(steps ...resource.TestStep) {
	f.t.Helper()
	for i, step := range steps {
		if step.Config != "" && !strings.Contains(step.Config, `provider "disarm"`) {
			steps[i].Config = f.providerBlock() + step.Config
		}
	}
	var p provider.Provider = &armProvider{transport: &http.Client{Transport: f.Transport()}}
	if f.plain {
		p = plainProvider{p}
	}
	resource.Test(f.t, resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){"disarm": providerserver.NewProtocol6WithError(p)},
		Steps:                    steps,
		CheckDestroy: func(state *terraform.State) error {
			for name, r := range state.RootModule().Resources {
				if r.Type == "disarm_resource" && f.Exists(r.Primary.ID) {
					return fmt.Errorf("%s is still there", name)
				}
			}
			return nil
		},
	})
}

func (f fake) providerBlock() string {
	return fmt.Sprintf(`
provider "disarm" {
  endpoint       = %[1]q
  authority_host = %[1]q
  tenant_id      = "tenant"
  client_id      = "client"
  client_secret  = "made-up-secret"
}
`, f.URL())
}

// inject and load return a step's PreConfig.
func (f fake) inject(faults ...armtest.Fault) func() {
	return func() { require.NoError(f.t, f.Inject(faults...)) }
}

func (f fake) load(body string, args ...any) func() {
	return func() { require.NoError(f.t, f.Load(fmt.Appendf(nil, body, args...))) }
}

// request goes to the fake behind Terraform's back.
func (f fake) request(method, uri string) *http.Response {
	c, err := arm.NewClient("test", "v1.0.0", f.Credential(), f.ClientOptions())
	require.NoError(f.t, err)
	req, err := runtime.NewRequest(f.t.Context(), method, f.URL()+uri)
	require.NoError(f.t, err)
	resp, err := c.Pipeline().Do(req)
	require.NoError(f.t, err)
	require.Less(f.t, resp.StatusCode, http.StatusMultipleChoices)
	return resp
}

func (f fake) remove(id string) {
	f.request(http.MethodDelete, id+"?api-version=2021-04-01")
	require.Eventually(f.t, func() bool { return !f.Exists(id) }, time.Minute, 10*time.Millisecond)
}

// answers returns what each request of a method for a path was told: ARM's code, or "" for success.
func (f fake) answers(method, path string) []string {
	var codes []string
	for _, r := range f.Requests() {
		if r.Method == method && strings.EqualFold(r.Path, path) {
			codes = append(codes, r.Code)
		}
	}
	return codes
}

// says matches words in order, wherever Terraform breaks the lines.
func says(phrases ...string) *regexp.Regexp {
	for i, phrase := range phrases {
		phrases[i] = strings.ReplaceAll(regexp.QuoteMeta(phrase), " ", `\s+`)
	}
	return regexp.MustCompile("(?s)" + strings.Join(phrases, ".*"))
}

// block declares a resource. body is an HCL object, and more are further lines.
func block(name, id, apiVersion, body string, more ...string) string {
	return fmt.Sprintf(`
resource "disarm_resource" %q {
  resource_id = %q
  api_version = %q
  body        = jsonencode(%s)
  %s
}
`, name, id, apiVersion, body, strings.Join(more, "\n"))
}

var (
	group   = block("group", groupID, "2021-04-01", `{ location = "westeurope" }`)
	network = group + block("network", "${disarm_resource.group.id}/providers/Microsoft.Network/virtualNetworks/hub", "2024-05-01",
		`{ location = "westeurope", properties = { addressSpace = { addressPrefixes = ["10.0.0.0/16"] } } }`)
	subnet = network + block("subnet", "${disarm_resource.network.id}/subnets/machines", "2024-05-01",
		`{ properties = { addressPrefix = "10.0.0.0/24" } }`)
	nic = subnet + block("nic", nicID, "2024-05-01", `{ location = "westeurope", properties = {
		ipConfigurations = [{ name = "primary", properties = { subnet = { id = disarm_resource.subnet.id } } }] } }`)
	machine = nic + block("machine", machineID, "2024-07-01", `{ location = "westeurope", properties = {
		osProfile      = { adminUsername = "operator", adminPassword = "made-up-password" }
		networkProfile = { networkInterfaces = [{ id = disarm_resource.nic.id }] } } }`)
	scaleSet = subnet + block("workers", scaleSetID, "2024-07-01", `{ location = "westeurope", sku = { capacity = 2 }, properties = {
		virtualMachineProfile = { networkProfile = { networkInterfaceConfigurations = [{ name = "nic", properties = {
			ipConfigurations = [{ name = "primary", properties = { subnet = { id = disarm_resource.subnet.id } } }] } }] } } } }`)
)
