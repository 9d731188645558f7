// Package tfstate reads what a Terraform or OpenTofu state manages in Azure, so that package
// deleter can finish a destroy that failed. It knows the azurerm and azapi providers.
//
// An id in a state is not always the id of what Terraform would delete. For example,
// azurerm_storage_account_network_rules has the id of the storage account, which may belong to
// another team. So [Read] returns only the types that are known to own their id, and a few whose
// real id follows exactly from the stored one. It lists every other resource as skipped.
//
// A resource group in a state does not stand for its contents. Give groups to
// [deleter.Graph.Add], and only the other resources to [deleter.Graph.Discover]. Whatever else is
// in a group then blocks that group, and is not deleted. Discover also adds the children of a
// resource. Give those that the state lacks to [deleter.Graph.Remove], so that one for which ARM
// refuses the parent's delete, such as another team's DNS link, blocks that parent.
//
// Warning: a state does not record prevent_destroy, so Read returns such resources too.
package tfstate

import (
	"fmt"
	"io"

	"github.com/disarm/disarm/deleter"
)

// State is what a Terraform state manages. It holds ids and Terraform addresses, and no other
// value from the state, since those can be secrets.
type State struct {
	// Resources are the resources whose Terraform type is known to own its id, each once, in the
	// order of the state. Tainted and deposed instances are included. Uses comes from the state's
	// dependencies, less any that would close a cycle, or put a role assignment before what may
	// need it. For azapi, APIVersion is set too.
	//
	// Instances that depend on the same blocks share one slice as their Uses, if that is long.
	// Copy it before you change an element.
	Resources []deleter.Resource

	// Skipped holds every other managed resource.
	Skipped []Skipped

	// DataSources are the ids of the groups and resources that the state only reads, each once, in
	// the order of the state. An id that is in Resources is left out. Only a data source's own id
	// counts, and not the ids that it lists, as azurerm_resources does.
	DataSources []string
}

// Skipped is a managed resource that cannot safely be deleted by the id in the state.
type Skipped struct {
	Address string // as Terraform prints it, such as module.net.azurerm_lb_rule.web["https"]
	Why     string // for people; the wording may change
}

// Read takes a state file (format 4), or the output of "terraform show -json", as UTF-8. It does
// no other I/O. A state with no resources is not an error. For a state of format 1, 2 or 3, the
// error says how to upgrade it with "terraform state pull", which unlike "terraform show" needs no
// provider. The upgraded state can lack the dependencies; package deleter still finds the order from
// the resources themselves.
//
// URL escapes in an id, such as %20, are decoded. A resource is skipped if an escape could change
// what its id addresses, as %2F would.
//
// It refuses a Terraform plan, an encrypted state, and a state with more than 128 MiB, 2 million
// JSON values, or 2 million dependencies between instances. A list that instances share counts
// once. Its errors quote no value of the state.
func Read(r io.Reader) (*State, error) {
	instances, err := decode(r)
	if err != nil {
		return nil, fmt.Errorf("tfstate: %w", err)
	}
	state := new(State)
	var order dependencyGraph
	for _, inst := range instances {
		if inst.mode == "data" {
			continue
		}
		if inst.mode != "managed" {
			return nil, fmt.Errorf(`tfstate: the mode of %q is neither "managed" nor "data"`, inst.address)
		}
		targets, why := targetsOf(inst)
		if why != "" {
			state.Skipped = append(state.Skipped, Skipped{Address: inst.address, Why: why})
			continue
		}
		order.add(inst, targets)
	}
	if state.Resources, err = order.resources(); err != nil {
		return nil, fmt.Errorf("tfstate: %w", err)
	}
	state.DataSources = onlyRead(instances, order.has)
	return state, nil
}
