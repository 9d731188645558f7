package catalog

import "github.com/disarm/disarm/internal/armid"

// Direction says what an id in a body means. The holder is the resource whose body holds the id,
// and the target is the resource that the id names.
//
// If a child Owns something, name its collection in the parent's [Hooks.OwningChildren] too. A group whose managedBy
// names the resource needs no rule.
type Direction uint8

// The directions.
const (
	Forward        Direction = iota // the holder uses the target, so the holder is deleted first
	Soft                            // the holder needs the target, and ARM never enforces that; it is dropped to break a cycle
	Watches                         // the holder only observes or admits the target, which may go while the holder stays
	History                         // the target is where the holder came from, and may go while the holder stays
	Back                            // the target uses the holder, so the target is deleted first
	Owns                            // deleting the holder deletes the target
	OwnedBy                         // deleting the target deletes the holder
	BackAndRemoved                  // like Back, and deleting the holder deletes the target if that still exists
	Ignored                         // a pairing, or a mere mention
)

// IsSoft reports whether the holder goes first if it can, although ARM does not insist on that.
func (d Direction) IsSoft() bool { return d == Soft || d == Watches || d == History }

// Rule gives the direction of the ids at some paths.
type Rule struct {
	Direction Direction
	Paths     Paths
}

// Reference is an id in a body.
type Reference struct {
	In         armid.ID       // the resource whose body it is
	Path       string         // where in that body the id is, as a path key: see [Paths]
	HolderBody map[string]any // that body, or the body of the child in it that holds the id
	Target     armid.ID
	// TargetInOwnedGroup says that the target is in a group that the body names at one of [OwnedGroupNames].
	TargetInOwnedGroup bool
}

// Meaning is what the catalog knows about a [Reference].
type Meaning struct {
	Direction  Direction
	Guessed    bool   // nothing is known of that place, so Forward is only the likeliest direction
	Detachable bool   // the holder is valid without the reference
	Through    string // a type of the target's users that the holder depends on too, such as a hub's gateway
}

// MeaningOf returns the meaning of a reference.
func MeaningOf(ref Reference) Meaning {
	entry := topLevel(ref.In)
	meaning := Meaning{Detachable: entry.body.detachable.match(ref.Path)}
	switch direction, known := ruleFor(ref.In, ref.Path); {
	case ref.TargetInOwnedGroup:
		meaning.Direction = Owns
	case known:
		meaning.Direction = direction
	case Has(ref.Target, NeverInUse):
		meaning.Direction = Soft
	default:
		meaning.Guessed = !meaning.Detachable && !Enforced(ref.In, ref.Target)
	}
	if hook := entry.Hooks.Meaning; hook != nil {
		return hook(ref, meaning)
	}
	return meaning
}

// IsAttachment reports whether the id at a path in holder's body is one of [Type.Attachments].
func IsAttachment(holder armid.ID, path string) bool {
	return topLevel(holder).body.attachments.match(path)
}

// ruleFor tries the rules of the holder's type first, then those of its provider, then those for every type.
func ruleFor(holder armid.ID, path string) (direction Direction, known bool) {
	for _, rules := range [][]directionMatcher{topLevel(holder).body.directions, providerOf(holder).body.directions, commonReferences} {
		for _, rule := range rules {
			if rule.match(path) {
				return rule.direction, true
			}
		}
	}
	return Forward, false
}

// DirectionOfText returns the direction of a name, a host or an id that is only part of a text at a path.
// ARM never enforces such a reference.
func DirectionOfText(holder armid.ID, path string) Direction {
	if direction, _ := ruleFor(holder, path); direction.IsSoft() {
		return direction
	}
	return Soft
}

// IsGuarded reports whether ARM refuses id's delete while anything needs id: see [Guarded].
func IsGuarded(id armid.ID) bool {
	if Has(id, Inline) || RemovalOf(id).inParentBody() {
		id = id.Root()
	}
	return Has(id, Guarded)
}

// MayNeed reports whether holder's body or children could need a resource of used's type: see [Type.CanNeed].
func MayNeed(holder, used armid.ID) bool {
	types := topLevel(holder).CanNeed
	return len(types) == 0 || isOfType(used.Root(), types...)
}

// MayBlock reports whether ARM may refuse to delete holder for the user that it lists at path.
// [Enforced] says where the refusal is certain.
func MayBlock(holder armid.ID, path string) bool {
	return !nonBlockingUsers.match(path) || RefusesForAllUsers(holder.Root())
}

// Enforced reports whether ARM is certain to refuse the delete of used while user refers to it.
func Enforced(user, used armid.ID) bool {
	if used.IsExtension() {
		return false
	}
	if !used.IsChild() || Has(used, Inline) || RemovalOf(used) == RemoveByParentPUT {
		used = used.Root()
	}
	users := Of(used).EnforcedUsers
	return isOfType(user.Root(), users...) || isOfType(user, users...)
}
