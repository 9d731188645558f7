package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/provisioning"
)

// The default timeouts.
const (
	readTimeout  = 5 * time.Minute
	writeTimeout = time.Hour
)

// armResource is the resource disarm_resource.
type armResource struct{ client resourceClient }

// resourceClient is what the resource needs of a [client]. The tests also run it on one that does not use disarm.
type resourceClient interface {
	get(ctx context.Context, t target) (json.RawMessage, error)
	create(ctx context.Context, t target, body json.RawMessage) (json.RawMessage, error)
	update(ctx context.Context, t target, prior, planned json.RawMessage) (json.RawMessage, error)
	delete(ctx context.Context, t target) error
}

var (
	_ resource.ResourceWithConfigure   = (*armResource)(nil)
	_ resource.ResourceWithImportState = (*armResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*armResource)(nil)
)

type resourceModel struct {
	ResourceID types.String         `tfsdk:"resource_id"`
	APIVersion types.String         `tfsdk:"api_version"`
	Body       jsontypes.Normalized `tfsdk:"body"`
	ID         types.String         `tfsdk:"id"`
	Output     types.String         `tfsdk:"output"`
	Timeouts   timeouts.Value       `tfsdk:"timeouts"`
}

func (m resourceModel) target() target {
	return target{id: m.ResourceID.ValueString(), apiVersion: m.APIVersion.ValueString()}
}

func (m resourceModel) body() json.RawMessage { return json.RawMessage(m.Body.ValueString()) }

func (m resourceModel) failed() bool { return provisioning.Of(m.Output.ValueString()).IsFailed() }

func (*armResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_resource"
}

func (*armResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const replaces = "A change of more than letter case replaces the resource."
	isAnother := func(_ context.Context, req planmodifier.StringRequest, resp *stringplanmodifier.RequiresReplaceIfFuncResponse) {
		resp.RequiresReplace = !strings.EqualFold(req.PlanValue.ValueString(), req.StateValue.ValueString())
	}
	resp.Schema = schema.Schema{
		Description: "A resource, child resource or resource group.",
		Attributes: map[string]schema.Attribute{
			"resource_id": schema.StringAttribute{
				Required: true, Description: "Its whole id. " + replaces,
				Validators:    []validator.String{check{"a resource's id", checkID}},
				PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplaceIf(isAnother, replaces, replaces)},
			},
			"api_version": schema.StringAttribute{Required: true, Description: "The api-version that the body is written for."},
			"body": schema.StringAttribute{
				Required: true, CustomType: jsontypes.NormalizedType{}, Description: "The JSON object to PUT.",
				Validators: []validator.String{check{"a JSON object", checkBody}},
			},
			"id": schema.StringAttribute{
				Computed: true, Description: "Its id, once it exists. Refer to this, so that a child is replaced with its parent.",
				PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
			},
			"output": schema.StringAttribute{Computed: true, Description: "The JSON that ARM last gave for it."},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockAll(ctx)},
	}
}

func (r *armResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.client, _ = req.ProviderData.(resourceClient) // nil while Terraform only validates
}

func (r *armResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	timeout, diags := m.Timeouts.Create(ctx, writeTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// A PUT would overwrite somebody else's resource, and a destroy would then delete it.
	t := m.target()
	if _, err := r.client.get(ctx, t); err == nil {
		resp.Diagnostics.AddError("The resource exists already", fmt.Sprintf("To manage it, import %q.", t.id+versionMark+t.apiVersion))
		return
	} else if !errclass.Is(err, errclass.NotFound) {
		resp.Diagnostics.AddError("Cannot tell whether the resource exists", err.Error())
		return
	}

	output, err := r.client.create(ctx, t, m.body())
	if err != nil {
		resp.Diagnostics.AddError("Cannot create the resource", err.Error())
		if e, ok := errors.AsType[*lro.Error](err); !ok || !e.MayExist {
			return
		}
		// Saving the state together with an error makes Terraform keep the resource, as tainted.
	}
	m.ID, m.Output = m.ResourceID, types.StringValue(string(output))
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (r *armResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m resourceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	timeout, diags := m.Timeouts.Read(ctx, readTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	output, err := r.client.get(ctx, m.target())
	if errclass.Is(err, errclass.NotFound) { // not every 404: an unknown api-version can be one too
		resp.State.RemoveResource(ctx)
		return
	}
	var body json.RawMessage
	if err == nil {
		body, err = refresh(m.body(), output)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot read the resource", err.Error())
		return
	}
	m.Body, m.Output = jsontypes.NewNormalizedValue(string(body)), types.StringValue(string(output))
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

// ModifyPlan plans another write for a resource whose last one failed. Its body may well read as configured.
func (*armResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.State.Raw.IsNull() || req.Plan.Raw.IsNull() {
		return
	}
	var m resourceModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &m)...); m.failed() {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("output"), types.StringUnknown())...)
	}
}

func (r *armResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var m, old resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &old)...)
	timeout, diags := m.Timeouts.Update(ctx, writeTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	m.Output = old.Output
	if !m.Body.Equal(old.Body) || !m.APIVersion.Equal(old.APIVersion) || old.failed() { // a new timeout needs no write
		output, err := r.client.update(ctx, m.target(), old.body(), m.body())
		if err != nil {
			resp.Diagnostics.AddError("Cannot update the resource", err.Error())
			return
		}
		m.Output = types.StringValue(string(output))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (r *armResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m resourceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	timeout, diags := m.Timeouts.Delete(ctx, writeTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	if err := r.client.delete(ctx, m.target()); err != nil {
		resp.Diagnostics.AddError("Cannot delete the resource", err.Error())
	}
}

// versionMark separates the id from the api-version in an import id.
const versionMark = "?api-version="

func (*armResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, apiVersion, _ := strings.Cut(req.ID, versionMark)
	err := checkID(id)
	if apiVersion == "" {
		err = fmt.Errorf("give the id and an api-version, as in ID%s2024-05-01", versionMark)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot import the resource", err.Error())
		return
	}
	for name, value := range map[string]string{"id": id, "resource_id": id, "api_version": apiVersion} {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
}
