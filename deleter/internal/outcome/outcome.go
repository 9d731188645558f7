// Package outcome decides how the work on one resource ends. It does no I/O and reads no clock.
//
// [Of] is the whole decision. A worker passes it what has happened so far, and the planner passes it
// what the reads let it expect. So a plan and a run can differ in what they know, but not in the rule.
package outcome

// Outcome is how a run ended for one resource. It is "" until then.
type Outcome string

// The outcomes. Package deleter documents them.
const (
	Deleted     Outcome = "deleted"
	Absent      Outcome = "absent"
	Kept        Outcome = "kept"
	Blocked     Outcome = "blocked"
	Failed      Outcome = "failed"
	Skipped     Outcome = "skipped"
	Interrupted Outcome = "interrupted"
)

// Gone reports whether the resource no longer exists.
func Gone(o Outcome) bool { return o == Deleted || o == Absent }

// OK reports whether the outcome is no error.
func OK(o Outcome) bool { return Gone(o) || o == Kept }

// Left reports whether the resource stays although the caller wanted it gone.
func Left(o Outcome) bool { return o != "" && !OK(o) }

// Facts is what is known of one resource. The zero Facts say that nothing has been tried.
type Facts struct {
	// Verdict is the gate's final word, if the gate forbids the delete.
	Verdict Outcome

	// Parent is the outcome of the ancestor to whose delete the resource is left, once that has ended.
	Parent Outcome
	// Requested says that the caller wants the resource deleted even if that ancestor stays.
	Requested bool

	PredecessorLeft bool // a resource that had to go first is still there
	Blocked         bool // something is in its way, and no approved action clears that
	Failed          bool // its delete fails for any other reason
	Gone            bool // its delete succeeds

	WasAbsent   bool // it was gone before the run could remove it
	Interrupted bool // the run's context has ended
}

// Of returns the outcome that follows from the facts. It returns "" if the delete has yet to be tried.
func Of(f Facts) Outcome {
	o := withoutInterruption(f)
	if f.Interrupted && !OK(o) {
		return Interrupted // the facts may rest on reads that were cut short
	}
	return o
}

func withoutInterruption(f Facts) Outcome {
	sharesParentsFate := Gone(f.Parent) || f.Parent != "" && !f.Requested
	switch {
	case f.Verdict != "":
		return f.Verdict
	case sharesParentsFate && !OK(f.Parent):
		return Skipped
	case sharesParentsFate && f.WasAbsent:
		return Absent
	case sharesParentsFate:
		return f.Parent
	case f.PredecessorLeft:
		return Skipped
	case f.Blocked:
		return Blocked
	case f.Failed:
		return Failed
	case f.Gone && f.WasAbsent:
		return Absent
	case f.Gone:
		return Deleted
	}
	return ""
}
