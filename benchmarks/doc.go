// Package benchmarks compares disarm with other tools. It is no part of the library, and exports
// nothing. docs/measurements.md has the results, and this comment has the method.
//
// Its tests time disarm beside models of Terraform and the Azure CLI, on a fake ARM and a virtual
// clock. This prints the tables:
//
//	go test ./benchmarks -run 'TestTable$' -v -table -timeout 30m
//
// The flag -update also writes their summary and the chart to docs/, and -seed starts at another seed. Without the
// recordings of group deletes in ../shared/arm, the test skips.
//
// The script versus-azurerm times the real terraform-provider-azurerm on the same fake. The script versus-commit
// compares the CPU time and memory of the deleter itself with those at an earlier commit.
//
// # Reading the tables
//
// Package internal/bench defines the fake's conditions, the estates, the floor and the polled floor.
//
// The clock starts with the first request, so discovery and planning count. Each figure is the mean of five seeds, except
// that the sweep and the cases have one. The order of goroutines and the jitter of back-off move a ratio by a few
// hundredths. In the left half of an estate's table the fake sends Azure's Retry-After values, and in the right half none.
// "Throttled" counts the requests that met a rate limit, and "Refused" the deletes that were refused as in use or busy.
// A run that leaves anything which could go fails the test.
//
// # The models
//
// The models that delete resource by resource follow each tool's source. They use azcore's pipeline and poller, never give
// up on a 429, and are given the true graph of only what can go. So they have nothing to discover or check. The comments in
// models_test.go say what each does, and what it leaves out in the tool's favour.
//
// The model of `az group delete` is computed from recordings, since the fake could only guess how ARM empties a group.
// No floor applies to it, because ARM does that work outside the caller's quota. See group_delete_test.go.
//
// # Why disarm is faster than the models
//
//   - It limits the rate of requests, by ARM's headers, and not the number of running deletes.
//   - When the quota is short, it sends the longest remaining chain first.
//   - It reads a resource between the polls of its delete, since Retry-After can be 30 s. No poll is sent early.
//   - It lets a parent's delete remove children such as subnets, and a group's delete confirm the group's contents.
//   - It reads bodies from listings by type, which hold a hundred on a page.
//
// It sends more requests than most of the models, which neither read between polls nor confirm a delete.
//
// # Why a run takes longer than the floor
//
//   - Discover, Plan and the checks of Apply come before the first delete. They take a few seconds for one group.
//   - A group's delete takes 8 to 16 s, and may not be polled for 15 s. The polled floor allows for that.
//   - The quota of deletes limits the 400 machines and the sweep. At first only the machines can go, but the floor
//     assumes that the quota is in use all the time.
//   - The sweep's plan lists each group's stacks, and the diagnostic settings of each network and NSG. ARM has no listing
//     of those across groups. So they are 600 reads, at 25 a second after the first 250.
//   - A declared order is kept strictly, so declared web apps wait for the last poll of each endpoint. Each declared
//     database also gets a delete of its own, one at a time for each server.
//   - What an app's settings can name, such as a database or a vault, waits for the graph's apps. An app that stays keeps it.
//   - A parent with blocking children is first sent a DELETE that ARM refuses, since a policy might deny that delete.
//   - A private DNS zone's link is deleted only once the zone's endpoints have gone, since an endpoint that stays must keep
//     its name resolution. The floor starts that slow delete at once, as a graph that names the link does.
package benchmarks
