package sweep

import (
	"errors"
	"fmt"
	"time"
)

var errNoDate = errors.New("sweep: the listing of groups has no readable Date header, so ARM's time is unknown; a proxy may have removed the header")

// clocks has the time of a listing of groups, twice. A group is due only if both clocks say so. The local
// clock can be ahead, and so can a Date header that a proxy has written.
type clocks struct {
	arm   time.Time // zero if it is unknown
	local time.Time
}

// check runs the check of a time by each clock. due is when that check starts to pass.
func (c clocks) check(due time.Time, at func(now time.Time) verdict) verdict {
	v := at(c.local)
	if !c.arm.IsZero() {
		v = c.stricter(at(c.arm), v)
	} else if v.passed {
		return verdict{why: "time unknown: ARM's answer has no Date header", err: errNoDate}
	}
	v.due = due
	return v
}

// stricter returns ARM's verdict, unless only the local clock spares the group. It names both times if they disagree.
func (c clocks) stricter(byARM, byLocal verdict) verdict {
	if byARM.passed == byLocal.passed {
		return byARM
	}
	sparing := byARM
	if byARM.passed {
		sparing = byLocal
	}
	sparing.why += fmt.Sprintf(" (ARM's clock says %s, and the local clock %s)", formatTime(c.arm), formatTime(c.local))
	return sparing
}
