// Package disarm is a library for programs that must get the truth out of Azure Resource Manager
// (ARM): Terraform providers, controllers and clean-up tools.
//
// ARM says "done" before it is, refuses deletes over things that are already gone, hides results
// behind empty pages, and leaves failed creates alive. Each package deals with one of these, and
// can be used alone:
//
//   - [github.com/disarm/disarm/errclass] says what an error means, and what is in the way.
//   - [github.com/disarm/disarm/armretry] lets an existing client outlast lag and busy parents.
//   - [github.com/disarm/disarm/provisioning] reads and waits for a provisioningState.
//   - [github.com/disarm/disarm/lro] waits for an operation, and checks it against the resource.
//   - [github.com/disarm/disarm/pager] reads a list to its end.
//   - [github.com/disarm/disarm/deleter] deletes one resource, or many in the right order, in one run.
//   - [github.com/disarm/disarm/armtest] is a fake ARM for your tests.
//
// This package itself has no code.
package disarm
