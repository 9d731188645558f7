// Package benchmarks compares disarm with other tools. It is no part of the library, and exports
// nothing. docs/measurements.md has the results.
//
// Its tests time disarm beside models of Terraform and the Azure CLI, on a fake ARM and a virtual
// clock. This prints the tables:
//
//	go test ./benchmarks -run 'TestTable$' -v -table -timeout 30m
//
// The script versus-azurerm times the real terraform-provider-azurerm on the same fake. The script versus-commit
// compares the CPU time and memory of the deleter itself with those at an earlier commit.
package benchmarks
