package tfstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	maxBytes = 128 << 20

	// maxValues bounds memory, which maxBytes does not: "{}," is three bytes, and decodes to a struct.
	maxValues = 2_000_000
)

var errNoState = errors.New(`it is neither a state file nor the output of "terraform show -json"`)

// instance is one object, from either format.
type instance struct {
	mode         string // "managed" or "data"
	address      string // with instance keys
	module       string // with instance keys; "" for the root module
	typ, name    string
	dependencies []string // addresses, without instance keys
	attributes
}

// attributes are the only two that are decoded. They stay raw because another provider may give
// these names to values of any JSON type.
type attributes struct {
	ID        json.RawMessage `json:"id"`
	AzapiType json.RawMessage `json:"type"`
}

// document has the top-level fields of both formats, and of the files that are mistaken for them.
type document struct {
	Version   *int             `json:"version"`
	Resources []storedResource `json:"resources"`

	FormatVersion string `json:"format_version"`
	Values        *struct {
		Root shownModule `json:"root_module"`
	} `json:"values"`

	Backend       *struct{} `json:"backend"`
	PlannedValues *struct{} `json:"planned_values"`
	Encryption    string    `json:"encryption_version"`

	OldModules []oldModule `json:"modules"`
}

// oldModule is a module in a state of format 1, 2 or 3.
type oldModule struct{ Resources map[string]struct{} }

// isOldState reports whether d has a format before 4. So has the file with a backend's settings, in
// the folder .terraform, but that file has no resources.
func (d document) isOldState() bool {
	hasResources := slices.ContainsFunc(d.OldModules, func(m oldModule) bool { return len(m.Resources) > 0 })
	return d.Version != nil && 1 <= *d.Version && *d.Version <= 3 && (d.Backend == nil || hasResources)
}

// storedResource is a resource block in a state file.
type storedResource struct {
	Module, Mode, Type, Name string
	Instances                []struct {
		IndexKey     json.RawMessage `json:"index_key"`
		Deposed      string
		Attributes   attributes
		Flat         attributes `json:"attributes_flat"` // in their place, where Terraform has upgraded an older format
		Dependencies []string
	}
}

// shownModule is a module in the output of "terraform show -json".
type shownModule struct {
	Address   string
	Resources []struct {
		Address, Mode, Type, Name string
		DeposedKey                string `json:"deposed_key"`
		Values                    attributes
		DependsOn                 []string `json:"depends_on"`
	}
	Children []shownModule `json:"child_modules"`
}

// decode returns the instances of a state in either format.
func decode(r io.Reader) ([]instance, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxBytes:
		return nil, fmt.Errorf("the state is larger than the limit of %d MiB", maxBytes>>20)
	case bytes.Count(data, []byte(",")) > maxValues:
		return nil, fmt.Errorf("the state has more than the limit of %d values", maxValues)
	}
	var doc document
	// After a type mismatch, Unmarshal still fills the other fields. An old format explains the mismatch.
	switch err := json.Unmarshal(data, &doc); {
	case doc.isOldState():
		return nil, fmt.Errorf(`the state has format %d, from Terraform 0.11 or older; to get format 4, copy it into an empty folder `+
			`as terraform.tfstate, run "terraform state pull" there with a current Terraform, and give that output`, *doc.Version)
	case err != nil:
		return nil, withoutValues(err, data)
	case doc.Encryption != "":
		return nil, errors.New(`the state is encrypted; give the output of "tofu show -json"`)
	case doc.PlannedValues != nil:
		return nil, errors.New(`it is a Terraform plan, not a state; run "terraform show -json" without a plan file`)
	case doc.Backend != nil:
		return nil, errors.New(`it holds a backend's settings, not a state; give the output of "terraform state pull"`)
	case strings.HasPrefix(doc.FormatVersion, "1."), strings.HasPrefix(doc.FormatVersion, "0."):
		return shownInstances(doc, data)
	case doc.FormatVersion != "":
		return nil, errors.New(`its format_version is newer than 1, the last that this release reads`)
	case doc.Version != nil && *doc.Version != 4:
		return nil, fmt.Errorf("the state has format %d, and this release reads only format 4", *doc.Version)
	case doc.Version == nil, doc.Resources == nil:
		return nil, errNoState
	}
	return storedInstances(doc.Resources), nil
}

// withoutValues rewords an error of package json, whose own text can quote a part of a secret.
func withoutValues(err error, data []byte) error {
	line := func(offset int64) int {
		end := min(max(0, int(offset)-1), len(data))
		return 1 + bytes.Count(data[:end], []byte("\n"))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(mismatch.Value, " ")
		return fmt.Errorf("line %d: a state has no JSON %s at %q", line(mismatch.Offset), kind, mismatch.Field)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not valid JSON", line(syntax.Offset))
	}
	return err
}

func storedInstances(resources []storedResource) (instances []instance) {
	for _, r := range resources {
		for _, stored := range r.Instances {
			address := joinAddress(r.Module, r.Type+"."+r.Name)
			if stored.IndexKey != nil {
				address += "[" + string(stored.IndexKey) + "]"
			}
			if stored.Attributes.ID == nil {
				stored.Attributes = stored.Flat
			}
			instances = append(instances, instance{
				mode: r.Mode, address: markDeposed(address, stored.Deposed), module: r.Module, typ: r.Type, name: r.Name,
				dependencies: stored.Dependencies, attributes: stored.Attributes,
			})
		}
	}
	return instances
}

// shownInstances returns the instances in the output of "terraform show -json". That has no values for
// an empty state, but neither has the output of other commands, such as "terraform validate -json".
func shownInstances(doc document, data []byte) ([]instance, error) {
	if doc.Values != nil {
		return doc.Values.Root.appendInstances(nil), nil
	}
	var empty struct {
		Format    string `json:"format_version"`
		Terraform string `json:"terraform_version"`
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	if dec.DisallowUnknownFields(); dec.Decode(&empty) != nil {
		return nil, errNoState
	}
	return nil, nil
}

func (m shownModule) appendInstances(instances []instance) []instance {
	for _, r := range m.Resources {
		instances = append(instances, instance{
			mode: r.Mode, address: markDeposed(r.Address, r.DeposedKey), module: m.Address, typ: r.Type, name: r.Name,
			dependencies: r.DependsOn, attributes: r.Values,
		})
	}
	for _, child := range m.Children {
		instances = child.appendInstances(instances)
	}
	return instances
}

func joinAddress(module, resource string) string {
	if module == "" {
		return resource
	}
	return module + "." + resource
}

func markDeposed(address, key string) string {
	if key == "" {
		return address
	}
	return address + " (deposed " + key + ")"
}

// stringOf returns the contents of a JSON string, and "" for any other value.
func stringOf(raw json.RawMessage) (s string) {
	_ = json.Unmarshal(raw, &s) // an error leaves s empty
	return s
}
