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
// use [Deleter.Start].
//
// # Promises
//
//  1. Nothing outside the graph is changed unless [Deleter.Allow] approved that very action. What is
//     nested in a resource, and what ARM removes along with it, counts as part of it. Three things do
//     not: a resource group's contents, data that ARM guards against the delete (backups), and a later
//     resource that has taken the same name.
//  2. What [Deleter.Keep] matches survives whole, and so does everything that it depends on. A resource's
//     tags, and what its delete would take along, are checked again shortly before each write. If the
//     run cannot tell, it does not delete.
//  3. A resource that stays is not damaged. Children that the caller did not name go with their parent,
//     and before it only if ARM refuses the parent otherwise. A before-step is taken only after a
//     refusal, or to prevent damage. A group that a live resource manages is part of that resource.
//  4. The report is true and complete. [Deleted] and [Absent] mean gone. It names what else went, and
//     what was left behind. The error is nil exactly when every outcome is Deleted, Absent or [Kept].
//  5. One run is enough wherever waiting, reordering or an approved action can finish the job. Otherwise
//     the run finishes all that it can, ends soon, and names what is in the way.
//  6. A second run is always safe, after a cancel or a crash at any moment. There is no state to keep.
//  7. The token goes only to the ARM endpoint that the caller configured.
//  8. A plan is an upper bound. Of all that ARM lists, [Deleter.Apply] removes and changes nothing that
//     the plan does not show, unless [Deleter.AskUnplanned] is set and Allow approves it.
package deleter
