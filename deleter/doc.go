// Package deleter deletes Azure resources in the right order, in one run.
//
// A [Client] says where, a [Graph] says what, and a [Deleter] says how:
//
//	graph := deleter.NewGraph(client)
//	err := graph.Discover(ctx, groupID)
//	report, err := deleter.DeleteInOrder(ctx, graph)
//
// The graph may be incomplete, and ARM's answers may lag. The run corrects itself from what ARM says.
// To have a person approve a teardown first, use [Deleter.Plan] and [Deleter.Apply]. In a controller,
// use [Deleter.Start]. To delete one resource by your own request, as a Terraform provider does, use
// [Client.Delete].
//
// Spans go to the tracing provider of the [ClientOptions]: one for each Discover, Plan and run, and one for each
// resource, with the requests under them.
//
// # Promises
//
//  1. Nothing outside the graph is changed unless [Deleter.Allow] approved that very action. What ARM
//     removes along with a resource counts as part of it, as does a group that it manages. These do not:
//     a group's contents, a child that ARM refuses the parent's delete for, a disk in a group that the
//     graph does not touch, and a later resource that has taken the same name.
//  2. What stays keeps what it needs. What [Deleter.Keep] matches survives whole, with all that it depends
//     on, whatever Allow says. Anything else loses a dependency only by an approved [ActionBreak]. This is
//     checked again shortly before each write. If the run cannot tell what Keep protects, it does not delete.
//  3. What stays is left as it was, apart from approved changes that let something go. The report
//     names whatever could not be put back.
//  4. The report is true and complete. [Deleted] and [Absent] mean gone. It names what else went, what
//     was left behind, and what could not be looked for. The error is nil exactly when every outcome is
//     Deleted, Absent or [Kept].
//  5. One run is enough wherever waiting, reordering or an approved action can finish the job. Otherwise
//     the run finishes all that it can, ends soon, and names what is in the way.
//  6. A second run is always safe, after a cancel or a crash at any moment. There is no state to keep.
//  7. The token goes only to the ARM endpoint that the caller configured.
//  8. A plan is an upper bound. Of all that ARM lists, [Deleter.Apply] removes and changes nothing that
//     the plan does not show, unless [Deleter.AskUnplanned] is set and Allow approves it.
//  9. Sending a write again never drops what someone else added: an inline child such as a subnet, or an
//     attached disk or NIC. This holds for packages lro and armretry too.
package deleter
